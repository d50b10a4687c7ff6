/* The code that a process has mapped, and the interpreter that may be in it. */
#include "clock.h"
#include "sources/ptrace/prober.h"

/* Reading the mappings holds up a program that maps memory, so it gets a small share of the time.
 */
enum { REST_PER_READING = 200, REST_FOR_STRAY_ADDRESS = 10 };

void flm_forget_code(prober *self, probed_process *process)
{
    if (process->runtime)
        process->runtime->reader->close(process->reader);
    process->runtime = NULL;
    process->reader = NULL;
    process->code.count = 0;
    process->has_stale_code = true;
    process->next_reading = 0;
    process->next_stray_reading = 0;
    flm_arena_free(self->ctx, &process->paths);
    process->paths = (arena){0};
}

static const mapped_file *mapping_at(const probed_process *process, uint64_t address)
{
    for (size_t i = 0; i < process->code.count; i++) {
        const mapped_file *each = &process->code.items[i];
        if (address >= each->start && address < each->end)
            return each;
    }
    return NULL;
}

static bool is_known(const probed_process *process, const mapped_file *found)
{
    const mapped_file *known = mapping_at(process, found->start);
    return known && known->start == found->start && known->end == found->end &&
           known->inode == found->inode && known->offset == found->offset;
}

static flame_status log_mapping(prober *self, const probed_process *process, mapped_file mapping)
{
    probe_event event = {PROBE_MAPPING, process->pid, process->pid, .time = self->now};
    return flm_log_mapping(&self->log, event, mapping);
}

static flame_status read_code(prober *self, probed_process *process, maps_reader *maps,
                              probed_process *fresh, bool *has_changed)
{
    for (mapped_file found; flm_maps_next(maps, &found);) {
        if (!found.is_code)
            continue;
        bool is_new = !is_known(process, &found);
        *has_changed |= is_new;
        if (is_new && process->is_sampled)
            TRY(log_mapping(self, process, found));
        found.path.data = flm_arena_keep(self->ctx, &fresh->paths, found.path);
        TRY(found.path.data ? VECTOR_PUSH(self->ctx, &fresh->code, found) : FLAME_ERR_MEMORY);
    }
    return FLAME_OK;
}

static flame_status renew_code(prober *self, probed_process *process, bool *has_changed)
{
    maps_reader maps;
    if (!flm_maps_open(&maps, process->pid))
        return FLAME_OK;
    probed_process fresh = {0};
    flame_status status = read_code(self, process, &maps, &fresh, has_changed);
    flm_maps_close(&maps);
    VECTOR_FREE(self->ctx, &process->code);
    flm_arena_free(self->ctx, &process->paths);
    process->code = fresh.code;
    process->paths = fresh.paths;
    return status;
}

static flame_status open_interpreter(prober *self, probed_thread *thread)
{
    probed_process *process = thread->process;
    for (size_t i = 0; !process->runtime && flm_runtime_at(i); i++) {
        const frame_reader *reader = flm_runtime_at(i)->reader;
        flame_error note = {0};
        if (reader)
            TRY(reader->open(self->ctx, process->pid, process->code.items, process->code.count,
                             &process->reader, &note));
        if (process->reader)
            process->runtime = flm_runtime_at(i);
        if (*note.message)
            TRY(flm_tell(self, thread, PROBE_NOTE, 0, flm_str(note.message)));
    }
    return FLAME_OK;
}

/* perf has counted its time so far. If a target holds an interpreter, perf is no longer needed, and
 * would only slow it down. */
static flame_status take_over(prober *self, probed_thread *thread)
{
    self->samples_all = thread->process->is_target;
    for (size_t i = 0; i < self->threads.count; i++) {
        probed_thread *each = self->threads.items[i];
        if (each->process->is_sampled || (each->process != thread->process && !self->samples_all))
            continue;
        flm_read_thread_clock(each, &each->clock);
        each->settled_at = self->now;
        each->name[0] = '\0';
        each->is_old = true;
        each->is_running = true;
        each->is_asleep = false;
    }
    for (size_t i = 0; i < self->processes.count; i++)
        self->processes.items[i]->is_sampled |= self->samples_all;
    probed_process *process = thread->process;
    process->is_sampled = true;
    TRY(flm_tell(self, thread, PROBE_TAKEOVER, self->samples_all, STR("")));
    for (size_t i = 0; i < process->code.count; i++)
        TRY(log_mapping(self, process, process->code.items[i]));
    return FLAME_OK;
}

flame_status flm_review_code(prober *self, probed_thread *thread, uint64_t pc)
{
    probed_process *process = thread->process;
    bool is_stray = pc && !mapping_at(process, pc);
    uint64_t start = flm_prober_time(self);
    bool is_due = process->has_stale_code && start >= process->next_reading;
    if (!is_due && !(is_stray && start >= process->next_stray_reading))
        return FLAME_OK;
    bool has_changed = false;
    process->has_stale_code = false;
    uint64_t began = flm_nanoseconds(CLOCK_THREAD_CPUTIME_ID); /* an exec may keep us waiting */
    TRY(renew_code(self, process, &has_changed));
    uint64_t spent = flm_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - began;
    /* A program that is loading libraries will load more. */
    process->next_reading =
        start + spent * (has_changed ? REST_FOR_STRAY_ADDRESS : REST_PER_READING);
    process->next_stray_reading = start + spent * (has_changed ? 0 : REST_FOR_STRAY_ADDRESS);
    if (has_changed)
        TRY(open_interpreter(self, thread));
    bool can_take_over =
        process->runtime && !process->is_sampled && !flm_status_number(process->pid, "TracerPid:");
    return can_take_over ? take_over(self, thread) : FLAME_OK;
}
