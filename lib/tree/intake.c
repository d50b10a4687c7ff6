/* The way in for samples, by which a selection is applied while a tree is read. */
#include "tree/selection.h"

flame_status flm_intake_begin(intake *self, flame_tree *tree)
{
    const flame_label refusal = {.value = STR("refused"), .flags = UINT32_MAX};
    self->seen = NO_TIMES;
    self->stand_in_time = FLAME_NO_TIME;
    self->wanted = flm_time_resolve(self->rules->time, self->assumed);
    tree->intake = self;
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
        tree->intake = NULL;
}

flame_status flm_tree_intern_labels(flame_tree *tree, const flame_label *labels, size_t count,
                                    flame_labels_id *out)
{
    intake *self = tree->intake;
    if (!self)
        return flm_labels_intern(tree, labels, count, out);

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

static void note_time(intake *self, sample_context context)
{
    self->seen = flm_range_around(self->seen, flm_context_range(context));
}

bool flm_tree_refuses(flame_tree *tree, sample_context context)
{
    intake *self = tree->intake;
    if (!self)
        return false;
    note_time(self, context);
    self->has_refused |= context.labels == self->refused;
    if (!self->cuts_time || context.time == FLAME_NO_TIME)
        return context.labels == self->refused;
    self->has_cut = true;
    if (flm_range_is_empty(self->assumed)) {
        self->assumed = self->seen;
        self->wanted = flm_time_resolve(self->rules->time, self->assumed);
    }
    return context.labels == self->refused ||
           !flm_clip_sample(&context, self->wanted, NULL, 0, NULL);
}

/* Cuts a sample that is not refused down to what the result needs. */
static flame_status narrow(intake *self, sample_context *context, sample_values *values)
{
    if (!self->cuts_time || context->time == FLAME_NO_TIME)
        return FLAME_OK;
    TRY(VECTOR_RESERVE(self->rules->ctx, &self->clipped, values->count));
    flm_clip_sample(context, self->wanted, values->items, values->count, self->clipped.items);
    values->items = self->clipped.items;
    if (self->result_keeps & FLAME_KEEP_TIME)
        return FLAME_OK;
    if (self->stand_in_time == FLAME_NO_TIME)
        self->stand_in_time = context->time;
    *context = (sample_context){.time = self->stand_in_time, .labels = context->labels};
    return FLAME_OK;
}

flame_status flm_tree_add_sample(flame_tree *tree, flame_node_id node, sample_context context,
                                 uint32_t first, const int64_t *items, size_t count)
{
    sample_values values = {items, first, count};
    if (UNLIKELY(tree->intake)) {
        if (flm_tree_refuses(tree, context))
            return FLAME_OK;
        TRY(narrow(tree->intake, &context, &values));
    }
    for (uint32_t i = 0; i < count; i++) {
        if (UNLIKELY(!flm_tree_has_room(tree, first + i, values.items[i])))
            return FLAME_ERR_OVERFLOW;
    }
    if (tree->samples)
        TRY(flm_samples_keep(tree, node, context, values));
    for (uint32_t i = 0; i < count; i++)
        TRY(flm_tree_add(tree, node, first + i, values.items[i]));
    return FLAME_OK;
}

flame_status flm_tree_attach_sample(flame_tree *tree, flame_node_id node, sample_context context,
                                    uint32_t first, const int64_t *values, size_t count)
{
    if (!tree->samples)
        return FLAME_OK;
    if (tree->intake)
        note_time(tree->intake, context);
    TRY(flm_samples_keep(tree, node, context, (sample_values){values, first, count}));
    flm_samples_bound_metrics(tree, first, count);
    return FLAME_OK;
}
