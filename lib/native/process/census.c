#include "process/census.h"

#include "plugin/messages.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

static flame_status add_if_new(thread_table *table, int32_t pid, int32_t tid, id_list *found)
{
    const thread_state *known = flm_known_thread(table, tid);
    if (known && !known->has_ended)
        return FLAME_OK;
    task_status status = flm_task_status(pid, tid);
    if (known && flm_is_dead(&status))
        return FLAME_OK;
    thread_state *thread;
    TRY(flm_thread(table, pid, tid, &thread));
    if (tid == pid) {
        process_state *parent = flm_known_process(table, status.parent);
        flm_process_starts(table, thread->process, parent);
    }
    flm_thread_lives(thread);
    flm_name_thread(table, thread, flm_str(status.name));
    return VECTOR_PUSH(table->ctx, found, tid);
}

flame_status flm_add_live_processes(thread_table *table, const int32_t *ids, size_t count,
                                    id_list *found, flame_error *err)
{
    for (size_t i = 0; i < count; i++) {
        int32_t pid = flm_status_number(ids[i], "Tgid:");
        if (!pid) {
            flm_errorf(err, FLAME_ERR_IO, "there is no process %" PRId32 "; \"ps -e\" lists them",
                       ids[i]);
            err->os_error = ESRCH;
            return FLAME_ERR_IO;
        }
        TRY(add_if_new(table, pid, pid, found));
        flm_known_process(table, pid)->was_asked_for = true;
    }
    return FLAME_OK;
}

static flame_status search_process(thread_table *table, process_state *process, id_list *ids,
                                   id_list *found)
{
    ids->count = 0;
    TRY(flm_list_threads(table->ctx, process->pid, ids));
    size_t threads = ids->count;
    for (size_t i = 0; i < threads; i++) {
        TRY(add_if_new(table, process->pid, ids->items[i], found));
        TRY(flm_list_children(table->ctx, process->pid, ids->items[i], ids));
    }
    for (size_t i = threads; i < ids->count; i++) {
        int32_t child = ids->items[i];
        if (child == getpid())
            continue;
        TRY(add_if_new(table, child, child, found));
        /* It may have been asked for before its parent was known. */
        flm_known_process(table, child)->parent = process->pid;
        process->has_had_children = true;
    }
    return FLAME_OK;
}

flame_status flm_find_new_threads(thread_table *table, id_list *found)
{
    id_list ids = {0};
    flame_status status = FLAME_OK;
    for (size_t i = 0; status == FLAME_OK && i < table->processes.count; i++) {
        process_state *process = table->processes.items[i];
        if (process->living_threads)
            status = search_process(table, process, &ids, found);
    }
    VECTOR_FREE(table->ctx, &ids);
    return status;
}
