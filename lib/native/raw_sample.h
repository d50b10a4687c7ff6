/*
 * A sample as it was taken, before anything in it is understood.
 *
 * It is plain data that borrows from its source, so it can be stored and replayed.
 */
#ifndef FLM_NATIVE_RAW_SAMPLE_H
#define FLM_NATIVE_RAW_SAMPLE_H

#include "unwind/rules.h"

#include <libflame/samples.h>

/* A chain is a row of 64-bit words, leaf first. These say whose addresses follow; at its start they
 * are the program's. They have Linux's values, so the kernel's chains are taken as they are. */
#define CHAIN_KERNEL ((uint64_t)-128)
#define CHAIN_USER ((uint64_t)-512)
#define CHAIN_LOWEST_MARK ((uint64_t)-4095)

/* A frame that has no address, such as an interpreter's. */
typedef struct captured_frame {
    flame_str name, module, file;
    uint32_t line, start_line;
    uint32_t kind, flags; /* as a flame_frame's */
    uint64_t anchor;      /* for its runtime, to find its place among native frames */
} captured_frame;

/* From the leaf to the root: `captured`, then `chain`, then what unwinding `machine` finds. */
typedef struct raw_stack {
    const captured_frame *captured;
    size_t captured_count;
    const struct runtime *captured_by; /* if set, it puts those in their places */
    flame_str chain;
    const machine_state *machine; /* or NULL */
    flame_str frame_pointers;     /* the program's chain, which may reach past the copied stack */
    bool is_in_kernel;            /* of which it has no frames */
} raw_stack;

typedef struct raw_value {
    uint32_t metric;
    uint64_t amount;
    bool is_counted; /* as one of "samples" */
    bool is_time;    /* nanoseconds on a processor */
} raw_value;

typedef struct raw_sample {
    int32_t pid, tid;
    uint32_t cpu;  /* or FLAME_NONE */
    uint64_t time; /* or 0 */
    raw_stack stack;
    const raw_value *values;
    size_t value_count;
    const flame_label *labels; /* beside those of its thread */
    size_t label_count;
    bool starts_wait; /* it was taken as the thread left its processor */
} raw_sample;

static inline uint64_t flm_word_at(flame_str words, size_t index)
{
    uint64_t value;
    memcpy(&value, words.data + index * sizeof value, sizeof value);
    return value;
}

static inline size_t flm_word_count(flame_str words)
{
    return words.len / sizeof(uint64_t);
}

#endif
