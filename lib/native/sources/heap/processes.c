/* The processes of a heap recording. One that is killed says nothing, so /proc is asked too. */
#include "process/procfs.h"
#include "sources/heap/heap.h"

enum { MOST_PROCESSES = 1 << 16 };

static recorded_process *known(const heap_source *self, int32_t pid)
{
    uint32_t index = flm_map_get(&self->by_pid, (uint32_t)pid);
    return index == FLAME_NONE ? NULL : &self->processes.items[index];
}

flame_status flm_heap_process(heap_source *self, int32_t pid, recorded_process **out)
{
    *out = known(self, pid);
    if (*out)
        return FLAME_OK;
    size_t index = self->processes.count;
    if (index == MOST_PROCESSES)
        return FLAME_ERR_LIMIT;
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it has items if it has capacity */
    TRY(VECTOR_PUSH(self->to->ctx, &self->processes, (recorded_process){.pid = pid}));
    *out = &self->processes.items[index];
    return flm_map_put(self->to->ctx, &self->by_pid, (uint32_t)pid, (uint32_t)index);
}

static bool maps_ring(const heap_source *self, int32_t pid)
{
    maps_reader maps;
    bool is_found = false;
    if (!flm_maps_open(&maps, pid))
        return false;
    for (mapped_file file; !is_found && flm_maps_next(&maps, &file);)
        is_found = file.inode == self->ring_inode && flm_str_contains(file.path, HEAP_RING_NAME);
    flm_maps_close(&maps);
    return is_found;
}

bool flm_heap_is_ours(heap_source *self, recorded_process *process)
{
    if (process->is_ours)
        return true;
    const recorded_process *parent =
        known(self, flm_task_status(process->pid, process->pid).parent);
    process->is_ours = (parent && parent->is_ours) || maps_ring(self, process->pid);
    return process->is_ours;
}

/* ---- Ends ---- */

static void close_reader(recorded_process *process)
{
    if (process->reader)
        process->runtime->reader->close(process->reader);
    process->reader = NULL;
}

/* The timeline ends with the first process, and should end at what that has left. */
flame_status flm_heap_note_exit(heap_source *self, recorded_process *process)
{
    bool is_first = process->pid == self->to->threads.first_pid;
    return flm_ledger_exit(&self->ledger, &process->blocks, is_first ? 0 : self->time);
}

flame_status flm_heap_close_program(heap_source *self, recorded_process *process, bool has_leaked)
{
    close_reader(process);
    TRY(flm_ledger_exit(&self->ledger, &process->blocks, self->time));
    return flm_ledger_close(&self->ledger, &process->blocks, has_leaked);
}

static flame_status bury(heap_source *self, size_t index)
{
    recorded_process *process = &self->processes.items[index];
    thread_state *thread = flm_known_thread(&self->to->threads, process->pid);
    if (thread)
        TRY(flm_note_exit(self->to, thread, self->time));
    bool ended_unseen = *process->unseen_name && !process->blocks.has_exited &&
                        strcmp(process->unseen_name, process->name) != 0;
    if (ended_unseen)
        flm_heap_note_unrecorded(self, process->unseen_name);
    else if (process->is_dead)
        TRY(flm_heap_note_exit(self, process));
    else
        TRY(flm_ledger_exit(&self->ledger, &process->blocks, 0));
    TRY(flm_heap_close_program(self, process, !ended_unseen));
    int32_t pid = process->pid;
    *process = self->processes.items[--self->processes.count];
    flm_map_replace(&self->by_pid, (uint32_t)process->pid, (uint32_t)index);
    flm_map_remove(&self->by_pid, (uint32_t)pid);
    return FLAME_OK;
}

flame_status flm_heap_bury(heap_source *self, bool buries_all)
{
    for (size_t i = self->processes.count; i-- > 0;) {
        if (self->processes.items[i].is_dead)
            TRY(bury(self, i));
    }
    /* Those that go on stay in the assembler's table, so that they can be ended. */
    for (size_t i = 0; buries_all && i < self->processes.count; i++) {
        recorded_process *process = &self->processes.items[i];
        if (*process->unseen_name && strcmp(process->unseen_name, process->name) != 0)
            flm_heap_note_unrecorded(self, process->unseen_name);
        TRY(flm_ledger_exit(&self->ledger, &process->blocks, 0));
        TRY(flm_heap_close_program(self, process, true));
    }
    return FLAME_OK;
}

void flm_heap_free_processes(heap_source *self)
{
    for (size_t i = 0; i < self->processes.count; i++) {
        close_reader(&self->processes.items[i]);
        flm_block_set_free(self->to->ctx, &self->processes.items[i].blocks);
    }
    VECTOR_FREE(self->to->ctx, &self->processes);
    flm_map_free(self->to->ctx, &self->by_pid);
}

/* ---- Looking ---- */

static flame_status adopt(heap_source *self, int32_t pid)
{
    recorded_process *process;
    thread_state *thread;
    TRY(flm_heap_process(self, pid, &process));
    if (process->is_ours)
        return FLAME_OK;
    process->is_ours = true;
    TRY(flm_thread(&self->to->threads, pid, pid, &thread));
    flm_thread_lives(thread);
    return FLAME_OK;
}

/* A main thread may end before the others. */
bool flm_heap_has_died(int32_t pid)
{
    task_status status = flm_task_status(pid, pid);
    return flm_is_dead(&status) && status.threads <= 1;
}

/* A name that we have not been told of is either a new name or a program without our library. */
static void look_at(heap_source *self, recorded_process *process, task_status status)
{
    process->is_dead = flm_is_dead(&status) && flm_heap_has_died(process->pid);
    status.name[HEAP_NAME_SIZE - 1] = '\0';
    if (!process->is_ours || !status.state)
        return;
    if (!process->is_dead)
        flm_heap_weigh_process(self, process);
    if (strcmp(status.name, process->name) == 0)
        return;
    bool is_renamed = !process->is_dead && maps_ring(self, process->pid);
    memcpy(is_renamed ? process->name : process->unseen_name, status.name, HEAP_NAME_SIZE);
    if (is_renamed)
        process->unseen_name[0] = '\0';
}

static flame_status look_at_all(heap_source *self, id_list *children)
{
    if (!self->has_first && self->to->threads.first_pid) {
        self->has_first = true;
        TRY(adopt(self, self->to->threads.first_pid));
    }
    for (size_t i = 0; i < self->processes.count; i++) {
        recorded_process *process = &self->processes.items[i];
        look_at(self, process, flm_task_status(process->pid, process->pid));
        children->count = 0;
        if (process->is_ours && !process->is_dead)
            TRY(flm_list_children(self->to->ctx, process->pid, process->pid, children));
        for (size_t k = 0; k < children->count; k++) {
            /* One that has not been waited for may have been buried already. */
            if (!flm_heap_has_died(children->items[k]))
                TRY(adopt(self, children->items[k]));
        }
    }
    return FLAME_OK;
}

flame_status flm_heap_look_at_processes(heap_source *self)
{
    id_list children = {0};
    flame_status status = look_at_all(self, &children);
    VECTOR_FREE(self->to->ctx, &children);
    return status == FLAME_ERR_LIMIT ? FLAME_OK : status;
}

flame_status flm_heap_vet_threads(heap_source *self, size_t *living)
{
    thread_table *table = &self->to->threads;
    *living = 0;
    /* Ending a thread may free an older one, and put the last in its place: hence backwards. */
    for (size_t i = table->threads.count; i-- > 0;) {
        thread_state *thread = i < table->threads.count ? table->threads.items[i] : NULL;
        if (!thread || thread->has_ended)
            continue;
        recorded_process *process = known(self, thread->tid);
        if (process && thread->process->pid == thread->tid && flm_heap_is_ours(self, process))
            ++*living;
        else
            TRY(flm_note_exit(self->to, thread, self->time));
    }
    return FLAME_OK;
}
