#include "formats/pprof/tables.h"

#include "primitives/hash.h"

static bool succeeds(pprof_writer *writer, flame_status status)
{
    if (writer->wire.status == FLAME_OK)
        writer->wire.status = status;
    return writer->wire.status == FLAME_OK;
}

static size_t label_string_count(const flame_tree *tree)
{
    return tree->samples ? tree->samples->strings.count : 0;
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
        .label_indexes = flm_alloc_zeroed(ctx, label_string_count(tree), sizeof(uint64_t)),
    };
    flm_wire_put_bytes(&writer->strings, PROFILE_STRING, STR(""));
    if (!writer->string_indexes || !writer->label_indexes)
        return FLAME_ERR_MEMORY;
    while (writer->location_ids.count < tree->frame_count)
        TRY(VECTOR_PUSH(ctx, &writer->location_ids, 0));
    TRY(flm_index_init(&writer->chains.index, &writer->heap));
    TRY(flm_index_init(&writer->functions.index, &writer->heap));
    return flm_index_init(&writer->mappings.index, &writer->heap);
}

static void free_table(pprof_writer *writer, key_table *table)
{
    if (table->index.slots)
        flm_index_free(&table->index, &writer->heap);
    VECTOR_FREE(writer->heap.ctx, &table->keys);
}

void flm_pprof_writer_free(pprof_writer *writer)
{
    const flame_context *ctx = writer->heap.ctx;
    VECTOR_FREE(ctx, &writer->wire.bytes);
    VECTOR_FREE(ctx, &writer->strings.bytes);
    VECTOR_FREE(ctx, &writer->locations);
    flm_free(ctx, writer->string_indexes, writer->tree->strings.count, sizeof(uint64_t));
    flm_free(ctx, writer->label_indexes, label_string_count(writer->tree), sizeof(uint64_t));
    VECTOR_FREE(ctx, &writer->location_ids);
    free_table(writer, &writer->chains);
    free_table(writer, &writer->functions);
    free_table(writer, &writer->mappings);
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

static uint32_t key_id(pprof_writer *writer, key_table *table, table_key key)
{
    uint32_t hash = (uint32_t)flm_hash(&key, sizeof key, writer->tree->seed);
    FOR_EACH_SLOT (slot, &table->index, hash) {
        if (memcmp(&table->keys.items[slot->id], &key, sizeof key) == 0)
            return slot->id + 1;
    }
    if (succeeds(writer, flm_index_reserve(&table->index, &writer->heap)) &&
        succeeds(writer, VECTOR_PUSH(writer->heap.ctx, &table->keys, key)))
        flm_index_insert(&table->index, hash, (uint32_t)table->keys.count - 1);
    return (uint32_t)table->keys.count;
}

/* ---- Labels ---- */

/* An index of 0 would turn an empty text into a number, so that gets an entry too. */
static uint64_t label_index(pprof_writer *writer, string_id id, flame_str text)
{
    if (!writer->label_indexes[id]) {
        flm_wire_put_bytes(&writer->strings, PROFILE_STRING, text);
        writer->label_indexes[id] = writer->string_count++;
    }
    return writer->label_indexes[id];
}

void flm_pprof_put_labels(pprof_writer *writer, flame_labels_id set)
{
    for (size_t i = 0; i < flm_label_count(writer->tree, set); i++) {
        flame_label label = flm_label(writer->tree, set, i);
        stored_label ids = flm_stored_label(writer->tree, set, i);
        uint64_t fields[LABEL_FIELDS] = {[LABEL_KEY] = label_index(writer, ids.key, label.key)};
        decimal number;
        if ((label.flags & FLAME_LABEL_NUMBER) &&
            flm_decimal_parse(label.value, &number) == FLAME_OK && !number.decimals)
            fields[LABEL_NUMBER] = (uint64_t)number.value;
        else
            fields[LABEL_TEXT] = label_index(writer, ids.value, label.value);
        if (label.unit.len)
            fields[LABEL_UNIT] = label_index(writer, ids.unit, label.unit);
        flm_wire_put_integers(&writer->wire, SAMPLE_LABEL, fields, LABEL_FIELDS);
    }
}

/* ---- Locations ---- */

enum { CHAIN_CALLER, CHAIN_INNERMOST, CHAIN_OUTERMOST };

static uint32_t part_of(const pprof_writer *writer, chain_id chain, size_t part)
{
    uint32_t frames = writer->tree->frame_count;
    if (chain < frames)
        return part == CHAIN_CALLER ? FLAME_NONE : chain;
    return writer->chains.keys.items[chain - frames].parts[part];
}

static const tree_frame *outermost(const pprof_writer *writer, chain_id chain)
{
    return &writer->tree->frames[part_of(writer, chain, CHAIN_OUTERMOST)];
}

chain_id flm_pprof_chain(pprof_writer *writer, chain_id caller, flame_frame_id callee)
{
    const tree_frame *inner = &writer->tree->frames[callee];
    if (!(inner->flags & FLAME_FRAME_INLINED) || caller == FLAME_NONE)
        return callee;
    const tree_frame *outer = outermost(writer, caller);
    if (inner->address != outer->address || inner->module != outer->module ||
        inner->build_id != outer->build_id || inner->kind != outer->kind ||
        inner->flags != (outer->flags | FLAME_FRAME_INLINED))
        return callee;
    table_key key = {{caller, callee, part_of(writer, caller, CHAIN_OUTERMOST)}};
    chain_id chain = writer->tree->frame_count - 1 + key_id(writer, &writer->chains, key);
    if (chain == writer->location_ids.count)
        succeeds(writer, VECTOR_PUSH(writer->heap.ctx, &writer->location_ids, 0));
    return writer->wire.status == FLAME_OK ? chain : callee;
}

uint32_t flm_pprof_location_id(pprof_writer *writer, chain_id chain)
{
    uint32_t *id = &writer->location_ids.items[chain];
    if (!*id && succeeds(writer, VECTOR_PUSH(writer->heap.ctx, &writer->locations, chain)))
        *id = (uint32_t)writer->locations.count;
    return *id;
}

/* Such a location gets no line, which leaves it to pprof to find its function. */
static bool lacks_symbol(const pprof_writer *writer, chain_id chain)
{
    return chain < writer->tree->frame_count && flm_frame_lacks_symbol(writer->tree, chain);
}

static uint32_t mapping_id(pprof_writer *writer, const tree_frame *frame)
{
    if (frame->module == EMPTY_STRING && frame->build_id == EMPTY_STRING)
        return 0;
    return key_id(writer, &writer->mappings, (table_key){{frame->module, frame->build_id}});
}

/* The program's mapping moves to the front, and Parca wants ids to count up in the file. */
static uint32_t id_in_file(const pprof_writer *writer, uint32_t id)
{
    if (id == 0 || id > writer->program_mapping)
        return id;
    return id == writer->program_mapping ? 1 : id + 1;
}

/* Our addresses are offsets in files. pprof takes them so only in a mapping that is not at 0. */
static uint64_t mapping_start(const mapping_use *uses, uint32_t id)
{
    enum { SIZE_BITS = 36, ID_BITS = 26 };
    bool moves =
        id && uses[id].lacks_symbols && !(uses[id].highest >> SIZE_BITS) && !(id >> ID_BITS);
    return moves ? (uint64_t)id << SIZE_BITS : 0;
}

static void put_line(pprof_writer *writer, const tree_frame *frame)
{
    table_key function = {{frame->name, frame->file, frame->start_line}};
    const uint64_t line[LINE_FIELDS] = {
        [LINE_FUNCTION] = key_id(writer, &writer->functions, function),
        [LINE_NUMBER] = frame->line,
        [LINE_COLUMN] = frame->column,
    };
    flm_wire_put_integers(&writer->wire, LOCATION_LINE, line, LINE_FIELDS);
}

static void put_location(pprof_writer *writer, chain_id chain, const mapping_use *uses)
{
    const tree_frame *frame = outermost(writer, chain);
    wire_writer *wire = &writer->wire;
    uint32_t mapping = mapping_id(writer, frame);
    size_t start = flm_wire_open(wire, PROFILE_LOCATION);
    flm_wire_put_integer(wire, ENTRY_ID, writer->location_ids.items[chain]);
    flm_wire_put_integer(wire, LOCATION_MAPPING, id_in_file(writer, mapping));
    if (frame->address)
        flm_wire_put_integer(wire, LOCATION_ADDRESS, mapping_start(uses, mapping) + frame->address);
    for (chain_id rest = lacks_symbol(writer, chain) ? FLAME_NONE : chain; rest != FLAME_NONE;
         rest = part_of(writer, rest, CHAIN_CALLER))
        put_line(writer, &writer->tree->frames[part_of(writer, rest, CHAIN_INNERMOST)]);
    flm_wire_put_integer(wire, LOCATION_KIND, frame->kind);
    flm_wire_put_integer(wire, LOCATION_FLAGS, frame->flags);
    flm_wire_close(wire, start);
    flm_pprof_flush(writer);
}

/* There is no system name: pprof would take an equal one as a cue to shorten the name. */
static void put_function(pprof_writer *writer, size_t index)
{
    const uint32_t *parts = writer->functions.keys.items[index].parts;
    uint64_t function[FUNCTION_FIELDS] = {[ENTRY_ID] = index + 1, [FUNCTION_START_LINE] = parts[2]};
    function[FUNCTION_NAME] = string_index(writer, parts[0]);
    function[FUNCTION_FILE] = string_index(writer, parts[1]);
    flm_wire_put_integers(&writer->wire, PROFILE_FUNCTION, function, FUNCTION_FIELDS);
    flm_pprof_flush(writer);
}

static void put_mapping(pprof_writer *writer, uint32_t id, const mapping_use *uses)
{
    const uint32_t *parts = writer->mappings.keys.items[id - 1].parts;
    uint64_t start = mapping_start(uses, id);
    uint64_t mapping[MAPPING_FIELDS] = {[ENTRY_ID] = id_in_file(writer, id),
                                        [MAPPING_START] = start,
                                        [MAPPING_LIMIT] =
                                            start ? start + uses[id].highest + 1 : UINT64_MAX,
                                        [MAPPING_HAS_FUNCTIONS] = !uses[id].lacks_symbols};
    mapping[MAPPING_FILE] = string_index(writer, parts[0]);
    mapping[MAPPING_BUILD_ID] = string_index(writer, parts[1]);
    flm_wire_put_integers(&writer->wire, PROFILE_MAPPING, mapping, MAPPING_FIELDS);
    flm_pprof_flush(writer);
}

/* pprof heads its reports with the first mapping, so the program gets one even without frames. */
static void put_mappings(pprof_writer *writer, const mapping_use *uses)
{
    uint32_t first = writer->program_mapping;
    if (first > writer->mappings.keys.count) {
        uint64_t mapping[MAPPING_FIELDS] = {[ENTRY_ID] = 1, [MAPPING_HAS_FUNCTIONS] = true};
        mapping[MAPPING_FILE] =
            flm_pprof_add_string(writer, flm_str(flm_tree_get_meta(writer->tree, PROGRAM_KEY)));
        flm_wire_put_integers(&writer->wire, PROFILE_MAPPING, mapping, MAPPING_FIELDS);
        flm_pprof_flush(writer);
    } else if (first) {
        put_mapping(writer, first, uses);
    }
    for (uint32_t id = 1; id <= writer->mappings.keys.count; id++) {
        if (id != first)
            put_mapping(writer, id, uses);
    }
}

static void put_tables_with(pprof_writer *writer, mapping_use *uses)
{
    const chain_id *locations = writer->locations.items;
    for (size_t i = 0; i < writer->locations.count; i++) {
        const tree_frame *frame = outermost(writer, locations[i]);
        mapping_use *use = &uses[mapping_id(writer, frame)];
        use->locations++;
        use->lacks_symbols |= lacks_symbol(writer, locations[i]);
        use->highest = frame->address > use->highest ? frame->address : use->highest;
    }
    writer->program_mapping = flm_pprof_find_program(writer, uses);
    for (size_t i = 0; i < writer->locations.count; i++)
        put_location(writer, locations[i], uses);
    for (size_t i = 0; i < writer->functions.keys.count; i++)
        put_function(writer, i);
    put_mappings(writer, uses);
}

void flm_pprof_put_tables(pprof_writer *writer)
{
    size_t most = writer->locations.count + 1;
    mapping_use *uses = flm_alloc_zeroed(writer->heap.ctx, most, sizeof *uses);
    if (succeeds(writer, uses ? FLAME_OK : FLAME_ERR_MEMORY) && uses)
        put_tables_with(writer, uses);
    flm_free(writer->heap.ctx, uses, most, sizeof *uses);
    if (succeeds(writer, writer->strings.status))
        flm_put(writer->out, flm_buffer_str(&writer->strings.bytes));
}
