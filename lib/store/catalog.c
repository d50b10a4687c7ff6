#include "catalog.h"

#include "weights.h"

enum { ID_ORDER = 8, ADDRESS_ORDER = 0, DISTANCE_ORDER = 0 };

void flm_catalog_free(const flame_context *ctx, catalog *self)
{
    flm_arena_free(ctx, &self->text);
    VECTOR_FREE(ctx, &self->strings);
    VECTOR_FREE(ctx, &self->frames);
    VECTOR_FREE(ctx, &self->nodes);
    *self = (catalog){0};
}

flame_frame flm_catalog_frame(const catalog *self, uint32_t id)
{
    const catalog_frame *stored = &self->frames.items[id];
    const flame_str *strings = self->strings.items;
    return (flame_frame){.size = sizeof(flame_frame),
                         .name = strings[stored->strings[STRING_NAME]],
                         .module = strings[stored->strings[STRING_MODULE]],
                         .file = strings[stored->strings[STRING_FILE]],
                         .build_id = strings[stored->strings[STRING_BUILD_ID]],
                         .address = stored->address,
                         .line = stored->fields[FIELD_LINE],
                         .column = stored->fields[FIELD_COLUMN],
                         .kind = stored->fields[FIELD_KIND],
                         .flags = stored->fields[FIELD_FLAGS],
                         .start_line = stored->fields[FIELD_START_LINE]};
}

flame_status flm_catalog_add_string(const flame_context *ctx, catalog *self, flame_str text)
{
    text.data = flm_arena_keep(ctx, &self->text, text);
    return text.data ? VECTOR_PUSH(ctx, &self->strings, text) : FLAME_ERR_MEMORY;
}

static uint64_t seed_of(const catalog *self, size_t first_node)
{
    return flm_bits_mix(flm_bits_mix(0, self->id), (int64_t)first_node);
}

static catalog_frame take_frame(const catalog *self, bit_reader *from)
{
    catalog_frame frame = {.address = flm_bits_take_number(from, ADDRESS_ORDER)};
    for (size_t i = 0; i < FRAME_STRINGS; i++)
        frame.strings[i] = (uint32_t)flm_bits_take_below(from, self->strings.count, 0);
    for (size_t i = 0; i < FRAME_FIELDS; i++)
        frame.fields[i] = (uint32_t)flm_bits_take_below(from, (uint64_t)UINT32_MAX + 1, 0);
    return frame;
}

static void put_frame(const catalog_frame *frame, bit_writer *to)
{
    flm_bits_put_number(to, frame->address, ADDRESS_ORDER);
    for (size_t i = 0; i < FRAME_STRINGS; i++)
        flm_bits_put_number(to, frame->strings[i], 0);
    for (size_t i = 0; i < FRAME_FIELDS; i++)
        flm_bits_put_number(to, frame->fields[i], 0);
}

static flame_status plant_root(const flame_context *ctx, catalog *self)
{
    return self->nodes.count ? FLAME_OK : VECTOR_PUSH(ctx, &self->nodes, (catalog_node){0});
}

flame_status flm_catalog_decode(const flame_context *ctx, catalog *self, bit_reader from)
{
    TRY(plant_root(ctx, self));
    for (size_t left = flm_bits_take_count(&from); left && !from.has_failed; left--)
        TRY(flm_catalog_add_string(ctx, self, flm_bits_take_string(&from)));
    for (size_t left = flm_bits_take_count(&from); left && !from.has_failed; left--)
        TRY(VECTOR_PUSH(ctx, &self->frames, take_frame(self, &from)));
    for (size_t left = flm_bits_take_count(&from); left && !from.has_failed; left--) {
        size_t id = self->nodes.count;
        catalog_node node = {
            .parent = (uint32_t)(id - 1 - flm_bits_take_below(&from, id, DISTANCE_ORDER))};
        node.frame = (uint32_t)flm_bits_take_below(&from, self->frames.count, ID_ORDER);
        TRY(VECTOR_PUSH(ctx, &self->nodes, node));
    }
    return from.has_failed || self->nodes.count > MOST_NODES ? FLAME_ERR_FORMAT : FLAME_OK;
}

flame_status flm_catalog_load(database *db, catalog *self)
{
    TRY(plant_root(db->ctx, self));
    sqlite3_stmt *query = QUERY(db, SQL_STACKS, NUMBER(self->id), NUMBER(self->nodes.count));
    while (flm_sql_next_row(db, query)) {
        flame_str blob = flm_column_bytes(query, 0);
        flame_status status = flm_catalog_decode(
            db->ctx, self, flm_bits_unseal(blob, seed_of(self, self->nodes.count)));
        if (status == FLAME_ERR_FORMAT)
            return flm_database_damaged(db, "a row of stacks is wrong or missing");
        TRY(status);
        self->chunk_count++;
        self->stored_bytes += blob.len;
    }
    return db->status;
}

flame_status flm_catalog_save(database *db, catalog *self, catalog_size saved, bit_writer *blob)
{
    if (self->nodes.count == saved.nodes)
        return FLAME_OK;
    if (self->nodes.count > MOST_NODES)
        return flm_database_check(db, SQLITE_TOOBIG);
    flm_bits_restart(blob);
    flm_bits_put_number(blob, self->strings.count - saved.strings, 0);
    for (size_t id = saved.strings; id < self->strings.count; id++)
        flm_bits_put_string(blob, self->strings.items[id]);
    flm_bits_put_number(blob, self->frames.count - saved.frames, 0);
    for (size_t id = saved.frames; id < self->frames.count; id++)
        put_frame(&self->frames.items[id], blob);
    flm_bits_put_number(blob, self->nodes.count - saved.nodes, 0);
    for (size_t id = saved.nodes; id < self->nodes.count; id++) {
        flm_bits_put_number(blob, id - 1 - self->nodes.items[id].parent, DISTANCE_ORDER);
        flm_bits_put_number(blob, self->nodes.items[id].frame, ID_ORDER);
    }
    flame_str data;
    TRY(flm_bits_seal(blob, seed_of(self, saved.nodes), &data));
    self->chunk_count++;
    self->stored_bytes += data.len;
    return EXECUTE(db, SQL_ADD_STACKS, NUMBER(self->id), NUMBER(saved.nodes), BYTES(data));
}
