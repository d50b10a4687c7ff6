/*
 * Memory ordering within a bank; recorder.c covers handing one over between adds and a drain.
 *
 * An add claims words by a compare-and-swap on `words_used`. That may be relaxed: it only has to
 * give each add words of its own. The add fills them with plain stores, and only then puts the
 * record into a slot, with a release. Another add can reach the record through that slot alone,
 * which it loads with an acquire, so it sees a whole record or none. From then on only the counts
 * change. They are atomic and relaxed, since nothing is concluded from them until the hand-over.
 *
 * No state means "in progress", so an add that is interrupted or descheduled holds nobody up. A
 * compare-and-swap is retried only because another add has got ahead. Two adds that race to bring
 * in one stack may make two records of it, which meet again in the tree.
 */
#include "record/bank.h"

#include "common/hash.h"

#include <string.h>

enum {
    BYTES_PER_SLOT = 64, /* about one shallow record */
    MAX_PROBES = 32
};

typedef struct stack_record {
    uint64_t tag;
    uint32_t hash, depth;
    _Atomic int64_t counts[]; /* then the addresses */
} stack_record;

static size_t record_words(const sample_bank *bank, size_t depth)
{
    return sizeof(stack_record) / sizeof(uint64_t) + bank->value_count + depth;
}

static stack_record *record_at(const sample_bank *bank, uint32_t word)
{
    return (stack_record *)(bank->words + word);
}

static uint64_t *addresses_at(const sample_bank *bank, uint32_t word)
{
    return bank->words + word + record_words(bank, 0);
}

void flm_bank_init(sample_bank *bank, void *memory, size_t size, uint32_t value_count)
{
    size_t slot_count = 1;
    while (slot_count * 2 <= size / BYTES_PER_SLOT)
        slot_count *= 2;

    bank->words = memory;
    bank->word_count = (uint32_t)((size - slot_count * sizeof *bank->slots) / sizeof *bank->words);
    bank->slots = (_Atomic uint32_t *)(bank->words + bank->word_count);
    bank->slot_mask = (uint32_t)(slot_count - 1);
    bank->value_count = value_count;
}

/* Fails rather than leave a count that no tree could take. */
static bool add_to_count(_Atomic int64_t *count, int64_t value)
{
    int64_t seen = atomic_load_explicit(count, memory_order_relaxed);
    int64_t sum;
    do {
        if (__builtin_add_overflow(seen, value, &sum) || sum == INT64_MIN)
            return false;
    } while (!atomic_compare_exchange_weak_explicit(count, &seen, sum, memory_order_relaxed,
                                                    memory_order_relaxed));
    return true;
}

/* Zeroes each value that it has added, and tells whether all of them were. */
static bool move_values(const sample_bank *bank, _Atomic int64_t *counts, int64_t *values)
{
    bool all = true;
    for (uint32_t i = 0; i < bank->value_count; i++) {
        if (values[i] == 0 || add_to_count(&counts[i], values[i]))
            values[i] = 0;
        else
            all = false;
    }
    return all;
}

static uint32_t hash_stack(const raw_stack *stack)
{
    /* The tag is not the seed, because a seed makes XXH3 slow to start on a long input. */
    uint64_t hash = flm_hash(stack->addresses, stack->depth * sizeof(uint64_t), 0);
    return (uint32_t)(((hash ^ stack->tag) * UINT64_C(0x9e3779b97f4a7c15)) >> 32);
}

static bool holds_stack(const sample_bank *bank, uint32_t word, const raw_stack *stack,
                        uint32_t hash)
{
    const stack_record *record = record_at(bank, word);
    return record->hash == hash && record->tag == stack->tag && record->depth == stack->depth &&
           memcmp(addresses_at(bank, word), stack->addresses, stack->depth * sizeof(uint64_t)) == 0;
}

static bool claim_words(sample_bank *bank, size_t count, uint32_t *first)
{
    uint32_t used = atomic_load_explicit(&bank->words_used, memory_order_relaxed);
    do {
        if (count > bank->word_count - used)
            return false;
    } while (!atomic_compare_exchange_weak_explicit(&bank->words_used, &used,
                                                    used + (uint32_t)count, memory_order_relaxed,
                                                    memory_order_relaxed));
    *first = used;
    return true;
}

/* Makes a record, and offers it to `slot` unless that is NULL. */
static flame_status add_record(sample_bank *bank, const raw_stack *stack, uint32_t hash,
                               int64_t *values, _Atomic uint32_t *slot)
{
    uint32_t word;
    if (!claim_words(bank, record_words(bank, stack->depth), &word))
        return flm_bank_lose(bank, values);

    stack_record *record = record_at(bank, word);
    record->tag = stack->tag;
    record->hash = hash;
    record->depth = (uint32_t)stack->depth;
    for (uint32_t i = 0; i < bank->value_count; i++)
        atomic_init(&record->counts[i], values[i]);
    memcpy(addresses_at(bank, word), stack->addresses, stack->depth * sizeof(uint64_t));

    uint32_t vacant = 0;
    if (slot)
        atomic_compare_exchange_strong_explicit(slot, &vacant, word + 1, memory_order_release,
                                                memory_order_relaxed);
    return FLAME_OK;
}

flame_status flm_bank_add(sample_bank *bank, const raw_stack *stack, int64_t *values)
{
    uint32_t hash = hash_stack(stack);
    for (uint32_t probe = 0; probe < MAX_PROBES; probe++) {
        _Atomic uint32_t *slot = &bank->slots[(hash + probe) & bank->slot_mask];
        uint32_t entry = atomic_load_explicit(slot, memory_order_acquire);
        if (entry == 0)
            return add_record(bank, stack, hash, values, slot);
        if (holds_stack(bank, entry - 1, stack, hash) &&
            move_values(bank, record_at(bank, entry - 1)->counts, values))
            return FLAME_OK;
    }
    return add_record(bank, stack, hash, values, NULL);
}

flame_status flm_bank_lose(sample_bank *bank, int64_t *values)
{
    return move_values(bank, bank->lost, values) ? FLAME_ERR_LIMIT : FLAME_ERR_OVERFLOW;
}

static bool copy_counts(const sample_bank *bank, const _Atomic int64_t *counts, int64_t *values)
{
    bool any = false;
    for (uint32_t i = 0; i < bank->value_count; i++) {
        values[i] = atomic_load_explicit(&counts[i], memory_order_relaxed);
        any = any || values[i] != 0;
    }
    return any;
}

bool flm_bank_peek(const sample_bank *bank, raw_stack *stack, int64_t *values)
{
    if (bank->words_taken == atomic_load_explicit(&bank->words_used, memory_order_relaxed))
        return false;

    const stack_record *record = record_at(bank, bank->words_taken);
    *stack = (raw_stack){record->tag, addresses_at(bank, bank->words_taken), record->depth};
    copy_counts(bank, record->counts, values);
    return true;
}

void flm_bank_take(sample_bank *bank)
{
    bank->words_taken += (uint32_t)record_words(bank, record_at(bank, bank->words_taken)->depth);
}

bool flm_bank_lost(const sample_bank *bank, int64_t *values)
{
    return copy_counts(bank, bank->lost, values);
}

void flm_bank_clear(sample_bank *bank)
{
    memset((void *)bank->slots, 0, ((size_t)bank->slot_mask + 1) * sizeof *bank->slots);
    for (uint32_t i = 0; i < bank->value_count; i++)
        atomic_store_explicit(&bank->lost[i], 0, memory_order_relaxed);
    atomic_store_explicit(&bank->words_used, 0, memory_order_relaxed);
    bank->words_taken = 0;
}
