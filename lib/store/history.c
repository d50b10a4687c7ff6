#include "history.h"

#include "primitives/hash.h"

void flm_history_free(history *self)
{
    flm_weights_free(self->db->ctx, &self->weights);
    flm_tally_free(self->db->ctx, &self->sum);
    VECTOR_FREE(self->db->ctx, &self->blob.bytes);
    *self = (history){.db = self->db, .blob = {.ctx = self->db->ctx}};
}

flame_status flm_history_range(database *db, period *out)
{
    sqlite3_stmt *query = flm_sql_query(db, SQL_RANGE, NULL, 0);
    *out = (period){0};
    if (!flm_sql_next_row(db, query) || sqlite3_column_type(query, 0) == SQLITE_NULL)
        return db->status;
    *out = (period){sqlite3_column_int64(query, 0), sqlite3_column_int64(query, 1)};
    if (out->from < EARLIEST_TIME || out->to > LATEST_TIME || out->from >= out->to)
        return flm_database_damaged(db, "its range of time is impossible");
    return flm_sql_finish(db, query);
}

static uint64_t seed_of(const weights_row *row)
{
    uint64_t seed = flm_hash(row->rare_values.data, row->rare_values.len, 0);
    seed = flm_bits_mix(flm_bits_mix(seed, row->series), row->level);
    return flm_bits_mix(flm_bits_mix(seed, row->time), row->length);
}

static flame_status explain(history *self, flame_status status)
{
    return status == FLAME_ERR_FORMAT ? flm_database_damaged(self->db, "a row of weights is wrong")
                                      : status;
}

static flame_status take_row(history *self, sqlite3_stmt *query, period range, weights_row *row)
{
    row->time = sqlite3_column_int64(query, 0);
    row->length = sqlite3_column_int64(query, 1);
    row->rare_values = flm_column_bytes(query, 2);
    if (row->time < range.from || row->time >= range.to || row->time % flm_level_step(row->level) ||
        row->length < 0 || row->length > LATEST_TIME - row->time)
        return explain(self, FLAME_ERR_FORMAT);
    bit_reader blob = flm_bits_unseal(flm_column_bytes(query, 3), seed_of(row));
    return explain(self, flm_weights_decode(self->db->ctx, blob, &self->weights));
}

/* NOLINTNEXTLINE(misc-no-recursion): once for each level */
flame_status flm_history_visit(history *self, int64_t series, level coarsest, period range,
                               row_fn visit, void *user)
{
    if (range.from >= range.to)
        return FLAME_OK;
    bool has_finer = coarsest != LEVEL_UPLOAD;
    int64_t step = flm_level_step(coarsest);
    period rest = {range.from, flm_round_down(range.to, step)};
    sqlite3_stmt *query = QUERY(self->db, (statement)(SQL_UPLOADS + coarsest), NUMBER(series),
                                NUMBER(coarsest), NUMBER(rest.from), NUMBER(rest.to));
    while (flm_sql_next_row(self->db, query)) {
        weights_row row = {.series = series, .level = coarsest};
        period gap = {rest.from, flm_earlier(sqlite3_column_int64(query, 0), rest.to)};
        if (has_finer)
            TRY(flm_history_visit(self, series, coarsest - 1, gap, visit, user));
        TRY(take_row(self, query, rest, &row));
        TRY(visit(user, &row));
        if (has_finer)
            rest.from = row.time + step;
    }
    TRY(self->db->status);
    rest.to = range.to;
    return has_finer ? flm_history_visit(self, series, coarsest - 1, rest, visit, user) : FLAME_OK;
}

flame_status flm_history_tally(history *self)
{
    return explain(self, flm_tally_add(self->db->ctx, &self->sum, &self->weights));
}

static flame_status write_row(history *self, const weights_row *row)
{
    flame_str data;
    flm_bits_restart(&self->blob);
    flm_weights_encode(&self->weights, &self->blob);
    TRY(flm_bits_seal(&self->blob, seed_of(row), &data));
    return EXECUTE(self->db, SQL_ADD_WEIGHTS, NUMBER(row->series), NUMBER(row->level),
                   NUMBER(row->time), NUMBER(self->weights.nodes.count), NUMBER(row->length),
                   BYTES(row->rare_values), BYTES(data));
}

flame_status flm_history_add(history *self, const weights_row *upload)
{
    for (level each = LEVEL_TEN_MINUTES; each <= LEVEL_DAY; each++)
        TRY(EXECUTE(self->db, SQL_DROP_SUM, NUMBER(upload->series), NUMBER(each),
                    NUMBER(flm_round_down(upload->time, flm_level_step(each)))));
    return write_row(self, upload);
}

static flame_status add_to_sum(void *user, const weights_row *row)
{
    (void)row;
    return flm_history_tally(user);
}

/* One row needs no sum, and one that would overflow is left to the readers to find. */
static flame_status make_sum(history *self, const weights_row *row)
{
    period range = {row->time, row->time + flm_level_step(row->level)};
    flame_status status = flm_history_visit(self, row->series, row->level, range, add_to_sum, self);
    bool is_wanted = self->sum.list_count > 1;
    if (status == FLAME_OK)
        status = flm_tally_take(self->db->ctx, &self->sum, &self->weights);
    if (status != FLAME_OK) {
        flm_tally_free(self->db->ctx, &self->sum);
        return status == FLAME_ERR_OVERFLOW ? FLAME_OK : status;
    }
    return is_wanted ? write_row(self, row) : FLAME_OK;
}

flame_status flm_history_sum_up(history *self, int64_t series, int64_t left, int64_t next)
{
    if (left < EARLIEST_TIME || left > LATEST_TIME)
        return FLAME_OK;
    for (level each = LEVEL_TEN_MINUTES; each <= LEVEL_DAY; each++) {
        weights_row row = {series, each, flm_round_down(left, flm_level_step(each)), 0, {"", 0}};
        if (row.time == flm_round_down(next, flm_level_step(each)))
            break;
        TRY(make_sum(self, &row));
    }
    return FLAME_OK;
}
