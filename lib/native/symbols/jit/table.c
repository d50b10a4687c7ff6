#include "symbols/jit/table.h"

/* A JIT compiler may reuse one address without end. */
enum { MOST_RIVALS = 4096 };

void flm_jit_table_free(const flame_context *ctx, jit_table *table)
{
    VECTOR_FREE(ctx, &table->functions);
    VECTOR_FREE(ctx, &table->ranges);
    VECTOR_FREE(ctx, &table->lines);
    flm_arena_free(ctx, &table->texts);
    *table = (jit_table){0};
}

flame_status flm_jit_table_add(const flame_context *ctx, jit_table *table, jit_function function,
                               uint64_t start, uint64_t size)
{
    if (!function.name)
        return FLAME_ERR_MEMORY;
    uint64_t end = size > UINT64_MAX - start ? UINT64_MAX : start + size;
    address_range range = {start, end, (uint32_t)table->functions.count, FLAME_NONE};
    TRY(VECTOR_PUSH(ctx, &table->functions, function));
    return VECTOR_PUSH(ctx, &table->ranges, range);
}

/* The latest to have come by that time wins. If none had, it was listed late, and the first does.
 */
static bool wins(const jit_table *table, uint32_t rival, uint32_t best, uint64_t time)
{
    uint64_t rival_since = table->functions.items[rival].since;
    uint64_t best_since = table->functions.items[best].since;
    if (rival_since == best_since)
        return rival > best;
    if (rival_since <= time && best_since <= time)
        return rival_since > best_since;
    return rival_since < best_since;
}

static void find_line(const jit_table *table, const jit_function *function, uint64_t offset,
                      source_call *call)
{
    if (!function->line_count)
        return;
    const jit_line *lines = table->lines.items + function->first_line;
    size_t low = 1;
    size_t high = function->line_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (lines[middle].offset <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    call->file = lines[low - 1].file;
    call->line = lines[low - 1].line;
}

flame_status flm_jit_table_find(const flame_context *ctx, jit_table *table, uint64_t address,
                                uint64_t time, source_call *call, uint32_t *index)
{
    *index = FLAME_NONE;
    if (table->indexed_count != table->ranges.count) {
        TRY(flm_ranges_sort(ctx, &table->ranges));
        flm_ranges_link(&table->ranges);
        table->indexed_count = table->ranges.count;
    }
    const address_range *best = flm_ranges_find(&table->ranges, address);
    if (!best)
        return FLAME_OK;
    const address_range *rival = flm_ranges_next(&table->ranges, best, address);
    for (int i = 0; rival && i < MOST_RIVALS; i++) {
        if (wins(table, rival->item, best->item, time))
            best = rival;
        rival = flm_ranges_next(&table->ranges, rival, address);
    }
    const jit_function *function = &table->functions.items[best->item];
    *index = best->item;
    *call = (source_call){.name = function->name};
    find_line(table, function, address - best->start, call);
    return FLAME_OK;
}
