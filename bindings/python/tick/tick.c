/*
 * The part of the Python profiler that must run without the GIL.
 *
 * A thread that wants the GIL waits for a whole switch interval before it asks for it, and gets it
 * at once if the holder lets go in the meantime. A sampler would so see only the places that
 * release the GIL. To get it wherever the program is, the switch interval is set to its least for
 * just the moment in which the sampler asks. Left like that, it would slow threaded programs down.
 *
 * It includes no header of Python's, so that one build serves every version.
 */
#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#ifndef sigev_notify_thread_id /* which glibc names only from 2.41 on */
#define sigev_notify_thread_id _sigev_un._tid
#endif

enum { SECOND = 1000000000, ASKING_NS = 10000, SLICE_NS = 100000 };
enum { LEAST_US = 1, EASED_US = 249, THREAD_SLOTS = 1024 };

/* _ticks.py has its twin. */
typedef struct ticker {
    void *(*release_gil)(void);
    void (*take_gil)(void *state);
    _Atomic unsigned long *switch_interval; /* the interpreter's own, in microseconds */
    int32_t stop_fd;
    int32_t finds_running;
    int32_t running_count;
    int32_t running[THREAD_SLOTS];
    int64_t cpu_seen[THREAD_SLOTS]; /* by a thread's id; a collision costs only a needless look */
} ticker;

__attribute__((visibility("default"))) void flame_python_tick(ticker *self, int64_t deadline);
__attribute__((visibility("default"))) void flame_python_rest(void);

static _Atomic unsigned long *_Atomic switch_interval;
static _Atomic unsigned long usual_interval = LEAST_US;

static int64_t read_clock(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * SECOND + now.tv_nsec;
}

/* Since Linux 6.12, a thread that asks for a short slice need not wait for a longer one to end. */
static void ask_to_wake_on_time(void)
{
    static _Thread_local bool has_asked;
    if (has_asked)
        return;
    has_asked = true;
    struct { /* sched_attr, which glibc has only from 2.41 on */
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t slice, deadline, period;
    } wish = {sizeof wish, SCHED_OTHER, .nice = getpriority(PRIO_PROCESS, 0), .slice = SLICE_NS};
    if (sched_getscheduler(0) == SCHED_OTHER)
        syscall(SYS_sched_setattr, 0, &wish, 0);
    prctl(PR_SET_TIMERSLACK, 1UL);
}

static void sleep_until(int64_t deadline, int stop_fd)
{
    struct pollfd stop = {stop_fd, POLLIN, 0};
    for (int64_t left; !stop.revents && (left = deadline - read_clock(CLOCK_MONOTONIC)) > 0;)
        ppoll(&stop, 1, &(struct timespec){(time_t)(left / SECOND), (long)(left % SECOND)}, NULL);
}

static bool is_running(int32_t tid)
{
    char path[48], line[64] = "";
    snprintf(path, sizeof path, "/proc/self/task/%d/stat", tid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    const char *name_end = read(fd, line, sizeof line - 1) > 0 ? strrchr(line, ')') : NULL;
    close(fd);
    return name_end && strncmp(name_end, ") R", 3) == 0;
}

/* The threads that have used the CPU since the last look. That is cheaper to ask than their state.
 */
static void find_active(ticker *self)
{
    DIR *threads = self->finds_running ? opendir("/proc/self/task") : NULL;
    int32_t own = gettid();
    self->running_count = 0;
    if (!threads)
        return;
    /* NOLINTNEXTLINE(concurrency-mt-unsafe): the stream is this thread's */
    for (struct dirent *entry; (entry = readdir(threads)) && self->running_count < THREAD_SLOTS;) {
        int32_t tid = (int32_t)strtol(entry->d_name, NULL, 10);
        if (tid == 0 || tid == own)
            continue;
        int64_t cpu = read_clock(~tid * 8 + 6), *seen = &self->cpu_seen[tid % THREAD_SLOTS];
        if (cpu != *seen)
            self->running[self->running_count++] = tid;
        *seen = cpu;
    }
    closedir(threads);
}

/* States are read last, so that they still hold when the GIL is asked for. */
static void find_running(ticker *self)
{
    find_active(self);
    int32_t active = self->running_count;
    self->running_count = 0;
    for (int32_t i = 0; i < active; i++) {
        if (is_running(self->running[i]))
            self->running[self->running_count++] = self->running[i];
    }
}

static void ease_interval(int signal_number)
{
    (void)signal_number;
    unsigned long least = LEAST_US;
    if (switch_interval)
        atomic_compare_exchange_strong(switch_interval, &least, EASED_US);
}

/* The last real-time signal that the program has no use for, or 0. */
static int claim_signal(void)
{
    struct sigaction ours = {.sa_handler = ease_interval, .sa_flags = SA_RESTART}, old;
    for (int number = SIGRTMAX; number >= SIGRTMIN; number--) {
        if (sigaction(number, NULL, &old) == 0 &&
            (old.sa_handler == ours.sa_handler ||
             (old.sa_handler == SIG_DFL && sigaction(number, &ours, NULL) == 0)))
            return number;
    }
    return 0;
}

/*
 * The interval must be longer again before the holder lets go, or it would ask for the GIL back at
 * once. This thread is waiting inside Python by then, so a signal to it alone does that. It stays
 * short until the sample is taken: each release of the GIL makes a wait start over, so at the usual
 * interval a thread that has lost the GIL can go without it for seconds.
 */
static void take_gil_now(const ticker *self, void *state, timer_t timer)
{
    switch_interval = self->switch_interval;
    unsigned long usual = atomic_exchange(switch_interval, LEAST_US);
    if (usual != LEAST_US && usual != EASED_US) /* else another profiler is asking too */
        usual_interval = usual;
    for (long delay = ASKING_NS; delay < 100L * ASKING_NS; delay *= 2) {
        timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = delay}, NULL);
        if (atomic_exchange(switch_interval, LEAST_US) == LEAST_US) /* else it came too soon */
            break;
    }
    self->take_gil(state);
    ease_interval(0);
}

void flame_python_rest(void)
{
    ease_interval(0);
    if (switch_interval)
        atomic_compare_exchange_strong(switch_interval, &(unsigned long){EASED_US}, usual_interval);
}

/* Called with the GIL. Sleeps without it until `deadline`, or until `stop_fd` can be read. */
void flame_python_tick(ticker *self, int64_t deadline)
{
    /* Then another thread had the GIL at the deadline, and has only just given it up. */
    if (read_clock(CLOCK_MONOTONIC) >= deadline) {
        find_active(self);
        return;
    }
    flame_python_rest();
    void *state = self->release_gil();
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = claim_signal()};
    timer_t timer;
    event.sigev_notify_thread_id = gettid();
    bool has_timer = timer_create(CLOCK_MONOTONIC, &event, &timer) == 0;
    ask_to_wake_on_time();
    sleep_until(deadline, self->stop_fd);
    find_running(self);
    if (has_timer) {
        take_gil_now(self, state, timer);
        timer_delete(timer);
    } else {
        self->take_gil(state);
    }
}
