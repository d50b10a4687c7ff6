#include "api/error.h"
#include "ops/merge.h"
#include "quantities/decimal.h"
#include "tree/metrics.h"
#include "units/units.h"

static uint32_t namesake(const flame_tree *tree, const tree_metric *metric)
{
    return flm_tree_find_metric(tree, metric->name, 0, 0);
}

/* Counts of different names count different things. */
static bool measure_alike(const tree_metric *a, const tree_metric *b)
{
    const char *unit = flm_unit_common(a->unit, b->unit);
    return unit && strcmp(unit, "count") != 0;
}

/* A value of --metric that picks comparable metrics of both trees, or NULL. */
static const char *common_choice(const flame_tree *dst, const flame_tree *src)
{
    for (uint32_t index = 0; index < dst->metric_count; index++) {
        const tree_metric *ours = &dst->metrics[index];
        uint32_t theirs = namesake(src, ours);
        if (theirs != FLAME_NONE && flm_unit_common(src->metrics[theirs].unit, ours->unit))
            return ours->name;
    }
    for (uint32_t index = 0; index < dst->metric_count; index++) {
        const char *unit = dst->metrics[index].unit;
        uint32_t ours;
        uint32_t theirs;
        if (flm_tree_choose_metric(dst, unit, &ours, NULL) == FLAME_OK &&
            flm_tree_choose_metric(src, unit, &theirs, NULL) == FLAME_OK &&
            measure_alike(&dst->metrics[ours], &src->metrics[theirs]))
            return unit;
    }
    return NULL;
}

static flame_status refuse(const flame_tree *dst, const flame_tree *src, flame_error *err)
{
    const char *choice = common_choice(dst, src);
    return flm_error(err, FLAME_ERR_MISMATCH,
                     "the profiles are in unlike units: one has %s and the other %s; %s%s%s",
                     flm_list_metrics(dst).text, flm_list_metrics(src).text,
                     choice ? "choose what they share with `metric="
                            : "no `metric` fits both (for folded text, `unit` says what it counts)",
                     choice ? choice : "", choice ? "`" : "");
}

/* The factor and the decimals that put a metric in another unit with no needless zeros. */
static int64_t conversion(const tree_metric *metric, const char *unit, uint32_t *decimals)
{
    int64_t factor = flm_unit(metric->unit).factor / flm_unit(unit).factor;
    for (*decimals = metric->decimals; *decimals && factor % 10 == 0; --*decimals)
        factor /= 10;
    return factor;
}

static flame_status set_scale(metric_pair *pair, const tree_metric *target)
{
    const char *unit = flm_unit_common(target->unit, pair->source->unit);
    if (!unit)
        return FLAME_ERR_MISMATCH;
    uint32_t ours;
    uint32_t theirs;
    int64_t dst_factor = conversion(target, unit, &ours);
    int64_t src_factor = conversion(pair->source, unit, &theirs);
    pair->name = target->name;
    pair->new_unit = strcmp(unit, target->unit) == 0 ? NULL : unit;
    pair->decimals = ours > theirs ? ours : theirs;
    if (__builtin_mul_overflow(dst_factor, flm_power_of_ten(pair->decimals - ours),
                               &pair->dst_factor) ||
        __builtin_mul_overflow(src_factor, flm_power_of_ten(pair->decimals - theirs),
                               &pair->src_factor))
        return FLAME_ERR_OVERFLOW;
    return FLAME_OK;
}

/* Settles the partner of the metric that leads `src`; `*target` starts as its namesake. It may stay
 * FLAME_NONE only if `dst` has no metrics. */
static bool pair_leaders(const flame_tree *dst, const flame_tree *src, const tree_metric *leader,
                         const char *choice, uint32_t *target)
{
    bool theirs_is_paired = *target != FLAME_NONE;
    if (dst->metric_count == 0 || (theirs_is_paired && choice))
        return true;
    uint32_t ours;
    if (flm_tree_choose_metric(dst, choice, &ours, NULL) != FLAME_OK)
        return false;
    bool ours_is_paired = namesake(src, &dst->metrics[ours]) != FLAME_NONE;
    if (ours_is_paired || theirs_is_paired)
        return ours_is_paired && theirs_is_paired;
    *target = ours;
    return measure_alike(&dst->metrics[ours], leader);
}

static flame_status check_sides(const flame_tree *dst, const flame_tree *src, uint32_t leader,
                                merge_mode mode, flame_error *err)
{
    bool dst_is_diff = flm_tree_baseline(dst, 0) != FLAME_NONE;
    bool src_is_diff = flm_tree_baseline(src, leader) != FLAME_NONE;
    const char *problem = NULL;
    if (mode == MERGE_BASELINE)
        problem = dst_is_diff         ? "the after side is a diff already"
                  : dst->time_ordered ? "a diff cannot be in time order"
                                      : NULL;
    else if (mode == MERGE_RUN)
        problem = dst_is_diff || src_is_diff ? "a diff cannot be one of several runs" : NULL;
    else if (dst->metric_count && dst_is_diff != src_is_diff)
        problem = "a diff cannot be merged with a profile that is not one";
    else if (dst->metric_count &&
             (flm_tree_run_count(dst, 0, 0) != flm_tree_run_count(src, leader, 0) ||
              flm_tree_run_count(dst, 0, FLAME_METRIC_BASELINE) !=
                  flm_tree_run_count(src, leader, FLAME_METRIC_BASELINE)))
        problem = "profiles that keep different numbers of runs apart cannot be merged";
    return problem ? flame_error_set(err, FLAME_ERR_MISMATCH, problem) : FLAME_OK;
}

flame_status flm_pair_metrics(const flame_tree *dst, const flame_tree *src, merge_request request,
                              metric_pairs *pairs, flame_error *err)
{
    uint32_t leader;
    TRY(flm_tree_choose_metric(src, request.metric, &leader, err));
    if (leader == FLAME_NONE)
        return FLAME_OK;
    TRY(check_sides(dst, src, leader, request.mode, err));

    for (uint32_t index = 0; index < src->metric_count; index++) {
        const tree_metric *source = &src->metrics[index];
        if (!flm_metric_is_plain(source) || (request.metric && index != leader))
            continue;
        uint32_t target = namesake(dst, source);
        if (index == leader && !pair_leaders(dst, src, source, request.metric, &target))
            return refuse(dst, src, err);
        if (target == FLAME_NONE && request.mode == MERGE_BASELINE && dst->metric_count)
            continue;

        metric_pair pair = {source, source->name, NULL, source->decimals, 1, 1};
        flame_status status =
            target == FLAME_NONE ? FLAME_OK : set_scale(&pair, &dst->metrics[target]);
        if (status != FLAME_OK)
            return status == FLAME_ERR_MISMATCH ? refuse(dst, src, err) : status;
        TRY(VECTOR_PUSH(flm_tree_ctx(dst), pairs, pair));
    }
    return FLAME_OK;
}
