#include "reader_tools/sample_sorter.h"

#include "primitives/sort.h"

static flame_status add_now(sample_sorter *self, const stack_sample *sample)
{
    flame_node_id node;
    TRY(flm_input_work(self->in, 1));
    if (UNLIKELY(self->tree->gate) && flm_tree_refuses(self->tree, sample->context))
        return FLAME_OK;
    TRY(self->place(self->user, sample->stack, &node));
    return flm_add_sample(self->in, self->tree, node, sample->context, sample->metric,
                          &sample->weight, 1);
}

flame_status flm_sorter_add(sample_sorter *self, stack_sample sample)
{
    return self->tree->time_ordered ? VECTOR_PUSH(self->in->ctx, &self->waiting, sample)
                                    : add_now(self, &sample);
}

static uint64_t time_key(const void *samples, uint32_t index)
{
    return (uint64_t)((const stack_sample *)samples)[index].context.time - (uint64_t)INT64_MIN;
}

flame_status flm_sorter_flush(sample_sorter *self)
{
    size_t count = self->waiting.count;
    uint32_t *order = count < UINT32_MAX ? flm_alloc(self->in->ctx, count, sizeof *order) : NULL;
    if (!order)
        return FLAME_ERR_MEMORY;
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    flame_status status =
        flm_sort_ids_by_key(self->in->ctx, order, count, time_key, NULL, self->waiting.items);
    for (size_t i = 0; status == FLAME_OK && i < count; i++)
        status = add_now(self, &self->waiting.items[order[i]]);
    flm_free(self->in->ctx, order, count, sizeof *order);
    self->waiting.count = 0;
    return status;
}

flame_status flm_place_stackless(flame_tree *tree, flame_node_id *out)
{
    flame_frame_id frame;
    TRY(flm_tree_intern_name(tree, STR("[no stack]"), &frame));
    return flm_tree_descend(tree, FLAME_ROOT, frame, out);
}
