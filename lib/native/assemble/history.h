/* What the assembler remembers of a thread, and the calls among its files. */
#ifndef FLM_NATIVE_HISTORY_H
#define FLM_NATIVE_HISTORY_H

#include "assemble/assembler.h"

#define KERNEL_FRAME_NAME "[kernel]"

typedef struct held_wait {
    uint64_t start, end;
    thread_activity activity;
    bool has_stack;
    uint32_t first_site, depth; /* in `held_sites` */
} held_wait;

/* Times are 0 where they do not apply, or are not known. */
typedef struct thread_history {
    thread_face face;
    flame_labels_id labels_by_activity[ACTIVITY_COUNT]; /* FLAME_NONE until needed */
    site_list last_stack;

    uint64_t running_since;
    uint64_t ran_in_all, ran_since_sample;
    int64_t unweighed; /* of the time that it ran, what is not in the tree yet */
    uint64_t unweighed_since;
    uint64_t processors_met; /* a bit for each, modulo 64 */

    uint64_t waiting_since;
    thread_activity waits_as;
    uint64_t seen_waiting_at; /* with `last_stack` */
    uint64_t waited_in_all;
    bool has_worked;
    VECTOR(held_wait) held;
    site_list held_sites;
} thread_history;

/* ---- assembler.c ---- */

/* Sees to it that `thread->history` is there. */
flame_status flm_keep_history(assembler *self, thread_state *thread);

/* Puts the sites of a raw stack in `self->unwinder.stack`. */
flame_status flm_find_sites(assembler *self, const thread_state *thread, const raw_stack *stack);

/* Copies those to the thread's `last_stack`. */
flame_status flm_keep_stack(assembler *self, thread_history *history);

/* Replaces `out` by the frames of a stack and the thread's root, leaf first. */
flame_status flm_name_thread_stack(assembler *self, thread_state *thread, uint32_t cpu,
                                   const site_list *stack, frame_list *out);

/* Puts in `self->frames` what the thread's last stack and `next` have in common. */
flame_status flm_name_shared_stack(assembler *self, thread_state *thread, const site_list *next,
                                   bool may_share_leaf);

/* Adds a leaf to `self->frames` that says what the time was. */
flame_status flm_add_leaf(assembler *self, const char *name, uint32_t kind);

/* Adds `self->frames` with the weights that are set in `self->values`, and clears those. The
 * thread's stack must have been named last. */
flame_status flm_add_values(assembler *self, thread_state *thread, thread_activity activity,
                            uint64_t time, uint64_t duration);

/* The same, with the labels and time of a raw sample. */
flame_status flm_add_sample_values(assembler *self, thread_state *thread, thread_activity activity,
                                   const raw_sample *sample, uint64_t duration);

/* ---- account.c ---- */

/* Counts the time that a thread has run up to `time`. */
void flm_count_running(assembler *self, thread_state *thread, uint64_t time);

/* Tells of a sample of `period` nanoseconds, whose sites have just been found. */
flame_status flm_account_sample(assembler *self, thread_state *thread, const raw_sample *sample,
                                uint64_t period);

/* Adds what is left of the time that a thread ran. */
flame_status flm_close_thread_account(assembler *self, thread_state *thread, uint64_t time);
void flm_pass_account_to_parent(assembler *self, process_state *process);

/* Adds the time that the kernel has counted for each process, and no thread has. */
flame_status flm_reconcile(assembler *self, uint64_t time, bool is_last);

void flm_remark_on_account(const assembler *self, remark_list *out);

/* ---- waits.c ---- */

/* Tells of a sample, whose sites have just been found. */
flame_status flm_wait_sees_sample(assembler *self, thread_state *thread, const raw_sample *sample);

/* Adds all the thread's waits, and ends one that goes on at `time`. */
flame_status flm_settle_waits(assembler *self, thread_state *thread, uint64_t time);

void flm_remark_on_waits(const assembler *self, remark_list *out);

#endif
