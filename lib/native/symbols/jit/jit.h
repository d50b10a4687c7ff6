/*
 * The names of a JIT compiler's code, from the files in which it lists them: /tmp/perf-PID.map and
 * jit-PID.dump. An address may hold several functions in turn, so every question has a time.
 */
#ifndef FLM_NATIVE_JIT_H
#define FLM_NATIVE_JIT_H

#include "process/maps.h"
#include "symbols/modules.h"

#define JIT_LATEST UINT64_MAX /* as a time */

typedef struct jit_answer {
    source_call call; /* without a name if no file has one; it lasts until the module's next use */
    uint64_t key;     /* equal answers about one address have equal keys */
    bool may_change;  /* the process runs, and may yet write what was there */
} jit_answer;

/* The module for all code of a process that has no file. */
flame_status flm_jit_module(module_set *set, int32_t pid, code_module **out);

/* A compiler announces its jitdump by mapping it. Any other file is passed over. */
flame_status flm_jit_notice_file(module_set *set, const mapped_file *file);

/* `time` is by CLOCK_MONOTONIC. */
flame_status flm_jit_find(module_set *set, code_place place, uint64_t time, jit_answer *out);

/* Whether an address may get another answer at another time. */
bool flm_jit_is_dated(const module_set *set, const code_module *module);

/* The process has ended: the next answers are from its files' last state. */
void flm_jit_ends(code_module *module);

/* Frees what was read. A later question reads it again. */
void flm_jit_forget(const flame_context *ctx, code_module *module);
void flm_jit_free(const flame_context *ctx, code_module *module);

#endif
