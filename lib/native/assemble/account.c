/*
 * The account of CPU time, by which a recording's total agrees with the kernel's.
 *
 * Samples miss a thread that is shorter than their period, the kernel where it may not be seen, and
 * whatever is lost. So context switches tell how long each thread ran, and what its samples do not
 * cover is added under it. The kernel's clock of each process, and its sum for the children that
 * the process has waited for, then catch what no switch tells of, such as the work of exiting.
 */
#include "assemble/history.h"
#include "clock.h"
#include "process/procfs.h"

#include <unistd.h>

enum {
    RECONCILE_EVERY = NANOSECONDS_PER_SECOND / 10,
    LONGEST_PROBE_LAG = NANOSECONDS_PER_SECOND / 10, /* of what ptrace has told of a thread */
    LONGEST_UNWEIGHED = NANOSECONDS_PER_SECOND,      /* of a thread that gives no samples */
};

/* The times in a file can be anything, and must not overflow a sum. */
#define LONGEST_RUN (UINT64_C(1) << 46)

static const struct {
    const char *name;
    uint32_t kind;
} leaves[GAP_COUNT] = {
    [GAP_KERNEL] = {KERNEL_FRAME_NAME, FLAME_KIND_KERNEL},
    [GAP_UNSAMPLED] = {"[unsampled]", FLAME_KIND_LOST},
    [GAP_CHILDREN] = {"[unsampled children]", FLAME_KIND_LOST},
    [GAP_LOST] = {"[lost]", FLAME_KIND_LOST},
};

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static uint64_t excess(uint64_t amount, uint64_t over)
{
    return amount > over ? amount - over : 0;
}

typedef struct gap {
    gap_cause cause;
    uint64_t amount, start, end;
} gap;

/* `next` is the stack of the sample that ends the gap, which may be empty. */
static flame_status add_gap(assembler *self, thread_state *thread, const site_list *next, gap found)
{
    cpu_account *account = &self->account;
    uint64_t repaid = least(found.amount, account->overweight);
    uint64_t amount = found.amount - repaid;
    if (account->lost_at >= found.start)
        found.cause = GAP_LOST;
    if (amount) {
        const site_list *shared = found.cause == GAP_KERNEL ? next : &(site_list){0};
        TRY(flm_name_shared_stack(self, thread, shared, true));
        TRY(flm_add_leaf(self, leaves[found.cause].name, leaves[found.cause].kind));
        /* It also counts as the samples that it would have had, so that both metrics agree. */
        uint64_t uncounted = account->uncounted + amount;
        self->values.items[self->metrics.samples] = (int64_t)(uncounted / account->period);
        self->values.items[self->metrics.cpu] = (int64_t)amount;
        if (self->weighs_waits)
            self->values.items[self->metrics.wall] = (int64_t)amount;
        TRY(flm_add_values(self, thread, ACTIVITY_RUNNING, found.start,
                           excess(found.end, found.start)));
        account->uncounted = uncounted % account->period;
    }
    account->overweight -= repaid;
    account->gaps[found.cause] += amount;
    return FLAME_OK;
}

static uint64_t processor_count(void)
{
    return (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
}

/* Time that a hypervisor took away passes between switches, but is not the program's. The kernel's
 * `clock` of the process leaves it out, and lags by up to a tick for each thread that runs. */
static void discount_stolen(assembler *self, process_state *process, uint64_t clock)
{
    if (process->account.own <= clock)
        return;
    struct timespec tick = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    uint64_t lag = (uint64_t)tick.tv_nsec * least(process->living_threads, processor_count());
    uint64_t stolen = excess(process->account.own, clock + lag);
    process->account.own -= stolen;
    self->account.overweight += stolen;
}

/* ---- Threads ---- */

static void count_run(thread_state *thread, uint64_t start, uint64_t length)
{
    thread_history *history = thread->history;
    history->ran_in_all += length;
    history->ran_since_sample += length;
    history->unweighed += (int64_t)least(length, LONGEST_RUN);
    if (!history->unweighed_since)
        history->unweighed_since = start;
    thread->process->account.own += length;
}

/* After a loss, the record of its leaving the processor may be missing. */
static bool is_known_to_run(const assembler *self, const thread_history *history)
{
    return history->running_since > self->account.lost_at;
}

void flm_count_running(assembler *self, thread_state *thread, uint64_t time)
{
    thread_history *history = thread->history;
    if (flm_is_probed(thread->process, time))
        time = thread->process->probed_since;
    if (!is_known_to_run(self, history) || time <= history->running_since)
        return;
    count_run(thread, history->running_since, time - history->running_since);
    history->running_since = time;
}

flame_status flm_note_run(assembler *self, thread_state *thread, uint64_t length, uint64_t end)
{
    TRY(flm_keep_history(self, thread));
    flm_count_running(self, thread, end);
    count_run(thread, excess(end, length), length);
    /* A short child may have come and gone without being seen. */
    thread->process->account.has_ended_children = true;
    return FLAME_OK;
}

static flame_status weigh_gap(assembler *self, thread_state *thread, const site_list *next,
                              gap found)
{
    thread_history *history = thread->history;
    found.start = history->unweighed_since;
    TRY(add_gap(self, thread, next, found));
    history->unweighed -= (int64_t)found.amount;
    return FLAME_OK;
}

/* Each processor has its own timer for a thread, and on each a period may have been begun. */
static flame_status add_missed_periods(assembler *self, thread_state *thread, const site_list *next,
                                       uint64_t begun, uint64_t time)
{
    const cpu_account *account = &self->account;
    const thread_history *history = thread->history;
    int elsewhere = __builtin_popcountll(history->processors_met) - 1;
    uint64_t pending = begun + (elsewhere > 0 ? (uint64_t)elsewhere * account->period : 0);
    if (history->unweighed < (int64_t)(pending + account->period / 2))
        return FLAME_OK;
    gap found = {.cause = account->hides_kernel && !thread->process->probed_since ? GAP_KERNEL
                                                                                  : GAP_UNSAMPLED,
                 .amount = (uint64_t)history->unweighed - pending,
                 .end = time};
    return weigh_gap(self, thread, next, found);
}

flame_status flm_account_sample(assembler *self, thread_state *thread, const raw_sample *sample,
                                uint64_t period)
{
    thread_history *history = thread->history;
    bool is_probed = flm_is_probed(thread->process, sample->time);
    if (!is_known_to_run(self, history) && !is_probed)
        count_run(thread, sample->time, period);
    history->unweighed -= (int64_t)period;
    self->account.sampled += period;
    /* Other gaps have no stack to go under, and most are made up for in the end. */
    if (!self->account.hides_kernel || is_probed)
        return FLAME_OK;
    TRY(add_missed_periods(self, thread, &self->unwinder.stack, 0, sample->time));
    history->unweighed_since = sample->time;
    return FLAME_OK;
}

/* A sample may weigh more than its short thread ran. It then stands for those that had none. */
static void pool_overweight(assembler *self, thread_history *history)
{
    if (history->unweighed >= 0)
        return;
    self->account.overweight += (uint64_t)-history->unweighed;
    history->unweighed = 0;
}

flame_status flm_close_thread_account(assembler *self, thread_state *thread, uint64_t time)
{
    thread_history *history = thread->history;
    const site_list none = {0};
    flm_count_running(self, thread, time);
    history->running_since = 0;
    if (!self->account.period)
        return FLAME_OK;
    /* Stolen time comes off the gaps, so it must be known before the thread's last one is added.
     * A small gap is not worth the system calls. */
    uint64_t clock;
    bool has_missed = history->unweighed > 2 * (int64_t)self->account.period;
    if (has_missed && flm_process_cpu(thread->process->pid, &clock))
        discount_stolen(self, thread->process, clock);
    TRY(add_missed_periods(self, thread, &none, self->account.period / 2, time));
    if (history->unweighed > 0) {
        gap rest = {.cause = GAP_UNSAMPLED, .amount = (uint64_t)history->unweighed, .end = time};
        return weigh_gap(self, thread, &none, rest);
    }
    pool_overweight(self, history);
    return FLAME_OK;
}

/* ---- Processes ---- */

static process_state *living_parent(const assembler *self, const process_state *process)
{
    process_state *parent =
        process->parent ? flm_known_process(&self->threads, process->parent) : NULL;
    return parent && parent->living_threads ? parent : NULL;
}

void flm_pass_account_to_parent(assembler *self, process_state *process)
{
    process_state *parent = living_parent(self, process);
    if (parent) {
        parent->account.children += process->account.own + process->account.children;
        parent->account.has_ended_children = true;
        process->account.is_closed = true;
    }
    /* An ancestor may wait for the orphans, and must not have their time added again. */
    for (size_t i = 0; process->has_had_children && i < self->threads.processes.count; i++) {
        process_state *other = self->threads.processes.items[i];
        if (other->parent == process->pid)
            other->parent = parent ? parent->pid : 0;
    }
    if (parent && process->has_had_children)
        parent->has_had_children = true;
}

void flm_open_account(process_state *process)
{
    flm_process_cpu(process->pid, &process->account.own);
    process->account.children = flm_task_status(process->pid, process->pid).children_cpu;
}

/* The main thread stands for the process, also after its own end. */
static flame_status add_process_gap(assembler *self, process_state *process, gap found)
{
    thread_history history = {0};
    thread_state main_thread = {.tid = process->pid, .process = process, .history = &history};
    memcpy(main_thread.name, process->name, sizeof main_thread.name);
    found.start = self->account.reconciled_at;
    return add_gap(self, &main_thread, &(site_list){0}, found);
}

typedef struct reconciliation {
    uint64_t time; /* up to which the account is complete */
    uint64_t smallest_gap;
    uint64_t processors;
    bool is_last;
} reconciliation;

/* The most that this many threads can have run since the account's time. */
static uint64_t most_run_since(const assembler *self, const reconciliation *round, uint64_t threads)
{
    return excess(flm_now(self), round->time) * least(threads, round->processors);
}

static void note_clock(const assembler *self, process_state *process, const reconciliation *round,
                       uint64_t clock)
{
    uint64_t at_least = excess(clock, most_run_since(self, round, process->living_threads));
    if (at_least > process->account.own_by_kernel)
        process->account.own_by_kernel = at_least;
}

static reconciliation begin_round(const assembler *self, uint64_t time, bool is_last)
{
    return (reconciliation){.time = time,
                            .smallest_gap = is_last ? 1 : self->account.period,
                            .processors = processor_count(),
                            .is_last = is_last};
}

void flm_read_process_clocks(assembler *self, uint64_t time, bool is_last)
{
    bool is_due = is_last || time >= self->account.reconciled_at + RECONCILE_EVERY;
    if (!self->account.period || self->is_over || !is_due)
        return;
    reconciliation round = begin_round(self, time, is_last);
    for (size_t i = 0; i < self->threads.processes.count; i++) {
        process_state *process = self->threads.processes.items[i];
        uint64_t clock;
        if (process->living_threads && flm_process_cpu(process->pid, &clock))
            note_clock(self, process, &round, clock);
    }
}

static flame_status reconcile_own(assembler *self, process_state *process,
                                  const reconciliation *round)
{
    process_account *account = &process->account;
    uint64_t clock;
    if (!flm_process_cpu(process->pid, &clock)) {
        /* Its parent's sum may have its time by now, ahead of the record of its end. */
        process_state *parent = living_parent(self, process);
        if (parent)
            parent->account.is_unsettled = true;
        account->times_missing++;
        account->is_closed = !process->living_threads;
        return FLAME_OK;
    }
    discount_stolen(self, process, clock);
    note_clock(self, process, round, clock);
    uint64_t untold = 0;
    if (process->probed_since && !round->is_last)
        untold = LONGEST_PROBE_LAG * least(process->living_threads, round->processors);
    uint64_t due =
        account->own_by_source ? account->own_by_source : excess(account->own_by_kernel, untold);
    gap found = {GAP_UNSAMPLED, excess(due, account->own), .end = round->time};
    if (found.amount < round->smallest_gap)
        return FLAME_OK;
    TRY(add_process_gap(self, process, found));
    account->own += found.amount;
    return FLAME_OK;
}

static void read_children(const assembler *self, process_state *process,
                          const reconciliation *round)
{
    process_account *account = &process->account;
    account->is_unsettled = false;
    account->children_by_kernel = 0;
    bool is_wanted = account->has_ended_children || !process->living_threads ||
                     self->account.lost_at >= self->account.reconciled_at;
    if (!is_wanted)
        return;
    task_status status = flm_task_status(process->pid, process->pid);
    uint64_t later = most_run_since(self, round, process->living_threads ? UINT64_MAX : 0);
    account->children_by_kernel = excess(status.children_cpu, later);
    account->is_final = !process->living_threads && flm_is_dead(&status);
}

static flame_status reconcile_children(assembler *self, process_state *process,
                                       const reconciliation *round)
{
    process_account *account = &process->account;
    account->is_closed |= account->is_final; /* or its id might be taken for another's */
    gap found = {GAP_CHILDREN, excess(account->children_by_kernel, account->children),
                 .end = round->time};
    if (account->is_unsettled || found.amount < round->smallest_gap)
        return FLAME_OK;
    TRY(add_process_gap(self, process, found));
    account->children += found.amount;
    return FLAME_OK;
}

/* A process that has been gone for two rounds has ended, though the record of that was lost. */
static flame_status end_the_missing(assembler *self, uint64_t time)
{
    for (size_t i = 0; i < self->threads.threads.count; i++) {
        thread_state *thread = self->threads.threads.items[i];
        const process_account *account = &thread->process->account;
        bool is_lost = account->times_missing > 1 && self->account.lost_at;
        if (!thread->has_ended && is_lost)
            TRY(flm_note_exit(self, thread, time));
    }
    return FLAME_OK;
}

static flame_status catch_up_threads(assembler *self, uint64_t time, bool is_last)
{
    for (size_t i = 0; i < self->threads.threads.count; i++) {
        thread_state *thread = self->threads.threads.items[i];
        if (!thread->history || thread->has_ended)
            continue;
        flm_count_running(self, thread, time);
        if (is_last)
            pool_overweight(self, thread->history);
        bool has_lost = self->account.lost_at >= self->account.reconciled_at;
        if (thread->history->unweighed < LONGEST_UNWEIGHED && !has_lost)
            continue;
        TRY(add_missed_periods(self, thread, &(site_list){0}, self->account.period, time));
        thread->history->unweighed_since = time;
    }
    return FLAME_OK;
}

flame_status flm_reconcile(assembler *self, uint64_t time, bool is_last)
{
    cpu_account *account = &self->account;
    bool has_news = is_last || account->lost_at >= account->reconciled_at;
    if (!account->period || (!has_news && time < account->reconciled_at + RECONCILE_EVERY))
        return FLAME_OK;
    reconciliation round = begin_round(self, time, is_last);
    TRY(end_the_missing(self, time));
    TRY(catch_up_threads(self, time, is_last));
    process_state *const *all = self->threads.processes.items;
    size_t count = self->threads.processes.count;
    /* The sums come first: a child that is still there afterwards cannot be in them. */
    for (size_t i = 0; i < count; i++) {
        if (!all[i]->account.is_closed)
            read_children(self, all[i], &round);
    }
    for (size_t i = 0; i < count; i++) {
        if (!all[i]->account.is_closed)
            TRY(reconcile_own(self, all[i], &round));
    }
    for (size_t i = 0; i < count; i++) {
        if (!all[i]->account.is_closed)
            TRY(reconcile_children(self, all[i], &round));
    }
    account->reconciled_at = time;
    return FLAME_OK;
}

void flm_remark_on_account(const assembler *self, remark_list *out)
{
    const double least_percent = 10;
    const uint64_t fewest_periods = 20; /* below which any profile is mostly gaps */
    const cpu_account *account = &self->account;
    uint64_t total = account->sampled;
    for (int cause = 0; cause < GAP_COUNT; cause++)
        total += account->gaps[cause];
    if (account->gaps[GAP_LOST])
        flm_errorf(flm_next_remark(out), FLAME_OK,
                   "there was no room for the samples of %.1f%% of the CPU time, which shows as "
                   "[lost]; lower `frequency` or `stack-bytes`",
                   flm_percent(account->gaps[GAP_LOST], total));
    if (total < fewest_periods * account->period)
        return;
    double kernel = flm_percent(account->gaps[GAP_KERNEL], total);
    if (kernel >= least_percent)
        flm_errorf(flm_next_remark(out), FLAME_OK,
                   "%.0f%% of the CPU time is in the kernel, which you may not sample, and shows "
                   "as [kernel]; sudo sysctl kernel.perf_event_paranoid=1 gives its stacks",
                   kernel);
    double unsampled =
        flm_percent(account->gaps[GAP_UNSAMPLED] + account->gaps[GAP_CHILDREN], total);
    if (unsampled >= least_percent)
        flm_errorf(flm_next_remark(out), FLAME_OK,
                   "%.0f%% of the CPU time fell between samples, as that of short threads and "
                   "processes does, and shows as [unsampled]; a higher `frequency` sees more of it",
                   unsampled);
}
