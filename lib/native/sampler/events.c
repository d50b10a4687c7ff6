/* Opening the kernel's events, with the best settings that it allows. */
#include "clock.h"
#include "common/messages.h"
#include "common/words.h"
#include "sampler/sampler.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#if defined(__x86_64__)
#define SAMPLED_REGISTERS UINT64_C(0xFF01FF)
#elif defined(__aarch64__)
#define SAMPLED_REGISTERS UINT64_C(0x1FFFFFFFF)
#else
#define SAMPLED_REGISTERS UINT64_C(0)
#endif

enum { USUAL_FREQUENCY = 999 };

/* Without a helper, a ring must last while a binary is opened. All of them are locked in memory. */
enum { LARGEST_RING = 8 << 20, ALL_RINGS = 128 << 20, SMALLEST_RING = 128 << 10 };

static int open_event(struct perf_event_attr *attr, int32_t tid, int cpu)
{
    return (int)syscall(SYS_perf_event_open, attr, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static long kernel_setting(const char *name, long otherwise)
{
    char text[64];
    snprintf(text, sizeof text, "/proc/sys/kernel/%s", name);
    FILE *file = flm_open_regular(text);
    long value = file && fgets(text, sizeof text, file) ? strtol(text, NULL, 10) : otherwise;
    if (file)
        fclose(file);
    return value;
}

/* The kernel lowers this by itself when taking samples is slow, as in a virtual machine. */
static size_t fastest_frequency(void)
{
    return (size_t)kernel_setting("perf_event_max_sample_rate", 100000);
}

static flame_status refuse(const flame_sampler *self, int code, bool is_mapping, flame_error *err)
{
    long paranoid = kernel_setting("perf_event_paranoid", 2);
    uint64_t fastest = fastest_frequency();
    if (is_mapping)
        flm_errorf(err, FLAME_ERR_IO,
                   "cannot lock memory for samples; allow more with \"ulimit -l\", or with "
                   "\"sudo sysctl kernel.perf_event_mlock_kb=2048\"");
    else if (code == ESRCH)
        flm_errorf(err, FLAME_ERR_IO, "there is no process %" PRId32 "; \"ps -e\" lists them",
                   self->pid);
    else if ((code == EACCES || code == EPERM) && paranoid > 2)
        flm_errorf(err, FLAME_ERR_IO,
                   "sampling is forbidden, as kernel.perf_event_paranoid is %ld; allow it with "
                   "\"sudo sysctl kernel.perf_event_paranoid=2\"",
                   paranoid);
    else if (code == EACCES && self->pid > 0)
        flm_errorf(err, FLAME_ERR_IO,
                   "process %" PRId32 " may be sampled only by its owner; use sudo, or the "
                   "capability CAP_PERFMON",
                   self->pid);
    else if (code == EACCES || code == EPERM || code == ENOSYS)
        flm_errorf(
            err, FLAME_ERR_IO,
            "the system forbids perf_event_open, as a container's seccomp profile does; start "
            "it with \"--cap-add PERFMON\" or \"--security-opt seccomp=unconfined\"");
    else if (code == EMFILE)
        flm_errorf(err, FLAME_ERR_IO,
                   "sampling takes a descriptor for each thread and processor; allow more with "
                   "\"ulimit -n\"");
    else if (code == EINVAL && self->frequency > fastest)
        flm_errorf(err, FLAME_ERR_IO,
                   "the kernel allows %" PRIu64 " samples a second; lower the frequency, or run "
                   "\"sudo sysctl kernel.perf_event_max_sample_rate=%" PRIu64 "\"",
                   fastest, self->frequency);
    else
        flm_errorf(err, FLAME_ERR_IO, "perf_event_open failed: %s",
                   strerror(code)); /* NOLINT(concurrency-mt-unsafe): not for a known code */
    err->os_error = code;
    return FLAME_ERR_IO;
}

/* Tries an event on this thread. Returns 0 or an errno. */
static int try_event(struct perf_event_attr attr)
{
    attr.disabled = true;
    int descriptor = open_event(&attr, 0, -1);
    return descriptor < 0 ? errno : close(descriptor);
}

static struct perf_event_attr common_settings(const flame_sampler *self, size_t ring_bytes)
{
    bool unwinds = self->rings.stack_bytes != 0 && SAMPLED_REGISTERS != 0;
    bool waits_for_exec = self->pid == FLAME_NEXT_PROGRAMS;
    return (struct perf_event_attr){
        .size = sizeof(struct perf_event_attr),
        .type = PERF_TYPE_SOFTWARE,
        .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                       PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |
                       PERF_SAMPLE_CALLCHAIN |
                       (unwinds ? PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER : 0),
        .sample_regs_user = unwinds ? SAMPLED_REGISTERS : 0,
        .sample_stack_user = unwinds ? (uint32_t)self->rings.stack_bytes : 0,
        .disabled = true,
        .enable_on_exec = waits_for_exec,
        .inherit = true,
        .exclude_hv = true,
        .sample_id_all = true,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
        .watermark = true,
        .wakeup_watermark = (uint32_t)ring_bytes / 8};
}

/* Whether "cycles" would count on every core. A hybrid processor has a counter for each kind. */
static bool has_one_kind_of_core(void)
{
    DIR *units = opendir("/sys/bus/event_source/devices");
    size_t kinds = 0;
    /* NOLINTNEXTLINE(concurrency-mt-unsafe): the stream is ours alone */
    for (const struct dirent *entry; units && (entry = readdir(units));)
        kinds += flm_perf_is_kind_of_core(flm_str(entry->d_name));
    if (units)
        closedir(units);
    return kinds <= 1;
}

static flame_status choose_events(flame_sampler *self, size_t ring_bytes, flame_error *err)
{
    session *replay = &self->session;
    struct perf_event_attr clock = common_settings(self, ring_bytes), switches = clock;
    clock.freq = clock.mmap = clock.mmap2 = clock.comm = clock.comm_exec = clock.task = true;
    if (!self->frequency)
        self->frequency = flm_min_size(USUAL_FREQUENCY, fastest_frequency());
    clock.sample_freq = self->frequency;
    clock.context_switch = replay->weighs_waits;
    clock.exclude_kernel = clock.exclude_callchain_kernel = try_event(clock) != 0;
    int code = try_event(clock);
    if (code)
        return refuse(self, code, false, err);
    clock.build_id = true;
    clock.build_id = try_event(clock) == 0; /* since Linux 5.12 */
    clock.read_format = FORMAT_LOST;        /* since Linux 6.0 */
    clock.read_format = switches.read_format = try_event(clock) == 0 ? FORMAT_LOST : 0;
    struct perf_event_attr cycles = clock;
    cycles.type = PERF_TYPE_HARDWARE;
    const struct perf_event_attr *best =
        try_event(cycles) == 0 && has_one_kind_of_core() ? &cycles : &clock;
    replay->last_period = best == &clock ? NANOSECONDS_PER_SECOND / self->frequency : 0;
    TRY(flm_events_add(self->queue.ctx, &replay->events,
                       (flame_str){(const char *)best, sizeof *best}, STR("")));

    /* A switch happens in the kernel, so it is sampled only for those who may see that. */
    self->looks_at_waits = clock.exclude_kernel;
    if (!replay->weighs_waits || clock.exclude_kernel)
        return FLAME_OK;
    switches.config = PERF_COUNT_SW_CONTEXT_SWITCHES;
    switches.sample_period = 1;
    switches.exclude_callchain_kernel = true; /* the scheduler is the same in every wait */
    return flm_events_add(self->queue.ctx, &replay->events,
                          (flame_str){(const char *)&switches, sizeof switches}, STR(""));
}

/* FLAME_ERR_LIMIT if a ring of that size cannot be had. A thread that has ended is passed over. */
static flame_status follow_thread(flame_sampler *self, int32_t tid, size_t ring_bytes,
                                  flame_error *err)
{
    const flame_context *ctx = self->queue.ctx;
    event_set *set = &self->session.events;
    for (size_t i = 0; i < self->rings.by_cpu.count * set->events.count; i++) {
        uint32_t event = (uint32_t)(i / self->rings.by_cpu.count);
        size_t cpu = i % self->rings.by_cpu.count;
        ring *target = &self->rings.by_cpu.items[cpu];
        uint64_t id = 0;
        TRY(VECTOR_RESERVE(ctx, &self->descriptors, self->descriptors.count + 1));
        int descriptor = open_event(&set->events.items[event].attr, tid, (int)cpu);
        if (descriptor < 0 && (errno == ESRCH || errno == ENODEV))
            continue;
        if (descriptor < 0)
            return refuse(self, errno, false, err);
        self->descriptors.items[self->descriptors.count++] = descriptor;
        if (!target->page && !flm_ring_map(&self->rings, target, descriptor, ring_bytes))
            return FLAME_ERR_LIMIT;
        if ((target->descriptor != descriptor &&
             ioctl(descriptor, PERF_EVENT_IOC_SET_OUTPUT, target->descriptor) != 0) ||
            ioctl(descriptor, PERF_EVENT_IOC_ID, &id) != 0)
            return refuse(self, errno, false, err);
        TRY(flm_map_put(ctx, &set->by_id, id, event));
    }
    return FLAME_OK;
}

static flame_status note_thread(flame_sampler *self, int32_t pid, int32_t tid)
{
    char text[4096];
    thread_state *thread, *child;
    TRY(flm_thread(&self->session, pid, tid, &thread));
    flame_str comm = flm_read_task_file(pid, tid, "comm", text, COMM_SIZE);
    flm_take_suffix(&comm, "\n");
    flm_name_thread(&self->session, thread, comm);
    flm_set_alive(thread, true);
    flame_str children = flm_read_task_file(pid, tid, "children", text, sizeof text);
    for (flame_str word; (word = flm_first_word(&children)).len;) {
        int32_t id = (int32_t)strtol(word.data, NULL, 10);
        if (id != getpid())
            TRY(flm_thread(&self->session, id, id, &child));
    }
    return FLAME_OK;
}

/* All are listed before any is followed, or one that inherits an event would be sampled twice. */
static flame_status list_threads(flame_sampler *self, int32_t pid)
{
    session *replay = &self->session;
    thread_state *first;
    flame_status status = flm_thread(replay, pid, pid, &first);
    for (size_t i = 0; status == FLAME_OK && i < replay->threads.count; i++) {
        char path[64];
        const thread_state *process = replay->threads.items[i];
        snprintf(path, sizeof path, "/proc/%" PRId32 "/task", process->pid);
        DIR *tasks = process->leader == process ? opendir(path) : NULL;
        /* NOLINTNEXTLINE(concurrency-mt-unsafe): the stream is ours alone */
        for (const struct dirent *entry; tasks && status == FLAME_OK && (entry = readdir(tasks));) {
            if (flm_is_digit(entry->d_name[0]))
                status = note_thread(self, process->pid, (int32_t)strtol(entry->d_name, NULL, 10));
        }
        if (tasks)
            closedir(tasks);
    }
    return status;
}

static flame_status follow_all(flame_sampler *self, size_t ring_bytes, flame_error *err)
{
    session *replay = &self->session;
    replay->events.events.count = 0;
    TRY(choose_events(self, ring_bytes, err));
    if (self->pid == FLAME_NEXT_PROGRAMS)
        return follow_thread(self, 0, ring_bytes, err);
    for (size_t i = 0; i < replay->threads.count; i++) {
        /* A child may belong to another user, as one of sudo does. */
        const thread_state *thread = replay->threads.items[i];
        flame_status status = follow_thread(self, thread->tid, ring_bytes, err);
        if (status != FLAME_ERR_IO || err->os_error != EACCES || thread->pid == self->pid)
            TRY(status);
        *err = (flame_error){0};
    }
    return self->descriptors.count ? FLAME_OK : refuse(self, ESRCH, false, err);
}

/* The mappings are read once the events are on, so that none falls between the two. */
static flame_status start(flame_sampler *self)
{
    session *replay = &self->session;
    if (self->may_start_thread)
        flm_rings_start_helper(&self->rings);
    uint64_t now = flm_nanoseconds(CLOCK_MONOTONIC);
    for (size_t i = 0; self->pid != FLAME_NEXT_PROGRAMS && i < self->descriptors.count; i++)
        ioctl(self->descriptors.items[i], PERF_EVENT_IOC_ENABLE, 0);
    for (size_t i = 0; i < replay->threads.count; i++) {
        thread_state *thread = replay->threads.items[i];
        thread->out_since = replay->weighs_waits ? now : 0; /* until it shows that it runs */
        flame_status status = thread->leader == thread
                                  ? flm_space_read(&replay->modules, &thread->space, thread->pid)
                                  : FLAME_OK;
        TRY(status == FLAME_ERR_IO ? FLAME_OK : status);
    }
    return flm_sampler_look_at_waits(self);
}

flame_status flm_sampler_attach(flame_sampler *self, flame_error *err)
{
    flame_status prepared = flm_rings_prepare(&self->rings);
    TRY(prepared == FLAME_ERR_IO ? refuse(self, errno, false, err) : prepared);
    if (self->pid != FLAME_NEXT_PROGRAMS) {
        int32_t process = flm_status_number(self->pid ? self->pid : getpid(), "Tgid:");
        TRY(process ? list_threads(self, self->pid = process) : refuse(self, ESRCH, false, err));
    }
    size_t bytes = self->rings.stack_bytes ? LARGEST_RING : LARGEST_RING / 8;
    while (bytes > SMALLEST_RING && bytes * self->rings.by_cpu.count > ALL_RINGS)
        bytes /= 2;
    for (; bytes >= SMALLEST_RING; bytes /= 2) {
        flame_status status = follow_all(self, bytes, err);
        if (status != FLAME_ERR_LIMIT)
            return status == FLAME_OK ? start(self) : status;
        flm_rings_unmap(&self->rings);
        flm_sampler_close_events(self);
    }
    return refuse(self, EPERM, true, err);
}

void flm_sampler_close_events(flame_sampler *self)
{
    while (self->descriptors.count)
        close(self->descriptors.items[--self->descriptors.count]);
}
