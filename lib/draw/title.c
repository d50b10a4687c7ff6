#include "draw/title.h"

#include "draw/human.h"
#include "primitives/unicode.h"
#include "tree/meta.h"

#include <stdio.h>

enum { PROGRAM_COLUMNS = 40, NANOSECONDS_A_SECOND = 1000000000 };

static flame_str program_of(const flame_tree *tree)
{
    return flm_base_name(flm_str(flm_tree_get_meta(tree, "program")));
}

bool flm_is_of_one_program(const flame_tree *tree)
{
    bool is_diff = tree->metric_count && flm_tree_baseline(tree, 0) != FLAME_NONE;
    return !is_diff && program_of(tree).len > 0;
}

static number_text duration_of(const flame_tree *tree)
{
    int64_t duration;
    if (!flm_meta_integer(tree, LENGTH_KEY, &duration) || duration <= 0)
        return (number_text){0};
    const tree_metric time = {.name = "time", .unit = "nanoseconds"};
    return flm_human_join(", ", flm_human_weight(&time, (double)duration).text);
}

static number_text rate_of(const flame_tree *tree)
{
    int64_t period;
    bool is_time = flm_str_is(flm_str(flm_tree_get_meta(tree, "period-unit")), "nanoseconds");
    if (!is_time || !flm_meta_integer(tree, "period", &period) || period <= 0 ||
        period > NANOSECONDS_A_SECOND)
        return (number_text){0};
    number_text hertz = flm_format_grouped((NANOSECONDS_A_SECOND + period / 2) / period, 0);
    return flm_human_join(" at ", flm_human_join(hertz.text, " Hz").text);
}

title_text flm_recording_title(const flame_tree *tree)
{
    title_text title = {""};
    if (!flm_is_of_one_program(tree))
        return title;
    flame_str program = flm_text_fit(program_of(tree), PROGRAM_COLUMNS);
    snprintf(title.text, sizeof title.text, "%.*s%s%s", (int)program.len, program.data,
             duration_of(tree).text, rate_of(tree).text);
    return title;
}
