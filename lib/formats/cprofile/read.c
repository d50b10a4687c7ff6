/*
 * The files of Python's cProfile and pstats: one marshalled dictionary, of
 *
 *     (file, line, name): (outermost calls, calls, own time, total time, {caller: figures})
 *
 * A caller's figures are (calls, outermost calls, own time, total time), or only a count.
 */
#include "formats/cprofile/marshal.h"
#include "plugin/declare.h"
#include "plugin/inferred.h"
#include "reader_tools/call_graph.h"

#include <math.h>

#define EXEC_NAME "<built-in method builtins.exec>"
enum { KEY_LENGTH = 3, FIGURES = 4, ENTRY_LENGTH = 5 };

typedef struct figures {
    double calls, outermost_calls;
    int64_t own, total; /* in nanoseconds */
} figures;

typedef struct caller_entry {
    uint32_t function;
    figures figures;
    bool has_times;
} caller_entry;

typedef struct stats_reader {
    marshal_reader marshal;
    call_graph graph;
    id_map functions;              /* by the number of a pair, and a line */
    id_map string_pairs;           /* numbers the pairs of file and name */
    heap heap;                     /* of `strings` */
    string_pool strings;           /* the tree's would not do, as a budget may refuse them */
    VECTOR(figures) shared;        /* those that a repeat may stand for */
    VECTOR(caller_entry) callers;  /* of the function at hand */
    VECTOR(uint32_t) single_calls; /* those that were made just once */
    uint32_t exec;                 /* Python's exec(), or FLAME_NONE */
} stats_reader;

/* ---- Functions ---- */

static flame_status read_text(stats_reader *self, const char *what, flame_str *text, string_id *id)
{
    marshal_value value;
    TRY(flm_marshal_expect(&self->marshal, MARSHAL_TEXT, what, &value));
    *text = value.text;
    *id = value.meaning;
    if (*id == FLAME_NONE)
        TRY(flm_strings_intern(&self->strings, &self->heap, value.text, id));
    flm_marshal_remember(&self->marshal, &value, *id);
    return FLAME_OK;
}

static flame_status add_function(stats_reader *self, flame_frame frame, uint32_t *out)
{
    call_graph *graph = &self->graph;
    if (flm_str_is(frame.file, "~"))
        frame = (flame_frame){.name = frame.name, .kind = FLAME_KIND_NATIVE};
    TRY(flm_input_work(graph->in, frame.name.len + frame.file.len));
    TRY(flm_graph_add_function(graph, out));
    if (flm_str_is(frame.name, EXEC_NAME))
        self->exec = *out;
    return flm_tree_intern(graph->tree, &frame, &graph->frames.items[*out]);
}

static flame_status read_function(stats_reader *self, const marshal_value *key, uint32_t *out)
{
    const flame_context *ctx = self->graph.in->ctx;
    *out = key->meaning;
    if (key->type != MARSHAL_TUPLE || key->length != KEY_LENGTH ||
        (key->is_repeat && *out == FLAME_NONE))
        return flm_marshal_unexpected(&self->marshal, key, "a function's file, line and name");
    if (key->is_repeat)
        return FLAME_OK;

    flame_frame frame = {.kind = FLAME_KIND_INTERPRETED};
    string_id file, name;
    marshal_value line;
    TRY(read_text(self, "the name of a file", &frame.file, &file));
    TRY(flm_marshal_next(&self->marshal, &line));
    if (line.type != MARSHAL_NUMBER && line.type != MARSHAL_CONSTANT)
        return flm_marshal_unexpected(&self->marshal, &line, "the number of a line");
    TRY(read_text(self, "the name of a function", &frame.name, &name));
    frame.line = line.number > 0 && line.number < UINT32_MAX ? (uint32_t)line.number : 0;

    uint64_t strings = (uint64_t)file << 32 | name;
    uint32_t pair = flm_map_get(&self->string_pairs, strings);
    if (pair == FLAME_NONE) {
        pair = (uint32_t)self->string_pairs.count;
        TRY(flm_map_put(ctx, &self->string_pairs, strings, pair));
    }
    uint64_t identity = (uint64_t)pair << 32 | frame.line;
    *out = flm_map_get(&self->functions, identity);
    if (*out == FLAME_NONE) {
        TRY(add_function(self, frame, out));
        TRY(flm_map_put(ctx, &self->functions, identity, *out));
    }
    flm_marshal_remember(&self->marshal, key, *out);
    return FLAME_OK;
}

/* ---- Figures ---- */

static flame_status read_count(stats_reader *self, double *out)
{
    marshal_value value;
    TRY(flm_marshal_expect(&self->marshal, MARSHAL_NUMBER, "a number of calls", &value));
    *out = value.number;
    return FLAME_OK;
}

/* Calibration can leave a time below zero, which counts as none. */
static flame_status read_time(stats_reader *self, int64_t *out)
{
    marshal_value value;
    TRY(flm_marshal_expect(&self->marshal, MARSHAL_NUMBER, "a time", &value));
    double nanoseconds = value.number * 1e9;
    if (isnan(nanoseconds) || nanoseconds >= (double)INT64_MAX)
        return flm_marshal_unexpected(&self->marshal, &value, "a time of under 292 years");
    *out = llrint(fmax(nanoseconds, 0));
    return FLAME_OK;
}

static flame_status read_caller_figures(stats_reader *self, caller_entry *out)
{
    marshal_value value;
    TRY(flm_marshal_next(&self->marshal, &value));
    out->has_times = value.type != MARSHAL_NUMBER;
    out->figures = (figures){.calls = value.number};
    if (!out->has_times)
        return FLAME_OK;
    if (value.type != MARSHAL_TUPLE || value.length != FIGURES ||
        (value.is_repeat && value.meaning >= self->shared.count))
        return flm_marshal_unexpected(&self->marshal, &value, "the figures of a caller");
    if (value.is_repeat) {
        out->figures = self->shared.items[value.meaning];
        return FLAME_OK;
    }
    TRY(read_count(self, &out->figures.calls));
    TRY(read_count(self, &out->figures.outermost_calls));
    TRY(read_time(self, &out->figures.own));
    TRY(read_time(self, &out->figures.total));
    if (value.slot == FLAME_NONE)
        return FLAME_OK;
    flm_marshal_remember(&self->marshal, &value, (uint32_t)self->shared.count);
    return VECTOR_PUSH(self->graph.in->ctx, &self->shared, out->figures);
}

static flame_status read_callers(stats_reader *self)
{
    static const char what[] = "a dictionary of callers";
    marshal_value callers;
    self->callers.count = 0;
    TRY(flm_marshal_expect(&self->marshal, MARSHAL_DICTIONARY, what, &callers));
    if (callers.is_repeat) /* only an empty one is of use to two functions */
        return callers.meaning == 0 ? FLAME_OK
                                    : flm_marshal_unexpected(&self->marshal, &callers, what);
    for (;;) {
        marshal_value key;
        TRY(flm_marshal_next(&self->marshal, &key));
        if (key.type == MARSHAL_END)
            break;
        caller_entry caller;
        TRY(read_function(self, &key, &caller.function));
        TRY(read_caller_figures(self, &caller));
        TRY(VECTOR_PUSH(self->graph.in->ctx, &self->callers, caller));
    }
    flm_marshal_remember(&self->marshal, &callers, (uint32_t)self->callers.count);
    return FLAME_OK;
}

/* ---- The graph ---- */

static flame_status add_call(stats_reader *self, uint32_t caller, uint32_t callee, figures spent)
{
    call_graph *graph = &self->graph;
    uint32_t call;
    TRY(flm_graph_call(graph, caller, callee, &call));
    if (spent.calls == 1)
        TRY(VECTOR_PUSH(graph->in->ctx, &self->single_calls, call));
    TRY(flm_graph_add(graph, &graph->call_own.items[call], spent.own));
    return flm_graph_add(graph, &graph->call_total.items[call], spent.total);
}

/* A function is called from outside as far as its callers do not account for its calls. */
static flame_status add_calls(stats_reader *self, uint32_t function, figures whole)
{
    double counted = 0, outermost = 0;
    for (size_t i = 0; i < self->callers.count; i++) {
        const caller_entry *caller = &self->callers.items[i];
        counted += caller->figures.calls;
        outermost += caller->function == function ? 0 : caller->figures.calls;
    }
    double outside_calls = fmax(whole.calls - counted, 0);
    figures outside = whole;
    for (size_t i = 0; i < self->callers.count; i++) {
        caller_entry caller = self->callers.items[i];
        if (caller.function == function)
            continue;
        if (!caller.has_times) {
            double share = (double)whole.total * caller.figures.calls / (outermost + outside_calls);
            caller.figures.total =
                share < (double)whole.total ? llrint(fmax(share, 0)) : whole.total;
        }
        TRY(add_call(self, caller.function, function, caller.figures));
        outside.total -=
            caller.figures.total < outside.total ? caller.figures.total : outside.total;
    }
    if (outside_calls == 0)
        return FLAME_OK;
    /* If all the other calls are nested in those from outside, their time is part of theirs. */
    bool holds_all = outside_calls >= whole.outermost_calls && self->callers.count > 0 &&
                     self->callers.items[0].has_times;
    return add_call(
        self, OUTSIDE, function,
        (figures){.calls = outside_calls, .total = holds_all ? whole.total : outside.total});
}

static flame_status read_entry(stats_reader *self, const marshal_value *key)
{
    static const char what[] = "the figures of a function";
    uint32_t function;
    marshal_value entry;
    figures whole = {0};
    TRY(read_function(self, key, &function));
    TRY(flm_marshal_expect(&self->marshal, MARSHAL_TUPLE, what, &entry));
    if (entry.length != ENTRY_LENGTH || entry.is_repeat)
        return flm_marshal_unexpected(&self->marshal, &entry, what);
    TRY(read_count(self, &whole.outermost_calls));
    TRY(read_count(self, &whole.calls));
    TRY(read_time(self, &whole.own));
    TRY(read_time(self, &whole.total));
    TRY(read_callers(self));
    TRY(flm_graph_add(&self->graph, &self->graph.own.items[function], whole.own));
    return add_calls(self, function, whole);
}

/* The heaviest single call that goes into or out of exec(), or FLAME_NONE. */
static uint32_t heaviest_exec_call(const stats_reader *self, bool goes_in)
{
    const int64_t *totals = self->graph.call_total.items;
    uint32_t heaviest = FLAME_NONE;
    for (size_t i = 0; i < self->single_calls.count; i++) {
        uint32_t call = self->single_calls.items[i];
        graph_call ends = self->graph.calls.items[call];
        if ((goes_in ? ends.callee : ends.caller) == self->exec &&
            (heaviest == FLAME_NONE || totals[call] > totals[heaviest]))
            heaviest = call;
    }
    return heaviest;
}

/*
 * exec() runs the script, and also each module that the script imports, which would put them all
 * in one cycle. A single call of exec() that took as long as one piece of code ran that code, and
 * becomes a function of its own.
 */
static flame_status set_script_apart(stats_reader *self)
{
    enum { MOST_LAUNCHERS = 4 }; /* cProfile's own, runpy's, and those of a tool or two */
    call_graph *graph = &self->graph;
    for (int round = 0; round < MOST_LAUNCHERS && self->exec != FLAME_NONE; round++) {
        uint32_t in = heaviest_exec_call(self, true);
        uint32_t out = heaviest_exec_call(self, false);
        if (in == FLAME_NONE || out == FLAME_NONE)
            break;
        int64_t own = graph->call_total.items[in] - graph->call_total.items[out];
        if (own < 0 || own > graph->own.items[self->exec])
            break;
        uint32_t launcher;
        TRY(flm_graph_add_function(graph, &launcher));
        graph->frames.items[launcher] = graph->frames.items[self->exec];
        graph->own.items[launcher] = own;
        graph->own.items[self->exec] -= own;
        graph->calls.items[in].callee = launcher;
        graph->calls.items[out].caller = launcher;
    }
    return FLAME_OK;
}

static flame_status read_stats(stats_reader *self)
{
    call_graph *graph = &self->graph;
    marshal_reader *marshal = &self->marshal;
    marshal_value key, ignored;
    TRY(flame_input_peek(graph->in, SIZE_MAX, &marshal->bytes));
    TRY(flm_strings_init(&self->strings, &self->heap, graph->tree->seed));
    TRY(flm_use_metric(graph->tree, (flame_metric){.name = "time", .unit = "nanoseconds"},
                       &graph->metrics[0]));
    TRY(flm_marshal_expect(marshal, MARSHAL_DICTIONARY, "a dictionary of functions", &ignored));
    for (;;) {
        TRY(flm_marshal_next(marshal, &key));
        if (key.type == MARSHAL_END)
            break;
        if (key.type != MARSHAL_TUPLE || key.length != 1) {
            TRY(read_entry(self, &key));
            continue;
        }
        /* Python's sampling profiler adds ("__sampled__",): True. */
        TRY(flm_marshal_expect(marshal, MARSHAL_TEXT, "the name of a flag", &ignored));
        TRY(flm_marshal_expect(marshal, MARSHAL_CONSTANT, "the value of a flag", &ignored));
    }
    if (marshal->offset < marshal->bytes.len)
        TRY(flm_input_warn_at(
            graph->in, (input_place){.offset = marshal->offset + 1},
            "expected the end of the file; give each profile as a file of its own"));
    TRY(set_script_apart(self));
    TRY(flm_mark_as_inferred(graph->tree, "cProfile" INFERRED_ENDING));
    return flm_graph_infer_stacks(graph, NO_CONTEXT);
}

static flame_status read_cprofile(void *user, const flame_args *args, flame_input *in,
                                  flame_tree *into, flame_error *err)
{
    (void)user, (void)args, (void)err;
    stats_reader self = {
        .marshal.in = in,
        .graph = {.in = in, .tree = into, .metric_count = 1, .counts_nesting_once = true},
        .heap = {.ctx = in->ctx, .limit = SIZE_MAX},
        .exec = FLAME_NONE};
    flame_status status = read_stats(&self);
    VECTOR_FREE(in->ctx, &self.marshal.shared);
    VECTOR_FREE(in->ctx, &self.shared);
    VECTOR_FREE(in->ctx, &self.callers);
    VECTOR_FREE(in->ctx, &self.single_calls);
    flm_map_free(in->ctx, &self.functions);
    flm_map_free(in->ctx, &self.string_pairs);
    flm_strings_free(&self.strings, &self.heap);
    flm_graph_free(&self.graph);
    return status;
}

/* A dictionary opens, and then a tuple of three; either may be flagged as shared. */
static int32_t probe_cprofile(void *user, const void *head, size_t len)
{
    (void)user;
    enum { CODE_BITS = 0x7F, SURE_BID = 90 };
    const uint8_t *bytes = head;
    if (len == 2 && memcmp(head,
                           "\xFB"
                           "0",
                           len) == 0) /* nothing was profiled */
        return SURE_BID;
    bool matches = len > 2 && (bytes[0] & CODE_BITS) == '{' && bytes[2] == KEY_LENGTH &&
                   ((bytes[1] & CODE_BITS) == ')' || bytes[1] == '(');
    return matches ? SURE_BID : 0;
}

const flame_plugin flm_read_cprofile = {
    PLUGIN(FLAME_READER, "cprofile", "Python's cProfile and pstats; the stacks are inferred"),
    .flags = FLAME_PLUGIN_BINARY,
    .probe = probe_cprofile,
    .read = read_cprofile,
};
