/*
 * Uses time in the ways that a sampler is apt to miss. The first argument chooses one. At its end
 * it writes to the file "truth" the CPU nanoseconds of the whole run and of steady().
 */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define MS 1000000LL

static volatile unsigned long sink;
static long long steady_time;
static long number;
static const char *own_path;

static long long now(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000 * MS + time.tv_nsec;
}

static inline __attribute__((always_inline)) void spin(clockid_t clock, long long end, int steps)
{
    while (now(clock) < end) {
        for (int i = 0; i < steps; i++)
            sink++;
    }
}
#define WORK(time) spin(CLOCK_THREAD_CPUTIME_ID, now(CLOCK_THREAD_CPUTIME_ID) + (time), 20000)

APART static void steady(void)
{
    long long start = now(CLOCK_THREAD_CPUTIME_ID);
    WORK(300 * MS);
    steady_time = now(CLOCK_THREAD_CPUTIME_ID) - start;
}

APART static void *brief(void *unused)
{
    WORK(MS * 2 / 5);
    return unused;
}

static void *doze(void *unused)
{
    pause();
    return unused;
}

static pthread_t start(void *(*run)(void *))
{
    pthread_t thread;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 17);
    if (pthread_create(&thread, &small, run, NULL) != 0)
        _exit(1);
    return thread;
}

static void say_ready(void)
{
    close(open("ready", O_CREAT | O_WRONLY, 0666));
}

static void wait_for_go(void)
{
    while (access("go", F_OK) != 0)
        usleep(10000);
}

static void stay_on_one_processor(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
}

static void short_threads(void)
{
    for (int i = 0; i < 700; i++)
        pthread_join(start(brief), NULL);
}

static void short_processes(void)
{
    for (int i = 0; i < 600; i++) {
        if (fork() == 0)
            _exit(brief(NULL) != NULL);
        wait(NULL);
    }
}

APART static void system_calls(void)
{
    static char block[1 << 20];
    int zeros = open("/dev/zero", O_RDONLY);
    for (long long end = now(CLOCK_THREAD_CPUTIME_ID) + 400 * MS;
         now(CLOCK_THREAD_CPUTIME_ID) < end;) {
        if (read(zeros, block, sizeof block) != sizeof block)
            _exit(1);
    }
}

/* Holds its recorder up, as a busy machine would, while two processes take turns. */
static void switches(void)
{
    int there[2], back[2];
    char ball = 0;
    if (pipe(there) || pipe(back))
        _exit(1);
    stay_on_one_processor();
    kill(getppid(), SIGSTOP);
    pid_t child = fork();
    for (int i = 0; i < 20000; i++) {
        if (write(child ? there[1] : back[1], &ball, 1) != 1 ||
            read(child ? back[0] : there[0], &ball, 1) != 1)
            break;
    }
    if (!child)
        _exit(0);
    wait(NULL);
    kill(getppid(), SIGCONT);
}

APART static void wake_reader(int pipe_end)
{
    if (write(pipe_end, "", 1) != 1)
        _exit(1);
}

/* Wakes another process after each piece of work. The file "waking" gets the time of those calls.
 */
static void wakes(void)
{
    int ends[2];
    char byte;
    if (pipe(ends))
        _exit(1);
    if (!fork()) {
        close(ends[1]);
        while (read(ends[0], &byte, 1) == 1)
            continue;
        _exit(0);
    }
    long long waking = 0;
    for (long long before = 0; before < 1500 * MS;) {
        for (long i = 0; i < number; i++)
            sink++;
        before = now(CLOCK_THREAD_CPUTIME_ID);
        wake_reader(ends[1]);
        waking += now(CLOCK_THREAD_CPUTIME_ID) - before;
    }
    close(ends[1]);
    wait(NULL);
    FILE *file = fopen("waking", "w");
    if (!file || fprintf(file, "%lld", waking) < 0 || fclose(file) != 0)
        _exit(1);
}

APART static void first_half(long long end)
{
    spin(CLOCK_MONOTONIC, end, 1000);
    sink += 1;
}

APART static void second_half(long long end)
{
    spin(CLOCK_MONOTONIC, end, 1000);
    sink += 2;
}

static void even_loop(void)
{
    long long due = now(CLOCK_MONOTONIC);
    for (long long end = due + 1000 * MS; due < end; due += number) {
        first_half(due + number / 2);
        second_half(due + number);
    }
}

static void as_daemon(void)
{
    if (daemon(1, 0) != 0)
        _exit(1);
    usleep(300000);
}

static void *rival(void *unused)
{
    steady();
    return unused;
}

static void rivals(void)
{
    stay_on_one_processor();
    pthread_t other = start(rival);
    steady();
    pthread_join(other, NULL);
}

static void sleepers(void)
{
    for (long i = 0; i < number; i++)
        start(doze);
}

APART static void sync_often(void)
{
    static char block[1 << 20];
    int file = open("synced", O_CREAT | O_WRONLY, 0666);
    for (int i = 0; i < 40; i++) {
        if (write(file, block, sizeof block) < 0 || fsync(file) != 0)
            _exit(1);
    }
}

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

APART static void *latecomer(void *unused)
{
    pthread_mutex_lock(&turn);
    WORK(8 * MS);
    pthread_mutex_unlock(&turn);
    return unused;
}

/* Starts 60 threads while it is being attached to, which work only later. */
static void crowd(void)
{
    pthread_t late[60];
    sleepers();
    pthread_mutex_lock(&turn);
    say_ready();
    for (int i = 0; i < 60; i++) {
        late[i] = start(latecomer);
        usleep(3000);
    }
    usleep(1500000);
    pthread_mutex_unlock(&turn);
    for (int i = 0; i < 60; i++)
        pthread_join(late[i], NULL);
}

/* Only the last of many children works. */
static void brood(void)
{
    int until_end[2];
    char byte;
    if (pipe(until_end))
        _exit(1);
    for (long i = 0; i < number; i++) {
        if (fork() == 0)
            _exit(close(until_end[1]) || read(until_end[0], &byte, 1) != 0);
    }
    if (fork() == 0) {
        say_ready();
        wait_for_go();
        steady();
        _exit(0);
    }
    wait(NULL);
    _exit(0);
}

static void *orphaned_worker(void *unused)
{
    usleep(50000);
    say_ready();
    WORK(60000 * MS);
    return unused;
}

static void main_exits(void)
{
    start(orphaned_worker);
    pthread_exit(NULL);
}

static void *toil(void *unused)
{
    WORK(60000 * MS);
    return unused;
}

static void *begin_anew(void *unused)
{
    char left[24];
    WORK(2 * MS);
    snprintf(left, sizeof left, "%ld", number - 1);
    execl(own_path, own_path, "execs", left, NULL);
    return unused;
}

/* One of several busy threads calls exec, again and again. */
static void execs(void)
{
    if (number <= 0)
        return;
    for (int i = 0; i < 4; i++)
        start(i == 2 ? begin_anew : toil);
    toil(NULL);
}

static long long used(int who)
{
    struct rusage usage;
    getrusage(who, &usage);
    return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000 * MS +
           (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1000LL;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } loads[] = {{"threads", short_threads}, {"processes", short_processes},
                 {"calls", system_calls},    {"switches", switches},
                 {"wakes", wakes},           {"even", even_loop},
                 {"daemon", as_daemon},      {"rivals", rivals},
                 {"sleepers", sleepers},     {"sync", sync_often},
                 {"crowd", crowd},           {"brood", brood},
                 {"main-exits", main_exits}, {"execs", execs}};
    own_path = argv[0];
    number = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    for (size_t i = 0; argc > 1 && i < sizeof loads / sizeof *loads; i++) {
        if (strcmp(argv[1], loads[i].name) == 0)
            loads[i].run();
    }
    steady();
    FILE *truth = fopen("truth", "w");
    return !truth ||
           fprintf(truth, "%lld %lld\n", used(RUSAGE_SELF) + used(RUSAGE_CHILDREN), steady_time) <
               0 ||
           fclose(truth) != 0;
}
