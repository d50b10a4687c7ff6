#include "formats/folded/names.h"

typedef uint64_t block __attribute__((vector_size(16)));
typedef block unaligned_block __attribute__((aligned(1), may_alias));

enum { SLOT_BYTES = 64, BLOCKS = SLOT_BYTES / sizeof(block), LONGEST_NAME = SLOT_BYTES - 8 };
enum { FIRST_SLOT_BITS = 8, MOST_SLOT_BITS = 16 };

/* A name, padded with zeros. */
typedef union padded_name {
    block blocks[BLOCKS];
    struct {
        char text[LONGEST_NAME];
        uint32_t size; /* one more than the length, so that a slot of zeros matches nothing */
        flame_frame_id frame;
    };
} padded_name;

static size_t memory_bytes(unsigned slot_bits)
{
    return (((size_t)1 << slot_bits) + 1) * SLOT_BYTES;
}

void flm_folded_names_free(folded_names *cache)
{
    flm_free(flm_tree_ctx(cache->tree), cache->memory, memory_bytes(cache->slot_bits), 1);
}

/* A name that loses its slot is only looked up again, so growing starts afresh. */
static flame_status grow(folded_names *cache)
{
    unsigned slot_bits = cache->slots ? cache->slot_bits + 2 : FIRST_SLOT_BITS;
    char *memory = flm_alloc_zeroed(flm_tree_ctx(cache->tree), memory_bytes(slot_bits), 1);
    if (!memory)
        return FLAME_ERR_MEMORY;
    flm_folded_names_free(cache);
    cache->memory = memory;
    cache->slots = (void *)(memory + SLOT_BYTES - (uintptr_t)memory % SLOT_BYTES);
    cache->slot_bits = slot_bits;
    return FLAME_OK;
}

/* Loads a whole slot's worth, clears what follows the name, and returns a hash of it. */
static inline uint64_t pad(flame_str name, padded_name *padded)
{
    static const int64_t ones_then_zeros[2 * SLOT_BYTES / 8] = {-1, -1, -1, -1, -1, -1, -1, -1};
    const char *mask =
        (const char *)ones_then_zeros + SLOT_BYTES - flm_min_size(name.len, LONGEST_NAME);
    block sum = {0};
    for (size_t i = 0; i < BLOCKS; i++) {
        block part = ((const unaligned_block *)name.data)[i] & ((const unaligned_block *)mask)[i];
        padded->blocks[i] = part;
        sum = sum + sum + part;
    }
    const uint64_t odd = 0x9E3779B97F4A7C15U;
    uint64_t half = sum[0] * odd;
    return ((half ^ half >> 32) + sum[1]) * odd;
}

static inline bool holds(const padded_name *slot, const padded_name *padded, size_t len)
{
    block differs = {slot->blocks[BLOCKS - 1][0] ^ padded->blocks[BLOCKS - 1][0],
                     slot->size ^ (len + 1)};
    for (size_t i = 0; i < BLOCKS - 1; i++)
        differs |= slot->blocks[i] ^ padded->blocks[i];
    return !(differs[0] | differs[1]);
}

/* Interns the names at the `count` indexes in `which`. */
static flame_status intern_some(flame_tree *tree, const flame_str *names, const uint8_t *which,
                                size_t count, flame_frame_id *out)
{
    flame_str plain[BATCH_SIZE];
    uint8_t plain_at[BATCH_SIZE];
    size_t plain_count = 0;
    for (size_t i = 0; i < count; i++) {
        flame_str name = names[which[i]];
        if (name.len && name.data[name.len - 1] == ']') {
            flame_frame frame = flm_frame_from_marked(name);
            TRY(flm_tree_intern(tree, &frame, &out[which[i]]));
        } else {
            plain[plain_count] = name;
            plain_at[plain_count++] = which[i];
        }
    }
    flame_frame_id frames[BATCH_SIZE];
    if (plain_count)
        TRY(flm_tree_intern_names(tree, plain, plain_count, frames));
    for (size_t i = 0; i < plain_count; i++)
        out[plain_at[i]] = frames[i];
    return FLAME_OK;
}

flame_status flm_folded_names_intern(folded_names *cache, const flame_str *names, size_t count,
                                     const char *text_end, flame_frame_id *out)
{
    if (!cache->slots ||
        (cache->slot_bits < MOST_SLOT_BITS && cache->tree->frame_count >> (cache->slot_bits - 1)))
        TRY(grow(cache));
    uint8_t missed[BATCH_SIZE] = {0};
    if (text_end - names[count - 1].data < SLOT_BYTES) {
        for (size_t i = 0; i < count; i++)
            missed[i] = (uint8_t)i;
        return intern_some(cache->tree, names, missed, count, out);
    }

    padded_name padded[BATCH_SIZE];
    padded_name *slots[BATCH_SIZE];
    padded_name *table = cache->slots;
    unsigned shift = 64 - cache->slot_bits;
    for (size_t i = 0; i < count; i++) {
        slots[i] = &table[pad(names[i], &padded[i]) >> shift];
        __builtin_prefetch(slots[i]);
    }
    size_t misses = 0;
    for (size_t i = 0; i < count; i++) {
        missed[misses] = (uint8_t)i;
        misses += !holds(slots[i], &padded[i], names[i].len);
        out[i] = slots[i]->frame;
    }
    TRY(intern_some(cache->tree, names, missed, misses, out));
    for (size_t i = 0; i < misses; i++) {
        size_t at = missed[i];
        if (names[at].len <= LONGEST_NAME) {
            *slots[at] = padded[at];
            slots[at]->size = (uint32_t)names[at].len + 1;
            slots[at]->frame = out[at];
        }
    }
    return FLAME_OK;
}
