#include "draw/human.h"

#include "units/units.h"

#include <math.h>
#include <stdio.h>

typedef struct magnitude {
    const char *suffix;
    double size; /* in nanoseconds or bytes */
    double end;  /* the number from which the next one takes over; 0 for the last */
} magnitude;

static const magnitude times[] = {
    {" ns", 1, 999.5},  {" \xC2\xB5s", 1e3, 999.5}, {" ms", 1e6, 999.5},
    {" s", 1e9, 599.5}, {" min", 6e10, 119.5},      {" h", 3.6e12, 0},
};
static const magnitude sizes[] = {
    {" B", 1, 1023.5},        {" KiB", 0x1p10, 1023.5}, {" MiB", 0x1p20, 1023.5},
    {" GiB", 0x1p30, 1023.5}, {" TiB", 0x1p40, 1023.5}, {" PiB", 0x1p50, 0},
};

number_text flm_human_join(const char *first, const char *second)
{
    number_text joined = {0};
    size_t room = sizeof joined.text - 1;
    size_t first_len = flm_min_size(strlen(first), room);
    size_t second_len = flm_min_size(strlen(second), room - first_len);
    memcpy(joined.text, first, first_len);
    memcpy(joined.text + first_len, second, second_len);
    joined.len = first_len + second_len;
    return joined;
}

/* The decimal places that give a number three significant digits. */
static uint32_t places_for(double value)
{
    uint32_t places = 0;
    double digits = fabs(value);
    while (digits != 0 && digits < 99.95 && places < FLAME_MAX_DECIMALS) {
        digits *= 10;
        places++;
    }
    return places;
}

/* With commas, and without trailing zeros. */
static number_text plain_number(double value, uint32_t most_places)
{
    const double largest = 9.223372036854774784e18; /* the last double under 2^63 */
    uint32_t places = (uint32_t)flm_min_size(places_for(value), most_places);
    double scaled = fmax(fmin(value * (double)flm_power_of_ten(places), largest), -largest);
    return flm_format_grouped(llround(scaled), places);
}

bool flm_human_names_unit(const tree_metric *metric)
{
    return flm_unit(metric->unit).dimension != DIMENSION_OTHER;
}

number_text flm_human_weight(const tree_metric *metric, double stored)
{
    unit_info unit = flm_unit(metric->unit);
    double value = stored / (double)flm_power_of_ten(metric->decimals) * (double)unit.factor;
    if (unit.dimension == DIMENSION_OTHER || value == 0)
        return plain_number(value, metric->decimals + 1); /* means need one more */

    const magnitude *smallest = unit.dimension == DIMENSION_TIME ? times : sizes;
    const magnitude *step = smallest;
    while (step->end != 0 && fabs(value) / step->size >= step->end)
        step++;
    value /= step->size;
    uint32_t places = places_for(value);
    number_text number = step == smallest || places == 0 ? plain_number(value, places)
                                                         : flm_format_fixed(value, places);
    return flm_human_join(number.text, step->suffix);
}

number_text flm_human_share(double share, uint32_t places, const char *suffix)
{
    number_text number = flm_format_fixed(share * 100, places);
    return flm_human_join(number.text, suffix);
}

number_text flm_human_signed(number_text number)
{
    bool is_positive = number.text[0] != '-' && strpbrk(number.text, "123456789");
    return is_positive ? flm_human_join("+", number.text) : number;
}

number_text flm_human_growth(double before, double after)
{
    if (before == after)
        return (number_text){0};
    if (before == 0 || after == 0)
        return flm_human_join(before == 0 ? "new" : "gone", "");
    if (after / before >= 10) {
        number_text factor = plain_number(after / before, 0);
        return flm_human_join("x", factor.text);
    }
    double growth = (after - before) / fabs(before);
    return flm_human_signed(flm_human_share(growth, fabs(growth) < 0.0995 ? 1 : 0, "%"));
}

number_text flm_human_finding(const flame_function *function, double before, double after)
{
    if (after == 0 && function->total != 0)
        return flm_human_join("-100%", "");
    if (before == 0 && function->base_total != 0)
        return flm_human_join("from 0", "");
    return flm_human_growth(before, after);
}

sides_text flm_human_sides(const flame_tree *tree, uint32_t metric)
{
    const tree_metric *column = &tree->metrics[metric];
    unsigned runs = flm_tree_run_count(tree, metric, 0);
    unsigned base_runs = flm_tree_run_count(tree, metric, FLAME_METRIC_BASELINE);
    runs += runs == 0;
    base_runs += base_runs == 0;
    double before = (double)tree->metrics[flm_tree_baseline(tree, metric)].total / base_runs;
    double after = (double)column->total / runs;
    number_text growth = flm_human_growth(before, after);
    char means[48] = "";
    if (runs > 1 || base_runs > 1)
        snprintf(means, sizeof means, ", means of %u and %u runs", base_runs, runs);
    sides_text sides;
    snprintf(sides.text, sizeof sides.text, "%.40s before, %.40s after%s%.40s%s%s",
             flm_human_weight(column, before).text, flm_human_weight(column, after).text,
             growth.len ? " (" : "", growth.text, growth.len ? ")" : "", means);
    return sides;
}
