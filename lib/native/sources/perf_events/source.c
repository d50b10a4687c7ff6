#include "process/procfs.h"
#include "sources/perf_events/perf_events.h"

enum { LOSS_STAMPED_LATE_BY = 100 * 1000 }; /* nanoseconds, at the most */

static flame_status start(void *source, assembler *to, const source_request *request)
{
    perf_events *self = source;
    const flame_args *args = request->args;
    *self = (perf_events){.to = to,
                          .translator.to = to,
                          .queue.ctx = to->ctx,
                          .frequency = (uint64_t)flame_args_int(args, "frequency"),
                          .may_start_threads = flame_args_int(args, "threads") > 1,
                          .waits_for_exec = request->pid_count == 0,
                          .rings = flm_no_rings(to->ctx)};
    self->rings.modules = &to->modules;
    self->rings.listener = request->listener;
    self->rings.stack_bytes = (size_t)flame_args_int(args, "stack-bytes") / 8 * 8;
    TRY(flm_start_counting(self, request));
    return flm_attach_events(self, request);
}

static void free_source(void *source)
{
    perf_events *self = source;
    flm_rings_free(&self->rings);
    flm_close_events(self);
    for (int kind = 0; kind < MOST_LIVE_EVENTS; kind++)
        VECTOR_FREE(self->to->ctx, &self->descriptors[kind]);
    flm_map_free(self->to->ctx, &self->counted_events);
    flm_queue_release_all(&self->queue);
    flm_translator_free(&self->translator);
}

static int descriptor(const void *source)
{
    return ((const perf_events *)source)->rings.due;
}

static void stop(void *source)
{
    flm_disable_events(source);
}

static flame_status enqueue(void *user, perf_record record)
{
    perf_events *self = user;
    queued_record entry;
    char *room;
    TRY(flm_feed_room(&self->queue, &self->feed, &room, &(size_t){0}));
    memcpy(room, record.body.end - record.header.size, record.header.size);
    self->feed.filled += record.header.size;
    TRY(flm_feed_next(&self->feed, &entry));
    if (record.header.type < RECORD_RING_FULL)
        self->last_enqueued_time = flm_time_of(self->translator.events.events.items, record);
    entry.time = self->last_enqueued_time;
    /* The kernel stamps a loss just after the record that follows it, yet it must come first. */
    if (record.header.type == PERF_RECORD_LOST && entry.time > LOSS_STAMPED_LATE_BY)
        entry.time -= LOSS_STAMPED_LATE_BY;
    return flm_queue_add(&self->queue, entry);
}

static uint64_t event_key(int32_t tid, uint32_t cpu, uint32_t kind)
{
    return (uint64_t)(uint32_t)tid << 32 | (cpu * MOST_LIVE_EVENTS + kind);
}

/* Of a thread's two events of one kind on one processor, the first that is heard of counts. */
static flame_status is_repeated(perf_events *self, perf_record record, bool *out)
{
    const event_set *set = &self->translator.events;
    flame_str body = {record.body.at, (size_t)(record.body.end - record.body.at)};
    bool is_sample = record.header.type == PERF_RECORD_SAMPLE;
    perf_sample who = flm_parse_trailer(set->events.items, record);
    if (is_sample)
        flm_parse_sample(set->events.items, record, &who);
    uint64_t id = flm_word_at(body, is_sample ? 0 : flm_word_count(body) - 1);
    uint64_t key = event_key(who.tid, who.cpu, flm_map_get(&set->by_id, id));
    uint32_t counted = flm_map_get(&self->counted_events, key);
    *out = counted != FLAME_NONE && counted != (uint32_t)id;
    if (record.header.type != PERF_RECORD_EXIT)
        return counted == FLAME_NONE
                   ? flm_map_put(self->to->ctx, &self->counted_events, key, (uint32_t)id)
                   : FLAME_OK;
    for (size_t i = 0; i < self->rings.by_cpu.count; i++) {
        uint32_t cpu = (uint32_t)self->rings.by_cpu.items[i].cpu;
        flm_map_remove(&self->counted_events, event_key(who.tid, cpu, CLOCK_EVENT));
        flm_map_remove(&self->counted_events, event_key(who.tid, cpu, SWITCH_EVENT));
    }
    return FLAME_OK;
}

static void note_source_file(thread_table *table, perf_record record)
{
    source_file_record found;
    memcpy(&found, record.body.at, sizeof found);
    process_state *process = flm_known_process(table, found.pid);
    if (!process)
        return;
    memcpy(process->source_file, found.path, sizeof found.path);
    table->naming_epoch++;
}

/* While ptrace samples a process, only its mappings, names, execs and children are of use. */
static bool is_left_to_ptrace(const perf_events *self, perf_record record)
{
    const perf_event *clock = self->translator.events.events.items;
    uint32_t type = record.header.type;
    if (type != PERF_RECORD_SAMPLE && type != PERF_RECORD_SWITCH && type != PERF_RECORD_EXIT)
        return false;
    perf_sample who = flm_parse_trailer(clock, record);
    if (type == PERF_RECORD_SAMPLE)
        flm_parse_sample(clock, record, &who);
    const process_state *process = flm_known_process(&self->to->threads, who.pid);
    return process && flm_is_probed(process, who.time);
}

static flame_status take_record(void *user, perf_record record)
{
    perf_events *self = user;
    bool is_passed_over = record.header.type >= RECORD_RING_FULL || is_left_to_ptrace(self, record);
    if (record.header.type == RECORD_RING_FULL)
        flm_note_loss(self->to, self->translator.latest_time);
    else if (record.header.type == RECORD_SOURCE_FILE)
        note_source_file(&self->to->threads, record);
    else if (self->has_double_events && !is_passed_over && record.header.type != PERF_RECORD_LOST)
        TRY(is_repeated(self, record, &is_passed_over));
    if (is_passed_over)
        return FLAME_OK;
    TRY(flm_translate(&self->translator, record));
    if (record.header.type == PERF_RECORD_SAMPLE && self->translator.values.count)
        self->events_in_tree += self->translator.values.items[0].amount;
    return FLAME_OK;
}

/* A process whose start was lost has no name, mappings or parent yet. */
static flame_status make_up_for_loss(assembler *to)
{
    for (size_t i = 0; i < to->threads.threads.count; i++) {
        thread_state *thread = to->threads.threads.items[i];
        process_state *process = thread->process;
        if (thread->has_ended || *thread->name)
            continue;
        task_status status = flm_task_status(process->pid, thread->tid);
        flm_name_thread(&to->threads, thread, flm_str(status.name));
        if (!process->parent && process->pid != to->threads.first_pid)
            process->parent = status.state ? status.parent : to->threads.first_pid;
    }
    for (size_t i = 0; i < to->threads.processes.count; i++) {
        process_state *process = to->threads.processes.items[i];
        if (!process->living_threads)
            continue;
        flm_space_changed(&to->threads, &process->space);
        flame_status status = flm_space_read(&to->modules, &process->space, process->pid);
        TRY(status == FLAME_ERR_IO ? FLAME_OK : status);
    }
    return FLAME_OK;
}

static flame_status drain(void *source, assembler *to, uint64_t *until, bool is_last)
{
    perf_events *self = source;
    event_set *set = &self->translator.events;
    uint32_t metric = to->metrics.cpu;
    if (flm_counts_events(self))
        TRY(flm_add_counter_metrics(self, &metric));
    for (size_t kind = 0; kind < set->events.count; kind++) {
        set->events.items[kind].metric = kind == CLOCK_EVENT ? metric : FLAME_NONE;
        set->events.items[kind].has_metric = true;
        set->events.items[kind].is_counted = true;
    }
    uint64_t lost_at = to->account.lost_at;
    TRY(flm_rings_empty(&self->rings, enqueue, self));
    /* What is newer may have overtaken a record in a ring that was read earlier. */
    TRY(flm_queue_until(&self->queue, *until, take_record, self));
    if (to->account.lost_at != lost_at)
        TRY(make_up_for_loss(to));
    if (flm_counts_events(self) && !to->is_over)
        TRY(flm_add_missed_events(self, metric, is_last));
    if (is_last || to->is_over)
        return FLAME_OK;
    flm_vary_period(self, *until);
    return to->account.hides_kernel ? flm_look_at_waits(self) : FLAME_OK;
}

const source_type flm_perf_events_source = {.size = sizeof(perf_events),
                                            .is_live = true,
                                            .start = start,
                                            .descriptor = descriptor,
                                            .drain = drain,
                                            .stop = stop,
                                            .remarks = flm_remark_on_counting,
                                            .free = free_source};
