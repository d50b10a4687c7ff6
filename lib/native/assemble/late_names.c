#include "assemble/late_names.h"

#include "primitives/hash.h"
#include "symbols/jit/jit.h"

enum { MOST_HELD_BYTES = 32 << 20 };

void flm_late_samples_free(const flame_context *ctx, late_samples *self)
{
    VECTOR_FREE(ctx, &self->samples);
    VECTOR_FREE(ctx, &self->values);
    VECTOR_FREE(ctx, &self->frames);
    VECTOR_FREE(ctx, &self->named);
    flm_map_free(ctx, &self->stacks);
    *self = (late_samples){0};
}

static bool keeps_order(const stack_namer *names)
{
    return flame_tree_stat(names->namer.naming.tree, FLAME_STAT_TIME_ORDERED);
}

static flame_status keep_stack(const flame_context *ctx, late_samples *self,
                               const flame_sample *sample, uint32_t *first)
{
    uint64_t key = flm_hash(sample->frames, sample->depth * sizeof *sample->frames, 0);
    *first = flm_map_get(&self->stacks, key);
    if (*first != FLAME_NONE)
        return FLAME_OK;
    *first = (uint32_t)self->frames.count;
    for (size_t i = 0; i < sample->depth; i++)
        TRY(VECTOR_PUSH(ctx, &self->frames, sample->frames[i]));
    return flm_map_put(ctx, &self->stacks, key, *first);
}

flame_status flm_add_when_named(late_samples *self, stack_namer *names, const flame_sample *sample,
                                const int64_t *values, size_t value_count)
{
    const flame_context *ctx = names->sites->modules->ctx;
    const code_module *jit;
    if (!flm_has_late_frames(names, sample->frames, sample->depth, &jit) &&
        !(self->samples.count && keeps_order(names)))
        return flame_tree_add_samples(names->namer.naming.tree, sample, 1, values, value_count);
    late_sample held = {.jit = jit,
                        .time = sample->time,
                        .duration = sample->duration,
                        .named_at = names->time,
                        .depth = (uint32_t)sample->depth,
                        .first_value = (uint32_t)self->values.count,
                        .value_count = (uint32_t)value_count,
                        .labels = sample->labels};
    TRY(keep_stack(ctx, self, sample, &held.first_frame));
    for (size_t i = 0; i < value_count; i++)
        TRY(VECTOR_PUSH(ctx, &self->values, values[i]));
    TRY(VECTOR_PUSH(ctx, &self->samples, held));
    self->has_postponed |= !jit;
    size_t bytes = self->samples.count * sizeof held + self->values.count * sizeof *values +
                   self->frames.count * sizeof *sample->frames;
    return bytes > MOST_HELD_BYTES ? flm_add_late_samples(self, names, true) : FLAME_OK;
}

static flame_status add_held(late_samples *self, stack_namer *names, const late_sample *held)
{
    module_set *modules = names->sites->modules;
    const int64_t *values = self->values.items + held->first_value;
    self->named.count = 0;
    for (uint32_t i = 0; i < held->depth; i++)
        TRY(flm_name_late_frame(names, self->frames.items[held->first_frame + i], held->named_at,
                                &self->named));
    flm_weigh_unnamed(modules, values[0]);
    modules->unnamed.total -= (double)values[0]; /* it was counted when it came */
    flame_sample sample = {.size = sizeof sample,
                           .frames = self->named.items,
                           .depth = self->named.count,
                           .labels = held->labels,
                           .time = held->time,
                           .duration = held->duration,
                           .flags = FLAME_LEAF_FIRST};
    return flame_tree_add_samples(names->namer.naming.tree, &sample, 1, values, held->value_count);
}

/* Adds all, or those that wait for `jit`. In time order, none may overtake another. */
static flame_status release(late_samples *self, stack_namer *names, const code_module *jit,
                            bool takes_all)
{
    flame_status status = FLAME_OK;
    size_t kept = 0;
    bool may_overtake = !keeps_order(names);
    for (size_t i = 0; i < self->samples.count; i++) {
        late_sample held = self->samples.items[i];
        bool is_due = takes_all || (held.jit == jit && (may_overtake || !kept));
        if (is_due && status == FLAME_OK)
            status = add_held(self, names, &held);
        if (!is_due || status != FLAME_OK)
            self->samples.items[kept++] = held;
    }
    self->samples.count = kept;
    if (!kept)
        flm_late_samples_free(names->sites->modules->ctx, self);
    return status;
}

flame_status flm_add_late_samples(late_samples *self, stack_namer *names, bool is_last)
{
    bool is_due = is_last || (self->has_postponed && !names->postpones_loading);
    if (!self->samples.count || !is_due)
        return FLAME_OK;
    self->has_postponed = false;
    return release(self, names, NULL, is_last);
}

flame_status flm_settle_jit_code(late_samples *self, stack_namer *names, process_state *process)
{
    code_module *module = process->space.jit;
    if (!module)
        return FLAME_OK;
    process->space.jit = NULL;
    flm_jit_ends(module);
    if (self->samples.count && keeps_order(names)) /* they wait for those before them */
        return FLAME_OK;
    TRY(release(self, names, module, false));
    flm_jit_forget(names->sites->modules->ctx, module);
    return FLAME_OK;
}
