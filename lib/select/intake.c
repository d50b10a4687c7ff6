#include "select/intake.h"

static flame_status intern_labels(flame_tree *tree, const flame_label *labels, size_t count,
                                  flame_labels_id *out)
{
    intake *self = flm_intake_of(tree);
    label_verdict verdict;
    label_list *kept = &self->rules->labels;
    TRY(flm_selection_judge(self->rules, labels, count, &verdict, self->err));
    if (!verdict.passes && !verdict.unanswered && self->refused != FLAME_NONE) {
        *out = self->refused;
        return FLAME_OK;
    }
    size_t all = kept->count;
    kept->count = 0;
    for (size_t i = 0; i < all; i++) {
        if ((self->result_keeps & FLAME_KEEP_LABELS) ||
            flm_selection_uses(self->rules, kept->items[i].key))
            kept->items[kept->count++] = kept->items[i];
    }
    return flm_labels_intern(tree, kept->items, kept->count, out);
}

static bool refuses(flame_tree *tree, sample_context context)
{
    intake *self = flm_intake_of(tree);
    flm_gate_note_time(&self->gate, context);
    self->gate.has_refused |= context.labels == self->refused;
    if (!self->cuts_time || context.time == FLAME_NO_TIME)
        return context.labels == self->refused;
    self->has_cut = true;
    if (flm_range_is_empty(self->assumed)) {
        self->assumed = self->gate.seen;
        self->wanted = flm_time_resolve(self->rules->time, self->assumed);
    }
    return context.labels == self->refused ||
           !flm_clip_sample(&context, self->wanted, NULL, 0, NULL);
}

static flame_status narrow(flame_tree *tree, sample_context *context, sample_values *values)
{
    intake *self = flm_intake_of(tree);
    if (!self->cuts_time || context->time == FLAME_NO_TIME)
        return FLAME_OK;
    TRY(VECTOR_RESERVE(self->rules->ctx, &self->clipped, values->count));
    int64_t duration = context->duration;
    flm_clip_sample(context, self->wanted, values->items, values->count, self->clipped.items);
    self->has_split_span |= context->duration < duration;
    values->items = self->clipped.items;
    if (self->result_keeps & FLAME_KEEP_TIME)
        return FLAME_OK;
    if (self->stand_in_time == FLAME_NO_TIME)
        self->stand_in_time = context->time;
    *context = (sample_context){.time = self->stand_in_time, .labels = context->labels};
    return FLAME_OK;
}

flame_status flm_intake_begin(intake *self, flame_tree *tree)
{
    const flame_label refusal = {.value = STR("refused"), .flags = UINT32_MAX};
    self->gate = (sample_gate){intern_labels, refuses, narrow, .seen = NO_TIMES};
    self->stand_in_time = FLAME_NO_TIME;
    self->wanted = flm_time_resolve(self->rules->time, self->assumed);
    tree->gate = &self->gate;
    self->refused = FLAME_NO_LABELS;
    if (self->rules->tests.count)
        TRY(flm_labels_intern(tree, &refusal, 1, &self->refused));
    self->refused = self->refused == FLAME_NO_LABELS ? FLAME_NONE : self->refused;
    return FLAME_OK;
}

void flm_intake_end(intake *self, flame_tree *tree)
{
    VECTOR_FREE(self->rules->ctx, &self->clipped);
    if (tree)
        tree->gate = NULL;
}
