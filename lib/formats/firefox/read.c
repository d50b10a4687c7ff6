/* The profiles of the Firefox Profiler: processed ones, as samply saves too, and raw ones. */
#include "formats/firefox/profile.h"
#include "names/unsymbolized.h"
#include "plugin/labels.h"
#include "primitives/id_map.h"
#include "reader_tools/sample_sorter.h"
#include "reader_tools/stack_table.h"

#include <inttypes.h>

typedef struct builder {
    thread_tables tables;
    flame_tree *tree;
    const table_owner *loaded; /* the owner of `stacks` */
    stack_table stacks;
    VECTOR(flame_frame_id) frames;
    byte_buffer name;
    bool lacks_symbols;
    id_map last_rows; /* of a thread's native allocations, by address */
} builder;

static int64_t cell(const builder *self, column_name name, int64_t row)
{
    return flm_firefox_cell(self->tables, name, row);
}

static const process_entry *process_of(const builder *self)
{
    return &self->tables.profile->processes.items[self->tables.thread->home];
}

static flame_status intern_frame(builder *self, int64_t row, flame_frame_id *out)
{
    flame_frame frame;
    TRY(flm_firefox_frame(self->tables, row, &self->name, &frame));
    self->lacks_symbols |= self->name.count > 0;
    return flm_tree_intern(self->tree, &frame, out);
}

static flame_status load_stacks(builder *self)
{
    const flame_context *ctx = self->stacks.in->ctx;
    const table_owner *owner = flm_firefox_owner(self->tables, STACK_FRAME);
    size_t count = owner->columns[STACK_FRAME].count;
    if (self->loaded == owner)
        return FLAME_OK;
    self->loaded = owner;
    self->stacks.entries.count = self->stacks.open.count = self->frames.count = 0;
    size_t frames =
        flm_max_size(owner->columns[FRAME_FUNCTION].count, owner->columns[FRAME_LOCATION].count);
    while (self->frames.count < frames)
        TRY(VECTOR_PUSH(ctx, &self->frames, FLAME_NONE));
    for (int64_t row = 0; (uint64_t)row < count; row++) {
        int64_t frame = cell(self, STACK_FRAME, row), offset = cell(self, STACK_PREFIX_OFFSET, row);
        int64_t parent = offset > 0 ? row - offset : cell(self, STACK_PREFIX, row);
        bool is_root = offset <= 0 && parent < 0;
        TRY(flm_firefox_check_index(self->tables, frame, self->frames.count, "frame"));
        TRY(is_root ? FLAME_OK : flm_firefox_check_index(self->tables, parent, count, "stack"));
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
               : flm_json_fail_at(self->tables.profile->json, owner->place, FLAME_ERR_FORMAT,
                                  "stack %" PRIu32 " is part of a cycle", cyclic);
}

static flame_status add_metrics(const builder *self, uint32_t *weight, uint32_t *cpu)
{
    flame_str type = self->tables.thread->weight_type, unit = process_of(self)->cpu_unit;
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
    return unit.len && self->tables.thread->columns[SAMPLE_CPU].count
               ? flm_use_metric(self->tree, metric, cpu)
               : FLAME_OK;
}

static flame_status start_thread(builder *self, sample_context *context)
{
    const table_owner *thread = self->tables.thread;
    *context = NO_CONTEXT;
    TRY(load_stacks(self));
    return INTERN_LABELS(self->tree, &context->labels, {"thread", thread->name},
                         {"process", thread->process}, {"pid", thread->pid}, {"tid", thread->tid});
}

static flame_status place(builder *self, int64_t stack, flame_node_id *out)
{
    if (stack == NO_CELL) {
        self->stacks.open.count = 0;
        return flm_place_stackless(self->tree, out);
    }
    TRY(flm_firefox_check_index(self->tables, stack, self->stacks.entries.count, "stack"));
    return flm_stack_table_place(&self->stacks, FLAME_ROOT, (uint32_t)stack, out);
}

static int64_t epoch_time(const builder *self, uint64_t time)
{
    return (int64_t)((uint64_t)process_of(self)->start + time);
}

static flame_status add_samples(builder *self)
{
    size_t count = self->tables.thread->columns[SAMPLE_STACK].count;
    flame_input *in = self->stacks.in;
    sample_context context;
    uint32_t metric, cpu;
    uint64_t time = 0;
    if (count == 0)
        return FLAME_OK;
    TRY(start_thread(self, &context));
    TRY(add_metrics(self, &metric, &cpu));
    for (int64_t row = 0; (uint64_t)row < count; row++) {
        int64_t weight = cell(self, SAMPLE_WEIGHT, row), spent = cell(self, SAMPLE_CPU, row);
        int64_t at = cell(self, SAMPLE_TIME, row), delta = cell(self, SAMPLE_TIME_DELTA, row);
        if (at != NO_CELL || delta != NO_CELL) {
            time = at != NO_CELL ? (uint64_t)at : time + (uint64_t)delta;
            context.time = epoch_time(self, time);
        }
        flame_node_id node;
        TRY(place(self, cell(self, SAMPLE_STACK, row), &node));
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

/* ---- Allocations ---- */

typedef struct allocation_table {
    column_name stack, time, size;
    const char *metric;
} allocation_table;

static const allocation_table native_table = {NATIVE_STACK, NATIVE_TIME, NATIVE_SIZE,
                                              "alloc_space"};
static const allocation_table script_table = {SCRIPT_STACK, SCRIPT_TIME, SCRIPT_SIZE,
                                              "js_alloc_space"};

static flame_status add_bytes(builder *self, flame_node_id node, sample_context context,
                              const char *name, int64_t bytes)
{
    uint32_t metric;
    TRY(flm_use_metric(self->tree, (flame_metric){.name = name, .unit = "bytes"}, &metric));
    decimal weight = {.value = bytes};
    return bytes ? flm_add_sample(self->stacks.in, self->tree, node, context, metric, &weight, 1)
                 : FLAME_OK;
}

/* A block is still in use at the end if no later row has its address. */
static flame_status add_allocation(builder *self, const allocation_table *table, int64_t row,
                                   sample_context context)
{
    int64_t size = cell(self, table->size, row), time = cell(self, table->time, row);
    int64_t address = table == &native_table ? cell(self, NATIVE_ADDRESS, row) : NO_CELL;
    if (size == NO_CELL)
        return flm_input_warn_at(self->stacks.in, self->tables.thread->place,
                                 "expected a size for allocation %" PRId64 " of this thread", row);
    if (time != NO_CELL)
        context.time = epoch_time(self, (uint64_t)time);
    flame_node_id node;
    TRY(place(self, cell(self, table->stack, row), &node));
    TRY(add_bytes(self, node, context, table->metric, size > 0 ? size : 0));
    if (address != NO_CELL) {
        bool stays = size > 0 && flm_map_get(&self->last_rows, (uint64_t)address) == row;
        TRY(add_bytes(self, node, context, "inuse_space", stays ? size : 0));
    }
    return size < 0 ? add_bytes(self, node, context, "freed_space", -size) : FLAME_OK;
}

static flame_status add_allocations(builder *self, const allocation_table *table)
{
    size_t count = self->tables.thread->columns[table->stack].count;
    if (count == 0)
        return FLAME_OK;
    sample_context context;
    TRY(start_thread(self, &context));
    for (int64_t row = 0; (uint64_t)row < count; row++)
        TRY(add_allocation(self, table, row, context));
    return FLAME_OK;
}

/* Gecko files the allocations of all of a process's threads under one of them. */
static flame_status add_native_allocations(builder *self)
{
    const flame_context *ctx = self->stacks.in->ctx;
    const cell_list *addresses = &self->tables.thread->columns[NATIVE_ADDRESS];
    flm_map_free(ctx, &self->last_rows);
    for (uint32_t row = 0; row < addresses->count; row++)
        TRY(flm_map_put(ctx, &self->last_rows, (uint64_t)addresses->items[row], row));
    return add_allocations(self, &native_table);
}

static flame_status add_script_allocations(builder *self)
{
    return add_allocations(self, &script_table);
}

/* ---- The whole ---- */

static flame_status for_each_thread(builder *self, flame_status (*add)(builder *self))
{
    const firefox_profile *profile = self->tables.profile;
    for (size_t i = 0; i < profile->threads.count; i++) {
        self->tables.thread = &profile->threads.items[i];
        TRY(add(self));
    }
    return FLAME_OK;
}

/* The first of these that a profile has gives its default metric. */
static flame_status build(builder *self)
{
    TRY(for_each_thread(self, add_samples));
    TRY(for_each_thread(self, add_native_allocations));
    TRY(for_each_thread(self, add_script_allocations));
    if (!self->lacks_symbols)
        return FLAME_OK;
    TRY(flame_tree_set_meta(self->tree, ADDRESS_BASE_KEY, "image"));
    return flame_input_remark(
        self->stacks.in, "it has addresses in the place of names, as samply and Firefox save them; "
                         "`symbolize` finds those in the binaries");
}

static flame_status read_firefox(json_parser *json, const flame_args *args, flame_tree *tree)
{
    (void)args;
    firefox_profile profile = {.json = json};
    builder self = {{.profile = &profile}, tree, .stacks = {.in = json->in, .tree = tree}};
    flame_status status = flm_firefox_parse(&profile);
    if (status == FLAME_OK)
        status = build(&self);
    flm_stack_table_free(&self.stacks);
    VECTOR_FREE(json->in->ctx, &self.frames);
    VECTOR_FREE(json->in->ctx, &self.name);
    flm_map_free(json->in->ctx, &self.last_rows);
    flm_firefox_free(&profile);
    return status;
}

static const json_sign signs[] = {{"meta", "preprocessedProfileVersion"},
                                  {"threads", "stackTable"},
                                  {"threads", "frameTable"},
                                  {"shared", "stackTable"},
                                  {"processes", "stackTable"},
                                  {0}};
static const json_format format = {.read_document = read_firefox, .signs = signs};

const flame_plugin flm_read_firefox = {
    PLUGIN(FLAME_READER, "firefox", "samply, the Firefox Profiler, and raw Gecko profiles"),
    JSON_HOOKS(&format),
};
