#include "reader_tools/call_graph_detours.h"

/* A call is heavy from this part of the heaviest call into its cycle on. */
enum { HEAVY_PART = 16 };

static int64_t weight_of(const call_graph *graph, uint32_t call)
{
    return graph->call_total.items[call * graph->metric_count];
}

static uint32_t heaviest_entry(const graph_shape *shape, id_span cycle)
{
    const call_graph *graph = shape->graph;
    uint32_t heaviest = FLAME_NONE;
    for (uint32_t member = cycle.start; member < cycle.end; member++) {
        id_span callers = shape->functions[shape->members[member]].callers;
        for (uint32_t at = callers.start; at < callers.end; at++) {
            uint32_t call = shape->by_callee[at];
            if (!flm_is_in_cycle(shape, graph->calls.items[call]) &&
                (heaviest == FLAME_NONE || weight_of(graph, call) > weight_of(graph, heaviest)))
                heaviest = call;
        }
    }
    return heaviest;
}

static bool is_heavy(const graph_shape *shape, const detour_plan *plan, uint32_t call)
{
    const call_graph *graph = shape->graph;
    return flm_is_in_cycle(shape, graph->calls.items[call]) &&
           weight_of(graph, call) >= weight_of(graph, plan->goals[0]) / HEAVY_PART;
}

/* The lightest goal makes way if there is no room. */
static void add_goal(const call_graph *graph, detour_plan *plan, uint32_t call)
{
    uint32_t at = plan->goal_count;
    if (plan->goal_count < MOST_GOALS)
        plan->goal_count++;
    for (; at > 1 && weight_of(graph, plan->goals[at - 1]) < weight_of(graph, call); at--) {
        if (at < MOST_GOALS)
            plan->goals[at] = plan->goals[at - 1];
    }
    if (at < MOST_GOALS)
        plan->goals[at] = call;
}

static void choose_goals(const graph_shape *shape, id_span cycle, detour_plan *plan)
{
    uint32_t entry = heaviest_entry(shape, cycle);
    if (entry == FLAME_NONE)
        return;
    plan->goals[plan->goal_count++] = entry;
    for (uint32_t member = cycle.start; member < cycle.end; member++) {
        id_span callers = shape->functions[shape->members[member]].callers;
        for (uint32_t at = callers.start; at < callers.end; at++) {
            uint32_t call = shape->by_callee[at];
            if (is_heavy(shape, plan, call))
                add_goal(shape->graph, plan, call);
        }
    }
}

/* Searches in breadth from a goal's callee, along heavy calls. */
static flame_status find_ways(const graph_shape *shape, id_span cycle, detour_plan *plans,
                              uint32_t goal)
{
    const graph_call *calls = shape->graph->calls.items;
    for (uint32_t member = cycle.start; member < cycle.end; member++)
        plans[shape->members[member]].toward[goal] = FLAME_NONE;
    const detour_plan *plan = &plans[shape->members[cycle.start]];
    uint32_t target = calls[plan->goals[goal]].callee;
    plans[target].toward[goal] = plan->goals[goal];
    size_t queued = 0;
    shape->queue[queued++] = target;
    for (size_t done = 0; done < queued; done++) {
        id_span callees = shape->functions[shape->queue[done]].callees;
        TRY(flm_input_work(shape->graph->in, callees.end - callees.start));
        for (uint32_t at = callees.start; at < callees.end; at++) {
            graph_call call = calls[shape->by_caller[at]];
            if (!is_heavy(shape, plan, shape->by_caller[at]) ||
                plans[call.callee].toward[goal] != FLAME_NONE)
                continue;
            plans[call.callee].toward[goal] = shape->by_caller[at];
            shape->queue[queued++] = call.callee;
        }
    }
    return FLAME_OK;
}

flame_status flm_graph_plan_detours(const graph_shape *shape, detour_plan *plans)
{
    for (uint32_t member = 0; member < shape->graph->frames.count;) {
        uint32_t first = shape->members[member];
        id_span cycle = shape->functions[first].cycle;
        if (cycle.end - cycle.start > 1)
            choose_goals(shape, cycle, &plans[first]);
        for (uint32_t goal = 0; goal < plans[first].goal_count; goal++)
            TRY(find_ways(shape, cycle, plans, goal));
        member = cycle.end;
    }
    return FLAME_OK;
}
