/* Opening events on every thread, those that start meanwhile included. */
#include "plugin/messages.h"
#include "process/census.h"
#include "sources/perf_events/perf_events.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

/* Without a helper, a ring must last while a binary is opened. All of them are locked in memory. */
enum { LARGEST_RING = 8 << 20, ALL_RINGS = 128 << 20, SMALLEST_RING = 128 << 10 };

/* Samples at a fixed count of events come in bursts, and need this many times the room. */
enum { BURST_FACTOR = 8 };

/* After the first, a round finds only what has started during the one before. */
enum { MOST_ROUNDS = 6 };

typedef struct attachment {
    perf_events *events;
    size_t ring_bytes;
    size_t most_descriptors; /* of each kind, before they go to a keeper */
    id_list threads;
    size_t followed;
    flame_error *err;
} attachment;

/* Returns 0 or an errno. FLAME_ERR_LIMIT stands in `*status` if a ring cannot be had. */
static int open_on(attachment *self, uint32_t kind, int32_t tid, ring *target, flame_status *status)
{
    perf_events *events = self->events;
    const flame_context *ctx = events->to->ctx;
    event_set *set = &events->translator.events;
    descriptor_list *descriptors = &events->descriptors[kind];
    if (events->may_start_threads && descriptors->count >= self->most_descriptors)
        flm_hand_to_keeper(ctx, &events->keepers, descriptors);
    *status = VECTOR_RESERVE(ctx, descriptors, descriptors->count + 1);
    if (*status != FLAME_OK)
        return 0;
    int descriptor = flm_open_event(&set->events.items[kind].attr, tid, target->cpu);
    if (descriptor < 0)
        return errno;
    if (target->page || !flm_ring_map(&events->rings, target, descriptor, self->ring_bytes))
        descriptors->items[descriptors->count++] = descriptor;
    if (!target->page) {
        *status = FLAME_ERR_LIMIT;
        return 0;
    }
    uint64_t id = 0;
    bool owns_ring = target->descriptor == descriptor;
    if ((!owns_ring && ioctl(descriptor, PERF_EVENT_IOC_SET_OUTPUT, target->descriptor) != 0) ||
        ioctl(descriptor, PERF_EVENT_IOC_ID, &id) != 0)
        return errno;
    *status = flm_map_put(ctx, &set->by_id, id, kind);
    return 0;
}

/* `process` is NULL for this thread. */
static flame_status follow_thread(attachment *self, int32_t tid, const process_state *process)
{
    ring_set *rings = &self->events->rings;
    for (uint32_t kind = 0; kind < self->events->translator.events.events.count; kind++) {
        for (size_t i = 0; i < rings->by_cpu.count; i++) {
            flame_status status;
            int code = open_on(self, kind, tid, &rings->by_cpu.items[i], &status);
            TRY(status);
            /* A child may belong to another user, as one of sudo does. */
            bool is_off_limits = code == EACCES && process && !process->was_asked_for;
            if (code == ESRCH || is_off_limits)
                return FLAME_OK;
            if (code && code != ENODEV)
                return flm_refuse_events(code, process ? process->pid : 0, self->err);
        }
    }
    return FLAME_OK;
}

/* The kernel swaps the events of a parent and a child that has inherited them all. Each change of
 * the period would then cost the child a sample, so this thread gets one that is not inherited. */
static flame_status follow_children(attachment *self)
{
    descriptor_list *clocks = &self->events->descriptors[CLOCK_EVENT];
    TRY(follow_thread(self, 0, NULL));
    TRY(VECTOR_RESERVE(self->events->to->ctx, clocks, clocks->count + 1));
    struct perf_event_attr idle = {.size = sizeof idle,
                                   .type = PERF_TYPE_SOFTWARE,
                                   .config = PERF_COUNT_SW_DUMMY,
                                   .disabled = true,
                                   .exclude_kernel = true,
                                   .exclude_hv = true};
    int descriptor = flm_open_event(&idle, 0, -1);
    if (descriptor < 0)
        return flm_refuse_events(errno, 0, self->err);
    clocks->items[clocks->count++] = descriptor;
    return FLAME_OK;
}

/* A new thread inherits events only if its parent had them by then, so the search is repeated. */
static flame_status follow_processes(attachment *self)
{
    thread_table *table = &self->events->to->threads;
    self->followed = 0;
    for (int round = 0; round < MOST_ROUNDS; round++) {
        TRY(flm_find_new_threads(table, &self->threads));
        if (self->followed == self->threads.count)
            break;
        self->events->has_double_events = round > 0;
        for (; self->followed < self->threads.count; self->followed++) {
            int32_t tid = self->threads.items[self->followed];
            TRY(follow_thread(self, tid, flm_known_thread(table, tid)->process));
        }
    }
    for (size_t i = 0; i < self->events->rings.by_cpu.count; i++) {
        if (self->events->rings.by_cpu.items[i].page)
            return FLAME_OK;
    }
    return flm_refuse_events(ESRCH, table->first_pid, self->err);
}

static flame_status note_first_activity(assembler *to, int32_t tid)
{
    thread_state *thread = flm_known_thread(&to->threads, tid);
    if (!thread)
        return FLAME_OK;
    task_status status = flm_task_status(thread->process->pid, tid);
    if (flm_is_dead(&status))
        return flm_note_exit(to, thread, to->starts_at);
    thread_activity activity = status.state == 'R' ? ACTIVITY_RUNNING : ACTIVITY_SLEEPING;
    return flm_note_activity(to, thread, activity, FLAME_NONE, to->starts_at);
}

/* The mappings are read once the events are on, so that none falls between the two. */
static flame_status describe_processes(attachment *self)
{
    assembler *to = self->events->to;
    for (size_t i = 0; i < to->threads.processes.count; i++) {
        process_state *process = to->threads.processes.items[i];
        flame_status status = flm_space_read(&to->modules, &process->space, process->pid);
        TRY(status == FLAME_ERR_IO ? FLAME_OK : status);
    }
    for (size_t i = 0; i < to->threads.processes.count; i++)
        flm_open_account(to->threads.processes.items[i]);
    flm_assembler_begin(to, flm_now(to));
    self->events->varied_at = to->starts_at;
    for (size_t i = 0; i < self->threads.count; i++)
        TRY(note_first_activity(to, self->threads.items[i]));
    return flm_look_at_waits(self->events);
}

static flame_status open_all(attachment *self)
{
    perf_events *events = self->events;
    TRY(flm_choose_events(events, self->ring_bytes, self->err));
    if (self->ring_bytes > SMALLEST_RING &&
        self->ring_bytes * events->rings.by_cpu.count > ALL_RINGS)
        return FLAME_ERR_LIMIT;
    return events->waits_for_exec ? follow_children(self) : follow_processes(self);
}

static flame_status attach(attachment *self, const source_request *request)
{
    perf_events *events = self->events;
    flame_status status = flm_rings_prepare(&events->rings);
    TRY(status == FLAME_ERR_IO ? flm_refuse_events(errno, 0, self->err) : status);
    TRY(flm_add_live_processes(&events->to->threads, request->pids, request->pid_count,
                               &self->threads, self->err));
    for (status = open_all(self); status == FLAME_ERR_LIMIT; status = open_all(self)) {
        flm_close_events(events);
        self->ring_bytes /= 2;
        if (self->ring_bytes >= SMALLEST_RING)
            continue;
        flm_errorf(self->err, FLAME_ERR_IO,
                   "cannot lock memory for samples; allow more with \"ulimit -l\", or with "
                   "\"sudo sysctl kernel.perf_event_mlock_kb=2048\"");
        self->err->os_error = EPERM;
        return FLAME_ERR_IO;
    }
    TRY(status);
    if (events->may_start_threads)
        flm_rings_start_helper(&events->rings);
    return events->waits_for_exec ? FLAME_OK : describe_processes(self);
}

flame_status flm_attach_events(perf_events *self, const source_request *request)
{
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    size_t ring_bytes = self->rings.stack_bytes ? LARGEST_RING : LARGEST_RING / 8;
    if (self->counter.period)
        ring_bytes *= BURST_FACTOR;
    attachment job = {.events = self,
                      .ring_bytes = ring_bytes,
                      .most_descriptors =
                          (size_t)(files.rlim_cur / 4), /* the host needs some too */
                      .err = request->err};
    flame_status status = attach(&job, request);
    VECTOR_FREE(self->to->ctx, &job.threads);
    return status;
}

void flm_close_events(perf_events *self)
{
    flm_keepers_free(self->to->ctx, &self->keepers);
    for (int kind = 0; kind < MOST_LIVE_EVENTS; kind++) {
        descriptor_list *descriptors = &self->descriptors[kind];
        while (descriptors->count)
            close(descriptors->items[--descriptors->count]);
    }
    flm_rings_unmap(&self->rings);
}
