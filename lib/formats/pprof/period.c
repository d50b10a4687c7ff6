#include "formats/pprof/period.h"

#include "tree/meta.h"
#include "tree/samples.h"

static int64_t stated(const flame_tree *tree, const char *key)
{
    int64_t value;
    return flm_meta_integer(tree, key, &value) ? value : 0;
}

/* Samples of rounded times have been added up, so their weights tell nothing. */
static int64_t mean_weight(const flame_tree *tree)
{
    int64_t sum = 0, count = 0;
    if (flm_tree_time_step(tree) > 1 || tree->metric_count == 0)
        return 0;
    for (uint32_t sample = 0; sample < flm_sample_count(tree); sample++) {
        sample_context context = flm_sample_context(tree, sample);
        int64_t weight = flm_sample_value(tree, sample, 0);
        if (context.time != FLAME_NO_TIME && !context.duration && weight > 0) {
            sum += weight;
            count++;
        }
    }
    return count ? sum / count : 0;
}

static bool is_all_one_span(const flame_tree *tree, profile_times times)
{
    if (times.start <= 0 || flm_sample_count(tree) == 0 || !flm_tree_has_spread_times(tree))
        return false;
    for (uint32_t metric = 0; metric < tree->metric_count; metric++) {
        if (tree->samples->columns[COLUMN_OF_VALUES + metric].magnitude !=
            tree->metrics[metric].magnitude)
            return false;
    }
    for (uint32_t sample = 0; sample < flm_sample_count(tree); sample++) {
        sample_context context = flm_sample_context(tree, sample);
        if (context.time != times.start || context.duration != times.duration)
            return false;
    }
    return true;
}

profile_times flm_pprof_times(const flame_tree *tree)
{
    profile_times times = {.start = stated(tree, START_KEY),
                           .duration = stated(tree, LENGTH_KEY),
                           .period = stated(tree, "period")};
    time_range range = flm_tree_time_range(tree);
    bool has_range = !flm_range_is_empty(range);
    if (has_range && !times.start && flm_is_clock_time(range.start))
        times.start = range.start;
    /* One instant takes up a nanosecond, but has no duration. */
    uint64_t length = (uint64_t)range.end - (uint64_t)range.start;
    if (has_range && !times.duration && length > 1 && length <= INT64_MAX)
        times.duration = (int64_t)length;
    if (!times.period)
        times.mean_weight = mean_weight(tree);
    times.is_of_samples = is_all_one_span(tree, times);
    return times;
}
