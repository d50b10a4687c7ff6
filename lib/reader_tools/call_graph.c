#include "reader_tools/call_graph.h"

flame_status flm_graph_add_function(call_graph *graph, uint32_t *out)
{
    const flame_context *ctx = graph->in->ctx;
    *out = (uint32_t)graph->frames.count;
    for (size_t metric = 0; metric < graph->metric_count; metric++)
        TRY(VECTOR_PUSH(ctx, &graph->own, 0));
    return VECTOR_PUSH(ctx, &graph->frames, FLAME_NONE);
}

static uint64_t key_of(uint32_t caller, uint32_t callee)
{
    return (uint64_t)caller << 32 | callee;
}

flame_status flm_graph_call(call_graph *graph, uint32_t caller, uint32_t callee, uint32_t *out)
{
    const flame_context *ctx = graph->in->ctx;
    uint64_t key = key_of(caller, callee);
    *out = flm_map_get(&graph->call_ids, key);
    if (*out != FLAME_NONE)
        return FLAME_OK;
    *out = (uint32_t)graph->calls.count;
    for (size_t metric = 0; metric < graph->metric_count; metric++) {
        TRY(VECTOR_PUSH(ctx, &graph->call_total, 0));
        TRY(VECTOR_PUSH(ctx, &graph->call_own, 0));
    }
    TRY(VECTOR_PUSH(ctx, &graph->calls, (graph_call){caller, callee}));
    return flm_map_put(ctx, &graph->call_ids, key, *out);
}

flame_status flm_graph_add(const call_graph *graph, int64_t *weight, int64_t amount)
{
    if (__builtin_add_overflow(*weight, amount, weight) || *weight == INT64_MIN)
        return flame_input_fail(graph->in, FLAME_ERR_OVERFLOW, NULL);
    return FLAME_OK;
}

/* `surplus` has room for a weight for each function. */
static flame_status add_surplus(call_graph *graph, size_t metric, bool is_exact, int64_t *surplus)
{
    size_t stride = graph->metric_count;
    for (size_t function = 0; function < graph->frames.count; function++)
        surplus[function] = graph->own.items[function * stride + metric];
    for (size_t index = 0; index < graph->calls.count; index++) {
        graph_call call = graph->calls.items[index];
        int64_t total = graph->call_total.items[index * stride + metric];
        if (call.caller == OUTSIDE || call.caller == call.callee)
            continue;
        TRY(flm_graph_add(graph, &surplus[call.caller], total));
        TRY(flm_graph_add(graph, &surplus[call.callee], -total));
    }
    for (uint32_t function = 0; function < graph->frames.count; function++) {
        bool is_root =
            is_exact || flm_map_get(&graph->call_ids, key_of(OUTSIDE, function)) != FLAME_NONE;
        if (surplus[function] <= 0 || !is_root)
            continue;
        uint32_t call;
        TRY(flm_graph_call(graph, OUTSIDE, function, &call));
        graph->call_total.items[call * stride + metric] = surplus[function];
    }
    return FLAME_OK;
}

flame_status flm_graph_weigh_outside_calls(call_graph *graph, bool is_exact)
{
    int64_t *surplus = flm_alloc(graph->in->ctx, graph->frames.count, sizeof *surplus);
    flame_status status = surplus ? FLAME_OK : FLAME_ERR_MEMORY;
    for (size_t metric = 0; status == FLAME_OK && metric < graph->metric_count; metric++)
        status = add_surplus(graph, metric, is_exact, surplus);
    flm_free(graph->in->ctx, surplus, graph->frames.count, sizeof *surplus);
    return status;
}

void flm_graph_free(call_graph *graph)
{
    const flame_context *ctx = graph->in->ctx;
    VECTOR_FREE(ctx, &graph->frames);
    VECTOR_FREE(ctx, &graph->calls);
    VECTOR_FREE(ctx, &graph->own);
    VECTOR_FREE(ctx, &graph->call_total);
    VECTOR_FREE(ctx, &graph->call_own);
    flm_map_free(ctx, &graph->call_ids);
    call_graph empty = {.in = graph->in,
                        .tree = graph->tree,
                        .metric_count = graph->metric_count,
                        .counts_nesting_once = graph->counts_nesting_once};
    memcpy(empty.metrics, graph->metrics, sizeof empty.metrics);
    *graph = empty;
}
