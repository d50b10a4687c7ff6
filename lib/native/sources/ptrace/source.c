/*
 * The source that samples with ptrace, alone or beside perf_event_open.
 *
 * Beside perf it takes only the processes that hold an interpreter, whose frames must be read while
 * a thread stands still. If the program itself does, it takes all, and perf is stopped.
 */
#include "sources/source.h"

#include "clock.h"
#include "process/census.h"
#include "sources/ptrace/prober.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

typedef struct ptrace_source {
    const flame_context *ctx;
    prober prober;
    probe_log log;
    size_t next_event; /* of the log; those before it have been handed on */
    int poller;
    void *perf;      /* the state of that source, or NULL */
    bool needs_perf; /* still */
} ptrace_source;

/* ---- Starting ---- */

static flame_status refuse(int code, int32_t pid, flame_error *err)
{
    int32_t tracer = pid ? flm_status_number(pid, "TracerPid:") : 0;
    if (tracer)
        flm_errorf(err, FLAME_ERR_IO,
                   "process %" PRId32 " is held by a debugger or another profiler, %s (%" PRId32
                   "); detach that first",
                   pid, flm_task_status(tracer, tracer).name, tracer);
    else if (pid == getpid())
        flm_errorf(err, FLAME_ERR_IO, "ptrace cannot sample the process that it runs in");
    else if (pid)
        flm_errorf(err, FLAME_ERR_IO,
                   "process %" PRId32 " may not be traced: it is another user's, or "
                   "kernel.yama.ptrace_scope allows only your own children; use sudo, or start the "
                   "container with \"--cap-add SYS_PTRACE\"",
                   pid);
    else if (code == EOPNOTSUPP)
        flm_errorf(err, FLAME_ERR_IO, "sampling by ptrace needs x86-64 or aarch64");
    else
        flm_errorf(err, FLAME_ERR_IO,
                   "the system forbids ptrace; start the container with \"--cap-add SYS_PTRACE\"");
    err->os_error = code;
    return FLAME_ERR_IO;
}

/* Reading a process's memory takes the same permission as tracing it. */
static bool may_trace(int32_t pid)
{
    char byte;
    errno = 0;
    flm_read_memory(flm_living_thread(pid), 0, &byte, 1);
    return errno != EPERM && pid != getpid() && !flm_status_number(pid, "TracerPid:");
}

static flame_status offer_processes(ptrace_source *self, assembler *to)
{
    for (size_t i = 0; i < to->threads.processes.count; i++) {
        process_state *process = to->threads.processes.items[i];
        if (!process->living_threads || process->offered_version == process->space.version)
            continue;
        process->offered_version = process->space.version;
        bool is_target = process->was_asked_for || process->pid == to->threads.first_pid;
        if (!self->needs_perf || may_trace(process->pid))
            TRY(flm_prober_offer(&self->prober, process->pid, is_target));
    }
    return FLAME_OK;
}

static flame_status watch_descriptor(const ptrace_source *self, int descriptor)
{
    struct epoll_event readable = {.events = EPOLLIN};
    return epoll_ctl(self->poller, EPOLL_CTL_ADD, descriptor, &readable) == 0 ? FLAME_OK
                                                                              : FLAME_ERR_IO;
}

static flame_status start_prober(ptrace_source *self, assembler *to, const source_request *request)
{
    prober *probe = &self->prober;
    uint64_t frequency = (uint64_t)flame_args_int(request->args, "frequency");
    probe->period = frequency ? NANOSECONDS_PER_SECOND / frequency : SHORTEST_USUAL_PERIOD;
    probe->adapts_period = !frequency;
    probe->stack_bytes = (size_t)flame_args_int(request->args, "stack-bytes");
    probe->weighs_waits = to->weighs_waits;
    probe->namespace_offset = to->namespace_offset;
    probe->launcher = request->pid_count ? 0 : (int32_t)syscall(SYS_gettid);
    probe->may_adopt = request->may_adopt && probe->launcher;
    probe->samples_all = !self->needs_perf;
    if (!self->needs_perf)
        to->account.period = probe->period;
    TRY(watch_descriptor(self, probe->due));
    TRY(flm_prober_start(probe));
    return offer_processes(self, to);
}

static void prepare(ptrace_source *self, const flame_context *ctx)
{
    self->ctx = ctx;
    self->prober.ctx = ctx;
    self->log.ctx = ctx;
    self->poller = epoll_create1(EPOLL_CLOEXEC);
    self->prober.due = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
}

static flame_status find_processes(assembler *to, const source_request *request)
{
    thread_table *table = &to->threads;
    id_list found = {0};
    flame_status status =
        flm_add_live_processes(table, request->pids, request->pid_count, &found, request->err);
    if (status == FLAME_OK)
        status = flm_find_new_threads(table, &found);
    VECTOR_FREE(to->ctx, &found);
    TRY(status);
    for (size_t i = 0; i < table->processes.count; i++) {
        process_state *process = table->processes.items[i];
        if (process->was_asked_for && !may_trace(process->pid))
            return refuse(EPERM, process->pid, request->err);
        flm_open_account(process);
    }
    flm_assembler_begin(to, flm_now(to));
    return FLAME_OK;
}

static flame_status start_alone(ptrace_source *self, assembler *to, const source_request *request)
{
    int code = flm_ptrace_refusal();
    if (code)
        return refuse(code, 0, request->err);
    TRY(find_processes(to, request));
    return start_prober(self, to, request);
}

static flame_status start_ptrace(void *source, assembler *to, const source_request *request)
{
    prepare(source, to->ctx);
    return start_alone(source, to, request);
}

static void free_perf(ptrace_source *self)
{
    if (self->perf)
        flm_perf_events_source.free(self->perf);
    flm_free(self->ctx, self->perf, 1, flm_perf_events_source.size);
    self->perf = NULL;
}

static flame_status fall_back(ptrace_source *self, assembler *to, const source_request *request)
{
    flame_error *err = request->err;
    flame_error of_perf = *err;
    *err = (flame_error){0};
    free_perf(self);
    to->follows_switches = false;
    to->account.hides_kernel = false;
    flame_status status = start_alone(self, to, request);
    if (status == FLAME_ERR_IO && flm_ptrace_refusal())
        *err = of_perf;
    flm_note_once(to, "perf_event_open is refused here, so this is sampled by ptrace: there are no "
                      "kernel frames, and fewer samples");
    return status;
}

/* A drain may be busy with symbols for long, and an interpreter would lack its frames meanwhile. If
 * this fails, the drain offers the process again. */
static void hear_of_process(void *user, int32_t pid)
{
    ptrace_source *self = user;
    uint64_t cpu;
    if (self->prober.has_thread && flm_process_cpu(pid, &cpu) && may_trace(pid))
        flm_prober_post(&self->prober, pid);
}

static flame_status start_either(void *source, assembler *to, const source_request *request)
{
    ptrace_source *self = source;
    const source_type *perf = &flm_perf_events_source;
    prepare(self, to->ctx);
    self->perf = flm_alloc_zeroed(to->ctx, 1, perf->size);
    if (!self->perf)
        return FLAME_ERR_MEMORY;
    source_request listening = *request;
    listening.listener = (process_listener){hear_of_process, self};
    flame_status status = perf->start(self->perf, to, &listening);
    if (status == FLAME_ERR_IO && request->err->os_error != ESRCH)
        return fall_back(self, to, request);
    TRY(status);
    self->needs_perf = true;
    TRY(watch_descriptor(self, perf->descriptor(self->perf)));
    return flm_ptrace_refusal() ? FLAME_OK : start_prober(self, to, request);
}

static int descriptor(const void *source)
{
    return ((const ptrace_source *)source)->poller;
}

static void stop(void *source)
{
    ptrace_source *self = source;
    self->prober.is_stopped = true;
    if (self->perf)
        flm_perf_events_source.stop(self->perf);
}

static void free_source(void *source)
{
    ptrace_source *self = source;
    free_perf(self); /* first, as its thread calls the prober */
    flm_prober_free(&self->prober);
    flm_log_free(&self->log);
    if (self->prober.due >= 0)
        close(self->prober.due);
    if (self->poller >= 0)
        close(self->poller);
}

/* ---- Draining ---- */

static flame_status end_process(assembler *to, int32_t pid, uint64_t time)
{
    const process_state *process = flm_known_process(&to->threads, pid);
    for (size_t i = to->threads.threads.count; process && process->living_threads && i-- > 0;) {
        i = flm_min_size(i, to->threads.threads.count - 1); /* an end may free another thread */
        thread_state *thread = to->threads.threads.items[i];
        if (thread->process == process)
            TRY(flm_note_exit(to, thread, time));
    }
    return FLAME_OK;
}

static flame_status note_thread(assembler *to, const probe_event *event)
{
    const process_state *known = flm_known_process(&to->threads, event->pid);
    bool is_new_process = !known || !known->living_threads;
    thread_state *thread;
    TRY(flm_thread(&to->threads, event->pid, event->tid, &thread));
    process_state *process = thread->process;
    if (is_new_process)
        flm_process_starts(&to->threads, process,
                           flm_known_process(&to->threads, (int32_t)event->number));
    if (!process->probed_since)
        process->probed_since = event->time;
    process->offered_version = process->space.version;
    flm_thread_lives(thread);
    flm_name_thread(&to->threads, thread, event->text);
    return FLAME_OK;
}

static flame_status note_sample(assembler *to, const probe_log *log, const probe_event *event)
{
    raw_value time = {to->metrics.cpu, event->number, .is_counted = true, .is_time = true};
    raw_sample sample = flm_logged_sample(log, event);
    sample.values = &time;
    sample.value_count = 1;
    return flm_assemble(to, &sample);
}

static flame_status note_wait(assembler *to, const probe_log *log, const probe_event *event)
{
    raw_sample seen = {.pid = event->pid, .tid = event->tid, .time = event->time};
    if (event->index != FLAME_NONE)
        seen = flm_logged_sample(log, event);
    return flm_assemble_wait(to, &seen, event->activity, event->number);
}

/* For the events that give weight. */
static flame_status note_time(assembler *to, const probe_log *log, const probe_event *event,
                              thread_state *thread)
{
    thread_activity activity = (thread_activity)event->number;
    switch (event->type) {
    case PROBE_RAN:
        return flm_note_run(to, thread, event->number, event->time);
    case PROBE_SAMPLE:
        return note_sample(to, log, event);
    case PROBE_WAIT:
        return note_wait(to, log, event);
    case PROBE_ACTIVITY:
        return flm_note_activity(to, thread, activity, FLAME_NONE,
                                 event->time > to->starts_at ? event->time : to->starts_at);
    default:
        break;
    }
    raw_sample seen = flm_logged_sample(log, event);
    if (!flm_waits_unseen(thread))
        return FLAME_OK;
    return flm_note_waiting_stack(to, thread, &seen.stack, activity, event->time);
}

static flame_status note_code(assembler *to, const probe_log *log, const probe_event *event)
{
    process_state *process = flm_known_process(&to->threads, event->pid);
    if (!process)
        return FLAME_OK;
    if (event->type == PROBE_EXEC) {
        flm_forget_program(to, process);
        if (event->text.len)
            memcpy(process->source_file, event->text.data, event->text.len + 1);
        to->threads.naming_epoch++;
    } else {
        flm_space_changed(&to->threads, &process->space);
        TRY(flm_space_map(&to->modules, &process->space, &log->mappings.items[event->index]));
    }
    process->offered_version = process->space.version;
    return FLAME_OK;
}

flame_status flm_hand_on_event(assembler *to, const probe_log *log, const probe_event *event,
                               uint64_t end)
{
    thread_state *thread = flm_known_thread(&to->threads, event->tid);
    uint64_t time = event->time < end ? event->time : end;
    switch (event->type) {
    case PROBE_THREAD:
        return note_thread(to, event);
    case PROBE_EXEC:
    case PROBE_MAPPING:
        return note_code(to, log, event);
    case PROBE_NOTE:
        flm_note_once(to, event->text.data);
        return FLAME_OK;
    case PROBE_PROCESS_END:
        return end_process(to, event->pid, time);
    case PROBE_TAKEOVER:
        return FLAME_OK;
    case PROBE_THREAD_END: /* the last one's comes with that of its process */
        return thread && thread->process->living_threads > 1 ? flm_note_exit(to, thread, time)
                                                             : FLAME_OK;
    case PROBE_ALIAS:
        if (thread)
            flm_rename_thread_alone(&to->threads, thread, event->text);
        return FLAME_OK;
    default:
        break;
    }
    /* The last look comes just after the end, and tells of the time before it. */
    bool is_in_time = event->time - time <= (event->type == PROBE_RAN ? to->account.period : 0);
    if (!thread || thread->has_ended || to->is_over || !is_in_time)
        return FLAME_OK;
    return note_time(to, log, event, thread);
}

static void retire_perf(ptrace_source *self, assembler *to, uint64_t time)
{
    const source_type *perf = &flm_perf_events_source;
    perf->stop(self->perf);
    epoll_ctl(self->poller, EPOLL_CTL_DEL, perf->descriptor(self->perf), NULL);
    self->needs_perf = false;
    to->follows_switches = false;
    to->account.hides_kernel = false;
    to->account.period = self->prober.period;
    for (size_t i = 0; i < to->threads.processes.count; i++) {
        process_state *process = to->threads.processes.items[i];
        process->probed_since = process->probed_since ? process->probed_since : time;
        process->offered_version = 0;
    }
}

/* Of a process that has been taken over, perf's samples are dropped from that moment on. */
static flame_status drain_perf(ptrace_source *self, assembler *to, uint64_t until, bool is_last)
{
    bool retires = false;
    for (size_t i = self->next_event; i < self->log.events.count; i++) {
        const probe_event *event = &self->log.events.items[i];
        thread_state *thread;
        if (event->type != PROBE_TAKEOVER)
            continue;
        TRY(flm_thread(&to->threads, event->pid, event->tid, &thread));
        thread->process->probed_since = event->time;
        retires |= event->number != 0;
        until = event->number && event->time < until ? event->time : until;
    }
    TRY(flm_perf_events_source.drain(self->perf, to, &until, is_last || retires));
    if (retires)
        retire_perf(self, to, until);
    return FLAME_OK;
}

static flame_status take_log(ptrace_source *self, assembler *to, bool is_last)
{
    if (!self->prober.has_thread || self->next_event < self->log.events.count)
        return FLAME_OK;
    flm_log_clear(&self->log);
    self->next_event = 0;
    /* Once the program has ended, whoever drains wants to know what it has left behind. */
    int32_t first = to->threads.first_pid;
    task_status status = flm_task_status(first, first);
    bool is_thorough = is_last || to->is_over || (first && flm_is_dead(&status));
    self->prober.is_stopped |= is_last;
    TRY(flm_prober_take_log(&self->prober, is_thorough, &self->log));
    if (!self->needs_perf)
        to->account.period = self->prober.period;
    if (self->log.overflowed_at)
        flm_note_loss(to, self->log.overflowed_at);
    return FLAME_OK;
}

static flame_status drain(void *source, assembler *to, uint64_t *until, bool is_last)
{
    ptrace_source *self = source;
    /* On a busy machine the prober may wait long for a processor, and perf's samples cannot. */
    bool is_urgent = self->needs_perf && !is_last && to->hurry.needed_at && flm_is_hurried(to);
    if (is_urgent && self->prober.has_thread && flm_prober_is_busy(&self->prober))
        return drain_perf(self, to, *until, false);
    TRY(take_log(self, to, is_last));
    if (self->needs_perf)
        TRY(drain_perf(self, to, *until, is_last));
    while (self->next_event < self->log.events.count) {
        const probe_event *event = &self->log.events.items[self->next_event++];
        TRY(flm_hand_on_event(to, &self->log, event, is_last ? *until : UINT64_MAX));
    }
    return self->prober.has_thread ? offer_processes(self, to) : FLAME_OK;
}

#define WITH_PTRACE                                                                                \
    .size = sizeof(ptrace_source), .is_live = true, .descriptor = descriptor, .drain = drain,      \
    .stop = stop, .free = free_source
const source_type flm_ptrace_source = {WITH_PTRACE, .start = start_ptrace};
const source_type flm_either_source = {WITH_PTRACE, .start = start_either};
