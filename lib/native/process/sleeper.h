/*
 * Looking at a thread that is asleep, without stopping it.
 *
 * /proc gives its stack pointer and instruction, and whoever may read those may read its memory.
 */
#ifndef FLM_NATIVE_SLEEPER_H
#define FLM_NATIVE_SLEEPER_H

#include "raw_sample.h"

enum { MOST_STACK_BYTES = 64 * 1024, MOST_KERNEL_FRAMES = 32 };

typedef struct sleeper {
    machine_state machine; /* its stack lies in `bytes` */
    bool waits_for_disk;
    char bytes[MOST_STACK_BYTES];
    char kernel_text[2048];
} sleeper;

/* The architecture of this machine, or NULL if its stacks cannot be unwound. */
const architecture *flm_own_architecture(void);

/* False if the thread runs, or may not be looked at. */
bool flm_look_at_sleeper(int32_t pid, int32_t tid, size_t stack_bytes, sleeper *out);

/* Returns how many frames there are, whose names lie in `seen`. Only root gets any. */
size_t flm_kernel_frames(int32_t pid, int32_t tid, sleeper *seen,
                         captured_frame out[MOST_KERNEL_FRAMES]);

/* The registers of this machine that perf_event_open is asked for, or 0. */
#if defined(__x86_64__)
#define SAMPLED_REGISTERS UINT64_C(0xFF01FF)
#elif defined(__aarch64__)
#define SAMPLED_REGISTERS UINT64_C(0x1FFFFFFFF)
#else
#define SAMPLED_REGISTERS UINT64_C(0)
#endif

#endif
