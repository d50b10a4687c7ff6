#include "sources/heap/ledger.h"

#include "primitives/hash.h"

#include <math.h>

/* These keep the ledger within a few GB, whatever a program sends. */
enum { MOST_BLOCKS = 1 << 25, MOST_FRAMES = 1 << 27 };
#define MOST_BYTES (INT64_C(1) << 60)

/* Times are rounded to between a 512th and a 1024th of the time so far. That is finer than a
 * timeline, and lets the tree merge the samples of a busy stack. */
enum { TIME_BITS = 10 };

void flm_ledger_free(heap_ledger *self)
{
    const flame_context *ctx = self->to->ctx;
    VECTOR_FREE(ctx, &self->origins);
    VECTOR_FREE(ctx, &self->frames);
    VECTOR_FREE(ctx, &self->gone_since_peak);
    flm_map_free(ctx, &self->origins_by_hash);
}

void flm_block_set_free(const flame_context *ctx, block_set *set)
{
    VECTOR_FREE(ctx, &set->live);
    flm_map_free(ctx, &set->by_number);
    *set = (block_set){0};
}

flame_status flm_ledger_add_metrics(heap_ledger *self)
{
    static const flame_metric metrics[HEAP_METRICS] = {
        [HEAP_PEAK] = {.name = "peak", .unit = "bytes"},
        [HEAP_LIVE] = {.name = "live", .unit = "bytes"},
        [HEAP_ALLOCATED] = {.name = "allocated", .unit = "bytes"},
        [HEAP_ALLOCATIONS] = {.name = "allocations", .unit = "allocations"},
        [HEAP_GROWTH] = {.name = "growth", .unit = "bytes"},
    };
    for (int i = 0; i < HEAP_METRICS; i++)
        TRY(flm_add_metric(self->to, metrics[i], &self->metrics[i]));
    return FLAME_OK;
}

/* ---- Adding to the tree ---- */

static uint64_t rounded(const heap_ledger *self, uint64_t time)
{
    uint64_t elapsed = time - self->to->starts_at;
    int spare_bits = 64 - __builtin_clzll(elapsed | 1) - TIME_BITS;
    return spare_bits > 0 ? time - elapsed % (UINT64_C(1) << spare_bits) : time;
}

static void set_value(heap_ledger *self, int metric, int64_t value)
{
    self->to->values.items[self->metrics[metric]] = value;
}

static flame_status add(heap_ledger *self, const heap_block *block, int metric, int64_t value,
                        uint64_t time)
{
    const block_origin *origin = &self->origins.items[block->origin];
    set_value(self, metric, value);
    return flm_add_placed(self->to, self->frames.items + origin->first_frame, origin->depth,
                          origin->labels, rounded(self, time));
}

static flame_status find_origin(heap_ledger *self, flame_labels_id labels, uint32_t *out)
{
    const flame_context *ctx = self->to->ctx;
    const frame_list *stack = &self->to->frames;
    uint64_t hash = flm_hash(stack->items, stack->count * sizeof *stack->items, labels);
    *out = flm_map_get(&self->origins_by_hash, hash);
    if (*out != FLAME_NONE)
        return FLAME_OK;
    if (self->frames.count + self->origins.count > MOST_FRAMES)
        return FLAME_ERR_LIMIT;
    block_origin origin = {self->frames.count, stack->count, labels};
    TRY(VECTOR_RESERVE(ctx, &self->frames, self->frames.count + stack->count + 1));
    for (size_t i = 0; i < stack->count; i++)
        self->frames.items[self->frames.count++] = stack->items[i];
    *out = (uint32_t)self->origins.count;
    TRY(VECTOR_PUSH(ctx, &self->origins, origin));
    return flm_map_put(ctx, &self->origins_by_hash, hash, *out);
}

/* ---- The peak ---- */

static void mark_peak(heap_ledger *self)
{
    self->peak = self->held;
    self->peak_turn = self->turn;
    self->gone_since_peak.count = 0;
}

/* The highest estimate would be whenever a busy loop's small block happens to be sampled. So the
 * moment is chosen by what is held for certain: two standard errors less. */
static void look_for_peak(heap_ledger *self)
{
    double sure = (double)self->held - 2 * sqrt(fmax(self->variance, 0));
    if (sure <= self->sure_peak)
        return;
    self->sure_peak = sure;
    mark_peak(self);
}

static void hold(heap_ledger *self, block_set *set, int64_t bytes, double variance)
{
    set->bytes += bytes;
    set->variance += variance;
    self->held += bytes;
    self->variance += variance;
}

/* ---- Blocks ---- */

flame_status flm_ledger_allocate(heap_ledger *self, block_set *set, heap_block block, int64_t count,
                                 flame_labels_id labels)
{
    const flame_context *ctx = self->to->ctx;
    if (self->block_count == MOST_BLOCKS || block.bytes > MOST_BYTES - self->allocated)
        return FLAME_ERR_LIMIT;
    TRY(flm_ledger_release(self, set, block.number, block.time));
    TRY(find_origin(self, labels, &block.origin));
    block.turn = ++self->turn;
    TRY(VECTOR_PUSH(ctx, &set->live, block));
    TRY(flm_map_put(ctx, &set->by_number, block.number, (uint32_t)set->live.count - 1));
    self->block_count++;
    self->allocated += block.bytes;
    if (!set->has_exited) {
        hold(self, set, block.bytes, block.variance);
        set_value(self, HEAP_GROWTH, block.bytes);
        look_for_peak(self);
    }
    set_value(self, HEAP_ALLOCATIONS, count);
    return add(self, &block, HEAP_ALLOCATED, block.bytes, block.time);
}

static flame_status retire(heap_ledger *self, const block_set *set, const heap_block *block)
{
    bool was_there_at_peak = !set->has_exited || self->peak_turn <= set->last_turn;
    self->block_count--;
    if (block->turn > self->peak_turn || !was_there_at_peak)
        return FLAME_OK;
    return VECTOR_PUSH(self->to->ctx, &self->gone_since_peak, *block);
}

flame_status flm_ledger_release(heap_ledger *self, block_set *set, uint64_t number, uint64_t time)
{
    uint32_t index = flm_map_get(&set->by_number, number);
    if (index == FLAME_NONE)
        return FLAME_OK;
    heap_block block = set->live.items[index];
    set->live.items[index] = set->live.items[--set->live.count];
    flm_map_replace(&set->by_number, set->live.items[index].number, index);
    flm_map_remove(&set->by_number, number);
    TRY(retire(self, set, &block));
    if (set->has_exited)
        return FLAME_OK;
    hold(self, set, -block.bytes, -block.variance);
    return add(self, &block, HEAP_GROWTH, -block.bytes, time);
}

flame_status flm_ledger_exit(heap_ledger *self, block_set *set, uint64_t time)
{
    if (set->has_exited)
        return FLAME_OK;
    if (self->held > self->peak) /* this moment was not chosen for its estimate */
        mark_peak(self);
    set->has_exited = true;
    set->last_turn = self->turn;
    hold(self, set, -set->bytes, -set->variance);
    for (size_t i = 0; time && i < set->live.count; i++)
        TRY(add(self, &set->live.items[i], HEAP_GROWTH, -set->live.items[i].bytes, time));
    return FLAME_OK;
}

flame_status flm_ledger_close(heap_ledger *self, block_set *set, bool has_leaked)
{
    for (size_t i = 0; i < set->live.count; i++) {
        const heap_block *block = &set->live.items[i];
        TRY(retire(self, set, block));
        if (has_leaked)
            TRY(add(self, block, HEAP_LIVE, block->bytes, block->time));
    }
    flm_block_set_free(self->to->ctx, set);
    return FLAME_OK;
}

flame_status flm_ledger_add_lost(heap_ledger *self, int64_t bytes, int64_t count)
{
    if (!count)
        return FLAME_OK;
    set_value(self, HEAP_ALLOCATED, bytes);
    set_value(self, HEAP_ALLOCATIONS, count);
    return flm_add_unplaced(self->to, "[lost]");
}

flame_status flm_ledger_finish(heap_ledger *self)
{
    for (size_t i = 0; i < self->gone_since_peak.count; i++) {
        const heap_block *block = &self->gone_since_peak.items[i];
        TRY(add(self, block, HEAP_PEAK, block->bytes, block->time));
    }
    self->gone_since_peak.count = 0;
    return FLAME_OK;
}
