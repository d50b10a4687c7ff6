/* The assembler turns what a source reports into a tree. This is all that a source may call. */
#ifndef FLM_NATIVE_ASSEMBLER_H
#define FLM_NATIVE_ASSEMBLER_H

#include "assemble/late_names.h"
#include "names/functions.h"
#include "process/threads.h"
#include "runtimes/advice.h"
#include "unwind/unwinder.h"

/* The metrics that the assembler fills in by itself. Each may be FLAME_NONE. */
typedef struct known_metrics {
    uint32_t samples, cpu, off_cpu, wall;
} known_metrics;

/* The values of the label "state". */
typedef enum {
    ACTIVITY_RUNNING,
    ACTIVITY_RUNNABLE,
    ACTIVITY_SLEEPING,
    ACTIVITY_DISK,
    ACTIVITY_IDLE,
    ACTIVITY_COUNT
} thread_activity;

/* Why CPU time has no sample. */
typedef enum { GAP_KERNEL, GAP_UNSAMPLED, GAP_CHILDREN, GAP_LOST, GAP_COUNT } gap_cause;

/* A live source sets the first two fields, and account.c keeps the rest. All are nanoseconds. */
typedef struct cpu_account {
    uint64_t period;   /* between samples; 0 if no account is kept */
    bool hides_kernel; /* samples that fall in the kernel are dropped */
    uint64_t lost_at, reconciled_at;
    uint64_t overweight; /* that is in the tree but was not run, and comes off the next gaps */
    uint64_t uncounted;  /* the part of a period that "samples" lacks */
    uint64_t sampled, gaps[GAP_COUNT];
} cpu_account;

typedef struct assembler {
    const flame_context *ctx;
    module_set modules;
    thread_table threads;
    unwinder unwinder;
    stack_namer names;
    late_samples late;

    bool weighs_time;    /* as a live source does, unless it clears this and adds its own metrics */
    const char *weighed; /* what remarks give shares of, if not time or samples */
    bool keeps_interpreter;
    bool weighs_waits;
    bool follows_switches;    /* the source tells of every one */
    int64_t clock_offset;     /* from the source's times to those of the clock */
    int64_t namespace_offset; /* from the source's times to our CLOCK_MONOTONIC */
    uint64_t starts_at, drained_at;
    bool is_over;
    const char *program; /* the path of the first process's binary, or NULL */
    cpu_account account;

    flame_tree *tree;
    bool keeps_labels;
    known_metrics metrics;
    VECTOR(int64_t) values; /* of the sample in the making, by metric */
    frame_list frames, other_frames;
    VECTOR(flame_label) labels;
    const thread_state *sampled; /* whose stack is being unwound, and its time */
    uint64_t sampled_at;
    struct {
        uint64_t allowed_at;  /* or 0 */
        uint64_t needed_at;   /* when a runtime first read names from its process; or 0 */
        uint64_t ran, ran_at; /* the program's CPU time, and when it was last seen to grow */
    } hurry;
    remark_list notes;
    advice_tally advice;

    struct {
        uint64_t waited, waited_without_stack, idled;
    } tally;
} assembler;

/* Takes the options of files and of naming. Free it whatever the outcome. */
flame_status flm_assembler_init(assembler *self, const flame_context *ctx, const flame_args *args);
void flm_assembler_free(assembler *self);

/* Sets the tree to add to. Call it with NULL before that tree goes. */
void flm_assembler_use(assembler *self, flame_tree *tree);

flame_status flm_add_metric(assembler *self, flame_metric metric, uint32_t *index);

/* Adds "off-cpu" and "wall", if waits are weighed. */
flame_status flm_add_wait_metrics(assembler *self);

/* Adds all the metrics of a recording by the clock. */
flame_status flm_add_clock_metrics(assembler *self);

/* FLAME_ERR_FORMAT if a value is too large. */
flame_status flm_assemble(assembler *self, const raw_sample *sample);

/* Its two halves, for a source that learns a sample's values later. The first puts the frames in
 * `self->frames`. The second takes the values from `self->values`, and clears those. */
flame_status flm_place_sample(assembler *self, const raw_sample *sample, flame_labels_id *labels);
flame_status flm_add_placed(assembler *self, const flame_frame_id *frames, size_t depth,
                            flame_labels_id labels, uint64_t time);

/* Adds `self->values` under a frame such as "[lost]" alone, and clears them. */
flame_status flm_add_unplaced(assembler *self, const char *name);

static inline bool flm_is_recording(const assembler *self, uint64_t time)
{
    return time >= self->starts_at && !self->is_over;
}

/* For a source that reads a thread's clock, and tells of no switches. */
flame_status flm_note_run(assembler *self, thread_state *thread, uint64_t length, uint64_t end);

static inline bool flm_is_probed(const process_state *process, uint64_t time)
{
    return process->probed_since && time >= process->probed_since;
}

/* ---- Waits ---- */

/* A thread comes onto a processor, or leaves it. `cpu` may be FLAME_NONE. */
flame_status flm_note_activity(assembler *self, thread_state *thread, thread_activity activity,
                               uint32_t cpu, uint64_t time);

/* Whether a thread is asleep, with a stack that is not known. */
bool flm_waits_unseen(const thread_state *thread);

/* Gives such a wait the stack that the thread was seen with at `time`. */
flame_status flm_note_waiting_stack(assembler *self, thread_state *thread, const raw_stack *stack,
                                    thread_activity activity, uint64_t time);

/* For a source that samples waits: adds one that began at the sample's time, with its labels. */
flame_status flm_assemble_wait(assembler *self, const raw_sample *sample, thread_activity activity,
                               uint64_t length);

/* ---- Starts and ends ---- */

/* The time of a live source. It is safe in a signal handler. */
uint64_t flm_now(const assembler *self);

/* Leaves out of the account what a process that was there before has used so far. */
void flm_open_account(process_state *process);

/* Samples and switches before this time are passed over. */
void flm_assembler_begin(assembler *self, uint64_t time);

/* Drops its mappings and runtime, as an exec does. */
void flm_forget_program(assembler *self, process_state *process);

flame_status flm_note_exec(assembler *self, thread_state *thread, uint64_t time);
flame_status flm_note_exit(assembler *self, thread_state *thread, uint64_t time);

/* Records were lost, up to or from about this time. */
void flm_note_loss(assembler *self, uint64_t time);

/* Begins a drain, which may take long enough for the clocks to run on. */
void flm_read_process_clocks(assembler *self, uint64_t time, bool is_last);

/* Ends a drain. The last adds all that is still open; after it, only lives are followed. */
flame_status flm_assembler_catch_up(assembler *self, uint64_t time, bool is_last);

/* ---- hurry.c ---- */

/* All drains from now on go into one tree, so samples may wait for their names until the last. */
flame_status flm_allow_late_names(assembler *self, bool is_before_launch);

/* Whether drains should follow closely on each other. */
bool flm_is_hurried(const assembler *self);

/* Decides whether the next drain puts off reading symbols. */
void flm_plan_drain(assembler *self);

/* ---- Remarks ---- */

/* Leaves a remark for the user. */
void flm_note_once(assembler *self, const char *message);

void flm_assembler_remarks(assembler *self, remark_list *out);

#endif
