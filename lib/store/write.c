/* Writing an upload: for each day its catalog, for each set of labels its series, and then rows. */
#include "handle.h"
#include "primitives/hash.h"
#include "primitives/id_map.h"
#include "primitives/sort.h"
#include "primitives/str.h"

/* Of one key on one day. Further values are rare: see description.h. */
enum { MOST_VALUES_IN_SERIES = 1000 };

/* Past these a source gets a further catalog, which bounds memory and what a limit cannot drop. */
enum { FULL_CATALOG_NODES = 1 << 19, FULL_CATALOG_BYTES = 8 << 20, CATALOGS_IN_MAX_SIZE = 8 };

/* So does one whose stacks hardly ever recur after so many adds, as when names hold request ids. */
enum { TRIAL_ADDS = 32, STACKS_PER_RECURRING = 10 };

typedef struct writer {
    flame_store *store;
    database *db;
    upload *profile;
    int64_t day;
    numbering *numbers;
    period covered;
    int64_t longest;

    VECTOR(uint32_t) node_numbers, frame_numbers; /* of the tree's; FLAME_NONE until needed */
    VECTOR(flame_node_id) path;
    VECTOR(flame_label) labels;
    VECTOR(uint64_t) shared_labels; /* their hashes */
    id_map value_counts;            /* by the hash of a key */
    bit_writer description, rare_values;
} writer;

/* Positions in the order of the upload. */
typedef struct stretch {
    size_t start, end;
} stretch;

static stretch take_alike(const writer *self, stretch *rest,
                          bool (*are_alike)(const upload_sample *, const upload_sample *))
{
    stretch first = {rest->start, rest->start + 1};
    while (first.end < rest->end && are_alike(flm_upload_sample(self->profile, first.start),
                                              flm_upload_sample(self->profile, first.end)))
        first.end++;
    rest->start = first.end;
    return first;
}

static bool share_a_day(const upload_sample *a, const upload_sample *b)
{
    return a->time / DAY == b->time / DAY;
}

static bool share_labels(const upload_sample *a, const upload_sample *b)
{
    return a->labels == b->labels;
}

/* ---- Labels ---- */

static flame_status judge_value(writer *self, const flame_label *label, bool *is_rare)
{
    database *db = self->db;
    *is_rare = false;
    if (flm_sql_first_number(db, QUERY(db, SQL_HAS_VALUE, NUMBER(self->day), BYTES(label->key),
                                       BYTES(label->value))))
        return FLAME_OK;
    uint64_t key = flm_hash(label->key.data, label->key.len, (uint64_t)self->day);
    uint32_t count = flm_map_get(&self->value_counts, key);
    if (count == FLAME_NONE)
        count = (uint32_t)flm_sql_first_number(
            db, QUERY(db, SQL_COUNT_VALUES, NUMBER(self->day), BYTES(label->key)));
    *is_rare = count >= MOST_VALUES_IN_SERIES;
    TRY(flm_map_put(db->ctx, &self->value_counts, key, count + !*is_rare));
    if (!*is_rare)
        EXECUTE(db, SQL_ADD_VALUE, NUMBER(self->day), BYTES(label->key), BYTES(label->value));
    return db->status;
}

static flame_status describe(writer *self, flame_labels_id set)
{
    description *out = &self->profile->description;
    size_t count = 0;
    out->labels.count = 0;
    if (set == FLAME_NO_LABELS)
        return FLAME_OK;
    TRY(flame_tree_labels(self->profile->tree, set, NULL, 0, &count));
    TRY(VECTOR_RESERVE(self->db->ctx, &self->labels, count + 1));
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): room has just been reserved */
    self->labels.items[0].size = sizeof(flame_label);
    TRY(flame_tree_labels(self->profile->tree, set, self->labels.items, count, &count));
    for (size_t i = 0; i < count; i++) {
        series_label each = {.label = self->labels.items[i]};
        TRY(judge_value(self, &each.label, &each.is_rare));
        TRY(VECTOR_PUSH(self->db->ctx, &out->labels, each));
    }
    return FLAME_OK;
}

/* 0 for a label that tells nothing of which code runs. */
static uint64_t hash_of_source(const series_label *each)
{
    const char *const passing[] = {"pid", "tid", "thread", "cpu", "state", "input"};
    const flame_label *label = &each->label;
    for (size_t i = 0; i < COUNT_OF(passing); i++) {
        if (each->is_rare || flm_str_is(label->key, passing[i]))
            return 0;
    }
    return flm_hash(label->value.data, label->value.len,
                    flm_hash(label->key.data, label->key.len, 0));
}

static bool has_label(const description *set, uint64_t hash)
{
    for (size_t i = 0; i < set->labels.count; i++) {
        if (hash_of_source(&set->labels.items[i]) == hash)
            return true;
    }
    return false;
}

/* A profile's source is known by the labels that all its samples have. Any answer would be right,
 * but a good one keeps catalogs small and their stacks in use. */
static flame_status find_scope(writer *self, stretch samples, uint64_t *scope)
{
    enum { SETS_TO_COMPARE = 16, LABELS_TO_COMPARE = 64 };
    const description *set = &self->profile->description;
    self->shared_labels.count = 0;
    for (size_t seen = 0; seen < SETS_TO_COMPARE && samples.start < samples.end; seen++) {
        stretch alike = take_alike(self, &samples, share_labels);
        TRY(describe(self, flm_upload_sample(self->profile, alike.start)->labels));
        for (size_t i = 0; !seen && i < flm_min_size(set->labels.count, LABELS_TO_COMPARE); i++)
            TRY(VECTOR_PUSH(self->db->ctx, &self->shared_labels,
                            hash_of_source(&set->labels.items[i])));
        for (size_t i = 0; i < self->shared_labels.count; i++) {
            if (!has_label(set, self->shared_labels.items[i]))
                self->shared_labels.items[i] = 0;
        }
    }
    *scope = 0;
    for (size_t i = 0; i < self->shared_labels.count; i++)
        *scope += self->shared_labels.items[i];
    return FLAME_OK;
}

/* ---- Stacks ---- */

static bool is_full(const flame_store *store, const numbering *numbers)
{
    const catalog *stacks = &numbers->catalog;
    if (numbers->was_of_no_use && stacks->chunk_count >= TRIAL_ADDS)
        return true;
    if (store->max_size && (int64_t)stacks->stored_bytes > store->max_size / CATALOGS_IN_MAX_SIZE)
        return true;
    return stacks->nodes.count > FULL_CATALOG_NODES || stacks->stored_bytes > FULL_CATALOG_BYTES;
}

static flame_status sum_up_day_before(writer *self)
{
    database *db = self->db;
    sqlite3_stmt *query = QUERY(db, SQL_SERIES_LEFT_OPEN, NUMBER(self->day - 1));
    while (flm_sql_next_row(db, query))
        TRY(flm_history_sum_up(&self->store->history, sqlite3_column_int64(query, 0),
                               sqlite3_column_int64(query, 1), self->day * DAY));
    return db->status;
}

static flame_status open_catalog(writer *self, stretch samples)
{
    database *db = self->db;
    numbering_cache *cache = &self->store->catalogs;
    uint64_t scope;
    TRY(find_scope(self, samples, &scope));
    int64_t id =
        flm_sql_first_number(db, QUERY(db, SQL_FIND_CATALOG, NUMBER(self->day), NUMBER(scope)));
    if (id) {
        TRY(flm_numbering_open(db, cache, id, &self->numbers));
        if (!is_full(self->store, self->numbers))
            return FLAME_OK;
        flm_numbering_close(db->ctx, cache);
    }
    if (!flm_sql_first_number(db, QUERY(db, SQL_HAS_DAY, NUMBER(self->day))))
        TRY(sum_up_day_before(self));
    TRY(EXECUTE(db, SQL_ADD_CATALOG, NUMBER(self->day), NUMBER(scope),
                NUMBER(flm_upload_sample(self->profile, samples.start)->time)));
    return flm_numbering_open(db, cache, sqlite3_last_insert_rowid(db->connection), &self->numbers);
}

static flame_status number_stack(writer *self, flame_node_id node)
{
    const flame_context *ctx = self->db->ctx;
    const upload *profile = self->profile;
    uint32_t *numbers = self->node_numbers.items;
    for (; numbers[node] == FLAME_NONE; node = (flame_node_id)profile->parents.items[node])
        TRY(VECTOR_PUSH(ctx, &self->path, node));
    while (self->path.count) {
        flame_node_id child = self->path.items[--self->path.count];
        flame_frame_id id = (flame_frame_id)profile->frames.items[child];
        uint32_t *frame_number = &self->frame_numbers.items[id];
        if (*frame_number == FLAME_NONE) {
            flame_frame frame = {.size = sizeof frame};
            TRY(flame_tree_frame(profile->tree, id, &frame));
            TRY(flm_number_frame(ctx, self->numbers, &frame, frame_number));
        }
        TRY(flm_number_node(ctx, self->numbers, (catalog_node){numbers[node], *frame_number},
                            &numbers[child]));
        node = child;
    }
    return FLAME_OK;
}

static flame_status number_stacks(writer *self, stretch samples)
{
    size_t nodes = (size_t)flame_tree_stat(self->profile->tree, FLAME_STAT_NODES);
    size_t frames = (size_t)flame_tree_stat(self->profile->tree, FLAME_STAT_FRAMES) + 1;
    TRY(VECTOR_RESERVE(self->db->ctx, &self->node_numbers, nodes));
    TRY(VECTOR_RESERVE(self->db->ctx, &self->frame_numbers, frames));
    memset(self->node_numbers.items, 0xFF, nodes * sizeof(uint32_t));
    memset(self->frame_numbers.items, 0xFF, frames * sizeof(uint32_t));
    self->node_numbers.items[FLAME_ROOT] = 0;
    catalog_size saved = flm_catalog_size(&self->numbers->catalog);
    size_t recurring = 0;
    for (size_t i = samples.start; i < samples.end; i++) {
        flame_node_id node = flm_upload_sample(self->profile, i)->node;
        TRY(number_stack(self, node));
        recurring += self->node_numbers.items[node] < saved.nodes;
    }
    self->numbers->was_of_no_use = recurring * STACKS_PER_RECURRING < samples.end - samples.start;
    return flm_catalog_save(self->db, &self->numbers->catalog, saved, &self->store->history.blob);
}

/* ---- Rows ---- */

static uint64_t stack_number(const void *user, uint32_t sample)
{
    const writer *self = user;
    return self->node_numbers.items[self->profile->samples.items[sample].node];
}

/* Samples of different times become one span, which stays within their second. */
static void set_time(const writer *self, stretch samples, weights_row *row)
{
    const upload_sample *first = flm_upload_sample(self->profile, samples.start);
    period all = {first->time, 0};
    bool differ = false;
    for (size_t i = samples.start; i < samples.end; i++) {
        const upload_sample *each = flm_upload_sample(self->profile, i);
        differ |= each->time != first->time || each->duration != first->duration;
        all.from = flm_earlier(all.from, each->time);
        all.to = flm_later(all.to, each->time + flm_later(each->duration, 1));
    }
    all.to = flm_earlier(all.to, flm_round_down(all.from, SECOND) + SECOND);
    row->time = all.from;
    row->length = differ ? all.to - all.from : first->duration;
}

static flame_status write_row(writer *self, stretch samples, weights_row *row)
{
    const flame_context *ctx = self->db->ctx;
    upload *profile = self->profile;
    weight_list *weights = &self->store->history.weights;
    set_time(self, samples, row);
    TRY(flm_sort_ids_by_key(ctx, profile->order.items + samples.start, samples.end - samples.start,
                            stack_number, NULL, self));
    weights->metric_count = profile->description.metrics.count;
    weights->nodes.count = 0;
    for (size_t i = samples.start; i < samples.end; i++) {
        uint32_t sample = profile->order.items[i];
        TRY(flm_weights_append(ctx, weights, (uint32_t)stack_number(self, sample),
                               profile->values.items + sample * weights->metric_count));
    }
    self->covered.from = flm_earlier(self->covered.from, row->time);
    self->covered.to = flm_later(self->covered.to, row->time + flm_later(row->length, 1));
    self->longest = flm_later(self->longest, row->length);
    return flm_history_add(&self->store->history, row);
}

/* `*open_since` is the step of ten minutes that it was last added to, or 0. */
static flame_status find_series(writer *self, int64_t *id, int64_t *open_since)
{
    database *db = self->db;
    int64_t home = self->numbers->catalog.id;
    flame_str text;
    TRY(flm_description_encode(&self->profile->description, &self->description, &text));
    sqlite3_stmt *query = QUERY(db, SQL_FIND_SERIES, NUMBER(home), BYTES(text));
    if (flm_sql_next_row(db, query)) {
        *id = sqlite3_column_int64(query, 0);
        *open_since = sqlite3_column_int64(query, 1);
        return flm_sql_finish(db, query);
    }
    TRY(EXECUTE(db, SQL_ADD_SERIES, NUMBER(home), BYTES(text)));
    *id = sqlite3_last_insert_rowid(db->connection);
    *open_since = 0;
    return FLAME_OK;
}

static flame_status write_series(writer *self, stretch samples)
{
    weights_row row = {.level = LEVEL_UPLOAD};
    int64_t open_since = 0;
    TRY(describe(self, flm_upload_sample(self->profile, samples.start)->labels));
    TRY(find_series(self, &row.series, &open_since));
    TRY(flm_rare_values_encode(&self->profile->description, &self->rare_values, &row.rare_values));
    while (samples.start < samples.end) {
        TRY(write_row(self, take_alike(self, &samples, flm_share_a_row), &row));
        int64_t step = flm_round_down(row.time, flm_level_step(LEVEL_TEN_MINUTES));
        if (step == open_since)
            continue;
        TRY(flm_history_sum_up(&self->store->history, row.series, open_since, step));
        TRY(EXECUTE(self->db, SQL_OPEN_SERIES, NUMBER(step), NUMBER(row.series)));
        open_since = step;
    }
    return FLAME_OK;
}

static flame_status write_day(writer *self, stretch samples)
{
    self->day = flm_upload_sample(self->profile, samples.start)->time / DAY;
    self->covered = (period){LATEST_TIME, 0};
    self->longest = 0;
    TRY(open_catalog(self, samples));
    TRY(number_stacks(self, samples));
    while (samples.start < samples.end)
        TRY(write_series(self, take_alike(self, &samples, share_labels)));
    return EXECUTE(self->db, SQL_WIDEN_CATALOG, NUMBER(self->covered.from),
                   NUMBER(self->covered.to), NUMBER(self->longest),
                   NUMBER(self->numbers->catalog.id));
}

flame_status flm_write_upload(flame_store *store, upload *profile)
{
    const flame_context *ctx = store->db.ctx;
    writer self = {.store = store,
                   .db = &store->db,
                   .profile = profile,
                   .description = {.ctx = ctx},
                   .rare_values = {.ctx = ctx}};
    flame_status status = FLAME_OK;
    for (stretch rest = {0, profile->order.count}; status == FLAME_OK && rest.start < rest.end;)
        status = write_day(&self, take_alike(&self, &rest, share_a_day));
    VECTOR_FREE(ctx, &self.node_numbers);
    VECTOR_FREE(ctx, &self.frame_numbers);
    VECTOR_FREE(ctx, &self.path);
    VECTOR_FREE(ctx, &self.labels);
    VECTOR_FREE(ctx, &self.shared_labels);
    flm_map_free(ctx, &self.value_counts);
    VECTOR_FREE(ctx, &self.description.bytes);
    VECTOR_FREE(ctx, &self.rare_values.bytes);
    return status;
}
