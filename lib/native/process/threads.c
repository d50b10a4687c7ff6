#include "process/threads.h"

#define IDLE_TASK_NAME "swapper"

void flm_space_changed(thread_table *self, address_space *space)
{
    space->version = ++self->last_space_version;
}

thread_state *flm_known_thread(const thread_table *self, int32_t tid)
{
    uint32_t index = flm_map_get(&self->by_tid, (uint32_t)tid);
    return index == FLAME_NONE ? NULL : self->threads.items[index];
}

process_state *flm_known_process(const thread_table *self, int32_t pid)
{
    uint32_t index = flm_map_get(&self->by_pid, (uint32_t)pid);
    return index == FLAME_NONE ? NULL : self->processes.items[index];
}

/* ---- Processes ---- */

static flame_status find_process(thread_table *self, int32_t pid, process_state **out)
{
    *out = flm_known_process(self, pid);
    if (*out)
        return FLAME_OK;
    process_state *process = flm_alloc(self->ctx, 1, sizeof *process);
    if (!process)
        return FLAME_ERR_MEMORY;
    *process = (process_state){.pid = pid};
    if (pid == 0)
        strcpy(process->name, IDLE_TASK_NAME);
    uint32_t index = (uint32_t)self->processes.count;
    flame_status status = VECTOR_RESERVE(self->ctx, &self->processes, index + 1);
    if (status == FLAME_OK)
        status = flm_map_put(self->ctx, &self->by_pid, (uint32_t)pid, index);
    if (status != FLAME_OK) {
        flm_free(self->ctx, process, 1, sizeof *process);
        return status;
    }
    flm_space_changed(self, &process->space);
    self->processes.items[self->processes.count++] = process;
    if (!self->first_pid)
        self->first_pid = pid;
    *out = process;
    return FLAME_OK;
}

static void free_process(thread_table *self, process_state *process)
{
    uint32_t index = flm_map_get(&self->by_pid, (uint32_t)process->pid);
    process_state *last = self->processes.items[--self->processes.count];
    self->processes.items[index] = last;
    flm_map_replace(&self->by_pid, (uint32_t)last->pid, index);
    flm_map_remove(&self->by_pid, (uint32_t)process->pid);
    self->forget_runtime(process);
    VECTOR_FREE(self->ctx, &process->space.mappings);
    flm_free(self->ctx, process, 1, sizeof *process);
}

static void leave_process(thread_table *self, thread_state *thread)
{
    process_state *process = thread->process;
    if (!process)
        return;
    process->living_threads -= !thread->has_ended;
    process->thread_count--;
    if (!process->thread_count)
        free_process(self, process);
}

static flame_status join_process(thread_table *self, thread_state *thread, int32_t pid)
{
    process_state *process;
    TRY(find_process(self, pid, &process));
    leave_process(self, thread);
    thread->process = process;
    thread->has_ended = false;
    process->thread_count++;
    process->living_threads++;
    self->naming_epoch++;
    return FLAME_OK;
}

/* ---- Threads ---- */

void flm_rename_thread_alone(thread_table *self, thread_state *thread, flame_str name)
{
    size_t len = flm_min_size(name.len, TASK_NAME_SIZE - 1);
    memmove(thread->name, name.data, len);
    thread->name[len] = '\0';
    self->naming_epoch++;
}

void flm_name_thread(thread_table *self, thread_state *thread, flame_str name)
{
    flm_rename_thread_alone(self, thread, name);
    if (thread->tid == thread->process->pid)
        memcpy(thread->process->name, thread->name, sizeof thread->name);
}

static void free_thread(thread_table *self, thread_state *thread)
{
    uint32_t index = flm_map_get(&self->by_tid, (uint32_t)thread->tid);
    thread_state *last = self->threads.items[--self->threads.count];
    self->threads.items[index] = last;
    flm_map_replace(&self->by_tid, (uint32_t)last->tid, index);
    flm_map_remove(&self->by_tid, (uint32_t)thread->tid);
    self->last_found = NULL;
    leave_process(self, thread);
    if (thread->history)
        self->free_history(self->ctx, thread->history);
    flm_free(self->ctx, thread, 1, sizeof *thread);
}

static flame_status add_thread(thread_table *self, int32_t pid, int32_t tid, thread_state **out)
{
    uint32_t index = (uint32_t)self->threads.count;
    TRY(VECTOR_RESERVE(self->ctx, &self->threads, index + 1));
    thread_state *thread = flm_alloc(self->ctx, 1, sizeof *thread);
    if (!thread)
        return FLAME_ERR_MEMORY;
    *thread = (thread_state){.tid = tid};
    if (flm_map_put(self->ctx, &self->by_tid, (uint32_t)tid, index) != FLAME_OK) {
        flm_free(self->ctx, thread, 1, sizeof *thread);
        return FLAME_ERR_MEMORY;
    }
    self->threads.items[self->threads.count++] = thread;
    if (join_process(self, thread, pid) != FLAME_OK) {
        free_thread(self, thread);
        return FLAME_ERR_MEMORY;
    }
    if (tid == 0)
        flm_name_thread(self, thread, STR(IDLE_TASK_NAME));
    *out = thread;
    return FLAME_OK;
}

flame_status flm_thread(thread_table *self, int32_t pid, int32_t tid, thread_state **out)
{
    thread_state *thread = self->last_found;
    if (!thread || thread->tid != tid)
        thread = flm_known_thread(self, tid);
    if (UNLIKELY(!thread))
        TRY(add_thread(self, pid == -1 ? tid : pid, tid, &thread));
    else if (UNLIKELY(thread->process->pid != pid) && pid != -1)
        TRY(join_process(self, thread, pid));
    self->last_found = thread;
    *out = thread;
    return FLAME_OK;
}

void flm_thread_lives(thread_state *thread)
{
    if (!thread->process->living_threads)
        thread->process->account.is_closed = false;
    thread->process->living_threads += thread->has_ended;
    thread->has_ended = false;
}

void flm_process_starts(thread_table *self, process_state *process, process_state *parent)
{
    self->forget_runtime(process);
    process->space.mappings.count = 0;
    flm_space_changed(self, &process->space);
    process->account = (process_account){0};
    process->probed_since = 0;
    process->parent = parent ? parent->pid : 0;
    process->source_file[0] = '\0';
    if (!parent || parent == process)
        return;
    parent->has_had_children = true;
    memcpy(process->source_file, parent->source_file, sizeof process->source_file);
}

flame_status flm_thread_starts(thread_table *self, thread_state *thread, const thread_state *parent,
                               bool copies_mappings)
{
    flm_thread_lives(thread);
    flm_name_thread(self, thread, flm_str(parent->name));
    process_state *process = thread->process;
    if (thread->tid != process->pid || process == parent->process)
        return FLAME_OK;
    const address_space *model = &parent->process->space;
    address_space *space = &process->space;
    flm_process_starts(self, process, parent->process);
    for (size_t i = 0; copies_mappings && i < model->mappings.count; i++)
        TRY(VECTOR_PUSH(self->ctx, &space->mappings, model->mappings.items[i]));
    return FLAME_OK;
}

void flm_thread_ends(thread_table *self, thread_state *thread)
{
    if (thread->has_ended)
        return;
    int32_t *slot = &self->ended[self->ended_count % KEPT_ENDED_THREADS];
    bool is_full = self->ended_count >= KEPT_ENDED_THREADS;
    thread_state *oldest = is_full ? flm_known_thread(self, *slot) : NULL;
    if (oldest && oldest->has_ended) /* else its id is in use again */
        free_thread(self, oldest);
    *slot = thread->tid;
    self->ended_count++;
    thread->has_ended = true;
    thread->process->living_threads--;
}

void flm_threads_free(thread_table *self)
{
    while (self->threads.count)
        free_thread(self, self->threads.items[self->threads.count - 1]);
    VECTOR_FREE(self->ctx, &self->threads);
    VECTOR_FREE(self->ctx, &self->processes);
    VECTOR_FREE(self->ctx, &self->kernel.mappings);
    flm_map_free(self->ctx, &self->by_tid);
    flm_map_free(self->ctx, &self->by_pid);
}
