/* What a tree's metadata says of the times of its samples. */
#include "tree/meta.h"
#include "tree/samples.h"

static flame_status note_integer(flame_tree *tree, const char *key, int64_t value)
{
    return flm_meta_note(tree, key, flm_format_decimal(value, 0).text);
}

time_range flm_tree_time_range(const flame_tree *tree)
{
    time_range held;
    if (!flm_meta_integer(tree, FIRST_SAMPLE_KEY, &held.start) ||
        !flm_meta_integer(tree, LAST_SAMPLE_KEY, &held.end))
        held = NO_TIMES;
    return flm_range_around(held, tree->samples ? tree->samples->range : NO_TIMES);
}

flame_status flm_tree_reset_time_range(flame_tree *tree)
{
    TRY(flm_meta_note(tree, FIRST_SAMPLE_KEY, NULL));
    return flm_meta_note(tree, LAST_SAMPLE_KEY, NULL);
}

flame_status flm_tree_hold_time_range(flame_tree *tree, time_range range)
{
    time_range own = flm_tree_time_range(tree);
    range = flm_range_around(range, own);
    if (!flm_tree_wants(tree, FLAME_KEEP_TIME) ||
        (range.start == own.start && range.end == own.end))
        return FLAME_OK;
    TRY(note_integer(tree, FIRST_SAMPLE_KEY, range.start));
    return note_integer(tree, LAST_SAMPLE_KEY, range.end);
}

int64_t flm_tree_time_step(const flame_tree *tree)
{
    int64_t own = tree->samples ? tree->samples->step : 1, told;
    return flm_meta_integer(tree, TIME_STEP_KEY, &told) && told > own ? told : own;
}

flame_status flm_tree_note_time_step(flame_tree *tree, int64_t step)
{
    bool is_news = flm_tree_wants(tree, FLAME_KEEP_TIME) && step > flm_tree_time_step(tree);
    return is_news ? note_integer(tree, TIME_STEP_KEY, step) : FLAME_OK;
}

bool flm_tree_has_spread_times(const flame_tree *tree)
{
    return flm_tree_get_meta(tree, SPREAD_KEY) != NULL;
}

flame_status flm_tree_note_spread_times(flame_tree *tree)
{
    bool is_news = flm_tree_wants(tree, FLAME_KEEP_TIME) && !flm_tree_has_spread_times(tree);
    return is_news ? flm_meta_note(tree, SPREAD_KEY, "true") : FLAME_OK;
}

flame_status flm_tree_note_time_cut(flame_tree *tree, time_range whole, time_range part)
{
    part.start = part.start > whole.start ? part.start : whole.start;
    part.end = part.end < whole.end ? part.end : whole.end;
    int64_t start, length, skipped;
    if (flm_range_is_empty(part) || (part.start == whole.start && part.end == whole.end) ||
        __builtin_sub_overflow(part.end, part.start, &length) ||
        __builtin_sub_overflow(part.start, whole.start, &skipped))
        return FLAME_OK;
    if (flm_tree_get_meta(tree, LENGTH_KEY))
        TRY(note_integer(tree, LENGTH_KEY, length));
    if (!flm_meta_integer(tree, START_KEY, &start) ||
        __builtin_add_overflow(start, skipped, &start))
        return FLAME_OK;
    return note_integer(tree, START_KEY, flm_is_clock_time(whole.start) ? part.start : start);
}

flame_status flm_tree_note_time_set(flame_tree *tree, int64_t time)
{
    TRY(flm_meta_note(tree, TIME_STEP_KEY, NULL));
    TRY(flm_meta_note(tree, SPREAD_KEY, NULL));
    return flm_tree_get_meta(tree, START_KEY) ? note_integer(tree, START_KEY, time) : FLAME_OK;
}
