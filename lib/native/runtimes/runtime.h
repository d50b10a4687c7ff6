/*
 * Runtimes: what must be known of a language whose code is not in a binary.
 *
 * Capturing happens at the moment of the sample, and naming later, when an interpreter's frames are
 * long gone. A runtime sets only the hooks that it needs.
 */
#ifndef FLM_NATIVE_RUNTIME_H
#define FLM_NATIVE_RUNTIME_H

#include "process/threads.h"
#include "raw_sample.h"
#include "remarks.h"

struct assembler;

/* What was read of one thread. It lasts until the next call on the reader. */
typedef struct capture {
    const captured_frame *frames; /* leaf first */
    size_t frame_count;
    const flame_label *labels;
    size_t label_count;
    flame_str thread_name; /* or empty */
} capture;

/* Reads an interpreter's frames out of a process. It runs where samples are taken, which may be on
 * a thread of its own, so it shares nothing with the assembler. */
typedef struct frame_reader {
    /* `code` is what the process has mapped to run. `*out` stays NULL if it holds no such
     * interpreter; of one that cannot be read, `note` says why. */
    flame_status (*open)(const flame_context *ctx, int32_t pid, const mapped_file *code,
                         size_t count, void **out, flame_error *note);
    /* The thread stands still during this, so it only copies. */
    flame_status (*copy)(void *reader, int32_t tid, const machine_state *machine);
    /* The thread runs again: makes frames of the last copy. */
    flame_status (*resolve)(void *reader, capture *out);
    void (*close)(void *reader);
    /* Another for the same process. If `ctx` is async-signal-safe, so is its `copy`. */
    flame_status (*open_like)(const flame_context *ctx, const void *model, void **out);
    /* Reads what `copy` is likely to, while the thread still runs, and keeps none of it. */
    void (*rehearse)(void *reader, int32_t tid);
} frame_reader;

typedef struct runtime {
    const frame_reader *reader;
    /* Puts the frames that `reader` captured among the unwound sites in `to->unwinder.stack`. */
    flame_status (*weave)(struct assembler *to, const raw_stack *stack);

    /* Asked when a process's mappings have changed, until some runtime sets `*state`. */
    flame_status (*detect)(struct assembler *to, const process_state *process, void **state);
    /* Asked for a frame that is in no binary. If the runtime knows it, it appends the frame's sites
     * to `to->unwinder.stack`, sets `*is_known`, and steps to the caller. */
    flame_status (*step)(void *state, struct assembler *to, machine_state *machine, bool *is_known,
                         step_result *outcome);
    bool steps_in_binaries; /* it is also asked for code there that has no call-frame information */
    /* Told of each stack, whose sites are in `to->unwinder.stack`. */
    void (*observe)(void *state, struct assembler *to);
    void (*forget)(void *state);

    /* Asked for a name in any process's perf map or jitdump. `out` keeps its empty name unless the
     * runtime spells names that way. It may borrow from `room`. */
    flame_status (*respell)(const flame_context *ctx, const source_call *call, byte_buffer *room,
                            captured_frame *out);

    /* For a thread of which only the name is known: how its perf map spells names. */
    bool (*runs_on)(const thread_state *thread);
    spelling jit_spelling;
} runtime;

/* NULL past the end. */
const runtime *flm_runtime_at(size_t index);

/* By `runs_on`; or NULL. */
const runtime *flm_runtime_of(const thread_state *thread);

/* Sets `process->runtime`, if its mappings have changed and show one. */
flame_status flm_detect_runtime(struct assembler *to, process_state *process);
void flm_forget_runtime(process_state *process);

extern const runtime flm_jvm_runtime, flm_python_runtime, flm_node_runtime, flm_other_runtimes;

#endif
