/*
 * A set is a checksum, its sizes and its words. Nobody waits, so a set may be overwritten while it
 * is read, or by a writer that was held up for a whole lap. The checksum tells of both, and of an
 * id from an earlier lap, which is its seed.
 */
#include "recorder/label_ring.h"

#include "primitives/hash.h"

enum { CHECKSUM_AT, COUNT_AT, WORD_COUNT_AT, HEAD_WORDS };

size_t flm_label_ring_bytes(size_t wanted)
{
    size_t bytes = sizeof(uint64_t);
    while (bytes * 2 <= wanted)
        bytes *= 2;
    return bytes;
}

void flm_label_ring_init(label_ring *ring, void *zeros, size_t bytes)
{
    ring->words = zeros;
    ring->mask = (uint32_t)(bytes / sizeof *ring->words - 1);
}

static uint64_t checksum(const packed_labels *labels, uint32_t id)
{
    uint64_t seed = (uint64_t)labels->count << 32 | id;
    return flm_hash(labels->words, labels->word_count * sizeof *labels->words, seed);
}

static void store(label_ring *ring, uint32_t at, uint64_t word)
{
    atomic_store_explicit(&ring->words[at & ring->mask], word, memory_order_relaxed);
}

static uint64_t load(const label_ring *ring, uint32_t at)
{
    return atomic_load_explicit(&ring->words[at & ring->mask], memory_order_relaxed);
}

uint32_t flm_label_ring_put(label_ring *ring, const packed_labels *labels)
{
    uint32_t length = HEAD_WORDS + labels->word_count;
    if (length > ring->mask + 1)
        return FLAME_NO_LABELS;
    uint32_t id =
        atomic_fetch_add_explicit(&ring->next, length, memory_order_relaxed) | RECENT_LABELS;
    store(ring, id + CHECKSUM_AT, checksum(labels, id));
    store(ring, id + COUNT_AT, labels->count);
    store(ring, id + WORD_COUNT_AT, labels->word_count);
    for (uint32_t i = 0; i < labels->word_count; i++)
        store(ring, id + HEAD_WORDS + i, labels->words[i]);
    return id;
}

bool flm_label_ring_get(const label_ring *ring, uint32_t id, packed_labels *out)
{
    out->count = (uint32_t)load(ring, id + COUNT_AT);
    out->word_count = (uint32_t)load(ring, id + WORD_COUNT_AT);
    if (out->word_count > PACKED_LABEL_WORDS)
        return false;
    for (uint32_t i = 0; i < out->word_count; i++)
        out->words[i] = load(ring, id + HEAD_WORDS + i);
    return checksum(out, id) == load(ring, id + CHECKSUM_AT);
}
