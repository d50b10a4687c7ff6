#include "formats/pprof/file.h"
#include "names/functions.h"
#include "names/unsymbolized.h"
#include "options/pattern.h"
#include "tree/batch.h"
#include "tree/storage.h"

/* Strings are indexes into the profile's table. */
typedef struct function {
    size_t name, file;
    uint32_t start_line;
    bool needs_place; /* even if only names are asked for */
} function;

typedef struct mapping {
    uint64_t start, offset;
    size_t module, build_id;
    uint32_t kind;
} mapping;

typedef struct location {
    uint64_t mapping_id, address;
    string_id module, build_id;
    uint32_t kind, flags;
} location;

typedef struct resolver {
    const pprof_file *file;
    flame_tree *tree;
    location_frames *out;
    bool names_only;
    string_id *strings; /* per string of the profile; EMPTY_STRING unless a frame needs it */
    function *functions;
    mapping *mappings;
    VECTOR(wire_reader) lines; /* of the location at hand */
    byte_buffer text;
    tree_frame waiting[BATCH_SIZE]; /* to be interned */
    bool needs_place[BATCH_SIZE];
    size_t waiting_count;
} resolver;

/* Marks a string for intern_strings(). An empty one gets the index 0. */
static flame_status want_string(resolver *r, wire_reader part, uint64_t index, size_t *out)
{
    flame_str text;
    TRY(flm_pprof_string(r->file, part, index, &text));
    *out = text.len ? (size_t)index : 0;
    r->strings[*out] = text.len ? FLAME_NONE : EMPTY_STRING;
    return FLAME_OK;
}

static flame_status intern_strings(resolver *r)
{
    const message_list *table = &r->file->strings;
    for (size_t next = 0; next < table->count;) {
        size_t indexes[BATCH_SIZE] = {0};
        flame_str texts[BATCH_SIZE];
        string_id ids[BATCH_SIZE];
        size_t count = 0;
        for (; next < table->count && count < BATCH_SIZE; next++) {
            indexes[count] = next;
            texts[count] = flm_wire_rest(table->items[next]);
            count += r->strings[next] != EMPTY_STRING;
        }
        TRY(flm_tree_intern_strings(r->tree, texts, count, ids));
        for (size_t i = 0; i < count; i++)
            r->strings[indexes[i]] = ids[i];
    }
    return FLAME_OK;
}

/* Anything that is no line number, such as the -1 of some writers, is none. */
static uint32_t position(uint64_t value)
{
    return value <= UINT32_MAX ? (uint32_t)value : 0;
}

static flame_status read_function(resolver *r, wire_reader part, function *out)
{
    uint64_t fields[FUNCTION_FIELDS];
    TRY(flm_pprof_integers(r->file, part, "function", fields, FUNCTION_FIELDS));
    TRY(want_string(r, part, fields[FUNCTION_NAME], &out->name));
    if (out->name == 0)
        TRY(want_string(r, part, fields[FUNCTION_SYSTEM_NAME], &out->name));
    flame_str file;
    TRY(flm_pprof_string(r->file, part, fields[FUNCTION_FILE], &file));
    out->file = 0;
    out->start_line = position(fields[FUNCTION_START_LINE]);
    flame_str name;
    TRY(flm_pprof_string(r->file, part, fields[FUNCTION_NAME], &name));
    /* A file that is too long is left for the tree to refuse. */
    out->needs_place = file.len > r->tree->max_name || flm_is_anonymous(name);
    if (r->names_only && !out->needs_place)
        return FLAME_OK;
    return want_string(r, part, fields[FUNCTION_FILE], &out->file);
}

static flame_status read_mapping(resolver *r, wire_reader part, mapping *out)
{
    uint64_t fields[MAPPING_FIELDS];
    flame_str path;
    TRY(flm_pprof_integers(r->file, part, "mapping", fields, MAPPING_FIELDS));
    TRY(flm_pprof_string(r->file, part, fields[MAPPING_FILE], &path));
    bool is_kernel = flm_str_starts(path, "[kernel") || flm_str_ends(path, "vmlinux");
    *out = (mapping){
        .start = fields[MAPPING_START],
        .offset = fields[MAPPING_OFFSET],
        .kind = is_kernel ? FLAME_KIND_KERNEL : FLAME_KIND_UNKNOWN,
    };
    TRY(want_string(r, part, fields[MAPPING_FILE], &out->module));
    return want_string(r, part, fields[MAPPING_BUILD_ID], &out->build_id);
}

/* ---- Locations ---- */

/* A mark is a part of the name, and so is the place of an anonymous function. Reports also set the
 * frames of groups apart. */
static flame_status intern_names(const resolver *r, size_t count, flame_frame_id *out)
{
    flame_tree *tree = r->tree;
    for (size_t i = 0; i < count; i++) {
        const tree_frame *frame = &r->waiting[i];
        if (UNLIKELY(r->needs_place[i])) {
            TRY(flm_tree_intern_parts(tree, frame, &out[i]));
        } else if (UNLIKELY((frame->flags & FLAME_FRAME_MARKED) ||
                            frame->kind == FLAME_KIND_LABEL)) {
            tree_frame marked = {.name = frame->name, .kind = frame->kind, .flags = frame->flags};
            TRY(flm_tree_intern_parts(tree, &marked, &out[i]));
        } else {
            TRY(flm_tree_intern_bare(tree, frame->name, &out[i]));
        }
    }
    return FLAME_OK;
}

static flame_status intern_waiting(resolver *r)
{
    location_frames *out = r->out;
    size_t count = r->waiting_count;
    r->waiting_count = 0;
    if (out->frames.count + count > UINT32_MAX)
        return FLAME_ERR_MEMORY;
    TRY(VECTOR_RESERVE(r->file->in->ctx, &out->frames, out->frames.count + BATCH_SIZE));
    flame_frame_id *ids = out->frames.items + out->frames.count;
    TRY(r->names_only ? intern_names(r, count, ids)
                      : flm_tree_intern_frames(r->tree, r->waiting, count, ids));
    out->frames.count += count;
    return FLAME_OK;
}

/* Adds a frame that has only what its location says, for the caller to name. */
static inline flame_status add_frame(resolver *r, const location *place, tree_frame **out)
{
    if (r->waiting_count == BATCH_SIZE)
        TRY(intern_waiting(r));
    r->needs_place[r->waiting_count] = false;
    *out = &r->waiting[r->waiting_count++];
    **out = (tree_frame){
        .address = place->address,
        .module = place->module,
        .build_id = place->build_id,
        .kind = place->kind,
        .flags = place->flags,
    };
    return FLAME_OK;
}

static flame_status name_unknown(resolver *r, tree_frame *frame)
{
    flame_str module =
        frame->module == FLAME_NONE ? STR("") : flm_tree_string(r->tree, frame->module);
    TRY(flm_name_unsymbolized(r->file->in->ctx, module, frame->address, &r->text));
    return flm_tree_intern_string(r->tree, flm_buffer_str(&r->text), &frame->name);
}

static flame_status read_line(resolver *r, wire_reader part, tree_frame *frame)
{
    uint64_t fields[LINE_FIELDS];
    TRY(flm_pprof_integers(r->file, part, "line", fields, LINE_FIELDS));
    frame->line = position(fields[LINE_NUMBER]);
    frame->column = position(fields[LINE_COLUMN]);
    if (!fields[LINE_FUNCTION])
        return name_unknown(r, frame);
    size_t index = 0;
    TRY(flm_pprof_find(r->file, part, &r->file->functions, fields[LINE_FUNCTION], &index));
    frame->name = r->strings[r->functions[index].name];
    frame->file = r->strings[r->functions[index].file];
    frame->start_line = r->functions[index].start_line;
    r->needs_place[frame - r->waiting] = r->functions[index].needs_place;
    /* A tree of ours may well have had a frame without a name. */
    return frame->name == EMPTY_STRING && !r->file->extras_version ? name_unknown(r, frame)
                                                                   : FLAME_OK;
}

/* Also lists its lines. */
static flame_status parse_location(resolver *r, wire_reader part, location *out)
{
    enum { KNOWN_FLAGS = FLAME_FRAME_INLINED | FLAME_FRAME_WAKER | FLAME_FRAME_MARKED };
    *out = (location){0};
    r->lines.count = 0;
    uint64_t id = 0;
    wire_reader line;
    flm_wire_take_integer(&part, ENTRY_ID, &id);
    flm_wire_take_integer(&part, LOCATION_MAPPING, &out->mapping_id);
    flm_wire_take_integer(&part, LOCATION_ADDRESS, &out->address);
    while (flm_wire_take_bytes(&part, LOCATION_LINE, &line))
        TRY(VECTOR_PUSH(r->file->in->ctx, &r->lines, line));

    wire_field field;
    while (flm_wire_next(&part, &field) == WIRE_FIELD) {
        if (field.number <= LOCATION_LINE &&
            field.type != (field.number == LOCATION_LINE ? WIRE_BYTES : WIRE_VARINT))
            return flm_pprof_damaged(r->file, field.bytes, "location");
        if (field.number == LOCATION_LINE)
            TRY(VECTOR_PUSH(r->file->in->ctx, &r->lines, field.bytes));
        else if (field.number == LOCATION_MAPPING)
            out->mapping_id = field.value;
        else if (field.number == LOCATION_ADDRESS)
            out->address = field.value;
        else if (field.number == LOCATION_KIND && r->file->extras_version)
            out->kind = field.value <= FLAME_KIND_LOST ? (uint32_t)field.value : FLAME_KIND_UNKNOWN;
        else if (field.number == LOCATION_FLAGS && r->file->extras_version)
            out->flags = field.value & KNOWN_FLAGS;
    }
    return flm_wire_done(part) ? FLAME_OK : flm_pprof_damaged(r->file, part, "location");
}

static flame_status apply_mapping(const resolver *r, wire_reader part, location *place)
{
    size_t index = 0;
    TRY(flm_pprof_find(r->file, part, &r->file->mappings, place->mapping_id, &index));
    const mapping *module = &r->mappings[index];
    place->module = r->strings[module->module];
    place->build_id = r->strings[module->build_id];
    if (!r->file->extras_version)
        place->kind = module->kind;
    /* Unlike the address, the offset in the file is the same in every process. */
    if (place->address && place->address >= module->start)
        place->address += module->offset - module->start;
    return FLAME_OK;
}

static flame_status read_location(resolver *r, wire_reader part)
{
    location place;
    tree_frame *frame = NULL;
    TRY(parse_location(r, part, &place));
    if (place.mapping_id)
        TRY(apply_mapping(r, part, &place));
    if (r->lines.count == 0) {
        TRY(add_frame(r, &place, &frame));
        return name_unknown(r, frame);
    }
    for (size_t i = 0; i < r->lines.count; i++) {
        TRY(add_frame(r, &place, &frame));
        TRY(read_line(r, r->lines.items[i], frame));
        if (i + 1 < r->lines.count)
            frame->flags |= FLAME_FRAME_INLINED;
    }
    return FLAME_OK;
}

static flame_status read_tables(resolver *r)
{
    const pprof_file *file = r->file;
    for (size_t i = 0; i < file->mappings.entries.count; i++)
        TRY(read_mapping(r, file->mappings.entries.items[i], &r->mappings[i]));
    for (size_t i = 0; i < file->functions.entries.count; i++)
        TRY(read_function(r, file->functions.entries.items[i], &r->functions[i]));
    TRY(intern_strings(r));

    size_t count = file->locations.entries.count;
    TRY(VECTOR_RESERVE(file->in->ctx, &r->out->starts, count + 1));
    TRY(VECTOR_RESERVE(file->in->ctx, &r->out->frames, count));
    r->out->starts.items[0] = 0;
    for (size_t i = 0; i < count; i++) {
        TRY(read_location(r, file->locations.entries.items[i]));
        TRY(flm_input_work(file->in, 1));
        r->out->most_frames = flm_max_size(r->out->most_frames, r->lines.count);
        r->out->starts.items[i + 1] = (uint32_t)(r->out->frames.count + r->waiting_count);
    }
    return intern_waiting(r);
}

/* ---- drop_frames and keep_frames ---- */

/* What pprof matches them with: the name without a leading dot or its arguments. */
static flame_str simplify(flame_str name)
{
    static const char anonymous[] = "(anonymous namespace)";
    if (flm_str_starts(name, "."))
        name = flm_str_from(name, 1);
    for (size_t i = 0; i < name.len; i++) {
        if (name.data[i] != '(' || flm_str_starts(flm_str_from(name, i), anonymous))
            continue;
        if (!flm_str_ends(flm_str_prefix(name, i), "operator") ||
            !flm_str_starts(flm_str_from(name, i), "()"))
            return flm_str_prefix(name, i);
    }
    return name;
}

/* Leaves `*out` NULL if the profile has no such pattern. */
static flame_status compile(resolver *r, const flame_args *args, uint32_t field, pattern **out,
                            flame_error *err)
{
    const flame_context *ctx = r->file->in->ctx;
    flame_str source;
    TRY(flm_pprof_string(r->file, r->file->whole, r->file->integers[field], &source));
    if (source.len == 0)
        return FLAME_OK;
    r->text.count = 0;
    TRY(flm_buffer_append(ctx, &r->text, "^(?:", strlen("^(?:")));
    TRY(flm_buffer_append(ctx, &r->text, source.data, source.len));
    TRY(flm_buffer_append(ctx, &r->text, ")$", sizeof ")$"));
    return flm_pattern_new(ctx, args, field == PROFILE_DROP_FRAMES ? "drop_frames" : "keep_frames",
                           r->text.items, out, err);
}

static flame_status mark_dropped(resolver *r, pattern *drop, pattern *keep, flame_error *err)
{
    enum { UNJUDGED, STAYS, GOES };
    const flame_context *ctx = r->file->in->ctx;
    location_frames *out = r->out;
    TRY(VECTOR_RESERVE(ctx, &out->dropped, r->tree->frame_count));
    TRY(VECTOR_RESERVE(ctx, &r->text, r->tree->strings.count));
    char *fates = memset(r->text.items, UNJUDGED, r->tree->strings.count);
    for (size_t i = 0; i < out->frames.count; i++) {
        flame_frame_id frame = out->frames.items[i];
        char *fate = &fates[r->tree->frames[frame].name];
        if (*fate == UNJUDGED) {
            flame_str name = simplify(flm_frame_name(r->tree, frame));
            bool dropped = false, kept = false;
            TRY(flm_pattern_matches(drop, name, &dropped, err));
            if (dropped && keep)
                TRY(flm_pattern_matches(keep, name, &kept, err));
            *fate = dropped && !kept ? GOES : STAYS;
        }
        out->dropped.items[frame] = *fate == GOES;
    }
    out->dropped.count = r->tree->frame_count;
    return FLAME_OK;
}

static flame_status find_dropped(resolver *r, const flame_args *args)
{
    pattern *drop = NULL;
    pattern *keep = NULL;
    flame_error cause = {0};
    flame_status status = compile(r, args, PROFILE_DROP_FRAMES, &drop, &cause);
    if (status == FLAME_OK && drop)
        status = compile(r, args, PROFILE_KEEP_FRAMES, &keep, &cause);
    if (status == FLAME_OK && drop)
        status = mark_dropped(r, drop, keep, &cause);
    flm_pattern_free(keep);
    flm_pattern_free(drop);

    if (status == FLAME_ERR_OPTION || status == FLAME_ERR_UNSUPPORTED)
        return flm_input_warn(r->file->in, "the profile's drop_frames is not applied: %s",
                              cause.message);
    return cause.message[0] ? flm_input_fail(r->file->in, status, "%s", cause.message) : status;
}

/* As in pprof, a match takes its callees with it, but matches at the root's end are kept. */
bool flm_pprof_keeps(const location_frames *frames, flame_frame_id frame, drop_phase *phase)
{
    bool matches = frames->dropped.count && frames->dropped.items[frame];
    if (*phase == (matches ? PAST_ROOT_END : AT_ROOT_END))
        ++*phase;
    return *phase != DROPPING;
}

flame_status flm_pprof_read_frames(const pprof_file *file, const flame_args *args, flame_tree *tree,
                                   location_frames *out)
{
    const flame_context *ctx = file->in->ctx;
    resolver r = {
        .file = file,
        .tree = tree,
        .out = out,
        /* In time order, more than its name tells a call from the one before. */
        .names_only = flm_args_bool(args, "names-only") && !tree->time_ordered,
        .strings = flm_alloc_zeroed(ctx, file->strings.count, sizeof *r.strings),
        .functions = flm_alloc(ctx, file->functions.entries.count, sizeof *r.functions),
        .mappings = flm_alloc(ctx, file->mappings.entries.count, sizeof *r.mappings),
    };
    flame_status status =
        r.strings && r.functions && r.mappings ? read_tables(&r) : FLAME_ERR_MEMORY;
    if (status == FLAME_OK)
        status = find_dropped(&r, args);
    flm_free(ctx, r.strings, file->strings.count, sizeof *r.strings);
    flm_free(ctx, r.functions, file->functions.entries.count, sizeof *r.functions);
    flm_free(ctx, r.mappings, file->mappings.entries.count, sizeof *r.mappings);
    VECTOR_FREE(ctx, &r.lines);
    VECTOR_FREE(ctx, &r.text);
    return status;
}

void flm_pprof_free_frames(const flame_context *ctx, location_frames *frames)
{
    VECTOR_FREE(ctx, &frames->starts);
    VECTOR_FREE(ctx, &frames->frames);
    VECTOR_FREE(ctx, &frames->dropped);
}
