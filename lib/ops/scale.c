/* The transform that multiplies weights. */
#include "api/error.h"
#include "ops/reshape.h"
#include "primitives/ratio.h"
#include "quantities/decimal.h"
#include "view/stacks.h"
#include "view/view.h"

#include <math.h>

/* In lowest terms, with a positive denominator. */
typedef struct ratio {
    int64_t numerator, denominator;
} ratio;

/* False if the product does not fit. */
static bool multiply(ratio *value, int64_t numerator, int64_t denominator)
{
    int64_t across = (int64_t)flm_gcd(flm_magnitude(numerator), (uint64_t)value->denominator);
    int64_t back = (int64_t)flm_gcd(flm_magnitude(value->numerator), (uint64_t)denominator);
    return !__builtin_mul_overflow(value->numerator / back, numerator / across,
                                   &value->numerator) &&
           !__builtin_mul_overflow(value->denominator / across, denominator / back,
                                   &value->denominator);
}

static bool parse_exactly(flame_str text, decimal *out)
{
    return flm_decimal_parse(flm_str_trim(text), out) == FLAME_OK && !out->rounded;
}

static bool parse_ratio(flame_str text, ratio *out)
{
    decimal top = {0};
    decimal bottom = {.value = 1};
    size_t slash = flm_str_find(text, "/");
    if (slash != NOT_FOUND && !parse_exactly(flm_str_from(text, slash + 1), &bottom))
        return false;
    if (!parse_exactly(flm_str_prefix(text, flm_min_size(slash, text.len)), &top))
        return false;
    *out = (ratio){top.value, 1};
    return bottom.value > 0 && multiply(out, 1, flm_power_of_ten(top.decimals)) &&
           multiply(out, 1, bottom.value) && multiply(out, flm_power_of_ten(bottom.decimals), 1);
}

/* Exact when the denominator divides `value`, else rounded. `user` is the ratio. */
static int64_t apply(const void *user, int64_t value)
{
    const ratio *factor = user;
    int64_t rest = value % factor->denominator;
    __builtin_mul_overflow(value / factor->denominator, factor->numerator, &value);
    __builtin_add_overflow(
        value, llround((double)rest * (double)factor->numerator / (double)factor->denominator),
        &value);
    return value;
}

/* A plain metric and its companions, which must keep the same decimals. */
typedef struct family {
    uint64_t divisor;   /* of all its weights */
    uint64_t magnitude; /* the largest of any column */
} family;

static family survey(const flame_tree *tree, const char *name)
{
    family found = {0};
    for (uint32_t column = 0; column < tree->metric_count; column++) {
        const tree_metric *metric = &tree->metrics[column];
        if (strcmp(metric->name, name) != 0)
            continue;
        if (metric->magnitude > found.magnitude)
            found.magnitude = metric->magnitude;
        found.divisor = flm_column_divisor(tree, column, found.divisor);
    }
    return found;
}

static bool fits(family weights, ratio factor)
{
    /* Just under 2^63, to allow for the error of doubles and for weights that are rounded up. */
    const double largest = 9.2233720e18;
    if (factor.denominator == 1 && factor.numerator != 0)
        return weights.magnitude <= INT64_MAX / flm_magnitude(factor.numerator);
    return (double)weights.magnitude * fabs((double)factor.numerator) / (double)factor.denominator <
           largest;
}

/* Adds the fewest decimals that make every product exact, or else as many as there is room for. */
static flame_status scale_metric(flame_tree *tree, const tree_metric *plain, ratio factor,
                                 flame_error *err)
{
    family weights = survey(tree, plain->name);
    if (!fits(weights, factor))
        return flm_error(err, FLAME_ERR_OVERFLOW, "`scale` makes the weights of %s pass 64 bits",
                         plain->name);
    uint32_t decimals = plain->decimals;
    while (weights.divisor % (uint64_t)factor.denominator != 0 && decimals < FLAME_MAX_DECIMALS) {
        ratio finer = factor;
        if (!multiply(&finer, 10, 1) || !fits(weights, finer))
            break;
        factor = finer;
        decimals++;
    }
    for (uint32_t column = 0; column < tree->metric_count; column++) {
        if (strcmp(tree->metrics[column].name, plain->name) == 0) {
            flm_column_map(tree, column, apply, &factor);
            tree->metrics[column].decimals = decimals;
        }
    }
    return FLAME_OK;
}

static flame_status read_factor(const flame_args *args, ratio *factor, flame_error *err)
{
    flame_str text = flm_str(flm_args_text(args, "by"));
    if (!parse_ratio(text, factor))
        return flm_error(err, FLAME_ERR_OPTION,
                         "`scale` takes a number of up to 9 decimals or a fraction, as in 0.5 or "
                         "1/3, not \"%.*s%s\"",
                         EXCERPT(text));
    return FLAME_OK;
}

static flame_status prepare(void *user, const flame_context *ctx, const flame_args *args,
                            uint64_t *needs, flame_error *err)
{
    (void)user, (void)ctx, (void)needs;
    return read_factor(args, &(ratio){0}, err);
}

static flame_status scale(void *user, const flame_args *args, const flame_tree *tree,
                          flame_tree *into, flame_error *err)
{
    (void)user;
    ratio factor = {1, 1};
    TRY(read_factor(args, &factor, err));
    const char *only = NULL;
    TRY(flm_chosen_metric_name(args, tree, &only, err));
    TRY(flm_tree_copy_into(tree, into, NULL));
    for (uint32_t column = 0; column < into->metric_count; column++) {
        const tree_metric *metric = &into->metrics[column];
        if (flm_metric_is_plain(metric) && (!only || strcmp(metric->name, only) == 0))
            TRY(scale_metric(into, metric, factor, err));
    }
    return FLAME_OK;
}

static const flame_option options[] = {
    OPTION(STRING, "by", NULL, NULL, FLAME_OPTION_REQUIRED, "The multiplier, as in 0.5 or 1/3"),
    METRIC_OPTION,
};

const flame_plugin flm_transform_scale = {
    PLUGIN(FLAME_TRANSFORM, "scale", "Multiply the weights of every metric, or of one"),
    WITH_OPTIONS(options),
    .transform = scale,
    .prepare = prepare,
};
