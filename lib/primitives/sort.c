#include "primitives/sort.h"

#include "primitives/memory.h"

#include <string.h>

enum { SHORT_RUN = 8, STACK_SCRATCH = 256 };

static void insertion_sort(uint32_t *ids, size_t count, compare_ids_fn compare, const void *user)
{
    for (size_t next = 1; next < count; next++) {
        uint32_t id = ids[next];
        size_t at = next;
        for (; at > 0 && compare(user, ids[at - 1], id) > 0; at--)
            ids[at] = ids[at - 1];
        ids[at] = id;
    }
}

/* Merges ids[0..middle) with ids[middle..count). */
static void merge_runs(uint32_t *ids, size_t middle, size_t count, uint32_t *scratch,
                       compare_ids_fn compare, const void *user)
{
    if (compare(user, ids[middle - 1], ids[middle]) <= 0)
        return;
    memcpy(scratch, ids, middle * sizeof *ids);
    size_t left = 0;
    size_t right = middle;
    for (size_t at = 0; left < middle; at++) {
        bool right_first = right < count && compare(user, scratch[left], ids[right]) > 0;
        ids[at] = right_first ? ids[right++] : scratch[left++];
    }
}

flame_status flm_sort_ids(const flame_context *ctx, uint32_t *ids, size_t count,
                          compare_ids_fn compare, const void *user)
{
    uint32_t on_stack[STACK_SCRATCH];
    uint32_t *scratch = count <= STACK_SCRATCH ? on_stack : flm_alloc(ctx, count, sizeof *ids);
    if (!scratch)
        return FLAME_ERR_MEMORY;

    for (size_t start = 0; start < count; start += SHORT_RUN)
        insertion_sort(ids + start, flm_min_size(SHORT_RUN, count - start), compare, user);
    for (size_t run = SHORT_RUN; run < count; run *= 2) {
        for (size_t start = 0; start + run < count; start += 2 * run) {
            size_t both = flm_min_size(2 * run, count - start);
            merge_runs(ids + start, run, both, scratch, compare, user);
        }
    }
    if (scratch != on_stack)
        flm_free(ctx, scratch, count, sizeof *ids);
    return FLAME_OK;
}

typedef struct keyed_id {
    uint64_t key;
    uint32_t id;
} keyed_id;

/* A radix sort between the two halves of `halves`. Returns the one that holds the result. */
static keyed_id *sort_keyed(keyed_id *halves, size_t count)
{
    keyed_id *from = halves;
    keyed_id *to = halves + count;
    for (unsigned shift = 0; shift < 64; shift += 8) {
        size_t starts[UINT8_MAX + 2] = {0};
        for (size_t i = 0; i < count; i++)
            starts[(uint8_t)(from[i].key >> shift) + 1]++;
        if (starts[(uint8_t)(from->key >> shift) + 1] == count)
            continue;
        for (size_t digit = 1; digit <= UINT8_MAX; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < count; i++)
            to[starts[(uint8_t)(from[i].key >> shift)]++] = from[i];
        keyed_id *sorted = to;
        to = from;
        from = sorted;
    }
    return from;
}

flame_status flm_sort_ids_by_key(const flame_context *ctx, uint32_t *ids, size_t count,
                                 id_key_fn key, compare_ids_fn compare, const void *user)
{
    if (count < 2)
        return FLAME_OK;
    keyed_id *halves = flm_alloc(ctx, count, 2 * sizeof *halves);
    if (!halves)
        return FLAME_ERR_MEMORY;
    for (size_t i = 0; i < count; i++)
        halves[i] = (keyed_id){key(user, ids[i]), ids[i]};
    const keyed_id *sorted = sort_keyed(halves, count);

    flame_status status = FLAME_OK;
    for (size_t start = 0, end = 0; status == FLAME_OK && start < count; start = end) {
        for (; end < count && sorted[end].key == sorted[start].key; end++)
            ids[end] = sorted[end].id;
        if (compare && end - start > 1)
            status = flm_sort_ids(ctx, ids + start, end - start, compare, user);
    }
    flm_free(ctx, halves, count, 2 * sizeof *halves);
    return status;
}
