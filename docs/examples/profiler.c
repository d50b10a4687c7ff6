/*
 * A sampling CPU profiler for Linux programs, on libunwind and the native library's symbolizer.
 *
 *     FLAME_PROFILE=cpu.svg LD_PRELOAD=./libprofiler.so ./program
 *
 * The profile is written when the program calls exit() or returns from main. The suffix chooses
 * the format. Children are profiled too: "%p" in the name stands for the process id.
 */
#define UNW_LOCAL_ONLY
#include <libflame/flame.h>
#include <libflame/native.h>

#include <dlfcn.h>
#include <errno.h>
#include <libunwind.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PERIOD_NS = 1000000, MAX_DEPTH = 256, HANDLER_FRAMES = 2 };

static flame_recorder *recorder;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the next two */
static flame_tree *tree;
static flame_symbolizer *symbolizer;
static const char *output;
static pthread_key_t thread_key;
static int (*create_thread)(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

static void take_sample(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)context;
    int saved_errno = errno;
    void *pointers[MAX_DEPTH];
    uint64_t addresses[MAX_DEPTH];
    size_t depth = 0;
    for (int i = HANDLER_FRAMES, count = unw_backtrace(pointers, MAX_DEPTH); i < count; i++)
        addresses[depth++] = (uintptr_t)pointers[i];

    /* The kernel looks at CPU timers once a tick, so one signal may stand for several periods. */
    int64_t values[] = {(1 + (int64_t)info->si_overrun) * PERIOD_NS, 1};
    flame_recorder_add(recorder, 0, addresses, depth, values, 2);
    errno = saved_errno;
}

/* Moves the samples into the tree and, given a path, writes that out. */
static void drain(const char *path)
{
    flame_error err;
    pthread_mutex_lock(&lock);
    if (flame_recorder_drain(recorder, tree, flame_symbolize, symbolizer, &err) != FLAME_OK ||
        (path && flame_emit_file(tree, NULL, NULL, path, &err) != FLAME_OK))
        fprintf(stderr, "profiler: %s\n", err.message);
    pthread_mutex_unlock(&lock);
}

static void *keep_draining(void *unused)
{
    while (nanosleep(&(struct timespec){.tv_sec = 1}, NULL) == 0 || errno == EINTR)
        drain(NULL);
    return unused;
}

/* A timer for each thread, since setitimer() would outlive an exec and kill the new program. */
static int sample_this_thread(timer_t *timer)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF};
    event._sigev_un._tid = gettid();
    struct itimerspec every = {.it_interval.tv_nsec = PERIOD_NS, .it_value.tv_nsec = PERIOD_NS};
    return timer_create(CLOCK_THREAD_CPUTIME_ID, &event, timer) == 0 &&
           timer_settime(*timer, 0, &every, NULL) == 0;
}

typedef struct sampled_thread {
    void *(*routine)(void *);
    void *arg;
    timer_t timer;
    int has_timer;
} sampled_thread;

static void end_thread(void *state)
{
    sampled_thread *thread = state;
    if (thread->has_timer)
        timer_delete(thread->timer);
    free(thread);
}

static void *run_thread(void *state)
{
    sampled_thread *thread = state;
    thread->has_timer = sample_this_thread(&thread->timer);
    pthread_setspecific(thread_key, thread);
    return thread->routine(thread->arg);
}

static void start_process(void)
{
    /* The drainer inherits a full mask, so that it never takes one of the program's signals. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t drainer;
    timer_t timer;
    if (create_thread(&drainer, NULL, keep_draining, NULL) != 0 || !sample_this_thread(&timer))
        fputs("profiler: cannot start sampling\n", stderr);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void before_fork(void)
{
    pthread_mutex_lock(&lock);
}

static void in_parent(void)
{
    pthread_mutex_unlock(&lock);
}

static void in_child(void)
{
    flame_recorder_after_fork(recorder);
    flame_tree_clear(tree);
    pthread_mutex_unlock(&lock);
    start_process();
}

static void set_up(void)
{
    flame_metric cpu = {.size = sizeof cpu, .name = "cpu", .unit = "nanoseconds"};
    flame_metric samples = {.size = sizeof samples, .name = "samples"};
    flame_error err = {.message = "out of memory"};

    *(void **)&create_thread = dlsym(RTLD_NEXT, "pthread_create");
    output = secure_getenv("FLAME_PROFILE");
    if (flame_symbolizer_new(NULL, FLAME_THIS_PROCESS, NULL, &symbolizer, &err) != FLAME_OK ||
        flame_tree_new(NULL, FLAME_OPTS("max-bytes", "64M"), &tree, &err) != FLAME_OK ||
        flame_tree_add_metric(tree, &cpu, NULL) != FLAME_OK ||
        flame_tree_add_metric(tree, &samples, NULL) != FLAME_OK ||
        flame_recorder_new(NULL, FLAME_OPTS("values", "2"), &recorder, &err) != FLAME_OK) {
        fprintf(stderr, "profiler: %s\n", err.message);
        return;
    }
    struct sigaction action = {.sa_sigaction = take_sample, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigaction(SIGPROF, &action, NULL);
    pthread_key_create(&thread_key, end_thread);
    pthread_atfork(before_fork, in_parent, in_child);
    start_process();
}

__attribute__((constructor)) static void begin(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up);
}

/* Stands in for the C library's, to give each new thread its timer. */
__attribute__((visibility("default"))) int
pthread_create(pthread_t *thread, const pthread_attr_t *attr, void *(*routine)(void *), void *arg)
{
    begin(); /* another library's constructor may get here ahead of ours */
    sampled_thread *start = recorder ? malloc(sizeof *start) : NULL;
    if (!start)
        return create_thread(thread, attr, routine, arg);
    *start = (sampled_thread){.routine = routine, .arg = arg};
    int error = create_thread(thread, attr, run_thread, start);
    if (error)
        free(start);
    return error;
}

/* Frees nothing, as other threads may go on sampling until the process is gone. */
__attribute__((destructor)) static void end(void)
{
    char path[4096];
    const char *name = output ? output : "profile-%p.svg";
    const char *mark = strstr(name, "%p");
    if (mark)
        snprintf(path, sizeof path, "%.*s%d%s", (int)(mark - name), name, getpid(), mark + 2);
    if (recorder)
        drain(mark ? path : name);
}
