/*
 * Replaying perf's records into a tree, be they from a file or from the kernel.
 *
 * Millions of frames hold only thousands of distinct addresses. So all the work on an address is
 * done once, for its "place": a module and an offset, with its frames and its rule for unwinding.
 * A small cache leads from a process's address straight to the place. A stack is first a list of
 * places, which outlive any tree, and becomes frames only as it is added.
 */
#ifndef FLM_NATIVE_SESSION_H
#define FLM_NATIVE_SESSION_H

#include "perf/records.h"
#include "perf/rules.h"
#include "symbols/space.h"

typedef VECTOR(uint32_t) place_list; /* leaf first */

typedef struct known_place {
    unwind_rule rule;
    uint32_t epoch;                    /* in which the frames were interned, twice, plus is_jvm */
    uint32_t first_frame, frame_count; /* in `place_frames` */
    bool is_named;
    code_place code;
    Dwarf_Frame *general; /* for RULE_GENERAL */
} known_place;

enum { CACHED_ADDRESSES = 1 << 15, COMM_SIZE = 64 };

typedef struct cached_address {
    uint64_t address;
    uint32_t version; /* of the space, twice, plus is_return */
    uint32_t place;
} cached_address;

typedef struct wait_span {
    uint64_t start, end;
} wait_span;

typedef struct thread_state {
    int32_t pid, tid;
    char comm[COMM_SIZE]; /* empty if unknown */
    bool is_alive;
    struct thread_state *leader;
    address_space space; /* these two count only in a leader */
    uint32_t living_threads;

    uint32_t epoch, cpu; /* for which the next three hold */
    flame_frame_id root;
    flame_labels_id labels;
    bool is_jvm;

    uint64_t in_since, out_since; /* 0 if it is not, or that is unknown */
    uint64_t ran;                 /* on a processor, since the last sample */
    place_list stack;             /* of that sample */
    uint64_t waits_there_at;      /* a time at which it was waiting with that stack, or 0 */
    VECTOR(wait_span) unplaced;

    byte_buffer deferred; /* samples that wait for the rest of their stacks */
} thread_state;

typedef struct session {
    module_set modules;
    frame_namer namer;
    event_set events;
    const char *event_filter;
    bool is_sampler, reads_first_event_only, weighs_waits;
    int64_t clock_offset;

    flame_tree *tree;
    uint32_t epoch, thread_epoch; /* go up when the tree, or also any thread's name, changes */
    uint32_t count_metric, cpu_metric, wait_metric, wall_metric;
    VECTOR(int64_t) values;
    id_map counter_index;
    VECTOR(uint64_t) counters;

    address_space kernel;
    uint32_t versions;
    VECTOR(thread_state *) threads;
    id_map by_tid;
    thread_state *last_thread;

    VECTOR(known_place) places;
    cached_address *cache;
    frame_list place_frames;
    place_list stack;
    frame_list frames, other_frames;

    uint64_t latest_time, last_period;
    struct {
        uint64_t lost, unwound, past_copy, strayed, waited, guessed;
    } tally;
    flame_error remark;
} session;

/* ---- replay.c ---- */

/* Free it whatever the outcome. */
flame_status flm_session_init(session *self, const flame_context *ctx, const flame_args *args);
void flm_session_free(session *self);

/* Sets the tree to add to. Call it with NULL before that tree goes. */
void flm_session_use(session *self, flame_tree *tree);

/* A record_fn. FLAME_ERR_FORMAT means that the record is too short, or weighs too much. */
flame_status flm_replay(void *user, perf_record record);

/* Adds what is still waiting for a later record. */
flame_status flm_session_finish(session *self, uint64_t time);

/* NULL past the end. */
const char *flm_session_remark(session *self, size_t index);

/* ---- threads.c ---- */

flame_status flm_thread(session *self, int32_t pid, int32_t tid, thread_state **out);
void flm_set_alive(thread_state *thread, bool is_alive);
void flm_name_thread(session *self, thread_state *thread, flame_str comm);

/* Call it after a change of mappings. */
void flm_space_changed(session *self, address_space *space);

/* For the records that tell of threads and mappings. */
flame_status flm_track(session *self, perf_record record);
void flm_threads_free(session *self);

/* ---- stacks.c ---- */

/* Puts a sample's stack in `self->stack`. */
flame_status flm_find_stack(session *self, const perf_event *event, thread_state *thread,
                            const perf_sample *sample);

/* Appends to it a call chain, or what unwinding finds. */
flame_status flm_append_chain(session *self, thread_state *thread, flame_str chain);
flame_status flm_append_unwound(session *self, thread_state *thread, const machine_state *start,
                                step_result *outcome);
void flm_stack_places_free(session *self);

/* ---- weights.c ---- */

/* Decides on an event's metric, and adds it. */
flame_status flm_choose_metric(session *self, perf_event *event);

/* Replaces `out` by the frames of a stack, leaf first, and the thread's root. */
flame_status flm_name_stack(session *self, thread_state *thread, uint32_t cpu,
                            const place_list *stack, frame_list *out);

/* Adds `self->stack` with the period of an event. */
flame_status flm_add_period(session *self, perf_event *event, thread_state *thread,
                            const perf_sample *sample, uint64_t period);
flame_status flm_add_lost(session *self, uint64_t count, uint64_t time);

/* Adds frames, leaf first, with the weights that are set in `self->values`, and clears those. */
flame_status flm_add_values(session *self, const frame_list *frames, flame_labels_id labels,
                            uint64_t time, uint64_t duration);

/* ---- waits.c ---- */

flame_status flm_note_switch(session *self, thread_state *thread, bool is_out, uint64_t time);

/* Makes `self->stack` the thread's last. */
flame_status flm_keep_stack(session *self, thread_state *thread, uint64_t waits_there_at);

/* Tells of a sample, whose stack is `self->stack`. */
flame_status flm_note_sample(session *self, const perf_event *event, thread_state *thread,
                             uint64_t time);

/* Adds all the thread's waits, and ends one that goes on at `time`. */
flame_status flm_settle_waits(session *self, thread_state *thread, uint64_t time);

#endif
