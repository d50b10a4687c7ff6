/* A bank: a fixed block in which any number of threads and signal handlers count stacks. */
#ifndef FLM_RECORDER_BANK_H
#define FLM_RECORDER_BANK_H

#include "primitives/macros.h"

#include <stdatomic.h>

enum { MAX_SAMPLE_VALUES = 16 };

typedef struct raw_stack {
    uint64_t tag;
    const uint64_t *addresses; /* leaf first */
    size_t depth;
    int64_t time; /* or 0 */
    uint32_t
        labels; /* an id in the lasting bank; with RECENT_LABELS, in the ring or its own bank */
    bool is_label_set; /* then `addresses` holds its text */
} raw_stack;

/* Records stand back to back in `words`, in the order of their making. `slots` only helps an add
 * to find an equal stack: a record that no slot leads to counts all the same. */
typedef struct sample_bank {
    uint64_t *words;
    _Atomic uint32_t *slots; /* 1 + the first word of a record, or 0 */
    uint32_t word_count, slot_mask, value_count;
    _Atomic uint32_t words_used;
    uint32_t words_taken;
    _Atomic int64_t lost[MAX_SAMPLE_VALUES];
} sample_bank;

/* Lays an empty bank out in `size` bytes of zeros, aligned for 64-bit words. */
void flm_bank_init(sample_bank *bank, void *memory, size_t size, uint32_t value_count);

/* These two may run side by side and interrupt each other. Each takes `value_count` values, none
 * of them INT64_MIN, uses them up, and returns what flame_recorder_add() does. */
flame_status flm_bank_add(sample_bank *bank, const raw_stack *stack, int64_t *values);
flame_status flm_bank_lose(sample_bank *bank, int64_t *values);

/* A bank may instead hold records for good, each under an id. 0 is that of the lost values. These
 * may run side by side and interrupt each other too. */
uint32_t flm_bank_intern(sample_bank *bank, const raw_stack *stack);
flame_status flm_bank_add_to(sample_bank *bank, uint32_t id, int64_t *values);

/* The id in a slot, or 0. */
uint32_t flm_bank_id_at(const sample_bank *bank, uint32_t slot);
raw_stack flm_bank_stack(const sample_bank *bank, uint32_t id);

/* Moves a record's values out, and tells whether it had any. */
bool flm_bank_withdraw(sample_bank *bank, uint32_t id, int64_t *values);

/* Whether it may be an id of the bank's, as far as can be told without a search. */
bool flm_bank_has_id(const sample_bank *bank, uint32_t id, bool of_label_set);

/* The rest need the bank to themselves. */

/* Looks at the oldest record that has not been taken. False if there is none. */
bool flm_bank_peek(const sample_bank *bank, raw_stack *stack, int64_t *values);
void flm_bank_take(sample_bank *bank);

/* Copies the lost values, and tells whether there are any. */
bool flm_bank_lost(const sample_bank *bank, int64_t *values);

/* Async-signal-safe. */
void flm_bank_clear(sample_bank *bank);

#endif
