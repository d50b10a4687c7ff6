#include "reader_tools/call_graph_shape.h"

#include "primitives/sort.h"

/* ---- The calls of each function ---- */

static int compare_weights(const call_graph *graph, uint32_t a, uint32_t b)
{
    const int64_t *totals = graph->call_total.items;
    return COMPARE(totals[b * graph->metric_count], totals[a * graph->metric_count]);
}

static int compare_callees(const void *user, uint32_t a, uint32_t b)
{
    const call_graph *graph = user;
    int order = COMPARE(graph->calls.items[a].callee, graph->calls.items[b].callee);
    return order ? order : compare_weights(graph, a, b);
}

static int compare_callers(const void *user, uint32_t a, uint32_t b)
{
    const call_graph *graph = user;
    int order = COMPARE(graph->calls.items[a].caller, graph->calls.items[b].caller);
    return order ? order : compare_weights(graph, a, b);
}

static void extend(id_span *span, uint32_t position)
{
    if (span->end == 0)
        span->start = position;
    span->end = position + 1;
}

static flame_status list_calls(graph_shape *shape)
{
    const call_graph *graph = shape->graph;
    const graph_call *calls = graph->calls.items;
    uint32_t count = 0;
    for (uint32_t call = 0; call < graph->calls.count; call++) {
        if (calls[call].caller != calls[call].callee)
            shape->by_callee[count++] = call;
    }
    memcpy(shape->by_caller, shape->by_callee, count * sizeof *shape->by_caller);
    TRY(flm_sort_ids(graph->in->ctx, shape->by_callee, count, compare_callees, graph));
    TRY(flm_sort_ids(graph->in->ctx, shape->by_caller, count, compare_callers, graph));
    for (uint32_t at = 0; at < count; at++) {
        extend(&shape->functions[calls[shape->by_callee[at]].callee].callers, at);
        uint32_t caller = calls[shape->by_caller[at]].caller;
        if (caller != OUTSIDE)
            extend(&shape->functions[caller].callees, at);
    }
    return FLAME_OK;
}

/* ---- Cycles, by Kosaraju's two searches ---- */

typedef struct visit {
    bool is_seen, has_cycle;
    uint32_t caller;     /* from which the search came */
    uint32_t calls_done; /* of its callees */
} visit;

/* Fills the queue with the functions in the order in which a search in depth is done with them. */
static void order_by_finish(graph_shape *shape, visit *visits)
{
    const call_graph *graph = shape->graph;
    size_t finished = 0;
    for (uint32_t start = 0; start < graph->frames.count; start++) {
        if (visits[start].is_seen)
            continue;
        visits[start] = (visit){.is_seen = true, .caller = OUTSIDE};
        for (uint32_t function = start; function != OUTSIDE;) {
            id_span callees = shape->functions[function].callees;
            uint32_t at = callees.start + visits[function].calls_done++;
            if (at == callees.end) {
                shape->queue[finished++] = function;
                function = visits[function].caller;
                continue;
            }
            uint32_t callee = graph->calls.items[shape->by_caller[at]].callee;
            if (!visits[callee].is_seen) {
                visits[callee] = (visit){.is_seen = true, .caller = function};
                function = callee;
            }
        }
    }
}

static void gather_cycles(graph_shape *shape, visit *visits)
{
    const call_graph *graph = shape->graph;
    uint32_t end = 0;
    for (size_t rank = graph->frames.count; rank-- > 0;) {
        uint32_t first = shape->queue[rank], start = end;
        if (visits[first].has_cycle)
            continue;
        visits[first].has_cycle = true;
        shape->members[end++] = first;
        for (uint32_t member = start; member < end; member++) {
            id_span callers = shape->functions[shape->members[member]].callers;
            for (uint32_t at = callers.start; at < callers.end; at++) {
                uint32_t caller = graph->calls.items[shape->by_callee[at]].caller;
                if (caller == OUTSIDE || visits[caller].has_cycle)
                    continue;
                visits[caller].has_cycle = true;
                shape->members[end++] = caller;
            }
        }
        for (uint32_t member = start; member < end; member++)
            shape->functions[shape->members[member]].cycle = (id_span){start, end};
    }
}

static flame_status find_cycles(graph_shape *shape)
{
    const call_graph *graph = shape->graph;
    visit *visits = flm_alloc_zeroed(graph->in->ctx, graph->frames.count, sizeof *visits);
    if (!visits)
        return FLAME_ERR_MEMORY;
    order_by_finish(shape, visits);
    gather_cycles(shape, visits);
    flm_free(graph->in->ctx, visits, graph->frames.count, sizeof *visits);
    return FLAME_OK;
}

/* ---- The shortest stacks ---- */

/* Gives a function its caller, and queues it, unless it has a stack already. */
static void reach(graph_shape *shape, graph_call call, size_t *queued)
{
    stack_entry *entry = &shape->shortest.entries.items[call.callee];
    if (entry->frame != FLAME_NONE)
        return;
    *entry = (stack_entry){.parent = call.caller, .frame = shape->graph->frames.items[call.callee]};
    shape->queue[(*queued)++] = call.callee;
}

static flame_status find_shortest_stacks(graph_shape *shape)
{
    const call_graph *graph = shape->graph;
    for (size_t function = 0; function < graph->frames.count; function++)
        TRY(VECTOR_PUSH(graph->in->ctx, &shape->shortest.entries,
                        (stack_entry){.frame = FLAME_NONE}));
    size_t queued = 0, done = 0;
    for (size_t call = 0; call < graph->calls.count; call++) {
        if (graph->calls.items[call].caller == OUTSIDE)
            reach(shape, graph->calls.items[call], &queued);
    }
    for (size_t member = 0; member < graph->frames.count; member++) {
        for (; done < queued; done++) {
            id_span callees = shape->functions[shape->queue[done]].callees;
            for (uint32_t at = callees.start; at < callees.end; at++)
                reach(shape, graph->calls.items[shape->by_caller[at]], &queued);
        }
        /* What no root leads to is a root too. */
        reach(shape, (graph_call){OUTSIDE, shape->members[member]}, &queued);
    }
    uint32_t cyclic;
    return flm_stack_table_check(&shape->shortest, &cyclic);
}

flame_status flm_graph_shape(const call_graph *graph, graph_shape *out)
{
    const flame_context *ctx = graph->in->ctx;
    *out = (graph_shape){.graph = graph, .shortest = {.in = graph->in, .tree = graph->tree}};
    out->functions = flm_alloc_zeroed(ctx, graph->frames.count, sizeof *out->functions);
    out->by_callee = flm_alloc(ctx, graph->calls.count, sizeof *out->by_callee);
    out->by_caller = flm_alloc(ctx, graph->calls.count, sizeof *out->by_caller);
    out->members = flm_alloc(ctx, graph->frames.count, sizeof *out->members);
    out->queue = flm_alloc(ctx, graph->frames.count, sizeof *out->queue);
    if (!out->functions || !out->by_callee || !out->by_caller || !out->members || !out->queue)
        return FLAME_ERR_MEMORY;
    TRY(list_calls(out));
    TRY(find_cycles(out));
    return find_shortest_stacks(out);
}

void flm_graph_shape_free(graph_shape *shape)
{
    const call_graph *graph = shape->graph;
    const flame_context *ctx = graph->in->ctx;
    flm_free(ctx, shape->functions, graph->frames.count, sizeof *shape->functions);
    flm_free(ctx, shape->by_callee, graph->calls.count, sizeof *shape->by_callee);
    flm_free(ctx, shape->by_caller, graph->calls.count, sizeof *shape->by_caller);
    flm_free(ctx, shape->members, graph->frames.count, sizeof *shape->members);
    flm_free(ctx, shape->queue, graph->frames.count, sizeof *shape->queue);
    flm_stack_table_free(&shape->shortest);
}
