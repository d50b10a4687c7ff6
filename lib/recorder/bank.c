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
#include "recorder/bank.h"

#include "primitives/hash.h"

#include <string.h>

enum {
    BYTES_PER_SLOT = 64, /* about one shallow record */
    MAX_PROBES = 32,
    MAX_LASTING_PROBES = 1024
};

typedef struct stack_record {
    uint64_t tag;
    uint32_t hash;
    uint32_t depth : 30, has_context : 1, is_label_set : 1;
    _Atomic int64_t counts[]; /* then the addresses, and with `has_context` the time and labels */
} stack_record;

static size_t record_words(const sample_bank *bank, size_t depth)
{
    return sizeof(stack_record) / sizeof(uint64_t) + bank->value_count + depth;
}

static size_t words_beyond_counts(const raw_stack *stack)
{
    return stack->depth + (stack->time || stack->labels ? 2 : 0);
}

static stack_record *record_at(const sample_bank *bank, uint32_t word)
{
    return (stack_record *)(bank->words + word);
}

static uint64_t *addresses_at(const sample_bank *bank, uint32_t word)
{
    return bank->words + word + record_words(bank, 0);
}

raw_stack flm_bank_stack(const sample_bank *bank, uint32_t id)
{
    const stack_record *record = record_at(bank, id - 1);
    raw_stack stack = {record->tag, addresses_at(bank, id - 1), record->depth,
                       .is_label_set = record->is_label_set};
    if (record->has_context) {
        stack.time = (int64_t)stack.addresses[stack.depth];
        stack.labels = (uint32_t)stack.addresses[stack.depth + 1];
    }
    return stack;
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
    hash += (uint64_t)stack->time + ((uint64_t)stack->labels << 32);
    return (uint32_t)(((hash ^ stack->tag) * UINT64_C(0x9e3779b97f4a7c15)) >> 32);
}

static bool holds_stack(const sample_bank *bank, uint32_t word, const raw_stack *stack,
                        uint32_t hash)
{
    if (record_at(bank, word)->hash != hash)
        return false;
    raw_stack held = flm_bank_stack(bank, word + 1);
    return held.tag == stack->tag && held.depth == stack->depth && held.time == stack->time &&
           held.labels == stack->labels && held.is_label_set == stack->is_label_set &&
           memcmp(held.addresses, stack->addresses, stack->depth * sizeof(uint64_t)) == 0;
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

/* Returns its id, or 0 if there is no room. */
static uint32_t make_record(sample_bank *bank, const raw_stack *stack, uint32_t hash,
                            const int64_t *values)
{
    uint32_t word;
    if (!claim_words(bank, record_words(bank, words_beyond_counts(stack)), &word))
        return 0;
    stack_record *record = record_at(bank, word);
    *record = (stack_record){stack->tag, hash, stack->depth & 0x3FFFFFFF,
                             words_beyond_counts(stack) > stack->depth, stack->is_label_set};
    for (uint32_t i = 0; i < bank->value_count; i++)
        atomic_init(&record->counts[i], values ? values[i] : 0);
    uint64_t *end =
        mempcpy(addresses_at(bank, word), stack->addresses, stack->depth * sizeof(uint64_t));
    if (record->has_context) {
        end[0] = (uint64_t)stack->time;
        end[1] = stack->labels;
    }
    return word + 1;
}

/* Makes a record, and offers it to `slot` unless that is NULL. */
static flame_status add_record(sample_bank *bank, const raw_stack *stack, uint32_t hash,
                               int64_t *values, _Atomic uint32_t *slot)
{
    uint32_t id = make_record(bank, stack, hash, values), vacant = 0;
    if (id && slot)
        atomic_compare_exchange_strong_explicit(slot, &vacant, id, memory_order_release,
                                                memory_order_relaxed);
    return id ? FLAME_OK : flm_bank_lose(bank, values);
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

/* A drain finds these records by their slots, so one that wins no slot gets no id. */
uint32_t flm_bank_intern(sample_bank *bank, const raw_stack *stack)
{
    uint32_t hash = hash_stack(stack), made = 0;
    for (uint32_t probe = 0; probe < MAX_LASTING_PROBES; probe++) {
        _Atomic uint32_t *slot = &bank->slots[(hash + probe) & bank->slot_mask];
        uint32_t entry = atomic_load_explicit(slot, memory_order_acquire);
        if (entry == 0 && !made && !(made = make_record(bank, stack, hash, NULL)))
            return 0;
        if (entry == 0 && atomic_compare_exchange_strong_explicit(
                              slot, &entry, made, memory_order_acq_rel, memory_order_acquire))
            return made;
        if (holds_stack(bank, entry - 1, stack, hash))
            return entry;
    }
    return 0;
}

static _Atomic int64_t *counts_of(sample_bank *bank, uint32_t id)
{
    return id ? record_at(bank, id - 1)->counts : bank->lost;
}

flame_status flm_bank_add_to(sample_bank *bank, uint32_t id, int64_t *values)
{
    return move_values(bank, counts_of(bank, id), values) ? FLAME_OK : FLAME_ERR_OVERFLOW;
}

uint32_t flm_bank_id_at(const sample_bank *bank, uint32_t slot)
{
    return atomic_load_explicit(&bank->slots[slot], memory_order_acquire);
}

bool flm_bank_withdraw(sample_bank *bank, uint32_t id, int64_t *values)
{
    bool any = false;
    for (uint32_t i = 0; i < bank->value_count; i++) {
        values[i] = atomic_exchange_explicit(&counts_of(bank, id)[i], 0, memory_order_relaxed);
        any = any || values[i] != 0;
    }
    return any;
}

bool flm_bank_has_id(const sample_bank *bank, uint32_t id, bool of_label_set)
{
    uint32_t used = atomic_load_explicit(&bank->words_used, memory_order_relaxed);
    if (id == 0 || id > used || record_words(bank, 0) > used - (id - 1))
        return id == 0;
    const stack_record *record = record_at(bank, id - 1);
    return record->is_label_set == of_label_set &&
           record_words(bank, record->depth) <= used - (id - 1);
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
    *stack = flm_bank_stack(bank, bank->words_taken + 1);
    copy_counts(bank, record->counts, values);
    return true;
}

void flm_bank_take(sample_bank *bank)
{
    raw_stack stack = flm_bank_stack(bank, bank->words_taken + 1);
    bank->words_taken += (uint32_t)record_words(bank, words_beyond_counts(&stack));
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
