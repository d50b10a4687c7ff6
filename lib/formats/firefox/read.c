/* The processed profiles that samply and the Firefox Profiler save. */
#include "common/labels.h"
#include "common/unsymbolized.h"
#include "common/words.h"
#include "formats/firefox/profile.h"
#include "reading/sample_sorter.h"
#include "reading/stack_table.h"

#include <inttypes.h>

typedef struct builder {
    const firefox_profile *profile;
    flame_tree *tree;
    const table_owner *thread, *loaded; /* the owner of `stacks` */
    stack_table stacks;
    VECTOR(flame_frame_id) frames;
    byte_buffer name;
    bool lacks_symbols;
} builder;

static const table_owner *owner_of(const builder *self, column_name name)
{
    return self->thread->columns[name].count ? self->thread : &self->profile->shared;
}

/* -1 also stands for none, where the row is an index. */
static int64_t cell(const builder *self, column_name name, int64_t row)
{
    const cell_list *cells = &owner_of(self, name)->columns[name];
    return row >= 0 && (uint64_t)row < cells->count ? cells->items[row] : NO_CELL;
}

static flame_status check_index(const builder *self, int64_t index, size_t count, const char *what)
{
    if (index >= 0 && (uint64_t)index < count)
        return FLAME_OK;
    return flm_json_fail_at(self->profile->json, self->thread->place, FLAME_ERR_FORMAT,
                            "this thread refers to %s %" PRId64 ", but there are %zu", what,
                            index == NO_CELL ? -1 : index, count);
}

static const table_owner *owner_of_strings(const builder *self)
{
    return self->thread->strings.count ? self->thread : &self->profile->shared;
}

static flame_str string_at(const builder *self, int64_t index)
{
    const table_owner *owner = owner_of_strings(self);
    return index >= 0 && (uint64_t)index < owner->strings.count ? owner->strings.items[index]
                                                                : STR("");
}

static uint32_t position(int64_t value)
{
    return value > 0 && value < UINT32_MAX ? (uint32_t)value : 0;
}

static library library_of(const builder *self, int64_t frame, int64_t function)
{
    const table_owner *owner =
        self->thread->libraries.count ? self->thread : &self->profile->shared;
    int64_t index = cell(self, FRAME_LIBRARY, frame);
    index =
        index >= 0 ? index : cell(self, RESOURCE_LIBRARY, cell(self, FUNCTION_RESOURCE, function));
    return index >= 0 && (uint64_t)index < owner->libraries.count ? owner->libraries.items[index]
                                                                  : (library){STR(""), STR("")};
}

static flame_status intern_frame(builder *self, int64_t row, flame_frame_id *out)
{
    flame_input *in = self->stacks.in;
    int64_t function = cell(self, FRAME_FUNCTION, row), name = cell(self, FUNCTION_NAME, function);
    int64_t file = cell(self, FUNCTION_FILE, function), address = cell(self, FRAME_ADDRESS, row);
    TRY(check_index(self, function, owner_of(self, FUNCTION_NAME)->columns[FUNCTION_NAME].count,
                    "function"));
    TRY(check_index(self, name, owner_of_strings(self)->strings.count, "string"));
    library home = library_of(self, row, function);
    flame_frame frame = {.name = string_at(self, name),
                         .module = home.path,
                         .file = string_at(self, file >= 0
                                                     ? file
                                                     : cell(self, SOURCE_FILE,
                                                            cell(self, FUNCTION_SOURCE, function))),
                         .line = position(cell(self, FRAME_LINE, row)),
                         .column = position(cell(self, FRAME_COLUMN, row)),
                         .start_line = position(cell(self, FUNCTION_LINE, function)),
                         .flags = cell(self, FRAME_INLINE_DEPTH, row) > 0 ? FLAME_FRAME_INLINED : 0,
                         .kind = cell(self, FUNCTION_IS_JS, function) > 0 ? FLAME_KIND_JIT
                                 : flm_str_starts(home.path, "[kernel")   ? FLAME_KIND_KERNEL
                                 : home.path.len                          ? FLAME_KIND_NATIVE
                                                                          : FLAME_KIND_UNKNOWN};
    TRY(flm_input_work(in, frame.name.len + frame.module.len + frame.file.len));
    flame_str digits = frame.name;
    if (home.path.len && address >= 0 && flm_take_prefix(&digits, "0x") && flm_all_hex(digits)) {
        self->lacks_symbols = true;
        frame.address = (uint64_t)address;
        frame.build_id = home.build_id;
        TRY(flm_name_unsymbolized(in->ctx, home.path, frame.address, &self->name));
        frame.name = flm_buffer_str(&self->name);
    }
    return flm_tree_intern(self->tree, &frame, out);
}

static flame_status load_stacks(builder *self)
{
    const flame_context *ctx = self->stacks.in->ctx;
    const table_owner *owner = owner_of(self, STACK_FRAME);
    size_t count = owner->columns[STACK_FRAME].count;
    if (self->loaded == owner)
        return FLAME_OK;
    self->loaded = owner;
    self->stacks.entries.count = self->stacks.open.count = self->frames.count = 0;
    while (self->frames.count < owner->columns[FRAME_FUNCTION].count)
        TRY(VECTOR_PUSH(ctx, &self->frames, FLAME_NONE));
    for (int64_t row = 0; (uint64_t)row < count; row++) {
        int64_t frame = cell(self, STACK_FRAME, row), offset = cell(self, STACK_PREFIX_OFFSET, row);
        int64_t parent = offset > 0 ? row - offset : cell(self, STACK_PREFIX, row);
        bool is_root = offset <= 0 && parent < 0;
        TRY(check_index(self, frame, self->frames.count, "frame"));
        TRY(is_root ? FLAME_OK : check_index(self, parent, count, "stack"));
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the index was just checked */
        if (self->frames.items[frame] == FLAME_NONE)
            TRY(intern_frame(self, frame, &self->frames.items[frame]));
        TRY(VECTOR_PUSH(ctx, &self->stacks.entries,
                        (stack_entry){.parent = is_root ? FLAME_NONE : (uint32_t)parent,
                                      .frame = self->frames.items[frame]}));
    }
    uint32_t cyclic;
    TRY(flm_stack_table_check(&self->stacks, &cyclic));
    return cyclic == FLAME_NONE
               ? FLAME_OK
               : flm_json_fail_at(self->profile->json, owner->place, FLAME_ERR_FORMAT,
                                  "stack %" PRIu32 " is part of a cycle", cyclic);
}

static flame_status add_metrics(const builder *self, uint32_t *weight, uint32_t *cpu)
{
    flame_str type = self->thread->weight_type, unit = self->profile->cpu_unit;
    flame_metric metric =
        flm_str_is(type, "tracing-ms") ? (flame_metric){.name = "time", .unit = "milliseconds"}
        : flm_str_is(type, "bytes")    ? (flame_metric){.name = "bytes", .unit = "bytes"}
                                       : (flame_metric){.name = "samples"};
    TRY(flm_use_metric(self->tree, metric, weight));
    metric = (flame_metric){.name = "cpu",
                            .unit = flm_str_is(unit, "ns")         ? "nanoseconds"
                                    : flm_str_ends(unit, "cycles") ? "cycles"
                                                                   : "microseconds"};
    *cpu = FLAME_NONE;
    return unit.len && self->thread->columns[SAMPLE_CPU].count
               ? flm_use_metric(self->tree, metric, cpu)
               : FLAME_OK;
}

static flame_status add_thread(builder *self)
{
    const table_owner *thread = self->thread;
    flame_input *in = self->stacks.in;
    sample_context context = NO_CONTEXT;
    uint32_t metric, cpu;
    uint64_t time = 0;
    TRY(load_stacks(self));
    TRY(add_metrics(self, &metric, &cpu));
    TRY(INTERN_LABELS(self->tree, &context.labels, {"thread", thread->name},
                      {"process", thread->process}, {"pid", thread->pid}, {"tid", thread->tid}));
    for (int64_t row = 0; (uint64_t)row < thread->columns[SAMPLE_STACK].count; row++) {
        int64_t stack = cell(self, SAMPLE_STACK, row), weight = cell(self, SAMPLE_WEIGHT, row);
        int64_t at = cell(self, SAMPLE_TIME, row), delta = cell(self, SAMPLE_TIME_DELTA, row);
        int64_t spent = cell(self, SAMPLE_CPU, row);
        flame_node_id node;
        time = at != NO_CELL ? (uint64_t)at : delta != NO_CELL ? time + (uint64_t)delta : time;
        if (at != NO_CELL || delta != NO_CELL)
            context.time = (int64_t)((uint64_t)self->profile->start + time);
        TRY(stack == NO_CELL ? FLAME_OK
                             : check_index(self, stack, self->stacks.entries.count, "stack"));
        TRY(stack == NO_CELL
                ? flm_place_stackless(self->tree, &node)
                : flm_stack_table_place(&self->stacks, FLAME_ROOT, (uint32_t)stack, &node));
        self->stacks.open.count = stack == NO_CELL ? 0 : self->stacks.open.count;
        decimal value =
            weight == NO_CELL
                ? (decimal){.value = 1}
                : flm_decimal_shortest((decimal){.value = weight, .decimals = WEIGHT_DECIMALS});
        TRY(flm_add_sample(in, self->tree, node, context, metric, &value, 1));
        if (cpu != FLAME_NONE && spent > 0)
            TRY(flm_add_sample(in, self->tree, node, context, cpu, &(decimal){.value = spent}, 1));
    }
    return FLAME_OK;
}

static flame_status build(builder *self)
{
    for (size_t i = 0; i < self->profile->threads.count; i++) {
        self->thread = &self->profile->threads.items[i];
        if (self->thread->columns[SAMPLE_STACK].count)
            TRY(add_thread(self));
    }
    if (!self->lacks_symbols)
        return FLAME_OK;
    TRY(flame_tree_set_meta(self->tree, ADDRESS_BASE_KEY, "image"));
    return flame_input_remark(self->stacks.in,
                              "it has addresses in the place of names, as samply saves them; "
                              "`symbolize` finds those in the binaries");
}

static flame_status read_firefox(json_parser *json, const flame_args *args, flame_tree *tree)
{
    (void)args;
    firefox_profile profile = {.json = json};
    builder self = {&profile, tree, .stacks = {.in = json->in, .tree = tree}};
    flame_status status = flm_firefox_parse(&profile);
    if (status == FLAME_OK)
        status = build(&self);
    flm_stack_table_free(&self.stacks);
    VECTOR_FREE(json->in->ctx, &self.frames);
    VECTOR_FREE(json->in->ctx, &self.name);
    flm_firefox_free(&profile);
    return status;
}

static const json_sign signs[] = {{"meta", "preprocessedProfileVersion"},
                                  {"threads", "stackTable"},
                                  {"threads", "frameTable"},
                                  {"shared", "stackTable"},
                                  {0}};
static const json_format format = {.read_document = read_firefox, .signs = signs};

const flame_plugin flm_read_firefox = {
    PLUGIN(FLAME_READER, "firefox", "The processed profiles of samply and the Firefox Profiler"),
    JSON_HOOKS(&format),
};
