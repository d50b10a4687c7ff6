/* Finding which of many ranges of addresses holds one. They may nest and overlap. */
#ifndef FLM_NATIVE_RANGES_H
#define FLM_NATIVE_RANGES_H

#include "primitives/memory.h"

typedef struct address_range {
    uint64_t start, end;
    uint32_t item;
    uint32_t outer; /* the nearest earlier range that is still open at `start`, or FLAME_NONE */
} address_range;

typedef VECTOR(address_range) range_table;

/* By start. Those that start together keep their order. */
flame_status flm_ranges_sort(const flame_context *ctx, range_table *table);

/* Sets `outer` in a sorted table, after which it can be searched. */
void flm_ranges_link(range_table *table);

/* Of the ranges that hold `address`, the last; and the one before `range`. Else NULL. */
const address_range *flm_ranges_find(const range_table *table, uint64_t address);
const address_range *flm_ranges_next(const range_table *table, const address_range *range,
                                     uint64_t address);

#endif
