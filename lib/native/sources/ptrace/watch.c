/* Keeping up with the threads and processes that come and go, from /proc alone. */
#include "clock.h"
#include "sources/ptrace/prober.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* How long after its last change of code a process is watched for an interpreter. */
enum { WATCH_TIME = NANOSECONDS_PER_SECOND / 4 };

/* ---- Threads ---- */

static int open_clock(const probed_thread *thread)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%" PRId32 "/task/%" PRId32 "/schedstat",
             thread->process->pid, thread->tid);
    return open(path, O_RDONLY | O_CLOEXEC);
}

bool flm_read_thread_clock(probed_thread *thread, thread_clock *out)
{
    char text[80];
    int file = thread->clock_file >= 0 ? thread->clock_file : open_clock(thread);
    ssize_t len = pread(file, text, sizeof text - 1, 0);
    if (file >= 0 && file != thread->clock_file)
        close(file);
    if (len <= 0)
        return false;
    text[len] = '\0';
    char *rest;
    out->ran = strtoull(text, &rest, 10);
    out->queued = strtoull(rest, &rest, 10);
    out->turns = strtoull(rest, NULL, 10);
    return true;
}

static flame_status watch_thread(prober *self, probed_process *process, int32_t tid, bool is_old)
{
    if (flm_map_get(&self->by_tid, (uint32_t)tid) != FLAME_NONE)
        return FLAME_OK;
    TRY(VECTOR_RESERVE(self->ctx, &self->threads, self->threads.count + 1));
    probed_thread *thread = flm_alloc(self->ctx, 1, sizeof *thread);
    if (!thread || flm_map_put(self->ctx, &self->by_tid, (uint32_t)tid, 0) != FLAME_OK) {
        flm_free(self->ctx, thread, 1, sizeof *thread);
        return FLAME_ERR_MEMORY;
    }
    /* It counts as running, so that its first poll reads all of its status. */
    *thread = (probed_thread){.process = process,
                              .tid = tid,
                              .clock_file = -1,
                              .is_old = is_old,
                              .is_running = true,
                              .settled_at = self->now,
                              .polled_at = self->now - self->period / 2};
    if (self->files_left)
        thread->clock_file = open_clock(thread);
    self->files_left -= thread->clock_file >= 0;
    if (is_old && flm_read_thread_clock(thread, &thread->clock))
        process->cpu += thread->clock.ran;
    process->thread_count++;
    self->threads.items[self->threads.count++] = thread;
    return FLAME_OK;
}

static flame_status watch_threads(prober *self, probed_process *process, bool are_old)
{
    id_list tids = {0};
    flame_status status = flm_list_threads(self->ctx, process->pid, &tids);
    for (size_t i = 0; status == FLAME_OK && i < tids.count; i++)
        status = watch_thread(self, process, tids.items[i], are_old);
    VECTOR_FREE(self->ctx, &tids);
    process->needs_listing = false;
    return status;
}

static void free_thread(prober *self, probed_thread *thread)
{
    if (thread->clock_file >= 0) {
        close(thread->clock_file);
        self->files_left++;
    }
    flm_map_remove(&self->by_tid, (uint32_t)thread->tid);
    thread->process->thread_count--;
    flm_free(self->ctx, thread, 1, sizeof *thread);
}

/* ---- Processes ---- */

static probed_process *find_process(const prober *self, int32_t pid)
{
    for (size_t i = 0; i < self->processes.count; i++) {
        if (self->processes.items[i]->pid == pid)
            return self->processes.items[i];
    }
    return NULL;
}

flame_status flm_watch_process(prober *self, int32_t pid, int32_t parent, bool is_old,
                               probed_process **out)
{
    probed_process *process = find_process(self, pid);
    if (!process) {
        TRY(VECTOR_RESERVE(self->ctx, &self->processes, self->processes.count + 1));
        process = flm_alloc(self->ctx, 1, sizeof *process);
        if (!process)
            return FLAME_ERR_MEMORY;
        *process = (probed_process){
            .pid = pid, .parent = parent, .is_sampled = self->samples_all, .has_stale_code = true};
        self->processes.items[self->processes.count++] = process;
        TRY(watch_threads(self, process, is_old));
    }
    process->watched_until = self->now + WATCH_TIME;
    *out = process;
    return FLAME_OK;
}

static flame_status watch_new_child(prober *self, int32_t pid, int32_t parent, bool is_old)
{
    probed_process *process;
    if (pid == getpid() || flm_map_get(&self->by_tid, (uint32_t)pid) != FLAME_NONE)
        return FLAME_OK;
    /* One that has ended is in its parent's account. */
    task_status status = flm_task_status(pid, pid);
    if (flm_is_dead(&status) && status.threads <= 1)
        return FLAME_OK;
    return flm_watch_process(self, pid, parent, is_old, &process);
}

flame_status flm_review_status(prober *self, probed_thread *thread, const task_status *status)
{
    probed_process *process = thread->process;
    bool has_new_program = status->start_stack && status->start_stack != process->start_stack;
    if (strcmp(status->name, thread->name) != 0) {
        memcpy(thread->name, status->name, sizeof thread->name);
        thread->alias[0] = '\0';
        TRY(flm_tell(self, thread, PROBE_THREAD, (uint64_t)process->parent, flm_str(thread->name)));
    }
    if (has_new_program) {
        char source_file[SOURCE_FILE_SIZE] = "";
        flm_forget_code(self, process);
        thread->unweighed = 0; /* its clock may be another thread's now */
        /* Beside perf, that tells of the exec and has the process back. */
        process->is_sampled = self->samples_all;
        process->start_stack = status->start_stack;
        process->watched_until = self->now + WATCH_TIME;
        flm_find_source_file(process->pid, flm_str(status->name), source_file);
        TRY(flm_tell(self, thread, PROBE_EXEC, 0, flm_str(source_file)));
    }
    process->has_stale_code |= status->mapped_bytes != process->mapped_bytes;
    process->mapped_bytes = status->mapped_bytes;
    process->needs_listing |= status->threads != process->thread_count;
    thread->has_news = true;
    return FLAME_OK;
}

flame_status flm_review_offspring(prober *self, probed_thread *thread)
{
    probed_process *process = thread->process;
    if (!thread->has_news)
        return FLAME_OK;
    bool are_old = thread->is_old;
    thread->has_news = false;
    thread->is_old = false;
    if (process->needs_listing)
        TRY(watch_threads(self, process, !process->is_sampled));
    if (!process->is_sampled)
        return flm_review_code(self, thread, 0);
    if (!self->samples_all)
        return FLAME_OK;
    self->ids.count = 0;
    TRY(flm_list_children(self->ctx, process->pid, thread->tid, &self->ids));
    for (size_t i = 0; i < self->ids.count; i++)
        TRY(watch_new_child(self, self->ids.items[i], process->pid, are_old));
    return FLAME_OK;
}

/* ---- Our own children ---- */

static void begin_adopting(prober *self)
{
    if (!self->may_adopt || !self->samples_all || self->is_adopting)
        return;
    int was_reaper = 0;
    prctl(PR_GET_CHILD_SUBREAPER, &was_reaper);
    self->is_adopting = !was_reaper && prctl(PR_SET_CHILD_SUBREAPER, 1UL) == 0;
}

flame_status flm_note_strangers(prober *self)
{
    if (!self->launcher)
        return FLAME_OK;
    TRY(flm_list_threads(self->ctx, getpid(), &self->ids));
    size_t threads = self->ids.count;
    for (size_t i = 0; i < threads; i++)
        TRY(flm_list_children(self->ctx, getpid(), self->ids.items[i], &self->ids));
    for (size_t i = threads; i < self->ids.count; i++)
        TRY(flm_map_put(self->ctx, &self->strangers, (uint32_t)self->ids.items[i], 0));
    self->may_adopt &= !self->strangers.count; /* or their orphans would pass for the program's */
    begin_adopting(self); /* now, as the program may end before the first round */
    return FLAME_OK;
}

static flame_status watch_launched(prober *self, int32_t pid)
{
    probed_process *process;
    TRY(flm_map_put(self->ctx, &self->strangers, (uint32_t)pid, 0)); /* so that it is met once */
    TRY(flm_watch_process(self, pid, 0, false, &process));
    process->is_target = !self->first_target;
    self->first_target = self->first_target ? self->first_target : pid;
    return FLAME_OK;
}

/* An orphan can be found, and under Yama be traced, only while it is our descendant. */
static flame_status adopt_orphans(prober *self)
{
    self->ids.count = 0;
    TRY(flm_list_children(self->ctx, getpid(), getpid(), &self->ids));
    for (size_t i = 0; i < self->ids.count; i++) {
        int32_t pid = self->ids.items[i];
        if (pid == self->first_target || find_process(self, pid))
            continue;
        if (waitpid(pid, NULL, WNOHANG) == 0)
            TRY(watch_new_child(self, pid, 0, false));
    }
    return FLAME_OK;
}

static flame_status find_launched(prober *self)
{
    self->ids.count = 0;
    TRY(flm_list_children(self->ctx, getpid(), self->launcher, &self->ids));
    for (size_t i = 0; i < self->ids.count && !(self->may_adopt && self->first_target); i++) {
        if (flm_map_get(&self->strangers, (uint32_t)self->ids.items[i]) == FLAME_NONE)
            TRY(watch_launched(self, self->ids.items[i]));
    }
    return FLAME_OK;
}

flame_status flm_watch_own_children(prober *self)
{
    begin_adopting(self);
    if (self->launcher && !(self->may_adopt && self->first_target))
        TRY(find_launched(self));
    bool adopts = self->may_adopt && self->first_target && self->samples_all;
    return adopts ? adopt_orphans(self) : FLAME_OK;
}

/* ---- Ends ---- */

static void free_process(prober *self, probed_process *process)
{
    flm_forget_code(self, process);
    VECTOR_FREE(self->ctx, &process->code);
    flm_free(self->ctx, process, 1, sizeof *process);
}

/* A main thread that has exited stays while any other lives, which may take its id by an exec. */
static bool can_go(const prober *self, const probed_thread *thread)
{
    const probed_process *process = thread->process;
    if (thread->traced_as)
        return false;
    if (!process->is_sampled && self->now > process->watched_until)
        return true;
    if (!thread->has_ended || thread->tid != process->pid)
        return thread->has_ended;
    if (process->thread_count > 1)
        return false;
    task_status status = flm_task_status(process->pid, thread->tid);
    return flm_is_dead(&status) && status.threads <= 1;
}

flame_status flm_sweep(prober *self)
{
    for (size_t i = self->threads.count; i-- > 0;) {
        probed_thread *thread = self->threads.items[i];
        if (!can_go(self, thread))
            continue;
        self->threads.items[i] = self->threads.items[--self->threads.count];
        free_thread(self, thread);
    }
    for (size_t i = self->processes.count; i-- > 0;) {
        probed_process *process = self->processes.items[i];
        if (process->thread_count)
            continue;
        probe_event end = {PROBE_PROCESS_END, process->pid, process->pid, .time = self->now};
        if (process->is_sampled)
            TRY(flm_log_event(&self->log, end));
        self->processes.items[i] = self->processes.items[--self->processes.count];
        free_process(self, process);
    }
    return FLAME_OK;
}

void flm_unwatch_all(prober *self)
{
    while (self->threads.count)
        free_thread(self, self->threads.items[--self->threads.count]);
    while (self->processes.count)
        free_process(self, self->processes.items[--self->processes.count]);
    if (self->is_adopting)
        prctl(PR_SET_CHILD_SUBREAPER, 0UL);
    VECTOR_FREE(self->ctx, &self->threads);
    VECTOR_FREE(self->ctx, &self->processes);
    VECTOR_FREE(self->ctx, &self->ids);
    flm_map_free(self->ctx, &self->by_tid);
    flm_map_free(self->ctx, &self->strangers);
}
