/*
 * The source that samples with perf_event_open.
 *
 * The kernel hands an event on to new threads and children only if it is bound to one processor. So
 * each thread gets an event for each processor, and all those of one processor write to one ring.
 * A drain copies the rings into the queue, and from there on all is as for a perf.data file.
 */
#ifndef FLM_NATIVE_PERF_EVENTS_H
#define FLM_NATIVE_PERF_EVENTS_H

#include "sources/perf/translator.h"
#include "sources/perf_events/counters.h"
#include "sources/perf_events/keepers.h"
#include "sources/perf_events/rings.h"
#include "sources/source.h"

/* The order of the events. The second is there only for the stacks of waits. */
enum { CLOCK_EVENT, SWITCH_EVENT, MOST_LIVE_EVENTS };

typedef struct perf_events {
    assembler *to;
    perf_translator translator;
    record_queue queue;
    record_feed feed;
    uint64_t last_enqueued_time;

    counter counter; /* which takes the clock's place, if it has a name */
    uint64_t frequency;
    uint64_t lost_in_tree;   /* of the lost samples, those that have been added */
    uint64_t events_in_tree; /* what all samples so far weigh */
    bool may_start_threads, waits_for_exec;
    uint64_t varied_at;

    ring_set rings;
    descriptor_list descriptors[MOST_LIVE_EVENTS]; /* but for those of the rings and the keepers */
    keeper_set keepers;

    /* A thread that started during the attaching may have both inherited events and its own. Then
     * this has the one event that counts, by thread, processor and kind. */
    bool has_double_events;
    id_map counted_events;
} perf_events;

/* ---- events.c ---- */

/* Sets up the events, with the best settings that the kernel allows. */
flame_status flm_choose_events(perf_events *self, size_t ring_bytes, flame_error *err);

/* A descriptor, or -1 with errno. */
int flm_open_event(struct perf_event_attr *attr, int32_t tid, int cpu);

/* Tries an event on this thread. Returns 0 or an errno. */
int flm_try_event(struct perf_event_attr attr, int cpu);

/* Explains an errno of that call, for a process or 0. Returns FLAME_ERR_IO. */
flame_status flm_refuse_events(int code, int32_t pid, flame_error *err);

/* Gives the clock another period, so that no loop stays in step with it. */
void flm_vary_period(perf_events *self, uint64_t time);

void flm_disable_events(perf_events *self);

static inline bool flm_counts_events(const perf_events *self)
{
    return self->counter.name[0] != '\0';
}

/* ---- counting.c ---- */

/* Takes the option "event". */
flame_status flm_start_counting(perf_events *self, const source_request *request);

/* Call these at the start and the end of a drain, for a counter. */
flame_status flm_add_counter_metrics(perf_events *self, uint32_t *metric);
flame_status flm_add_missed_events(perf_events *self, uint32_t metric, bool is_last);

void flm_remark_on_counting(const void *source, remark_list *out);

/* ---- attach.c ---- */

/* Opens the events, and tells of the threads that are running already. */
flame_status flm_attach_events(perf_events *self, const source_request *request);
void flm_close_events(perf_events *self);

/* ---- peek.c ---- */

/* Finds the stacks of waiting threads that have none yet. */
flame_status flm_look_at_waits(perf_events *self);

#endif
