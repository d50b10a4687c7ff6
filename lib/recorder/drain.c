#include "recorder/drain.h"

#include "api/error.h"
#include "primitives/hash.h"
#include "primitives/str.h"
#include "recorder/label_ring.h"
#include "tree/samples.h"

#include <inttypes.h>
#include <stdio.h>

enum { MAX_FRAMES_PER_ADDRESS = 256 };
/* A role of our own: the "address" is the id of a set of labels, and its one "frame" the tree's id.
 */
enum { ROLE_LABELS = -1 };

flame_status flm_drain_init(bank_drain *drain, flame_tree *tree, flame_symbolize_fn symbolize,
                            void *user, flame_error *err)
{
    *drain = (bank_drain){.tree = tree, .symbolize = symbolize, .user = user, .err = err};
    drain->heap = (heap){.ctx = flm_tree_ctx(tree), .limit = SIZE_MAX};
    return flm_index_init(&drain->index, &drain->heap);
}

void flm_drain_free(bank_drain *drain)
{
    if (drain->index.slots)
        flm_index_free(&drain->index, &drain->heap);
    VECTOR_FREE(drain->heap.ctx, &drain->known);
    VECTOR_FREE(drain->heap.ctx, &drain->frames);
}

static flame_status name_by_value(bank_drain *drain, known_address *known, flame_frame_id *frames)
{
    char name[sizeof "0x" + 16];
    snprintf(name, sizeof name, "0x%" PRIx64, known->address);

    flame_frame frame = {.name = flm_str(name)};
    if (known->role == FLAME_ADDRESS_TAG) {
        frame.kind = FLAME_KIND_LABEL;
        frame.module = STR("tag");
    } else {
        frame.address = known->address;
    }
    known->count = 1;
    return flm_tree_intern(drain->tree, &frame, frames);
}

static flame_status ask_symbolizer(bank_drain *drain, known_address *known, flame_frame_id *frames)
{
    size_t count = 0;
    if (drain->symbolize(drain->user, drain->tree, known->address, known->role, frames,
                         MAX_FRAMES_PER_ADDRESS, &count) != 0)
        return flm_error(drain->err, FLAME_ERR_CALLBACK, "the symbolizer failed on 0x%" PRIx64,
                         known->address);

    bool valid = count <= MAX_FRAMES_PER_ADDRESS;
    for (size_t i = 0; valid && i < count; i++)
        valid = frames[i] < drain->tree->frame_count;
    if (!valid)
        return flm_error(drain->err, FLAME_ERR_ARGUMENT,
                         "for 0x%" PRIx64 " the symbolizer gave more frames than there is room "
                         "for, or an id that is not of this tree",
                         known->address);
    known->count = (uint32_t)count;
    return FLAME_OK;
}

static flame_status intern_labels(bank_drain *drain, const sample_bank *bank, uint32_t id,
                                  flame_labels_id *out)
{
    flame_label labels[MOST_PACKED_LABELS];
    raw_stack set = flm_bank_stack(bank, id);
    flm_unpack_labels(set.addresses, (size_t)set.tag, labels);
    return flm_tree_intern_labels(drain->tree, labels, (size_t)set.tag, out);
}

static flame_status learn(bank_drain *drain, known_address *known, flame_frame_id *frames)
{
    if (known->role == ROLE_LABELS) {
        known->count = 1;
        return intern_labels(drain, drain->lasting, (uint32_t)known->address, frames);
    }
    return drain->symbolize ? ask_symbolizer(drain, known, frames)
                            : name_by_value(drain, known, frames);
}

static flame_status look_up(bank_drain *drain, uint64_t address, int32_t role, known_address *out)
{
    uint32_t hash = (uint32_t)flm_hash(&address, sizeof address, (uint64_t)role);
    FOR_EACH_SLOT (slot, &drain->index, hash) {
        *out = drain->known.items[slot->id];
        if (out->address == address && out->role == role)
            return FLAME_OK;
    }

    const flame_context *ctx = drain->heap.ctx;
    TRY(flm_index_reserve(&drain->index, &drain->heap));
    TRY(VECTOR_RESERVE(ctx, &drain->frames, drain->frames.count + MAX_FRAMES_PER_ADDRESS));

    *out = (known_address){address, role, (uint32_t)drain->frames.count, 0};
    flame_frame_id *frames = drain->frames.items + out->first;
    TRY(learn(drain, out, frames));
    TRY(VECTOR_PUSH(ctx, &drain->known, *out));
    drain->frames.count += out->count;
    flm_index_insert(&drain->index, hash, (uint32_t)drain->known.count - 1);
    return FLAME_OK;
}

static flame_status descend(bank_drain *drain, uint64_t address, int32_t role, flame_node_id *node)
{
    known_address known;
    TRY(look_up(drain, address, role, &known));
    return flm_tree_descend_stack(drain->tree, *node, drain->frames.items + known.first,
                                  known.count, 0, node);
}

static flame_status find_node(bank_drain *drain, const raw_stack *stack, flame_node_id *node)
{
    *node = FLAME_ROOT;
    if (stack->tag != 0)
        TRY(descend(drain, stack->tag, FLAME_ADDRESS_TAG, node));
    for (size_t i = stack->depth; i-- > 0;) {
        int32_t role = i == 0 ? FLAME_ADDRESS_LEAF : FLAME_ADDRESS_RETURN;
        TRY(descend(drain, stack->addresses[i], role, node));
    }
    return FLAME_OK;
}

static flame_status find_lost_node(flame_tree *tree, flame_node_id *node)
{
    flame_frame lost = {.name = STR("[lost]"), .kind = FLAME_KIND_LOST};
    flame_frame_id frame;
    TRY(flm_tree_intern(tree, &lost, &frame));
    return flm_tree_descend(tree, FLAME_ROOT, frame, node);
}

/* `stack` is NULL for the values that were lost. */
static flame_status add_stack(bank_drain *drain, const sample_bank *bank, const raw_stack *stack,
                              const int64_t *values)
{
    flame_sample sample = {.size = sizeof sample, .time = stack ? stack->time : 0};
    TRY(stack ? find_node(drain, stack, &sample.node) : find_lost_node(drain->tree, &sample.node));
    if (stack && stack->labels & RECENT_LABELS) {
        TRY(intern_labels(drain, bank, stack->labels & ~RECENT_LABELS, &sample.labels));
    } else if (stack && stack->labels) {
        known_address known;
        TRY(look_up(drain, stack->labels, ROLE_LABELS, &known));
        sample.labels = drain->frames.items[known.first];
    }
    return flame_tree_add_samples(drain->tree, &sample, 1, values, drain->lasting->value_count);
}

flame_status flm_drain_bank(bank_drain *drain, sample_bank *bank)
{
    raw_stack stack;
    int64_t values[MAX_SAMPLE_VALUES];
    for (; flm_bank_peek(bank, &stack, values); flm_bank_take(bank)) {
        if (!stack.is_label_set)
            TRY(add_stack(drain, bank, &stack, values));
    }
    if (flm_bank_lost(bank, values))
        TRY(add_stack(drain, bank, NULL, values));
    flm_bank_clear(bank);
    return FLAME_OK;
}

static flame_status drain_record(bank_drain *drain, uint32_t id)
{
    int64_t values[MAX_SAMPLE_VALUES];
    if (!flm_bank_withdraw(drain->lasting, id, values))
        return FLAME_OK;
    raw_stack stack = id ? flm_bank_stack(drain->lasting, id) : (raw_stack){0};
    flame_status status = add_stack(drain, drain->lasting, id ? &stack : NULL, values);
    if (status != FLAME_OK)
        flm_bank_add_to(drain->lasting, id, values);
    return status;
}

flame_status flm_drain_lasting(bank_drain *drain)
{
    for (uint32_t slot = 0; slot <= drain->lasting->slot_mask; slot++) {
        uint32_t id = flm_bank_id_at(drain->lasting, slot);
        if (id)
            TRY(drain_record(drain, id));
    }
    return drain_record(drain, 0);
}
