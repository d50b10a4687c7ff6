/* The kernel's events: their settings, their period, and why they are refused. */
#include "clock.h"
#include "plugin/messages.h"
#include "process/procfs.h"
#include "process/sleeper.h"
#include "sources/perf_events/perf_events.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { USUAL_FREQUENCY = 999 };

/* A period is this much longer than the frequency says, so that it matches no round number. */
enum { LEAST_EXTRA_PERCENT = 2, MOST_EXTRA_PERCENT = 8 };

/* A running timer loses the period that it has begun when it gets another. */
enum { PERIODS_BETWEEN_CHANGES = 500 };

int flm_open_event(struct perf_event_attr *attr, int32_t tid, int cpu)
{
    return (int)syscall(SYS_perf_event_open, attr, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static long kernel_setting(const char *path, long otherwise)
{
    char text[32];
    return flm_read_small_file(path, text, sizeof text).len ? strtol(text, NULL, 10) : otherwise;
}

flame_status flm_refuse_events(int code, int32_t pid, flame_error *err)
{
    long paranoid = kernel_setting("/proc/sys/kernel/perf_event_paranoid", 2);
    if (code == ESRCH)
        flm_errorf(err, FLAME_ERR_IO, "process %" PRId32 " has ended", pid);
    else if ((code == EACCES || code == EPERM) && paranoid > 2)
        flm_errorf(err, FLAME_ERR_IO,
                   "sampling is forbidden, as kernel.perf_event_paranoid is %ld; allow it with "
                   "\"sudo sysctl kernel.perf_event_paranoid=2\"",
                   paranoid);
    else if (code == EACCES && pid > 0)
        flm_errorf(err, FLAME_ERR_IO,
                   "process %" PRId32 " may be sampled only by its owner; use sudo, or the "
                   "capability CAP_PERFMON",
                   pid);
    else if (code == EACCES || code == EPERM || code == ENOSYS)
        flm_errorf(
            err, FLAME_ERR_IO,
            "the system forbids perf_event_open, as a container's seccomp profile does; start "
            "it with \"--cap-add PERFMON\" or \"--security-opt seccomp=unconfined\"");
    else if (code == EMFILE)
        flm_errorf(err, FLAME_ERR_IO,
                   "sampling takes a descriptor for each thread and processor; allow more with "
                   "\"ulimit -n\", or give `threads=2`");
    else
        flm_errorf(err, FLAME_ERR_IO, "perf_event_open failed: %s",
                   strerror(code)); /* NOLINT(concurrency-mt-unsafe): not for a known code */
    err->os_error = code;
    return FLAME_ERR_IO;
}

/* ---- The period ---- */

/* The kernel lowers its limit by itself when taking samples is slow, as in a virtual machine. */
static flame_status choose_frequency(perf_events *self, flame_error *err)
{
    long limit = kernel_setting("/proc/sys/kernel/perf_event_max_sample_rate", 100000);
    size_t fastest = limit > 0 ? (size_t)limit : 1;
    if (!self->frequency)
        self->frequency = flm_min_size(USUAL_FREQUENCY, fastest);
    if (self->frequency <= fastest)
        return FLAME_OK;
    flm_errorf(err, FLAME_ERR_IO,
               "the kernel allows %zu samples a second; lower the frequency, or run "
               "\"sudo sysctl kernel.perf_event_max_sample_rate=%" PRIu64 "\"",
               fastest, self->frequency);
    err->os_error = EINVAL;
    return FLAME_ERR_IO;
}

static uint64_t nominal_period(const perf_events *self)
{
    return NANOSECONDS_PER_SECOND / self->frequency;
}

static uint64_t mean_period(const perf_events *self)
{
    return nominal_period(self) * (200 + LEAST_EXTRA_PERCENT + MOST_EXTRA_PERCENT) / 200;
}

static uint64_t draw_period(const perf_events *self)
{
    uint64_t nominal = nominal_period(self);
    uint64_t spread = nominal * (MOST_EXTRA_PERCENT - LEAST_EXTRA_PERCENT) / 100;
    uint32_t random = 0;
    if (getrandom(&random, sizeof random, GRND_NONBLOCK) != sizeof random)
        random = (uint32_t)flm_nanoseconds(CLOCK_MONOTONIC);
    return nominal + nominal * LEAST_EXTRA_PERCENT / 100 + random % spread;
}

static void control_clocks(const perf_events *self, unsigned long command, const void *argument)
{
    const descriptor_list *clocks = &self->descriptors[CLOCK_EVENT];
    for (size_t i = 0; i < clocks->count; i++)
        syscall(SYS_ioctl, clocks->items[i], command, argument);
    for (size_t i = 0; i < self->rings.by_cpu.count; i++) {
        if (self->rings.by_cpu.items[i].page)
            syscall(SYS_ioctl, self->rings.by_cpu.items[i].descriptor, command, argument);
    }
}

/* It holds for the threads that we attached to, and for those that start from now on. The kernel
 * cannot change an event that has been inherited. */
void flm_vary_period(perf_events *self, uint64_t time)
{
    uint64_t rest = PERIODS_BETWEEN_CHANGES * self->to->account.period;
    if (flm_counts_events(self))
        return;
    if (!self->waits_for_exec && time < self->varied_at + rest)
        return;
    uint64_t period = draw_period(self);
    control_clocks(self, PERF_EVENT_IOC_PERIOD, &period);
    self->varied_at = time;
}

void flm_disable_events(perf_events *self)
{
    const descriptor_list *switches = &self->descriptors[SWITCH_EVENT];
    for (size_t i = 0; i < switches->count; i++)
        ioctl(switches->items[i], PERF_EVENT_IOC_DISABLE, 0);
    control_clocks(self, PERF_EVENT_IOC_DISABLE, NULL);
    flm_release_keepers(&self->keepers);
}

/* ---- Settings ---- */

int flm_try_event(struct perf_event_attr attr, int cpu)
{
    attr.disabled = true;
    int descriptor = flm_open_event(&attr, 0, cpu);
    return descriptor < 0 ? errno : close(descriptor);
}

static struct perf_event_attr common_settings(const perf_events *self, size_t ring_bytes)
{
    bool unwinds = self->rings.stack_bytes != 0 && SAMPLED_REGISTERS != 0;
    return (struct perf_event_attr){
        .size = sizeof(struct perf_event_attr),
        .type = PERF_TYPE_SOFTWARE,
        .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                       PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |
                       PERF_SAMPLE_CALLCHAIN |
                       (unwinds ? PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER : 0),
        .sample_regs_user = unwinds ? SAMPLED_REGISTERS : 0,
        .sample_stack_user = unwinds ? (uint32_t)self->rings.stack_bytes : 0,
        .disabled = self->waits_for_exec,
        .enable_on_exec = self->waits_for_exec,
        .inherit = true,
        .exclude_hv = true,
        .sample_id_all = true,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
        .watermark = true,
        .wakeup_watermark = (uint32_t)ring_bytes / 8};
}

static flame_status add_event(perf_events *self, const struct perf_event_attr *attr)
{
    return flm_events_add(self->to->ctx, &self->translator.events,
                          (flame_str){(const char *)attr, sizeof *attr}, STR(""));
}

/* The clock has been opened with these settings, so a failure here is the counter's own. */
static flame_status add_counter(perf_events *self, struct perf_event_attr attr, flame_error *err)
{
    const counter *wanted = &self->counter;
    bool hides_kernel = attr.exclude_kernel;
    if (hides_kernel && (wanted->is_in_kernel || wanted->excludes_user)) {
        flm_errorf(err, FLAME_ERR_IO,
                   "%.60s is counted in the kernel, which you may not sample; allow it with "
                   "\"sudo sysctl kernel.perf_event_paranoid=1\"",
                   wanted->name);
        err->os_error = EACCES;
        return FLAME_ERR_IO;
    }
    attr.type = wanted->type;
    attr.config = wanted->config;
    attr.context_switch = false;
    attr.exclude_user = wanted->excludes_user;
    attr.exclude_kernel = hides_kernel || wanted->excludes_kernel;
    attr.freq = !wanted->period;
    attr.sample_period = attr.freq ? self->frequency : wanted->period;
    if (!attr.freq) /* or the kernel would sample every one of a software event */
        attr.sample_type &= ~(uint64_t)PERF_SAMPLE_PERIOD;
    int code = flm_try_event(attr, -1);
    if (code == ENOENT || code == EOPNOTSUPP || code == EINVAL || code == ENODEV)
        return flm_refuse_counter(wanted, err);
    if (code)
        return flm_refuse_events(code, 0, err);
    if (hides_kernel && !wanted->excludes_kernel && wanted->type != PERF_TYPE_SOFTWARE)
        flm_note_once(self->to, "events in the kernel are left out; sudo sysctl "
                                "kernel.perf_event_paranoid=1 counts them too");
    return add_event(self, &attr);
}

flame_status flm_choose_events(perf_events *self, size_t ring_bytes, flame_error *err)
{
    TRY(choose_frequency(self, err));
    struct perf_event_attr clock = common_settings(self, ring_bytes);
    clock.config = PERF_COUNT_SW_CPU_CLOCK;
    /* An event that we change goes on stating its first period in each sample. */
    clock.sample_period = self->waits_for_exec ? draw_period(self) : mean_period(self);
    clock.mmap = true;
    clock.mmap2 = true;
    clock.comm = true;
    clock.comm_exec = true;
    clock.task = true;
    clock.context_switch = true;
    bool hides_kernel = flm_try_event(clock, -1) != 0;
    clock.exclude_kernel = hides_kernel;
    clock.exclude_callchain_kernel = hides_kernel;
    int code = flm_try_event(clock, -1);
    if (code)
        return flm_refuse_events(code, 0, err);
    clock.build_id = true;
    clock.build_id = flm_try_event(clock, -1) == 0; /* since Linux 5.12 */

    ring_set *rings = &self->rings;
    while (rings->by_cpu.count > 1 &&
           flm_try_event(clock, rings->by_cpu.items[rings->by_cpu.count - 1].cpu) == EINVAL)
        rings->by_cpu.count--;
    self->translator.events.events.count = 0;
    if (flm_counts_events(self))
        return add_counter(self, clock, err);
    self->to->account.period = clock.sample_period;
    self->to->account.hides_kernel = hides_kernel;
    self->to->follows_switches = true;
    TRY(add_event(self, &clock));

    /* A switch happens in the kernel, so it is sampled only for those who may see that. */
    if (!self->to->weighs_waits || hides_kernel)
        return FLAME_OK;
    struct perf_event_attr switches = common_settings(self, ring_bytes);
    switches.config = PERF_COUNT_SW_CONTEXT_SWITCHES;
    switches.sample_period = 1;
    return add_event(self, &switches);
}
