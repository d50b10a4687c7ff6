/* The source that samples its own process, with a signal from a timer for each thread. */
#include "sources/source.h"

#include "sources/signal/clocks.h"
#include "sources/signal/watcher.h"

#include <errno.h>
#include <unistd.h>

enum { USUAL_FREQUENCY = 99 };

typedef struct signal_source {
    struct signal_source *itself; /* for the one call that is given it as constant */
    signal_watcher watcher;
    probe_log log;
    size_t next_event; /* of the log; those before it have been handed on */
} signal_source;

/* ---- Starting ---- */

static flame_status refuse(flame_error *err, int code, const char *message)
{
    flame_error_set(err, FLAME_ERR_IO, message);
    err->os_error = code;
    return FLAME_ERR_IO;
}

static flame_status check_request(const source_request *request)
{
    flame_error *err = request->err;
    if (!flm_is_for_this_process(request))
        return flame_error_set(err, FLAME_ERR_OPTION,
                               "the method signal samples only the process that it runs in; for "
                               "another, use auto");
    if (!flm_own_architecture())
        return refuse(err, EOPNOTSUPP, "sampling by signals needs x86-64 or aarch64");
    /* The kernel copies stacks, since only it can tell where one ends. */
    char byte = 0;
    if (!flm_read_memory(flm_own_tid(), (uintptr_t)&byte, &byte, 1))
        return refuse(err, errno,
                      "the system forbids this process to read its own stacks; allow "
                      "process_vm_readv in its seccomp profile");
    if (!flm_task_status(getpid(), flm_own_tid()).state)
        return refuse(err, ENOENT, "this process's threads cannot be listed; mount /proc");
    return FLAME_OK;
}

static flame_status open_account(assembler *to, int32_t pid)
{
    thread_state *main_thread;
    TRY(flm_thread(&to->threads, pid, pid, &main_thread));
    flm_name_thread(&to->threads, main_thread, flm_str(flm_task_status(pid, pid).name));
    flm_open_account(main_thread->process);
    main_thread->process->account.children = UINT64_MAX; /* none of their time is ours */
    flm_assembler_begin(to, flm_now(to));
    main_thread->process->probed_since = to->starts_at;
    return FLAME_OK;
}

static flame_status start(void *source, assembler *to, const source_request *request)
{
    signal_source *self = source;
    signal_watcher *watcher = &self->watcher;
    prober *shared = &watcher->shared;
    uint64_t frequency = (uint64_t)flame_args_int(request->args, "frequency");
    self->itself = self;
    self->log.ctx = to->ctx;
    shared->ctx = to->ctx;
    shared->log.ctx = to->ctx;
    shared->period = NANOSECONDS_PER_SECOND / (frequency ? frequency : USUAL_FREQUENCY);
    shared->stack_bytes = (size_t)flame_args_int(request->args, "stack-bytes");
    shared->weighs_waits = to->weighs_waits;
    shared->namespace_offset = to->namespace_offset;
    shared->due = -1;
    watcher->process.pid = getpid();
    watcher->handler.ctx = to->ctx;
    watcher->handler.stack_bytes = shared->stack_bytes;
    to->account.period = shared->period;

    TRY(check_request(request));
    TRY(flm_handler_init(&watcher->handler));
    if (!flm_handler_install(&watcher->handler))
        return refuse(request->err, EBUSY,
                      "the sampler needs a real-time signal, and none is free");
    TRY(open_account(to, watcher->process.pid));
    flame_status status = flm_watcher_start(watcher);
    return status == FLAME_ERR_IO ? refuse(request->err, errno, "the sampler cannot start a thread")
                                  : status;
}

static bool is_forked(const signal_source *self)
{
    return self->watcher.process.pid != getpid();
}

static int descriptor(const void *source)
{
    signal_source *self = ((const signal_source *)source)->itself;
    return is_forked(self) ? -1 : flm_watcher_descriptor(&self->watcher);
}

static void stop(void *source)
{
    signal_watcher *watcher = &((signal_source *)source)->watcher;
    watcher->handler.is_stopped = true;
    watcher->cpu_at_stop = flm_nanoseconds(CLOCK_PROCESS_CPUTIME_ID);
    watcher->stopped_at = flm_prober_time(&watcher->shared);
}

static flame_status set_labels(void *source, const flame_label *labels, size_t count)
{
    signal_handler *handler = &((signal_source *)source)->watcher.handler;
    /* Once the watcher has finished, nobody takes back the room of threads that end. */
    return handler->is_stopped ? FLAME_OK : flm_board_set(&handler->labels, labels, count);
}

static void free_source(void *source)
{
    signal_source *self = source;
    flm_watcher_free(&self->watcher, is_forked(self));
    flm_log_free(&self->log);
    if (self->watcher.shared.due >= 0)
        close(self->watcher.shared.due);
}

/* ---- Draining ---- */

static flame_status hand_on_log(signal_source *self, assembler *to, uint64_t end)
{
    const probe_log *log = &self->log;
    while (self->next_event < log->events.count)
        TRY(flm_hand_on_event(to, log, &log->events.items[self->next_event++], end));
    flm_log_clear(&self->log);
    self->next_event = 0;
    return FLAME_OK;
}

static flame_status drain(void *source, assembler *to, uint64_t *until, bool is_last)
{
    signal_source *self = source;
    if (is_forked(self)) { /* the samples are the parent's */
        to->is_over = true;
        return FLAME_OK;
    }
    uint64_t end = is_last ? *until : UINT64_MAX;
    if (is_last && !self->watcher.stopped_at)
        stop(self);
    TRY(hand_on_log(self, to, end)); /* what a failure has left */
    process_account *account = &flm_known_process(&to->threads, self->watcher.process.pid)->account;
    flame_status status = flm_watcher_take_log(&self->watcher, &self->log, &account->own_by_source);
    if (self->log.overflowed_at)
        flm_note_loss(to, self->log.overflowed_at);
    TRY(status);
    return hand_on_log(self, to, end);
}

const source_type flm_signal_source = {.size = sizeof(signal_source),
                                       .is_live = true,
                                       .start = start,
                                       .descriptor = descriptor,
                                       .drain = drain,
                                       .stop = stop,
                                       .set_labels = set_labels,
                                       .free = free_source};
