#include "reader_tools/stack_table.h"

flame_status flm_stack_table_check(stack_table *table, uint32_t *cyclic)
{
    stack_entry *entries = table->entries.items;
    size_t count = table->entries.count;
    TRY(VECTOR_RESERVE(table->in->ctx, &table->trail, count));
    TRY(VECTOR_RESERVE(table->in->ctx, &table->open, count));
    for (uint32_t i = 0; i < count; i++) {
        uint32_t len = 0, at = i;
        for (; at != FLAME_NONE && entries[at].depth == 0; at = entries[at].parent) {
            *cyclic = at;
            if (len == count)
                return FLAME_OK;
            table->trail.items[len++] = at;
        }
        uint32_t depth = at == FLAME_NONE ? 0 : entries[at].depth;
        while (len)
            entries[table->trail.items[--len]].depth = ++depth;
        TRY(flm_input_check_depth(table->in, depth - 1));
    }
    *cyclic = FLAME_NONE;
    return FLAME_OK;
}

static bool is_placed(const stack_table *table, flame_node_id base, uint32_t index)
{
    const stack_entry *entry = &table->entries.items[index];
    return entry->base == base + 1 &&
           (!table->tree->time_ordered ||
            (entry->depth <= table->open.count && table->open.items[entry->depth - 1] == index));
}

flame_status flm_stack_table_place(stack_table *table, flame_node_id base, uint32_t index,
                                   flame_node_id *out)
{
    stack_entry *entries = table->entries.items;
    uint32_t len = 0, at = index;
    for (; at != FLAME_NONE && !is_placed(table, base, at); at = entries[at].parent)
        table->trail.items[len++] = at;
    TRY(flm_input_work(table->in, len + 1));
    *out = at == FLAME_NONE ? base : entries[at].place;
    while (len) {
        stack_entry *entry = &entries[at = table->trail.items[--len]];
        if (entry->frame != FLAME_NONE)
            TRY(flm_tree_start_call(table->tree, *out, entry->frame, out));
        entry->place = *out;
        entry->base = base + 1;
        table->open.items[entry->depth - 1] = at;
    }
    table->open.count = index == FLAME_NONE ? 0 : entries[index].depth;
    return FLAME_OK;
}

void flm_stack_table_free(stack_table *table)
{
    VECTOR_FREE(table->in->ctx, &table->entries);
    VECTOR_FREE(table->in->ctx, &table->trail);
    VECTOR_FREE(table->in->ctx, &table->open);
}
