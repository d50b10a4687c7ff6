/* The JSON of Valgrind's DHAT and of the Rust crate dhat: stacks that allocated, with figures. */
#include "names/tidy.h"
#include "names/unsymbolized.h"
#include "primitives/words.h"
#include "reader_tools/json_document.h"
#include "reader_tools/weights.h"

#define VERSION_KEY "dhatFileVersion"
enum { KNOWN_VERSION = 2 };

/* The figures that add up over stacks. Each stack's own maximum and lifetimes do not. */
static const struct {
    const char *key;
    flame_metric metric;
} figures[] = {
    {"tb", {.name = "alloc_space", .unit = "bytes"}}, {"tbk", {.name = "alloc_objects"}},
    {"gb", {.name = "peak_space", .unit = "bytes"}},  {"gbk", {.name = "peak_objects"}},
    {"eb", {.name = "inuse_space", .unit = "bytes"}}, {"ebk", {.name = "inuse_objects"}},
    {"rb", {.name = "read", .unit = "bytes"}},        {"wb", {.name = "written", .unit = "bytes"}},
};
enum { FIGURES = COUNT_OF(figures), TOTALS = 2 };

/* In the other modes the first two figures, which every file has, count something else. */
static const flame_metric copy_totals[TOTALS] = {{.name = "copied", .unit = "bytes"},
                                                 {.name = "copies"}};
static const flame_metric ad_hoc_totals[TOTALS] = {{.name = "units"}, {.name = "events"}};

typedef struct program_point {
    input_place place;
    size_t first, depth; /* in `stacks` */
    decimal weights[FIGURES];
} program_point;

typedef struct dhat_profile {
    json_parser *json;
    flame_tree *tree;
    name_tidier tidier;
    byte_buffer name;
    const flame_metric *totals; /* NULL for those of a heap */
    size_t figure_count;
    VECTOR(program_point) points;
    VECTOR(uint32_t) stacks; /* indexes of frames, leaf first */
    frame_list frames;
} dhat_profile;

static flame_status read_stack(dhat_profile *self, program_point *point)
{
    json_parser *json = self->json;
    point->first = self->stacks.count;
    TRY(flm_json_enter(json, JSON_ARRAY));
    while (flm_json_next(json)) {
        uint32_t index;
        TRY(flm_json_uint32(json, &index));
        TRY(VECTOR_PUSH(json->in->ctx, &self->stacks, index));
    }
    point->depth = self->stacks.count - point->first;
    return flm_json_status(json);
}

static flame_status read_point(dhat_profile *self)
{
    json_parser *json = self->json;
    program_point point = {.place = json->place};
    TRY(flm_json_enter(json, JSON_OBJECT));
    while (flm_json_member(json)) {
        if (flm_json_key_is(json, "fs"))
            TRY(read_stack(self, &point));
        for (size_t i = 0; i < FIGURES; i++) {
            if (!flm_json_key_is(json, figures[i].key))
                continue;
            TRY(flm_json_decimal(json, &point.weights[i]));
            self->figure_count = flm_max_size(self->figure_count, i + 1);
        }
    }
    TRY(flm_json_status(json));
    return VECTOR_PUSH(json->in->ctx, &self->points, point);
}

/* "0x109163: fill (pantry.c:3)", "... (in /usr/bin/ls)", or from Rust "... (src/main.rs:3:9)". */
static flame_frame parse_frame(flame_str text)
{
    flame_frame frame = {.name = text, .kind = FLAME_KIND_NATIVE};
    if (flm_str_starts(text, "0x") && flm_str_ends(flm_first_word(&text), ":"))
        frame.name = flm_str_trim(text);
    flame_str name = frame.name, place;
    if (!flm_take_group(&name, "()", &place) || name.len == 0)
        return frame;
    frame.name = name;
    if (flm_take_prefix(&place, "in ")) {
        frame.module = place;
        return frame;
    }
    uint32_t last, before_last;
    place = flm_split_place(flm_split_place(place, &last), &before_last);
    frame.file = flm_str_is(place, "???") ? STR("") : place;
    frame.line = before_last ? before_last : last;
    frame.column = before_last ? last : 0;
    return frame;
}

static flame_status read_frame(dhat_profile *self)
{
    const flame_context *ctx = self->json->in->ctx;
    flame_str text;
    TRY(flm_json_string(self->json, &text));
    flame_frame frame = parse_frame(text);
    if (flm_str_is(frame.name, "???") && frame.module.len) {
        TRY(flm_name_unsymbolized(ctx, frame.module, 0, &self->name));
        frame.name = flm_buffer_str(&self->name);
    }
    flame_frame_id id;
    TRY(flm_tidier_intern(&self->tidier, frame, &(spelling){0}, &id));
    return VECTOR_PUSH(ctx, &self->frames, id);
}

static flame_status read_each(dhat_profile *self, flame_status (*read_item)(dhat_profile *self))
{
    TRY(flm_json_enter(self->json, JSON_ARRAY));
    while (flm_json_next(self->json))
        TRY(read_item(self));
    return flm_json_status(self->json);
}

static flame_status read_member(dhat_profile *self)
{
    json_parser *json = self->json;
    if (flm_json_key_is(json, "pps"))
        return read_each(self, read_point);
    if (flm_json_key_is(json, "ftbl"))
        return read_each(self, read_frame);
    if (flm_json_key_is(json, VERSION_KEY)) {
        uint32_t version;
        TRY(flm_json_uint32(json, &version));
        if (version != KNOWN_VERSION)
            return JSON_FAIL(json, "this is version %u of DHAT's format, and only %d can be read",
                             (unsigned)version, KNOWN_VERSION);
    } else if (flm_json_key_is(json, "mode")) {
        flame_str mode;
        TRY(flm_json_string(json, &mode));
        if (flm_str_is(mode, "copy"))
            self->totals = copy_totals;
        else if (flm_str_ends(mode, "ad-hoc"))
            self->totals = ad_hoc_totals;
    }
    return FLAME_OK;
}

static flame_status add_point(dhat_profile *self, const program_point *point)
{
    flame_node_id node = FLAME_ROOT;
    TRY(flm_input_work(self->json->in, point->depth + 1));
    for (size_t level = point->depth; level-- > 0;) {
        uint32_t index = self->stacks.items[point->first + level];
        if (index >= self->frames.count)
            return flm_json_fail_at(self->json, point->place, FLAME_ERR_FORMAT,
                                    "this stack refers to frame %u, but \"ftbl\" has %zu",
                                    (unsigned)index, self->frames.count);
        TRY(flm_tree_descend(self->tree, node, self->frames.items[index], &node));
    }
    return flm_add_sample(self->json->in, self->tree, node, NO_CONTEXT, 0, point->weights,
                          self->figure_count);
}

static flame_status read_profile(dhat_profile *self)
{
    TRY(flm_json_enter(self->json, JSON_OBJECT));
    while (flm_json_member(self->json))
        TRY(read_member(self));
    TRY(flm_json_status(self->json));
    for (size_t i = 0; i < self->figure_count; i++) {
        bool is_renamed = self->totals && i < TOTALS;
        TRY(flm_tree_add_metric(self->tree, is_renamed ? self->totals[i] : figures[i].metric,
                                NULL));
    }
    for (size_t i = 0; i < self->points.count; i++)
        TRY(add_point(self, &self->points.items[i]));
    return FLAME_OK;
}

static flame_status read_dhat(json_parser *json, const flame_args *args, flame_tree *tree)
{
    dhat_profile self = {json, tree, flm_tidier(args, tree), .figure_count = TOTALS};
    flame_status status = read_profile(&self);
    flm_tidier_free(&self.tidier);
    VECTOR_FREE(json->in->ctx, &self.name);
    VECTOR_FREE(json->in->ctx, &self.points);
    VECTOR_FREE(json->in->ctx, &self.stacks);
    VECTOR_FREE(json->in->ctx, &self.frames);
    return status;
}

/* The version comes first, which spares other inputs a longer look. */
static int32_t probe_dhat(void *user, const void *head, size_t len)
{
    enum { TELLING_BYTES = 4096 };
    flame_str start = {head, flm_min_size(len, TELLING_BYTES)};
    return flm_str_contains(start, "\"" VERSION_KEY "\"") ? flm_json_probe(user, head, len) : 0;
}

static const json_sign signs[] = {{VERSION_KEY, NULL}, {0}};
static const json_format format = {.read_document = read_dhat, .signs = signs};
static const flame_option options[] = {TIDY_RUST_OPTION};

const flame_plugin flm_read_dhat = {
    PLUGIN(FLAME_READER, "dhat", "The heap profiles of Valgrind's DHAT, and of dhat for Rust"),
    WITH_OPTIONS(options),
    .user = (void *)&format,
    .probe = probe_dhat,
    .read = flm_json_read_format,
};
