#include "formats/pprof/tables.h"

#include "common/hash.h"

static bool succeeds(pprof_writer *writer, flame_status status)
{
    if (writer->wire.status == FLAME_OK)
        writer->wire.status = status;
    return writer->wire.status == FLAME_OK;
}

flame_status flm_pprof_writer_init(pprof_writer *writer, const flame_tree *tree, flame_output *out)
{
    const flame_context *ctx = flm_tree_ctx(tree);
    *writer = (pprof_writer){
        .tree = tree,
        .out = out,
        .wire.ctx = ctx,
        .heap = {.ctx = ctx, .limit = SIZE_MAX},
        .strings.ctx = ctx,
        .string_count = 1,
        .string_indexes = flm_alloc_zeroed(ctx, tree->strings.count, sizeof(uint64_t)),
        .location_ids = flm_alloc_zeroed(ctx, tree->frame_count, sizeof(uint32_t)),
    };
    flm_wire_put_bytes(&writer->strings, PROFILE_STRING, STR(""));
    if (!writer->string_indexes || !writer->location_ids)
        return FLAME_ERR_MEMORY;
    TRY(flm_index_init(&writer->functions.index, &writer->heap));
    return flm_index_init(&writer->mappings.index, &writer->heap);
}

static void free_pairs(pprof_writer *writer, pair_table *table)
{
    if (table->index.slots)
        flm_index_free(&table->index, &writer->heap);
    VECTOR_FREE(writer->heap.ctx, &table->pairs);
}

void flm_pprof_writer_free(pprof_writer *writer)
{
    const flame_context *ctx = writer->heap.ctx;
    VECTOR_FREE(ctx, &writer->wire.bytes);
    VECTOR_FREE(ctx, &writer->strings.bytes);
    VECTOR_FREE(ctx, &writer->locations);
    flm_free(ctx, writer->string_indexes, writer->tree->strings.count, sizeof(uint64_t));
    flm_free(ctx, writer->location_ids, writer->tree->frame_count, sizeof(uint32_t));
    free_pairs(writer, &writer->functions);
    free_pairs(writer, &writer->mappings);
}

void flm_pprof_flush(pprof_writer *writer)
{
    if (succeeds(writer, writer->out->status))
        flm_put(writer->out, flm_buffer_str(&writer->wire.bytes));
    writer->wire.bytes.count = 0;
}

uint64_t flm_pprof_add_string(pprof_writer *writer, flame_str text)
{
    if (text.len == 0)
        return 0;
    flm_wire_put_bytes(&writer->strings, PROFILE_STRING, text);
    return writer->string_count++;
}

static uint64_t string_index(pprof_writer *writer, string_id id)
{
    if (!writer->string_indexes[id])
        writer->string_indexes[id] =
            flm_pprof_add_string(writer, flm_tree_string(writer->tree, id));
    return writer->string_indexes[id];
}

uint32_t flm_pprof_location_id(pprof_writer *writer, flame_frame_id frame)
{
    if (!writer->location_ids[frame] &&
        succeeds(writer, VECTOR_PUSH(writer->heap.ctx, &writer->locations, frame)))
        writer->location_ids[frame] = (uint32_t)writer->locations.count;
    return writer->location_ids[frame];
}

static uint64_t pair_id(pprof_writer *writer, pair_table *table, string_id first, string_id second)
{
    uint64_t pair = (uint64_t)first << 32 | second;
    uint32_t hash = (uint32_t)flm_hash(&pair, sizeof pair, writer->tree->seed);
    FOR_EACH_SLOT (slot, &table->index, hash) {
        if (table->pairs.items[slot->id] == pair)
            return slot->id + 1;
    }
    if (succeeds(writer, flm_index_reserve(&table->index, &writer->heap)) &&
        succeeds(writer, VECTOR_PUSH(writer->heap.ctx, &table->pairs, pair)))
        flm_index_insert(&table->index, hash, (uint32_t)table->pairs.count - 1);
    return table->pairs.count;
}

static void put_location(pprof_writer *writer, flame_frame_id id)
{
    const tree_frame *frame = &writer->tree->frames[id];
    wire_writer *wire = &writer->wire;
    const uint64_t line[LINE_FIELDS] = {
        [LINE_FUNCTION] = pair_id(writer, &writer->functions, frame->name, frame->file),
        [LINE_NUMBER] = frame->line,
        [LINE_COLUMN] = frame->column,
    };
    size_t start = flm_wire_open(wire, PROFILE_LOCATION);
    flm_wire_put_integer(wire, ENTRY_ID, writer->location_ids[id]);
    if (frame->module != EMPTY_STRING || frame->build_id != EMPTY_STRING)
        flm_wire_put_integer(wire, LOCATION_MAPPING,
                             pair_id(writer, &writer->mappings, frame->module, frame->build_id));
    flm_wire_put_integer(wire, LOCATION_ADDRESS, frame->address);
    flm_wire_put_integers(wire, LOCATION_LINE, line, LINE_FIELDS);
    flm_wire_put_integer(wire, LOCATION_KIND, frame->kind);
    flm_wire_put_integer(wire, LOCATION_FLAGS, frame->flags);
    flm_wire_close(wire, start);
    flm_pprof_flush(writer);
}

/* There is no system name: pprof would take an equal one as a cue to shorten the name. */
static void put_function(pprof_writer *writer, size_t index)
{
    uint64_t pair = writer->functions.pairs.items[index];
    uint64_t function[FUNCTION_FIELDS] = {[ENTRY_ID] = index + 1};
    function[FUNCTION_NAME] = string_index(writer, (string_id)(pair >> 32));
    function[FUNCTION_FILE] = string_index(writer, (string_id)pair);
    flm_wire_put_integers(&writer->wire, PROFILE_FUNCTION, function, FUNCTION_FIELDS);
    flm_pprof_flush(writer);
}

/* Addresses are offsets in their modules' files, so every mapping starts at 0. */
static void put_mapping(pprof_writer *writer, size_t index)
{
    uint64_t pair = writer->mappings.pairs.items[index];
    uint64_t mapping[MAPPING_FIELDS] = {
        [ENTRY_ID] = index + 1, [MAPPING_LIMIT] = UINT64_MAX, [MAPPING_HAS_FUNCTIONS] = 1};
    mapping[MAPPING_FILE] = string_index(writer, (string_id)(pair >> 32));
    mapping[MAPPING_BUILD_ID] = string_index(writer, (string_id)pair);
    flm_wire_put_integers(&writer->wire, PROFILE_MAPPING, mapping, MAPPING_FIELDS);
    flm_pprof_flush(writer);
}

void flm_pprof_put_tables(pprof_writer *writer)
{
    for (size_t i = 0; i < writer->locations.count; i++)
        put_location(writer, writer->locations.items[i]);
    for (size_t i = 0; i < writer->functions.pairs.count; i++)
        put_function(writer, i);
    for (size_t i = 0; i < writer->mappings.pairs.count; i++)
        put_mapping(writer, i);
    if (succeeds(writer, writer->strings.status))
        flm_put(writer->out, flm_buffer_str(&writer->strings.bytes));
}
