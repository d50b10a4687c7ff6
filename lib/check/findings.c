/*
 * From significant series to findings. When a function gets slower, so do all its callers, and only
 * the function is worth naming. So functions come first by their own weight, then with their
 * callees, the lightest first, and those whose change is explained by then are passed over.
 *
 * Renaming, inlining and moving code also make one function grow, but another shrinks by as much.
 */
#include "check/trial.h"
#include "primitives/sort.h"

#include <math.h>

/* A caller that holds this much of a function, and less than half of all, shows any real change. */
static const double HOLDS = 0.8, BROAD = 0.5;

static const double ALIKE = 0.15; /* how much two weights may differ, over one of them */

static flame_frame_id frame_of(const trial *test, uint32_t function)
{
    return function == FLAME_NONE ? FLAME_NONE : test->table->entries[function].function.frame;
}

static double change_of(const trial *test, int64_t before, int64_t after)
{
    const flame_table *table = test->table;
    double whole = (double)table->tree->metrics[table->baseline].magnitude * table->base_scale;
    return ((double)after - (double)before * table->base_scale) / whole;
}

static double own_change(const trial *test, uint32_t function, bool with_callees)
{
    const int64_t *weights = test->functions[function].weights[with_callees];
    return change_of(test, weights[BEFORE], weights[AFTER]);
}

static int64_t weight_at(const trial *test, flame_node_id node, int side)
{
    return flm_tree_self(test->table->tree, node, test->columns[side]);
}

static double change_at(const trial *test, flame_node_id node)
{
    return change_of(test, weight_at(test, node, BEFORE), weight_at(test, node, AFTER));
}

static int heavier_side(const series *subject)
{
    return subject->change > 0 ? AFTER : BEFORE;
}

/* Marks the nodes that count for a series, and returns the change in those already explained. */
static double mark_inside(trial *test, const series *subject)
{
    const flame_tree *tree = test->table->tree;
    double explained = 0;
    for (flame_node_id id = 1; id < tree->node_count; id++) {
        trial_node *node = &test->nodes[id];
        node->is_inside = node->owner == subject->function ||
                          (subject->with_callees && test->nodes[tree->nodes[id].parent].is_inside);
        explained += node->is_inside && node->is_explained ? change_at(test, id) : 0;
    }
    for (size_t i = 0; i < test->table->count; i++)
        test->functions[i].sums[0] = test->functions[i].sums[1] = 0;
    return explained;
}

/* Takes the function with the largest of one of the sums, and clears that; FLAME_NONE if all are.
 */
static uint32_t take_largest(trial *test, int which, double *sum)
{
    uint32_t best = FLAME_NONE;
    *sum = 0;
    for (uint32_t i = 0; i < test->table->count; i++) {
        /* Sums differ in their last digits with the order of nodes, which must decide nothing. */
        if (test->functions[i].sums[which] > *sum * (1 + 1e-9)) {
            *sum = test->functions[i].sums[which];
            best = i;
        }
    }
    if (best != FLAME_NONE)
        test->functions[best].sums[which] = 0;
    return best;
}

/* Finds the leaves that changed most under a series, and returns the function's main caller. */
static uint32_t describe(trial *test, const series *subject, finding *found)
{
    double way = copysign(1, subject->change), sum;
    mark_inside(test, subject);
    for (flame_node_id id = 1; id < test->table->tree->node_count; id++) {
        if (!test->nodes[id].is_inside ||
            (!weight_at(test, id, BEFORE) && !weight_at(test, id, AFTER)))
            continue;
        test->functions[test->nodes[id].leaf].sums[0] += way * change_at(test, id);
        user_walk walk = flm_walk_from(test, id);
        while (flm_walk_on(test, &walk) && walk.function != subject->function)
            continue;
        if (flm_walk_on(test, &walk))
            test->functions[walk.function].sums[1] +=
                fabs((double)weight_at(test, id, heavier_side(subject)));
    }
    for (size_t i = 0; i < FINDING_PARTS; i++) {
        uint32_t leaf = take_largest(test, 0, &sum);
        bool matters = i == 0 || sum >= fabs(subject->change) / 10;
        found->parts[i] =
            (struct finding_part){matters ? frame_of(test, leaf) : FLAME_NONE, way * sum};
    }
    return take_largest(test, 1, &sum);
}

/* The lightest function that holds nearly all of a series, and changed far less; or FLAME_NONE. */
static uint32_t steady_holder(trial *test, const series *subject)
{
    int side = heavier_side(subject);
    mark_inside(test, subject);
    for (flame_node_id id = 1; id < test->table->tree->node_count; id++) {
        int64_t weight = test->nodes[id].is_inside ? weight_at(test, id, side) : 0;
        for (user_walk walk = flm_walk_from(test, id); weight && flm_walk_on(test, &walk);)
            test->functions[walk.function].sums[0] += (double)weight;
    }
    double all = (double)test->functions[subject->function].weights[subject->with_callees][side];
    const series *best = NULL;
    for (const series *each = test->series.items; each < test->series.items + test->series.count;
         each++) {
        double change = each->change * copysign(1, subject->change), size = fabs(subject->change);
        if (each->with_callees && each != subject && each->mean[side] < BROAD &&
            test->functions[each->function].sums[0] >= HOLDS * all && change < size / 2 &&
            change + 2 * each->error < size && (!best || each->mean[side] < best->mean[side]))
            best = each;
    }
    return best ? best->function : FLAME_NONE;
}

/* Whether a function's total changed only because calls that were made elsewhere now are in it. */
static bool only_changed_callers(trial *test, const series *subject)
{
    double way = copysign(1, subject->change), real = 0;
    mark_inside(test, subject);
    for (flame_node_id id = 1; id < test->table->tree->node_count; id++) {
        if (test->nodes[id].is_inside)
            test->functions[test->nodes[id].owner].sums[0] += way * change_at(test, id);
    }
    for (uint32_t i = 0; i < test->table->count; i++)
        real += fmax(0, fmin(test->functions[i].sums[0], way * own_change(test, i, false)));
    return real < fabs(subject->change) / 2;
}

static bool is_only_on(const trial *test, uint32_t function, int side)
{
    const trial_function *figures = &test->functions[function];
    return figures->weights[false][!side] == 0 && figures->weights[true][!side] == 0;
}

/* Whether two names start or end alike for most of the shorter one. */
static bool look_alike(flame_str a, flame_str b)
{
    size_t shorter = flm_min_size(a.len, b.len), start = 0, end = 0, scope = 0;
    for (; start < shorter && a.data[start] == b.data[start]; start++)
        scope = a.data[start] == ':' || a.data[start] == '.' ? start + 1 : scope;
    while (end < shorter - start && a.data[a.len - 1 - end] == b.data[b.len - 1 - end])
        end++;
    return 3 * (start - scope + end) >= 2 * (shorter - scope);
}

/*
 * Under a broad caller such as main, a steady total proves nothing. There it takes a function that
 * changed as much the other way and is closely related: it was inlined, or it has a like name, or
 * its callees weigh the same as well.
 */
static bool are_counterparts(const trial *test, const finding *grown, const finding *shrunk,
                             bool may_be_unlike)
{
    const flame_table *table = test->table;
    const flame_function *a = flm_table_find(table, grown->frame),
                         *b = flm_table_find(table, shrunk->frame);
    bool is_new = is_only_on(test, table->function_of[a->frame], AFTER);
    bool is_gone = is_only_on(test, table->function_of[b->frame], BEFORE);
    double doubt = hypot(a->change_high - a->change, b->change_high - b->change);
    if (a->change <= 0 || b->change >= 0 ||
        fabs(a->change + b->change) > fmax(1.5 * doubt, a->change / 20))
        return false;
    if ((is_new && a->caller == b->frame) || (is_gone && b->caller == a->frame))
        return true;
    bool both_call =
        (double)a->total > 1.25 * (double)a->self &&
        (double)b->base_total > 1.25 * (double)b->base_self &&
        fabs(change_of(test, b->base_total, a->total)) < change_of(test, 0, a->total) / 10;
    bool same_caller =
        a->caller == b->caller || (a->caller != FLAME_NONE && b->caller != FLAME_NONE &&
                                   is_only_on(test, table->function_of[a->caller], AFTER) &&
                                   is_only_on(test, table->function_of[b->caller], BEFORE));
    return is_new && is_gone && same_caller &&
           (may_be_unlike || both_call ||
            look_alike(flm_frame_name(table->tree, a->frame),
                       flm_frame_name(table->tree, b->frame)));
}

static flame_function *function_of(const trial *test, flame_frame_id frame)
{
    return &test->table->entries[test->table->function_of[frame]].function;
}

static void excuse(const trial *test, finding *found, flame_frame_id counterpart)
{
    flame_function *function = function_of(test, found->frame);
    function->verdict = FLAME_VERDICT_NOISE;
    function->flags |= FLAME_FUNCTION_MOVED;
    found->counterpart = counterpart;
}

static bool has_grown(const trial *test, const finding *found)
{
    return function_of(test, found->frame)->verdict == FLAME_VERDICT_GREW;
}

static finding *counterpart_of(const trial *test, const finding *grown, bool may_be_unlike)
{
    finding *all = test->table->findings.items;
    for (size_t i = 0; grown->counterpart == FLAME_NONE && i < test->table->findings.count; i++) {
        if (all[i].counterpart == FLAME_NONE &&
            are_counterparts(test, grown, &all[i], may_be_unlike))
            return &all[i];
    }
    return NULL;
}

static void pair_counterparts(const trial *test, bool may_be_unlike)
{
    for (size_t i = 0; i < test->table->findings.count; i++) {
        finding *grown = &test->table->findings.items[i];
        finding *shrunk = counterpart_of(test, grown, may_be_unlike);
        if (shrunk) {
            excuse(test, grown, shrunk->frame);
            excuse(test, shrunk, grown->frame);
        }
    }
}

static bool is_one_sided(const trial *test, const finding *found, int side)
{
    return is_only_on(test, test->table->function_of[found->frame], side);
}

/* Whether all new functions together weigh about as much as all that are gone. */
static bool new_balances_gone(const trial *test)
{
    double sums[SIDES] = {0};
    for (uint32_t i = 0; i < test->table->count; i++) {
        for (int side = 0; side < SIDES; side++)
            sums[side] += is_only_on(test, i, side) ? own_change(test, i, false) : 0;
    }
    return fabs(sums[AFTER] + sums[BEFORE]) < ALIKE * sums[AFTER];
}

/* Nothing tells a swap of equal weights from a renaming. It costs nothing, so it alone fails no
 * check. */
static void excuse_swaps(const trial *test)
{
    finding *all = test->table->findings.items;
    bool balances = new_balances_gone(test);
    for (size_t i = 0; i < test->table->findings.count; i++) {
        if (has_grown(test, &all[i]) && !counterpart_of(test, &all[i], true) &&
            !(balances && is_one_sided(test, &all[i], AFTER)))
            return;
    }
    pair_counterparts(test, true);
    for (size_t i = 0; balances && i < test->table->findings.count; i++) {
        if (is_one_sided(test, &all[i], AFTER) || is_one_sided(test, &all[i], BEFORE))
            excuse(test, &all[i], all[i].counterpart);
    }
}

/* Stacks that were cut short in a library are no cause of their own beside a larger one. */
static void set_strays_aside(const trial *test)
{
    bool has_cause[2] = {false, false};
    for (size_t i = 0; i < test->table->findings.count; i++) {
        table_entry *entry =
            &test->table->entries[test->table->function_of[test->table->findings.items[i].frame]];
        bool grew = entry->function.change > 0;
        if (entry->role == ROLE_USER)
            has_cause[grew] |= flm_is_significant(entry->function.verdict);
        else if (has_cause[grew])
            entry->function.verdict = FLAME_VERDICT_NOISE;
    }
}

static void set_figures(flame_function *function, const series *tested)
{
    function->change = tested->change;
    function->change_low = tested->change - tested->margin;
    function->change_high = tested->change + tested->margin;
    function->flags &= ~(uint32_t)FLAME_FUNCTION_WITH_CALLEES;
    function->flags |= tested->with_callees ? FLAME_FUNCTION_WITH_CALLEES : 0;
    function->verdict = FLAME_VERDICT_NOISE;
}

static flame_status consider(trial *test, const series *subject)
{
    flame_function *function = &test->table->entries[subject->function].function;
    if (flm_is_significant(function->verdict) || (function->flags & FLAME_FUNCTION_MOVED) ||
        own_change(test, subject->function, subject->with_callees) * subject->change <= 0 ||
        mark_inside(test, subject) / subject->change >= 0.5)
        return FLAME_OK;
    const int64_t *weights = test->functions[subject->function].weights[subject->with_callees];
    finding found = {function->frame, FLAME_NONE, weights[AFTER], weights[BEFORE], {{0}}};
    set_figures(function, subject);
    function->verdict = subject->change > 0 ? FLAME_VERDICT_GREW : FLAME_VERDICT_SHRANK;
    function->caller = frame_of(test, describe(test, subject, &found));
    if (steady_holder(test, subject) != FLAME_NONE ||
        (subject->with_callees && only_changed_callers(test, subject)))
        excuse(test, &found, FLAME_NONE);
    for (flame_node_id id = 1; id < test->table->tree->node_count; id++)
        test->nodes[id].is_explained |= test->nodes[id].is_inside;
    return VECTOR_PUSH(test->table->ctx, &test->table->findings, found);
}

static int compare_candidates(const void *user, uint32_t first, uint32_t second)
{
    const series *a = (const series *)user + first, *b = (const series *)user + second;
    return a->with_callees != b->with_callees
               ? COMPARE(a->with_callees, b->with_callees)
               : COMPARE(a->mean[BEFORE] + a->mean[AFTER], b->mean[BEFORE] + b->mean[AFTER]);
}

static void sort_findings(const trial *test)
{
    finding *all = test->table->findings.items;
    for (size_t i = 1; i < test->table->findings.count; i++) {
        finding next = all[i];
        size_t at = i;
        for (; at > 0 && fabs(function_of(test, all[at - 1].frame)->change) <
                             fabs(function_of(test, next.frame)->change);
             at--)
            all[at] = all[at - 1];
        all[at] = next;
    }
}

flame_status flm_make_findings(trial *test)
{
    const flame_context *ctx = test->table->ctx;
    uint32_t *ids = flm_alloc(ctx, test->series.count, sizeof *ids);
    if (!ids)
        return FLAME_ERR_MEMORY;
    size_t count = 0;
    for (uint32_t i = 0; i < test->series.count; i++) {
        const series *each = &test->series.items[i];
        flame_function *function = &test->table->entries[each->function].function;
        if (function->verdict == FLAME_VERDICT_UNTESTED)
            set_figures(function, each);
        if (each->is_significant)
            ids[count++] = i;
    }
    flame_status status = flm_sort_ids(ctx, ids, count, compare_candidates, test->series.items);
    for (size_t i = 0; status == FLAME_OK && i < count; i++)
        status = consider(test, &test->series.items[ids[i]]);
    flm_free(ctx, ids, test->series.count, sizeof *ids);
    sort_findings(test);
    pair_counterparts(test, false);
    set_strays_aside(test);
    excuse_swaps(test);
    return status;
}
