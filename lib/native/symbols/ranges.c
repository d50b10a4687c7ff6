#include "symbols/ranges.h"

#include "primitives/sort.h"

static uint64_t start_of(const void *ranges, uint32_t index)
{
    return ((const address_range *)ranges)[index].start;
}

static bool is_sorted(const range_table *table)
{
    for (size_t i = 1; i < table->count; i++) {
        if (table->items[i].start < table->items[i - 1].start)
            return false;
    }
    return true;
}

flame_status flm_ranges_sort(const flame_context *ctx, range_table *table)
{
    if (is_sorted(table))
        return FLAME_OK;
    range_table sorted = {0};
    uint32_t *order = flm_alloc(ctx, table->count, sizeof *order);
    flame_status status = order ? FLAME_OK : FLAME_ERR_MEMORY;
    for (uint32_t i = 0; order && i < table->count; i++)
        order[i] = i;
    if (status == FLAME_OK)
        status = flm_sort_ids_by_key(ctx, order, table->count, start_of, NULL, table->items);
    for (size_t i = 0; status == FLAME_OK && i < table->count; i++) {
        if ((status = VECTOR_RESERVE(ctx, &sorted, table->count)) == FLAME_OK)
            sorted.items[sorted.count++] = table->items[order[i]];
    }
    flm_free(ctx, order, table->count, sizeof *order);
    if (status == FLAME_OK) {
        VECTOR_FREE(ctx, table);
        *table = sorted;
    }
    return status;
}

static const address_range *holding(const range_table *table, uint32_t index, uint64_t address)
{
    while (index != FLAME_NONE && table->items[index].end <= address)
        index = table->items[index].outer;
    return index == FLAME_NONE ? NULL : &table->items[index];
}

void flm_ranges_link(range_table *table)
{
    for (uint32_t i = 0; i < table->count; i++) {
        const address_range *outer = holding(table, i - 1, table->items[i].start);
        table->items[i].outer = outer ? (uint32_t)(outer - table->items) : FLAME_NONE;
    }
}

const address_range *flm_ranges_find(const range_table *table, uint64_t address)
{
    size_t low = 0, high = table->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (table->items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return holding(table, (uint32_t)low - 1, address);
}

const address_range *flm_ranges_next(const range_table *table, const address_range *range,
                                     uint64_t address)
{
    return holding(table, range->outer, address);
}
