/* The one loop that launches or attaches, drains and stops. */
#include "clock.h"
#include "plugins.h"
#include "process/procfs.h"
#include "run/environment.h"
#include "run/programs.h"
#include "units/duration.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { DRAIN_PERIOD_MS = 100, URGENT_DRAIN_PERIOD_MS = 10 };

/* What a program leaves running is recorded until it has rested this long, so that a server which
 * a build starts does not hold the recording up for good. Resting takes under 1% of a processor. */
enum { REST_TIME_MS = 2000, REST_CPU_MS = 20 };

enum { STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127, STATUS_SIGNALLED = 128 };

struct flame_recording {
    const flame_context *ctx;
    flame_program program;
    pid_t child; /* 0 unless it is yet to be waited for */
    int32_t status;
    bool has_run, has_timed_out;

    _Atomic uint64_t ends_at;
    _Atomic bool is_interrupted;
    _Atomic int32_t signal_to_pass;
};

typedef struct run {
    flame_recording *recording;
    flame_sampler *sampler;
    flame_tree *tree;
    uint64_t duration; /* or 0 */
    uint64_t every;    /* or 0 */
    uint64_t interval_end;
    bool is_paused;      /* between the trees of two intervals */
    uint64_t rest_began; /* of what the program has left running; 0 while it runs itself */
    uint64_t cpu_at_rest;
} run;

static uint64_t milliseconds(uint64_t count)
{
    return count * NANOSECONDS_PER_MILLISECOND;
}

/* ---- When to stop ---- */

typedef struct survivors {
    size_t count;
    uint64_t cpu;
    bool has_target;
} survivors;

static survivors find_survivors(const run *self)
{
    const thread_table *table = &self->sampler->assembler.threads;
    survivors found = {0};
    for (size_t i = 0; i < table->processes.count; i++) {
        const process_state *process = table->processes.items[i];
        uint64_t clock;
        if (!process->living_threads || !flm_process_cpu(process->pid, &clock))
            continue;
        found.count++;
        found.cpu += clock + process->account.children;
        found.has_target |= process->was_asked_for;
    }
    return found;
}

static void tell_of_survivors(const run *self, size_t count)
{
    const flame_program *program = &self->recording->program;
    flame_error note;
    flm_errorf(&note, FLAME_OK,
               "the program has ended and left %zu %s running; recording goes on until %s", count,
               count == 1 ? "process" : "processes",
               self->duration ? "the time is up" : "that work rests, or Ctrl-C");
    if (program->warn)
        program->warn(program->user, &note);
}

/* `had_exited` was seen before the last drain, which has therefore told of every child. */
static bool is_done(run *self, bool had_exited)
{
    if (self->recording->child && !had_exited)
        return false;
    survivors left = find_survivors(self);
    if (!left.count || left.has_target)
        return !left.count;
    uint64_t now = flm_nanoseconds(CLOCK_MONOTONIC);
    uint64_t change = flm_magnitude((int64_t)(left.cpu - self->cpu_at_rest));
    if (!self->rest_began)
        tell_of_survivors(self, left.count);
    if (!self->rest_began || change > milliseconds(REST_CPU_MS)) {
        self->rest_began = now;
        self->cpu_at_rest = left.cpu;
    }
    return !self->duration && now - self->rest_began >= milliseconds(REST_TIME_MS);
}

/* A wait must be seen while it lasts, where the kernel does not give its stack. */
static bool is_urgent(const assembler *to)
{
    return to->weighs_waits || flm_is_hurried(to);
}

static int time_to_wait(const run *self)
{
    int period = is_urgent(&self->sampler->assembler) ? URGENT_DRAIN_PERIOD_MS : DRAIN_PERIOD_MS;
    uint64_t end = self->recording->ends_at;
    if (self->every && (!end || self->interval_end < end))
        end = self->interval_end;
    uint64_t now = flm_nanoseconds(CLOCK_MONOTONIC);
    if (!end || end > now + milliseconds((uint64_t)period))
        return period;
    return end > now ? (int)((end - now) / NANOSECONDS_PER_MILLISECOND) + 1 : 0;
}

/* Intervals that a slow taker has made us miss become part of this one. */
static bool has_interval_ended(run *self)
{
    uint64_t now = flm_nanoseconds(CLOCK_MONOTONIC);
    if (!self->every || now < self->interval_end || self->sampler->assembler.is_over)
        return false;
    self->interval_end += ((now - self->interval_end) / self->every + 1) * self->every;
    return true;
}

static flame_status drain_until_over(run *self, struct pollfd watched[2])
{
    flame_recording *recording = self->recording;
    while (!self->sampler->assembler.is_over) {
        poll(watched, 2, time_to_wait(self));
        bool had_exited = recording->child && flm_has_exited(recording->child);
        int32_t signal = atomic_exchange(&recording->signal_to_pass, 0);
        if (signal && recording->child)
            kill(recording->child, signal);
        TRY(flm_sampler_drain(self->sampler, self->tree));
        if (recording->program.watch)
            recording->program.watch(recording->program.user, self->tree);
        if (watched[1].revents) { /* it stays readable */
            close(watched[1].fd);
            watched[1].fd = -1;
        }
        if (!self->sampler->assembler.is_over && is_done(self, had_exited)) {
            flame_sampler_stop(self->sampler);
            return flm_sampler_drain(self->sampler, self->tree);
        }
        self->is_paused = has_interval_ended(self);
        if (self->is_paused)
            return FLAME_OK;
    }
    recording->has_timed_out = !recording->is_interrupted;
    return FLAME_OK;
}

static flame_status sample_to_the_end(run *self)
{
    flame_recording *recording = self->recording;
    pid_t first = recording->child ? recording->child : recording->program.pids[0];
    struct pollfd watched[] = {{flame_sampler_fd(self->sampler), POLLIN, 0},
                               {(int)syscall(SYS_pidfd_open, first, 0), POLLIN, 0}};
    flame_status status = drain_until_over(self, watched);
    if (watched[1].fd >= 0)
        close(watched[1].fd);
    if (!recording->child || self->is_paused)
        return status;
    int32_t signal = status == FLAME_OK ? recording->signal_to_pass : SIGTERM;
    if (signal)
        kill(recording->child, signal);
    if (!recording->has_timed_out)
        return status;
    recording->has_timed_out = !flm_has_exited(recording->child); /* or its status is its own */
    return flm_end_program(recording->child, self->sampler, self->tree);
}

/* ---- The recording as a producer of samples ---- */

static flame_status parse_duration(const flame_args *args, const char *key, uint64_t *out,
                                   flame_error *err)
{
    const char *text = flame_args_string(args, key, 0);
    int64_t duration = 0;
    if (text &&
        (!flm_parse_duration(flm_str(text), NANOSECONDS_PER_SECOND, &duration) || !duration))
        return flm_errorf(err, FLAME_ERR_OPTION,
                          "`%s` takes a time such as 10s, 500ms or 2m, not \"%.40s\"", key, text);
    *out = (uint64_t)duration;
    return FLAME_OK;
}

static flame_status check_metric(const char *metric, const flame_tree *tree, flame_error *err)
{
    flame_view *view = NULL;
    if (metric)
        TRY(flame_view_new(tree, FLAME_OPTS("metric", metric), &view, err));
    flame_view_free(view);
    return FLAME_OK;
}

/* A recording cannot be had again, so a metric that it will not have is refused now. */
static flame_status check_metrics(const flame_args *args, const flame_tree *tree, flame_error *err)
{
    const char *use;
    for (size_t i = 0; (use = flame_args_string(args, "keep-for", i)); i++)
        if (flm_str_starts(flm_str(use), "metric="))
            TRY(check_metric(use + strlen("metric="), tree, err));
    return check_metric(flame_args_string(args, "metric", 0), tree, err);
}

static flame_status spawn(flame_recording *self, const launch_environment *environment,
                          flame_error *err)
{
    const flame_program *program = &self->program;
    char *const *entries = (char *const *)environment->entries.items;
    int code = flm_launch(program->argv, entries, program->streams, &self->child);
    if (code == 0)
        return FLAME_OK;
    self->child = 0;
    self->status = code == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
    flm_errorf(err, FLAME_ERR_IO, "cannot run %s: %s", program->argv[0],
               strerror(code)); /* NOLINT(concurrency-mt-unsafe): not for a known code */
    err->os_error = code;
    return FLAME_ERR_IO;
}

static flame_status launch(run *self, flame_error *err)
{
    const flame_sampler *sampler = self->sampler;
    launch_environment environment;
    flame_status status = flm_environment_init(&environment, self->recording->ctx);
    if (status == FLAME_OK && sampler->type->prepare_launch)
        status = sampler->type->prepare_launch(sampler->source, &environment, err);
    if (status == FLAME_OK)
        status = spawn(self->recording, &environment, err);
    flm_environment_free(&environment);
    return status;
}

static void start_timing(run *self)
{
    uint64_t now = flm_nanoseconds(CLOCK_MONOTONIC);
    self->interval_end = now + self->every;
    if (self->duration)
        flm_end_by(&self->recording->ends_at, now + self->duration);
}

static flame_status begin_program(run *self, const flame_args *args, flame_error *err)
{
    flame_recording *recording = self->recording;
    self->sampler->ends_at = &recording->ends_at;
    if (!recording->program.argv) /* it is being sampled already */
        start_timing(self);
    TRY(flm_sampler_drain(self->sampler, self->tree)); /* which gives the tree its metrics */
    TRY(check_metrics(args, self->tree, err));
    if (!flame_args_int(args, "heap")) /* that keeps the frames of its blocks by itself */
        TRY(flm_allow_late_names(&self->sampler->assembler, recording->program.argv != NULL));
    if (recording->program.argv) {
        TRY(launch(self, err));
        flm_sampler_follow(self->sampler, recording->child);
        start_timing(self);
    }
    return FLAME_OK;
}

static flame_status parse_times(run *self, const flame_args *args, flame_error *err)
{
    const flame_program *program = &self->recording->program;
    TRY(parse_duration(args, "duration", &self->duration, err));
    TRY(parse_duration(args, "every", &self->every, err));
    if (self->every && !program->take_interval)
        return flm_errorf(err, FLAME_ERR_OPTION,
                          "`every` needs a taker for the intervals, such as `store`");
    if (self->every && flame_args_string(args, "time", 0))
        return flm_errorf(err, FLAME_ERR_OPTION,
                          "`time` cannot select from the intervals of `every`");
    return FLAME_OK;
}

static flame_status begin(run *self, const flame_args *args, flame_error *err)
{
    const flame_program *program = &self->recording->program;
    source_request request = {.args = args,
                              .pids = program->pids,
                              .pid_count = program->pid_count,
                              .may_adopt = program->flags & FLAME_PROGRAM_ALONE,
                              .err = err};
    TRY(flm_sampler_start(self->recording->ctx, NULL, &request, &self->sampler));
    return begin_program(self, args, err);
}

/* Each interval is a read of its own, so that all the options of reading apply to it. */
static flame_status produce(void *user, const flame_args *args, flame_input *in, flame_tree *into,
                            flame_error *err)
{
    run *self = user;
    self->tree = into;
    self->is_paused = false;
    if (!self->sampler) {
        TRY(parse_times(self, args, err));
        TRY(begin(self, args, err));
    }
    TRY(sample_to_the_end(self));
    return self->is_paused ? FLAME_OK : flm_sampler_tell(self->sampler, in);
}

static flame_status read_intervals(run *self, const flame_source *source, flame_opts opts,
                                   flame_tree **out, flame_error *err)
{
    const flame_program *program = &self->recording->program;
    for (;;) {
        TRY(flame_read(self->recording->ctx, source, NULL, opts, out, err));
        if (!self->is_paused)
            return FLAME_OK;
        int32_t refusal = program->take_interval(program->user, *out);
        flame_tree_free(*out);
        *out = NULL;
        if (refusal)
            return flame_error_set(err, FLAME_ERR_CALLBACK, NULL);
    }
}

/* ---- The public calls ---- */

flame_status flame_recording_new(const flame_context *ctx, const flame_program *program,
                                 flame_recording **out)
{
    if (out)
        *out = NULL;
    if (!out || !program || program->size < sizeof *program)
        return FLAME_ERR_ARGUMENT;
    bool launches = program->argv && program->argv[0] && !program->pid_count;
    bool attaches = !program->argv && program->pids && program->pid_count;
    if (!launches && !attaches)
        return FLAME_ERR_ARGUMENT;
    *out = flm_alloc_zeroed(ctx, 1, sizeof **out);
    if (!*out)
        return FLAME_ERR_MEMORY;
    (*out)->ctx = ctx;
    (*out)->program = *program;
    return FLAME_OK;
}

typedef VECTOR(const char *) word_list;

/* The defaults come first, so that the caller's values win. */
static flame_status add_defaults(const flame_context *ctx, flame_opts opts, word_list *out)
{
    bool knows_its_use = false;
    size_t count = 0;
    for (; opts && opts[count]; count++)
        knows_its_use |= count % 2 == 0 && strcmp(opts[count], "keep-for") == 0;
    const char *const defaults[] = {"threads", "2", "method", "auto", "keep", "all"};
    for (size_t i = 0; i < COUNT_OF(defaults) - (knows_its_use ? 2 : 0); i++)
        TRY(VECTOR_PUSH(ctx, out, defaults[i]));
    for (size_t i = 0; i < count; i++)
        TRY(VECTOR_PUSH(ctx, out, opts[i]));
    return VECTOR_PUSH(ctx, out, NULL);
}

flame_status flame_recording_run(flame_recording *recording, flame_opts opts, flame_tree **out,
                                 flame_error *err)
{
    if (out)
        *out = NULL;
    if (!recording || !out || recording->has_run)
        return flame_error_set(err, FLAME_ERR_ARGUMENT, NULL);
    recording->has_run = true;
    flame_plugin producer = flm_recording_producer;
    run self = {.recording = recording};
    producer.user = &self;
    producer.read = produce;
    flame_source source = {.size = sizeof source,
                           .name = producer.name,
                           .warn = recording->program.warn,
                           .user = recording->program.user,
                           .producer = &producer};
    word_list options = {0};
    flame_status status = add_defaults(recording->ctx, opts, &options);
    if (status == FLAME_OK)
        status = read_intervals(&self, &source, options.items, out, err);
    else
        flame_error_set(err, status, NULL);
    if (self.is_paused && recording->child) /* a failure between two intervals */
        kill(recording->child, SIGTERM);
    flame_sampler_free(self.sampler);
    VECTOR_FREE(recording->ctx, &options);
    return status;
}

void flame_recording_interrupt(flame_recording *recording, int32_t signal)
{
    if (!recording)
        return;
    recording->signal_to_pass = signal;
    recording->is_interrupted = true;
    flm_end_by(&recording->ends_at, flm_nanoseconds(CLOCK_MONOTONIC));
}

int32_t flame_recording_end(flame_recording *recording)
{
    if (!recording)
        return 0;
    int32_t status = recording->child ? flm_wait_for(recording->child) : recording->status;
    /* Being ended for the duration is no failure of the program's. */
    bool was_ended = status == STATUS_SIGNALLED + SIGTERM || status == STATUS_SIGNALLED + SIGKILL;
    if (recording->has_timed_out && was_ended)
        status = 0;
    flm_free(recording->ctx, recording, 1, sizeof *recording);
    return status;
}
