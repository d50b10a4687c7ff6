/* Recording a counter: its options, its metrics, and what is lost of it. */
#include "clock.h"
#include "process/procfs.h"
#include "sources/perf_events/perf_events.h"

#include <inttypes.h>
#include <unistd.h>

flame_status flm_start_counting(perf_events *self, const source_request *request)
{
    const char *event = flame_args_string(request->args, "event", 0);
    const char *method = flame_args_string(request->args, "method", 0);
    if (event && strcmp(method, "perf") != 0 && strcmp(method, "auto") != 0)
        return flm_errorf(request->err, FLAME_ERR_OPTION, "`event` needs `method=perf`");
    TRY(flm_find_counter(event, &self->counter, request->err));
    if (!flm_counts_events(self))
        return FLAME_OK;
    if (self->to->weighs_waits)
        return flm_errorf(request->err, FLAME_ERR_OPTION,
                          "`off-cpu` is about time, and does not go with `event`");
    if (self->frequency)
        self->counter.period = 0;
    self->translator.has_leading_periods =
        self->frequency &&
        (self->counter.type == PERF_TYPE_SOFTWARE || self->counter.type == PERF_TYPE_TRACEPOINT);
    self->to->weighs_time = false;
    return FLAME_OK;
}

flame_status flm_add_counter_metrics(perf_events *self, uint32_t *metric)
{
    assembler *to = self->to;
    char name[MAX_EVENT_BYTES];
    TRY(flm_add_metric(to, flm_perf_metric(flm_str(self->counter.name), name), metric));
    return flm_add_metric(to, (flame_metric){.name = "samples"}, &to->metrics.samples);
}

/* Under a frequency, what a lost sample weighed is not known. */
static flame_status add_lost(perf_events *self, uint32_t metric)
{
    assembler *to = self->to;
    uint64_t lost = self->translator.lost_records - self->lost_in_tree;
    if (!lost)
        return FLAME_OK;
    self->lost_in_tree += lost;
    to->values.items[metric] = (int64_t)(lost * self->counter.period);
    to->values.items[to->metrics.samples] = (int64_t)lost;
    self->events_in_tree += lost * self->counter.period;
    return flm_add_unplaced(to, "[lost]");
}

static uint64_t count_of(int descriptor)
{
    uint64_t count = 0;
    return read(descriptor, &count, sizeof count) == sizeof count ? count : 0;
}

/* The kernel's count fits the recording only if that has seen its program from start to end. */
static uint64_t count_in_all(const perf_events *self)
{
    const thread_table *table = &self->to->threads;
    const descriptor_list *others = &self->descriptors[CLOCK_EVENT];
    for (size_t i = 0; i < table->processes.count; i++) {
        uint64_t clock;
        const process_state *process = table->processes.items[i];
        bool may_run = process->living_threads && flm_process_cpu(process->pid, &clock);
        if (may_run && flm_task_status(process->pid, process->pid).state != 'Z')
            return 0;
    }
    uint64_t total = 0;
    for (size_t i = 0; i < others->count; i++)
        total += count_of(others->items[i]);
    for (size_t i = 0; i < self->rings.by_cpu.count; i++) {
        if (self->rings.by_cpu.items[i].page)
            total += count_of(self->rings.by_cpu.items[i].descriptor);
    }
    return total;
}

/* The rest is the events after each thread's last sample, and a loss at the very end. */
flame_status flm_add_missed_events(perf_events *self, uint32_t metric, bool is_last)
{
    TRY(add_lost(self, metric));
    uint64_t total = is_last && self->waits_for_exec ? count_in_all(self) : 0;
    if (total <= self->events_in_tree)
        return FLAME_OK;
    self->to->values.items[metric] = (int64_t)(total - self->events_in_tree);
    return flm_add_unplaced(self->to, self->to->account.lost_at ? "[lost]" : "[unsampled]");
}

void flm_remark_on_counting(const void *source, remark_list *out)
{
    const perf_events *self = source;
    if (!flm_counts_events(self))
        return;
    if (self->to->account.lost_at)
        flm_errorf(flm_next_remark(out), FLAME_OK,
                   "there was no room for some samples, whose events show as [lost]; give a low "
                   "`frequency`, or lower `stack-bytes`");
    if (self->translator.throttled_time)
        flm_errorf(flm_next_remark(out), FLAME_OK,
                   "the kernel held sampling back for %" PRIu64 " ms, whose events are missing; "
                   "give a lower `frequency`",
                   self->translator.throttled_time / NANOSECONDS_PER_MILLISECOND);
}
