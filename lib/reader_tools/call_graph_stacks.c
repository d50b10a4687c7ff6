/*
 * Inferring stacks. Each function's own weight climbs from caller to caller until it is outside.
 * A call lets through only as much as it weighs, which keeps the callers' totals right.
 */
#include "primitives/sort.h"
#include "reader_tools/call_graph_detours.h"

#include <math.h>

enum {
    /* Less than this part of the whole is too narrow to see, and is split only where it must be. */
    FINEST_SPLIT = 4096,
    /* The nodes that one metric may add, by the number of functions and calls. */
    NODES_PER_ITEM = 32,
    NODES_PER_FIRST_ITEM = 1024,
    FIRST_ITEMS = 256,
    /* So many further metrics make a node twice as large. */
    METRICS_PER_NODE = 8,
    STEPS_PER_NODE = 64,
};

#define NO_CALL FLAME_NONE

typedef struct function_state {
    uint32_t first_open; /* among its callers; those before it have no room */
    uint32_t way_out;    /* the call that leads to the nearest exit of its cycle, or NO_CALL */
    bool is_shut_in;     /* no exit of its cycle has room */
} function_state;

/* Weight that has climbed to a function. */
typedef struct climb {
    uint32_t function;
    uint32_t call;   /* that it came by, or NO_CALL */
    int64_t amount;  /* that has yet to go on */
    bool is_leaving; /* it ran out of callers in a cycle, and makes for an exit */
    uint32_t next;   /* the caller that is to get its share */
    double room;     /* of the callers from that one on */
} climb;

typedef struct inference {
    const call_graph *graph;
    graph_shape shape;
    sample_context context;
    function_state *states;
    detour_plan *plans; /* by function, or NULL */
    uint32_t *order;    /* of the functions, by own weight */
    int64_t *room;      /* by call: what it can still let through */
    int64_t *known;     /* by call: the callee's own weight that takes it */
    uint32_t *uses;     /* by call: how often it is on the path */
    VECTOR(climb) path;

    size_t metric;
    int64_t finest;
    bool is_negative; /* the weight that is climbing */
    uint64_t steps, most_steps, most_nodes;
} inference;

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static bool is_over_budget(const inference *job)
{
    return job->steps > job->most_steps || job->graph->tree->node_count > job->most_nodes;
}

static flame_status count_steps(inference *job, size_t steps)
{
    job->steps += steps;
    return flm_input_work(job->graph->in, steps);
}

static graph_call call_at(const inference *job, uint32_t call)
{
    return job->graph->calls.items[call];
}

/* Adds the innermost `depth` functions of the path on top of `node`. */
static flame_status add_stack(inference *job, flame_node_id node, size_t depth, int64_t amount)
{
    const call_graph *graph = job->graph;
    TRY(count_steps(job, depth));
    while (depth-- > 0) {
        flame_frame_id frame = graph->frames.items[job->path.items[depth].function];
        TRY(flm_tree_descend(graph->tree, node, frame, &node));
    }
    decimal weight = {.value = job->is_negative ? -amount : amount};
    return flm_add_sample(graph->in, graph->tree, node, job->context, graph->metrics[job->metric],
                          &weight, 1);
}

/* ---- Choosing a caller ---- */

static bool is_open(const inference *job, uint32_t call, bool is_leaving)
{
    if (job->room[call] <= 0)
        return false;
    return !flm_is_in_cycle(&job->shape, call_at(job, call)) || (!is_leaving && !job->uses[call]);
}

/* The heaviest call of a function that is open, or NO_CALL. */
static uint32_t first_open_call(inference *job, uint32_t function, bool is_leaving)
{
    const uint32_t *calls = job->shape.by_callee;
    uint32_t end = job->shape.functions[function].callers.end;
    uint32_t *first = &job->states[function].first_open;
    while (*first < end && job->room[calls[*first]] <= 0)
        ++*first;
    for (uint32_t at = *first; at < end; at++) {
        job->steps++;
        if (is_open(job, calls[at], is_leaving))
            return calls[at];
    }
    return NO_CALL;
}

/* Searches in breadth from those functions of a cycle that an open call enters. */
static void find_ways_out(inference *job, id_span cycle)
{
    const graph_shape *shape = &job->shape;
    size_t queued = 0;
    for (uint32_t member = cycle.start; member < cycle.end; member++) {
        uint32_t function = shape->members[member];
        function_state *state = &job->states[function];
        state->way_out = NO_CALL;
        state->is_shut_in = first_open_call(job, function, true) == NO_CALL;
        if (!state->is_shut_in)
            shape->queue[queued++] = function;
    }
    for (size_t done = 0; done < queued; done++) {
        id_span callees = shape->functions[shape->queue[done]].callees;
        job->steps += callees.end - callees.start;
        for (uint32_t at = callees.start; at < callees.end; at++) {
            graph_call call = call_at(job, shape->by_caller[at]);
            function_state *state = &job->states[call.callee];
            if (!flm_is_in_cycle(shape, call) || !state->is_shut_in)
                continue;
            state->is_shut_in = false;
            state->way_out = shape->by_caller[at];
            shape->queue[queued++] = call.callee;
        }
    }
}

/* For a function without an open caller. NO_CALL if its cycle has no exit either. */
static uint32_t way_out(inference *job, uint32_t function)
{
    const function_state *state = &job->states[function];
    if (state->way_out == NO_CALL && !state->is_shut_in)
        find_ways_out(job, job->shape.functions[function].cycle);
    return state->way_out;
}

/* The next call that gets a share in proportion to its room, or NO_CALL once all have had theirs.
 */
static uint32_t next_share(inference *job, climb *top, int64_t *share)
{
    uint32_t end = job->shape.functions[top->function].callers.end;
    while (top->next < end) {
        uint32_t call = job->shape.by_callee[top->next++];
        if (!is_open(job, call, top->is_leaving))
            continue;
        int64_t room = job->room[call];
        double fair = round((double)top->amount * (double)room / fmax(top->room, (double)room));
        top->room -= (double)room;
        *share = least(fair < (double)room ? (int64_t)fair : room, top->amount);
        /* The last two kinds of share occur only once for each call, so they may be of any size. */
        if (*share >= job->finest || *share == room || (*share > 0 && job->path.count == 1))
            return call;
    }
    return NO_CALL;
}

/* ---- Climbing ---- */

static flame_status enter(inference *job, climb top)
{
    uint32_t end = job->shape.functions[top.function].callers.end;
    bool is_shared_out = top.amount > job->finest || top.call == NO_CALL;
    top.next = is_shared_out ? job->states[top.function].first_open : end;
    if (top.call != NO_CALL)
        job->uses[top.call]++;
    for (uint32_t at = top.next; at < end; at++) {
        uint32_t call = job->shape.by_callee[at];
        if (is_open(job, call, top.is_leaving))
            top.room += (double)job->room[call];
    }
    TRY(count_steps(job, 1 + end - top.next));
    return VECTOR_PUSH(job->graph->in->ctx, &job->path, top);
}

/* Moves a part of the weight at the end of the path on to a caller. */
static flame_status take_call(inference *job, uint32_t call, int64_t amount)
{
    climb *top = &job->path.items[job->path.count - 1];
    graph_call ends = call_at(job, call);
    top->amount -= amount;
    if (ends.caller == OUTSIDE)
        return add_stack(job, FLAME_ROOT, job->path.count, amount);
    bool is_leaving = top->is_leaving && flm_is_in_cycle(&job->shape, ends);
    return enter(job, (climb){ends.caller, call, amount, .is_leaving = is_leaving});
}

/* The same for weight that the call has set no room aside for. */
static flame_status use_call(inference *job, uint32_t call, int64_t amount)
{
    if (!job->uses[call] || !job->graph->counts_nesting_once)
        job->room[call] -= least(amount, job->room[call]);
    return take_call(job, call, amount);
}

static uint32_t toward(const inference *job, uint32_t function, uint32_t goal)
{
    return job->plans[function].toward[goal];
}

static uint32_t top_function(const inference *job)
{
    return job->path.items[job->path.count - 1].function;
}

static const detour_plan *plan_at_top(const inference *job)
{
    return &job->plans[job->shape.members[job->shape.functions[top_function(job)].cycle.start]];
}

/* Whether most of what has yet to leave the cycle must pass through a call, and this weight can. */
static bool is_due(const inference *job, const detour_plan *plan, uint32_t goal)
{
    uint32_t call = plan->goals[goal], caller = call_at(job, call).caller;
    return !job->uses[call] && job->room[call] > job->room[plan->goals[0]] / 2 &&
           toward(job, top_function(job), goal) != NO_CALL &&
           toward(job, caller, goal) != NO_CALL && toward(job, caller, 0) != NO_CALL;
}

/* Whether a detour is due that `call` would put out of reach. */
static bool is_last_chance(const inference *job, uint32_t call)
{
    const detour_plan *plan = plan_at_top(job);
    graph_call ends = call_at(job, call);
    if (plan->goal_count == 0 || job->room[plan->goals[0]] <= 0)
        return false;
    bool is_leaving = call == plan->goals[0];
    if (!is_leaving && call != toward(job, ends.callee, 0))
        return false;
    for (uint32_t goal = 1; goal < plan->goal_count; goal++) {
        if (is_due(job, plan, goal) && (is_leaving || toward(job, ends.caller, goal) == NO_CALL))
            return true;
    }
    return false;
}

static flame_status take_goal(inference *job, const detour_plan *plan, uint32_t goal,
                              int64_t amount)
{
    uint32_t call;
    do {
        call = toward(job, top_function(job), goal);
        TRY(use_call(job, call, amount));
    } while (call != plan->goals[goal]);
    return FLAME_OK;
}

/* Ends by leaving the cycle. The heaviest comes last, since an outer call holds the inner ones. */
static flame_status take_detours(inference *job, int64_t amount)
{
    const detour_plan *plan = plan_at_top(job);
    amount = least(amount, job->room[plan->goals[0]]);
    for (uint32_t goal = plan->goal_count - 1; goal > 0; goal--) {
        if (is_due(job, plan, goal))
            TRY(take_goal(job, plan, goal, amount));
    }
    return take_goal(job, plan, 0, amount);
}

static flame_status take_shortest_stack(inference *job)
{
    climb *top = &job->path.items[job->path.count - 1];
    int64_t amount = top->amount;
    top->amount = 0;
    flame_node_id node;
    TRY(flm_stack_table_place(&job->shape.shortest, FLAME_ROOT, top->function, &node));
    return add_stack(job, node, job->path.count - 1, amount);
}

static flame_status step(inference *job)
{
    climb *top = &job->path.items[job->path.count - 1];
    if (is_over_budget(job)) {
        if (job->path.count == 1)
            return take_shortest_stack(job);
        /* The weight goes back to the leaf, whose shortest stack takes only one more node. */
        job->path.items[0].amount += top->amount;
        top->amount = 0;
        return FLAME_OK;
    }
    int64_t amount = 0;
    uint32_t call = next_share(job, top, &amount);
    if (call == NO_CALL) {
        call = first_open_call(job, top->function, top->is_leaving);
        amount = call == NO_CALL ? top->amount : least(top->amount, job->room[call]);
    }
    if (call == NO_CALL) {
        top->is_leaving = true;
        call = way_out(job, top->function);
    }
    if (call == NO_CALL)
        return take_shortest_stack(job);
    if (job->plans && is_last_chance(job, call))
        return take_detours(job, amount);
    return use_call(job, call, amount);
}

/* Goes on until the path is back at `depth` functions. */
static flame_status climb_all(inference *job, size_t depth)
{
    while (job->path.count > depth) {
        const climb *top = &job->path.items[job->path.count - 1];
        if (top->amount > 0) {
            TRY(step(job));
        } else {
            if (top->call != NO_CALL)
                job->uses[top->call]--;
            job->path.count--;
        }
    }
    return FLAME_OK;
}

static int64_t own_weight(const inference *job, uint32_t function)
{
    return job->graph->own.items[function * job->graph->metric_count + job->metric];
}

static flame_status place_function(inference *job, uint32_t function)
{
    int64_t own = own_weight(job, function);
    job->is_negative = own < 0;
    TRY(enter(job, (climb){function, NO_CALL, .amount = (int64_t)flm_magnitude(own)}));
    id_span callers = job->shape.functions[function].callers;
    for (uint32_t at = callers.start; at < callers.end; at++) {
        uint32_t call = job->shape.by_callee[at];
        if (job->known[call] > 0) {
            TRY(take_call(job, call, job->known[call]));
            TRY(climb_all(job, 1));
        }
    }
    return climb_all(job, 0);
}

/* ---- One metric ---- */

/* Sets aside the room for own weight whose caller is known. */
static void prepare_function(inference *job, uint32_t function)
{
    const call_graph *graph = job->graph;
    id_span callers = job->shape.functions[function].callers;
    int64_t rest = (int64_t)flm_magnitude(own_weight(job, function));
    job->states[function] = (function_state){.first_open = callers.start, .way_out = NO_CALL};
    for (uint32_t at = callers.start; at < callers.end; at++) {
        uint32_t call = job->shape.by_callee[at];
        size_t cell = call * graph->metric_count + job->metric;
        job->known[call] = least(graph->call_own.items[cell], rest);
        job->room[call] = graph->call_total.items[cell] - job->known[call];
        rest -= job->known[call];
    }
}

static void set_budget(inference *job)
{
    const call_graph *graph = job->graph;
    uint64_t items = graph->frames.count + graph->calls.count;
    uint64_t nodes =
        items * NODES_PER_ITEM + flm_min_u64(items, FIRST_ITEMS) * NODES_PER_FIRST_ITEM;
    job->steps = 0;
    job->most_steps = nodes * STEPS_PER_NODE;
    if (job->metric > 0)
        nodes /= 1 + graph->metric_count / METRICS_PER_NODE;
    job->most_nodes = graph->tree->node_count + nodes;
}

static int compare_own_weights(const void *job, uint32_t a, uint32_t b)
{
    return COMPARE(own_weight(job, b), own_weight(job, a));
}

static flame_status infer_metric(inference *job)
{
    const call_graph *graph = job->graph;
    int64_t whole = 0;
    for (uint32_t function = 0; function < graph->frames.count; function++) {
        prepare_function(job, function);
        job->order[function] = function;
        TRY(flm_graph_add(graph, &whole, (int64_t)flm_magnitude(own_weight(job, function))));
    }
    job->finest = whole / FINEST_SPLIT + 1;
    set_budget(job);
    /* The heaviest go first, while every caller has room for its share. */
    TRY(flm_sort_ids(graph->in->ctx, job->order, graph->frames.count, compare_own_weights, job));
    for (size_t rank = 0; rank < graph->frames.count; rank++)
        TRY(place_function(job, job->order[rank]));
    return FLAME_OK;
}

flame_status flm_graph_infer_stacks(const call_graph *graph, sample_context context)
{
    const flame_context *ctx = graph->in->ctx;
    size_t functions = graph->frames.count, calls = graph->calls.count;
    inference job = {.graph = graph, .context = context};
    job.states = flm_alloc(ctx, functions, sizeof *job.states);
    job.order = flm_alloc(ctx, functions, sizeof *job.order);
    job.room = flm_alloc(ctx, calls, sizeof *job.room);
    job.known = flm_alloc(ctx, calls, sizeof *job.known);
    job.uses = flm_alloc_zeroed(ctx, calls, sizeof *job.uses);
    flame_status status = flm_graph_shape(graph, &job.shape);
    if (status == FLAME_OK && (!job.states || !job.order || !job.room || !job.known || !job.uses))
        status = FLAME_ERR_MEMORY;
    if (status == FLAME_OK && graph->counts_nesting_once) {
        job.plans = flm_alloc_zeroed(ctx, functions, sizeof *job.plans);
        status = job.plans ? flm_graph_plan_detours(&job.shape, job.plans) : FLAME_ERR_MEMORY;
    }
    bool is_coarse = false;
    for (; status == FLAME_OK && job.metric < graph->metric_count; job.metric++) {
        status = infer_metric(&job);
        is_coarse |= is_over_budget(&job);
    }
    if (status == FLAME_OK && is_coarse)
        status = flame_input_remark(graph->in,
                                    "the calls are too tangled to follow, so the lighter functions "
                                    "got their shortest stacks; only self weights are exact");
    flm_graph_shape_free(&job.shape);
    flm_free(ctx, job.states, functions, sizeof *job.states);
    flm_free(ctx, job.plans, functions, sizeof *job.plans);
    flm_free(ctx, job.order, functions, sizeof *job.order);
    flm_free(ctx, job.room, calls, sizeof *job.room);
    flm_free(ctx, job.known, calls, sizeof *job.known);
    flm_free(ctx, job.uses, calls, sizeof *job.uses);
    VECTOR_FREE(ctx, &job.path);
    return status;
}
