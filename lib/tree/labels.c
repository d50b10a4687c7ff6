/* Interning sets of labels, and reading them back. */
#include "api/sized.h"
#include "primitives/sort.h"
#include "tree/label_sets.h"

static flame_status store_string(sample_store *store, string_pool *pool, flame_str text,
                                 bool may_add, uint32_t *out)
{
    if (may_add)
        return flm_strings_intern(pool, store->label_heap, text, out);
    *out = flm_strings_find(pool, text);
    return *out == FLAME_NONE ? FLAME_ERR_LIMIT : FLAME_OK;
}

flame_status flm_store_set(new_set *set, bool may_add, flame_labels_id *out)
{
    sample_store *store = set->tree->samples;
    for (size_t i = 0; i < set->count; i++) {
        flame_label label = set->labels[set->order[i]];
        stored_label *stored = &set->stored[i];
        if (set->is_folded[i])
            label = (flame_label){.key = label.key, .value = STR(FOLDED_VALUE)};
        stored->flags = (uint32_t)label.flags;
        TRY(store_string(store, &store->strings, label.key, may_add, &stored->key));
        TRY(store_string(store, &store->strings, label.unit, may_add, &stored->unit));
        TRY(store_string(store, &store->strings, label.value, may_add, &stored->value));
    }
    flame_str bytes = {(const char *)set->stored, set->count * sizeof *set->stored};
    return store_string(store, &store->sets, bytes, may_add, out);
}

static int compare_keys(const void *user, uint32_t a, uint32_t b)
{
    const flame_label *labels = user;
    return flm_str_compare(labels[a].key, labels[b].key);
}

flame_status flm_labels_intern(flame_tree *tree, const flame_label *labels, size_t count,
                               flame_labels_id *out)
{
    const size_t item_bytes = sizeof(stored_label) + sizeof(uint32_t) + sizeof(bool);
    const flame_context *ctx = flm_tree_ctx(tree);
    *out = FLAME_NO_LABELS;
    if (count == 0 || !(tree->keeps & FLAME_KEEP_LABELS))
        return FLAME_OK;
    for (size_t i = 0; i < count; i++) {
        if (flm_max_size(labels[i].key.len, flm_max_size(labels[i].value.len, labels[i].unit.len)) >
            tree->max_name) {
            tree->name_too_long = true;
            return FLAME_ERR_LIMIT;
        }
    }
    new_set set = {tree, labels, count, .stored = flm_alloc_zeroed(ctx, count, item_bytes)};
    if (!set.stored)
        return FLAME_ERR_MEMORY;
    set.order = (uint32_t *)(set.stored + count);
    set.is_folded = (bool *)(set.order + count);
    for (uint32_t i = 0; i < count; i++)
        set.order[i] = i;
    flame_status status = flm_sort_ids(ctx, set.order, count, compare_keys, labels);
    if (status == FLAME_OK)
        status =
            tree->budget ? flm_store_set_within_budget(&set, out) : flm_store_set(&set, true, out);
    flm_free(ctx, set.stored, count, item_bytes);
    return status;
}

label_mark flm_labels_mark(const flame_tree *tree)
{
    const sample_store *store = tree->samples;
    return store ? (label_mark){store->sets.count, store->strings.count} : (label_mark){0};
}

void flm_labels_roll_back(flame_tree *tree, label_mark mark)
{
    sample_store *store = tree->samples;
    if (!store)
        return;
    flm_strings_truncate(&store->sets, store->label_heap, mark.sets);
    flm_strings_truncate(&store->strings, store->label_heap, mark.strings);
}

size_t flm_label_count(const flame_tree *tree, flame_labels_id set)
{
    return set == FLAME_NO_LABELS ? 0 : tree->samples->sets.entries[set].len / sizeof(stored_label);
}

static flame_str string_of(const sample_store *store, string_id id)
{
    return (flame_str){store->strings.entries[id].data, store->strings.entries[id].len};
}

stored_label flm_stored_label(const flame_tree *tree, flame_labels_id set, size_t index)
{
    stored_label stored;
    memcpy(&stored, tree->samples->sets.entries[set].data + index * sizeof stored, sizeof stored);
    return stored;
}

flame_label flm_label(const flame_tree *tree, flame_labels_id set, size_t index)
{
    const sample_store *store = tree->samples;
    stored_label stored = flm_stored_label(tree, set, index);
    return (flame_label){sizeof(flame_label), string_of(store, stored.key),
                         string_of(store, stored.value), string_of(store, stored.unit),
                         stored.flags};
}

flame_str flm_label_value(const flame_tree *tree, flame_labels_id set, const char *key)
{
    for (size_t i = 0; i < flm_label_count(tree, set); i++) {
        flame_label label = flm_label(tree, set, i);
        if (flm_str_is(label.key, key))
            return label.value;
    }
    return STR("");
}

flame_status flm_labels_of(const flame_tree *tree, flame_labels_id set, label_list *out)
{
    size_t count = flm_label_count(tree, set);
    TRY(VECTOR_RESERVE(flm_tree_ctx(tree), out, count));
    for (out->count = 0; out->count < count; out->count++)
        out->items[out->count] = flm_label(tree, set, out->count);
    return FLAME_OK;
}

flame_status flame_tree_labels(const flame_tree *tree, flame_labels_id id, flame_label *out,
                               size_t capacity, size_t *count)
{
    if (!tree || !count || (!out && capacity) || id >= flm_label_set_count(tree))
        return FLAME_ERR_ARGUMENT;
    *count = flm_label_count(tree, id);
    for (size_t i = 0; i < *count && i < capacity; i++) {
        flame_label label = flm_label(tree, id, i);
        TRY(flm_sized_write((char *)out + i * out->size, out->size, &label, sizeof label));
    }
    return FLAME_OK;
}
