#include "record.h"

#include "optional.h"

#include <libflame/native.h>

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

/* A signal handler has no argument, so there is one recording at a time. */
static struct {
    __typeof__(flame_recording_new) *new;
    __typeof__(flame_recording_run) *run;
    __typeof__(flame_recording_interrupt) *interrupt;
    __typeof__(flame_recording_end) *end;
    flame_recording *handle;
    struct sigaction earlier[COUNT_OF(ending_signals)];
    volatile sig_atomic_t was_interrupted;
} current;

static void interrupt(int number, siginfo_t *info, void *context)
{
    /* A key on the terminal has reached the program too. */
    bool is_from_key = info->si_code == SI_KERNEL && number != SIGHUP;

    (void)context;
    current.was_interrupted = true;
    current.interrupt(current.handle, is_from_key ? 0 : number);
}

static void catch_signals(void)
{
    struct sigaction action = {.sa_sigaction = interrupt, .sa_flags = SA_SIGINFO | SA_RESTART};

    for (size_t i = 0; i < COUNT_OF(ending_signals); i++) {
        sigaction(ending_signals[i], NULL, &current.earlier[i]);
        bool is_under_nohup =
            ending_signals[i] == SIGHUP && current.earlier[i].sa_handler == SIG_IGN;
        if (!is_under_nohup)
            sigaction(ending_signals[i], &action, NULL);
    }
}

static exit_status load_library(console *con)
{
    const struct {
        const char *name;
        void *pointer;
    } functions[] = {{"flame_recording_new", &current.new},
                     {"flame_recording_run", &current.run},
                     {"flame_recording_interrupt", &current.interrupt},
                     {"flame_recording_end", &current.end}};
    flame_error err;

    for (size_t i = 0; i < COUNT_OF(functions); i++)
        PROCEED(console_outcome(
            con, optional_function("native", functions[i].name, functions[i].pointer, &err), &err));
    return EXIT_DONE;
}

static int32_t show_warning(void *user, const flame_error *warning)
{
    const recording *program = user;
    bool is_remark = warning->status == FLAME_OK;

    if (is_remark && program->is_quiet)
        return 0;
    return console_pass_on(program->con, is_remark, warning->message) != EXIT_DONE;
}

static int32_t pass_interval(void *user, const flame_tree *tree)
{
    const recording *program = user;

    return !program->take_interval(program->taker, tree);
}

static void pass_so_far(void *user, const flame_tree *tree)
{
    const recording *program = user;

    program->watch(tree);
}

/* `pids` has room for one for each setting. */
static size_t list_attached(const arguments *args, int32_t *pids)
{
    size_t count = 0;

    for (size_t i = 0; i < args->setting_count; i++)
        if (strcmp(args->settings[i].flag.name, "attach") == 0)
            pids[count++] = (int32_t)strtol(args->settings[i].value, NULL, 10);
    return count;
}

static void prepare_to_attach(const arguments *args, console *con)
{
    struct rlimit files;

    /* This spares the threads that would hold descriptors beyond the limit. */
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    if (!arguments_value(args, "duration") && !arguments_enabled(args, "live") && !con->quiet &&
        isatty(STDERR_FILENO))
        console_fail(con, EXIT_DONE, "recording until Ctrl-C");
}

exit_status record(const flame_context *ctx, const plan *work, console *con, recording *program,
                   flame_tree **out)
{
    flame_error err;

    PROCEED(load_library(con));
    int32_t *pids = must_resize(NULL, work->args->setting_count + 1, sizeof *pids);
    flame_program target = {.size = sizeof target,
                            .argv = program->argv,
                            .pids = pids,
                            .pid_count = list_attached(work->args, pids),
                            .streams = program->streams,
                            .flags = FLAME_PROGRAM_ALONE,
                            .warn = show_warning,
                            .user = program,
                            .take_interval = program->take_interval ? pass_interval : NULL,
                            .watch = program->watch ? pass_so_far : NULL};
    program->con = con;
    if (target.pid_count)
        prepare_to_attach(work->args, con);
    flame_status status = current.new(ctx, &target, &current.handle);
    if (status == FLAME_OK) {
        catch_signals();
        status = current.run(current.handle, work->read_options.items, out, &err);
    } else {
        flame_error_set(&err, status, NULL);
    }
    free(pids);
    return console_outcome(con, status, &err);
}

bool recording_was_interrupted(void)
{
    return current.was_interrupted;
}

int recording_end(void)
{
    flame_recording *handle = current.handle;

    if (!handle)
        return 0;
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++)
        sigaction(ending_signals[i], &current.earlier[i], NULL);
    current.handle = NULL;
    return current.end(handle);
}
