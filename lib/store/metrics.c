#include "metrics.h"

#include "plugin/messages.h"
#include "primitives/str.h"
#include "units/units.h"
#include "weights.h"

void flm_union_free(const flame_context *ctx, metric_union *self)
{
    flm_arena_free(ctx, &self->text);
    VECTOR_FREE(ctx, &self->all);
    VECTOR_FREE(ctx, &self->conversions);
}

static const char *common_unit(const flame_metric *ours, const series_metric *theirs)
{
    return flm_str_is(theirs->unit, ours->unit) ? ours->unit
                                                : flm_unit_common(ours->unit, theirs->unit.data);
}

static size_t find(const metric_union *self, const series_metric *wanted)
{
    size_t index = 0;
    while (index < self->all.count &&
           !(flm_str_is(wanted->name, self->all.items[index].metric.name) &&
             common_unit(&self->all.items[index].metric, wanted)))
        index++;
    return index;
}

static flame_status append(const flame_context *ctx, metric_union *self, const series_metric *first)
{
    flame_metric metric = {.size = sizeof metric,
                           .name = flm_arena_keep(ctx, &self->text, first->name),
                           .unit = flm_arena_keep(ctx, &self->text, first->unit),
                           .decimals = first->decimals};
    if (!metric.name || !metric.unit)
        return FLAME_ERR_MEMORY;
    return self->all.count < MOST_METRICS ? VECTOR_PUSH(ctx, &self->all, (common_metric){metric, 0})
                                          : FLAME_ERR_LIMIT;
}

/* The decimals that a metric still needs in a finer unit. */
static uint32_t decimals_in(const char *finer, const char *unit, uint32_t decimals)
{
    for (int64_t factor = flm_unit(unit).factor / flm_unit(finer).factor;
         decimals && factor % 10 == 0; factor /= 10)
        decimals--;
    return decimals;
}

flame_status flm_union_include(const flame_context *ctx, metric_union *self,
                               const description *series)
{
    self->series_count++;
    for (size_t i = 0; i < series->metrics.count; i++) {
        const series_metric *theirs = &series->metrics.items[i];
        size_t index = find(self, theirs);
        if (index == self->all.count)
            TRY(append(ctx, self, theirs));
        flame_metric *ours = &self->all.items[index].metric;
        const char *unit = common_unit(ours, theirs);
        if (unit != ours->unit)
            unit = flm_arena_keep(ctx, &self->text, flm_str(unit));
        if (!unit)
            return FLAME_ERR_MEMORY;
        ours->decimals =
            (uint32_t)flm_max_size(decimals_in(unit, ours->unit, ours->decimals),
                                   decimals_in(unit, theirs->unit.data, theirs->decimals));
        ours->unit = unit;
        self->all.items[index].series_count++;
    }
    return FLAME_OK;
}

/* A name that is taken by an unlike unit gets its own unit appended. */
static flame_status declare(flame_input *in, flame_metric metric, uint32_t place, flame_tree *into)
{
    uint32_t index = 0;
    byte_buffer name = {0};
    flame_status status = flame_tree_add_metric(into, &metric, &index);
    if (status == FLAME_ERR_MISMATCH) {
        flame_str joined = {0};
        status = BUFFER_JOIN(flame_input_context(in), &name, &joined, flm_str(metric.name),
                             STR("_"), {metric.unit, strlen(metric.unit) + 1});
        metric.name = joined.data;
        if (status == FLAME_OK)
            status = flame_tree_add_metric(into, &metric, &index);
    }
    VECTOR_FREE(flame_input_context(in), &name);
    if (status == FLAME_ERR_MISMATCH || (status == FLAME_OK && index != place))
        return flm_failf(in, FLAME_ERR_FORMAT,
                         "its profiles have unlike metrics of one name; "
                         "select one kind with `label`");
    return status;
}

flame_status flm_union_declare(metric_union *self, const char *chosen, flame_input *in,
                               flame_tree *into)
{
    for (uint32_t i = 0; i < self->all.count; i++)
        TRY(declare(in, self->all.items[i].metric, i, into));
    if (chosen || self->all.items[0].series_count >= self->series_count)
        return FLAME_OK;
    return flm_remarkf(in,
                       "some of these profiles do not measure %.60s, the default metric; `metric` "
                       "chooses another, and `label` one kind of profile",
                       self->all.items[0].metric.name);
}

flame_status flm_union_prepare(const flame_context *ctx, metric_union *self,
                               const description *series)
{
    self->conversions.count = 0;
    for (size_t i = 0; i < series->metrics.count; i++) {
        const series_metric *theirs = &series->metrics.items[i];
        conversion way = {.target = find(self, theirs)};
        if (way.target == self->all.count)
            return FLAME_ERR_FORMAT;
        const flame_metric *ours = &self->all.items[way.target].metric;
        way.factor = flm_unit(theirs->unit.data).factor / flm_unit(ours->unit).factor;
        for (uint32_t decimals = theirs->decimals; decimals > ours->decimals; decimals--)
            way.factor /= 10;
        for (uint32_t decimals = theirs->decimals; decimals < ours->decimals; decimals++) {
            if (__builtin_mul_overflow(way.factor, 10, &way.factor))
                return FLAME_ERR_OVERFLOW;
        }
        TRY(VECTOR_PUSH(ctx, &self->conversions, way));
    }
    return FLAME_OK;
}

flame_status flm_union_convert(const metric_union *self, const int64_t *values, int64_t *out)
{
    memset(out, 0, self->all.count * sizeof *out);
    for (size_t i = 0; i < self->conversions.count; i++) {
        conversion way = self->conversions.items[i];
        if (__builtin_mul_overflow(values[i], way.factor, &out[way.target]))
            return FLAME_ERR_OVERFLOW;
    }
    return FLAME_OK;
}
