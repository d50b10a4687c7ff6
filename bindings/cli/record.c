#include "record.h"

#include "optional.h"

#include <libflame/native.h>

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define READER_NAME "record"

/* A wait must be seen while it lasts, where the kernel does not give its stack. */
enum { DRAIN_PERIOD_MS = 100, OFF_CPU_PERIOD_MS = 10 };
enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

/* A plug-in and a signal handler are registered once, and serve one recording at a time. */
static struct {
    __typeof__(flame_sampler_new) *new;
    __typeof__(flame_sampler_free) *free;
    __typeof__(flame_sampler_fd) *fd;
    __typeof__(flame_sampler_drain) *drain;
    __typeof__(flame_sampler_stop) *stop;
    __typeof__(flame_sampler_remark) *remark;
    flame_sampler *sampler;
    recording *program;
    pid_t attached;
    int64_t duration_ms; /* or 0 */
} job;
static volatile sig_atomic_t caught_signal, program_has_signal;

/* Sampling stops at once, though a drain may go on reading symbols for seconds. */
static void note_signal(int number, siginfo_t *info, void *context)
{
    int before = errno;

    (void)context;
    job.stop(job.sampler);
    errno = before;
    if (number == SIGALRM)
        return;
    caught_signal = number;
    program_has_signal = info->si_code == SI_KERNEL; /* a terminal sends it to all */
}

static void set_alarm(int64_t ms)
{
    struct timeval delay = {(time_t)(ms / 1000), (suseconds_t)(ms % 1000 * 1000)};

    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = delay}, NULL);
}

static bool has_ended(const struct pollfd *process)
{
    siginfo_t info = {0};

    if (job.attached)
        return process->revents || (kill(job.attached, 0) != 0 && errno == ESRCH);
    return waitid(P_PID, (id_t)job.program->child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
           info.si_pid != 0;
}

static flame_status sample_until_end(int period_ms, flame_tree *into, flame_error *err)
{
    pid_t pid = job.attached ? job.attached : job.program->child;
    struct pollfd watched[] = {{job.fd(job.sampler), POLLIN, 0},
                               {(int)syscall(SYS_pidfd_open, pid, 0), POLLIN, 0}};
    int64_t deadline = job.duration_ms ? now_ms() + job.duration_ms : INT64_MAX, left;
    flame_status status = FLAME_OK;

    set_alarm(job.duration_ms);
    while (status == FLAME_OK && !caught_signal && !has_ended(&watched[1]) &&
           (left = deadline - now_ms()) > 0) {
        if (poll(watched, COUNT_OF(watched), left < period_ms ? (int)left : period_ms) >= 0)
            status = job.drain(job.sampler, into, err);
    }
    set_alarm(0);
    job.stop(job.sampler);
    job.program->was_interrupted = caught_signal != 0;
    if (!job.attached && !has_ended(&watched[1]) && !(caught_signal && program_has_signal))
        kill(pid, caught_signal ? caught_signal : SIGTERM);
    if (watched[1].fd >= 0)
        close(watched[1].fd);
    return status == FLAME_OK ? job.drain(job.sampler, into, err) : status;
}

static flame_status run_program(const flame_args *args, flame_tree *into, flame_error *err)
{
    static const int ending[] = {SIGINT, SIGTERM, SIGALRM};
    struct sigaction action = {.sa_sigaction = note_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    struct sigaction before[COUNT_OF(ending)];
    size_t handled = COUNT_OF(ending) - !job.duration_ms;
    recording *program = job.program;
    flame_status status;

    for (size_t i = 0; i < handled; i++)
        sigaction(ending[i], &action, &before[i]);
    int code = job.attached ? 0 : process_start(program->argv, program->streams, &program->child);
    if (code == 0) {
        status = sample_until_end(
            flame_args_int(args, "off-cpu") ? OFF_CPU_PERIOD_MS : DRAIN_PERIOD_MS, into, err);
    } else {
        program->child = 0;
        program->failure = code == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
        status = error_printf(err, FLAME_ERR_IO, "cannot run %s: %s", program->argv[0],
                              ERRNO_TEXT(code));
    }
    for (size_t i = 0; i < handled; i++)
        sigaction(ending[i], &before[i], NULL);
    return status;
}

static flame_status read_by_sampling(void *user, const flame_args *args, flame_input *in,
                                     flame_tree *into, flame_error *err)
{
    words options = {0};
    const char *remark;

    copy_options(args, user, "", &options);
    flame_status status = job.new(NULL, job.attached ? job.attached : FLAME_NEXT_PROGRAMS,
                                  options.items, &job.sampler, err);
    if (status == FLAME_OK)
        status = run_program(args, into, err);
    for (size_t i = 0; status == FLAME_OK && (remark = job.remark(job.sampler, i)); i++)
        status = flame_input_remark(in, remark);
    job.free(job.sampler);
    words_free(&options);
    return status;
}

exit_status record_register(flame_context *ctx, console *con)
{
    const struct {
        const char *name;
        void *pointer;
    } functions[] = {{"flame_sampler_new", &job.new},   {"flame_sampler_free", &job.free},
                     {"flame_sampler_fd", &job.fd},     {"flame_sampler_drain", &job.drain},
                     {"flame_sampler_stop", &job.stop}, {"flame_sampler_remark", &job.remark}};
    flame_error err;

    for (size_t i = 0; i < COUNT_OF(functions); i++)
        PROCEED(console_outcome(
            con, optional_function("native", functions[i].name, functions[i].pointer, &err), &err));
    const flame_plugin *table = core_options(ctx, "sampler");
    flame_plugin reader = {.size = sizeof reader,
                           .role = FLAME_READER,
                           .name = READER_NAME,
                           .user = (void *)table,
                           .options = table->options,
                           .option_count = table->option_count,
                           .read = read_by_sampling};
    return console_outcome(con, flame_context_register(ctx, &reader, &err), &err);
}

/* "10s", "500ms", "2m" or "1h"; a bare number is seconds. 0 if it is none of those. */
static int64_t parse_duration(const char *text)
{
    static const struct {
        const char *unit;
        int64_t ms;
    } units[] = {{"", 1000}, {"ms", 1}, {"s", 1000}, {"m", 60000}, {"min", 60000}, {"h", 3600000}};
    size_t len = strspn(text, "0123456789.");
    int64_t value;
    uint32_t decimals;

    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (strcmp(text + len, units[i].unit) != 0 ||
            flame_decimal_parse(text, len, &value, &decimals) != FLAME_OK || value > INT32_MAX)
            continue;
        for (value *= units[i].ms; decimals; decimals--)
            value /= 10;
        return value;
    }
    return 0;
}

/* The reader needs no input, but is called only for one that has some. It cannot be read twice. */
static int32_t give_one_byte(void *user, void *buffer, size_t capacity, size_t *got)
{
    static bool has_given;

    (void)user;
    *got = (has_given = !has_given) && capacity;
    memset(buffer, '.', *got);
    return 0;
}

static int32_t show_warning(void *con, const flame_error *warning)
{
    bool is_remark = warning->status == FLAME_OK;

    return !(is_remark && job.program->is_quiet) &&
           console_pass_on(con, is_remark, warning->message) != EXIT_DONE;
}

exit_status record(const flame_context *ctx, const plan *work, console *con, recording *program,
                   flame_tree **out)
{
    const char *duration = arguments_value(work->args, "duration");
    flame_source source = {.size = sizeof source,
                           .name = READER_NAME,
                           .read = give_one_byte,
                           .warn = show_warning,
                           .user = con};
    struct rlimit files;
    flame_error err;

    job.program = program;
    job.attached = (pid_t)arguments_number(work->args, &recording_options, "attach");
    if (duration && !(job.duration_ms = parse_duration(duration)))
        return console_fail(con, EXIT_USAGE,
                            "--duration takes a time such as 10s, 500ms or 2m, not \"%s\"",
                            duration);
    if (job.attached && getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    if (job.attached && !duration && !con->quiet && isatty(STDERR_FILENO))
        console_fail(con, EXIT_DONE, "recording process %d until Ctrl-C", job.attached);
    return console_outcome(
        con, flame_read(ctx, &source, READER_NAME, work->read_options.items, out, &err), &err);
}

int recording_end(recording *program)
{
    int status = program->child ? process_wait(program->child) : program->failure;

    program->child = 0;
    /* Being ended by --duration is no failure of the program's. */
    return job.duration_ms && !program->was_interrupted && status == 128 + SIGTERM ? 0 : status;
}
