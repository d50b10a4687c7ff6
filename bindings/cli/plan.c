#include "plan.h"

#include "machine.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct planner {
    const flame_context *ctx;
    const arguments *args;
    console *con;
    plan *plan;
} planner;

static exit_status check_options(planner *p, const flame_plugin *table, flame_opts opts)
{
    flame_error err;

    return console_outcome(p->con, flame_plugin_check(table, opts, &err), &err);
}

/* Checks a stage's options ahead of a read that may be long. */
static exit_status prepare(planner *p, const flame_plugin *stage, flame_opts opts)
{
    flame_error err;
    flame_status status = flame_plugin_prepare(p->ctx, stage, opts, &(uint64_t){0}, &err);

    return console_outcome(p->con, status, &err);
}

/* Also tells reading of the stage, so that it keeps what the stage can use. */
static exit_status announce(planner *p, const flame_plugin *stage, flame_opts opts)
{
    words *reading = &p->plan->read_options;

    words_add_pair(reading, "keep-for", stage->name);
    for (flame_opts pair = opts; pair && pair[0]; pair += 2) {
        const char *key = words_keep(reading, pair[0], "=", 1);

        words_add_pair(reading, "keep-for", words_keep(reading, key, pair[1], strlen(pair[1])));
    }
    return prepare(p, stage, opts);
}

static exit_status choose_formats(planner *p)
{
    plan *self = p->plan;
    const flame_plugin *reader;
    flame_error err;

    if ((self->reader = arguments_value(p->args, "from")))
        PROCEED(console_outcome(
            p->con, flame_plugin_find(p->ctx, FLAME_READER, self->reader, &reader, &err), &err));
    return outputs_choose(p->ctx, p->args, p->con, &self->outputs);
}

/* These go in first, so that the user's own values win. */
static void add_defaults(planner *p)
{
    plan *self = p->plan;

    if (!p->args->records)
        offer_number(&self->read_options, core_options(p->ctx, "read"), "threads", machine_cores());
    for (size_t i = 0; i < self->outputs.count; i++)
        if (self->outputs.items[i].path)
            words_add_pair(&self->read_options, "pass-over", self->outputs.items[i].path);
    if (self->checks)
        words_add_pair(&self->check_options, "check", "true");
}

/* Gives a step the values of `key` among some settings. Returns whether there were any. */
static bool take_values(step *into, const char *key, const setting *from, const setting *end)
{
    size_t before = into->options.count;

    for (; from < end; from++)
        if (!from->flag.is_transform && strcmp(from->flag.name, key) == 0)
            words_add_pair(&into->options, key, from->value);
    return into->options.count > before;
}

/* An option that follows a transform's flag is its own; failing that, one from anywhere holds. */
static exit_status add_step(planner *p, const setting *start)
{
    plan *self = p->plan;
    const setting *all = p->args->settings;
    const setting *end = all + p->args->setting_count;
    const setting *next_step = start + 1;
    const setting *first_step = all;
    flag option;

    while (!first_step->flag.is_transform)
        first_step++;
    while (next_step < end && !next_step->flag.is_transform)
        next_step++;
    self->steps = must_resize(self->steps, self->step_count + 1, sizeof(step));
    step *added = &self->steps[self->step_count++];
    *added = (step){.transform = start->flag.owner};

    if (start->value)
        words_add_pair(&added->options, start->flag.option->key, start->value);
    for (size_t i = 1; flag_at(added->transform, i, &option); i++)
        if (!take_values(added, option.name, start, next_step))
            take_values(added, option.name, all,
                        option.option->flags & FLAME_OPTION_LOCAL ? first_step : end);
    return announce(p, added->transform, added->options.items);
}

/* Hands a setting to a stage if `table` knows it, after checking its value. */
static exit_status offer(planner *p, const setting *given, const flame_plugin *table, words *stage,
                         bool *used)
{
    if (!find_option(table, given->flag.name))
        return EXIT_DONE;
    *used = true;
    if (stage)
        words_add_pair(stage, given->flag.name, given->value);
    return check_options(p, table, FLAME_OPTS(given->flag.name, given->value));
}

static bool some_step_takes(const plan *self, const char *key)
{
    for (size_t i = 0; i < self->step_count; i++)
        if (find_option(self->steps[i].transform, key))
            return true;
    return false;
}

static bool some_reader_takes(const flame_context *ctx, const char *key)
{
    const flame_plugin *reader;

    for (size_t cursor = 0; (reader = next_plugin(ctx, FLAME_READER, &cursor));)
        if (find_option(reader, key))
            return true;
    return false;
}

static exit_status warn_unused(planner *p, const flag *unused)
{
    const flame_plugin *owner = unused->owner;

    if (owner->role == FLAME_TRANSFORM)
        return console_warn(p->con, "--%s has no effect without --%s", unused->name, owner->name);
    if (owner == core_options(p->ctx, "diff"))
        return console_warn(p->con, "--%s has no effect outside flame diff", unused->name);
    if (owner == &recording_options || owner == core_options(p->ctx, "recording") ||
        owner == core_options(p->ctx, "sampler"))
        return console_warn(p->con, "--%s has no effect outside flame record", unused->name);
    if (owner == core_options(p->ctx, "storing"))
        return console_warn(p->con, "--%s has no effect without --store", unused->name);
    if (p->plan->outputs.count == 0 && p->plan->outputs.explored.emitter)
        return console_warn(p->con, "--%s has no effect on the explorer", unused->name);
    if (p->plan->outputs.count == 0)
        return console_warn(p->con, "--%s has no effect on a store", unused->name);
    return console_warn(p->con, "--%s has no effect on %s output", unused->name,
                        p->plan->outputs.items[0].emitter->name);
}

/* Neither a recording nor what is explored can be read again, so they keep all metrics where the
 * outputs can choose one. */
static bool outputs_choose_metric(const plan *self)
{
    bool is_recording = self->args->records && self->args->verb != VERB_DIFF;
    bool is_explored = self->outputs.explored.emitter && self->args->verb != VERB_DIFF;

    if (!(is_recording || is_explored) || self->store.path)
        return false;
    for (size_t i = 0; i < self->outputs.count; i++)
        if (!find_option(self->outputs.items[i].emitter, "metric"))
            return false;
    return true;
}

/* Gives an option to every stage that takes it. */
static exit_status route(planner *p, const setting *given)
{
    plan *self = p->plan;
    const char *key = given->flag.name;
    bool used = some_step_takes(self, key);
    bool read = false;
    output *explored = &self->outputs.explored;

    PROCEED(offer(p, given, &command_options, NULL, &used));
    if (p->args->records || strcmp(key, "record") == 0)
        PROCEED(offer(p, given, &recording_options, NULL, &used));
    for (output *each = self->outputs.items; each < self->outputs.items + self->outputs.count;
         each++)
        PROCEED(offer(p, given, each->emitter, &each->options, &used));
    if (explored->emitter)
        PROCEED(offer(p, given, explored->emitter, &explored->options, &used));
    if (self->store.path && core_options(p->ctx, "storing"))
        PROCEED(offer(p, given, core_options(p->ctx, "storing"), &self->store.options, &used));
    if (self->checks || strcmp(key, "check") == 0)
        PROCEED(offer(p, given, core_options(p->ctx, "table"), &self->check_options, &used));
    if (strcmp(key, "metric") == 0 && outputs_choose_metric(self))
        return EXIT_DONE;

    PROCEED(offer(p, given, core_options(p->ctx, "read"), &self->read_options, &read));
    if (!read)
        PROCEED(offer(p, given, core_options(p->ctx, "tree"), &self->read_options, &read));
    if (!read && p->args->records && core_options(p->ctx, "recording")) {
        PROCEED(offer(p, given, core_options(p->ctx, "recording"), &self->read_options, &read));
        PROCEED(offer(p, given, core_options(p->ctx, "sampler"), &self->read_options, &read));
    }
    if (!read && p->args->verb == VERB_DIFF) {
        const flame_plugin *diff = core_options(p->ctx, "diff");

        PROCEED(offer(p, given, diff, &self->read_options, &read));
        if (read)
            PROCEED(prepare(p, diff, FLAME_OPTS(key, given->value)));
    }
    if (read)
        return EXIT_DONE;

    /* Only reading finds out which readers are in use, so it warns, unless told not to by "?". */
    if (some_reader_takes(p->ctx, key)) {
        key = used ? words_keep(&self->read_options, "?", key, strlen(key)) : key;
        words_add_pair(&self->read_options, key, given->value);
        return EXIT_DONE;
    }
    if (used)
        return EXIT_DONE;

    /* A flag that asks for time order gets it with any output, even one that lacks the flag. */
    uint64_t needs = 0;
    flame_plugin_prepare(p->ctx, given->flag.owner, FLAME_OPTS(key, given->value), &needs, NULL);
    if ((needs & FLAME_NEEDS_TIME_ORDER) && !arguments_value(p->args, "order"))
        words_add_pair(&self->read_options, "order", "time");
    return warn_unused(p, &given->flag);
}

static exit_status check_programs(planner *p)
{
    size_t count = p->args->operands.count;
    bool attaches = arguments_value(p->args, "attach") != NULL;

    if (p->args->verb == VERB_DIFF && (count != 2 || attaches))
        return console_fail(
            p->con, EXIT_USAGE,
            "diff --record takes two commands, each in quotes: 'BEFORE ARGS' 'AFTER ARGS'");
    if (p->args->verb != VERB_DIFF && p->plan->checks)
        return console_fail(p->con, EXIT_USAGE,
                            "--check takes two commands: see flame diff --record");
    if (arguments_enabled(p->args, "live") && p->args->verb == VERB_DIFF)
        return console_fail(p->con, EXIT_USAGE,
                            "--live shows one program; give --explore for a diff");
    if (arguments_enabled(p->args, "live") && arguments_enabled(p->args, "heap"))
        return console_fail(
            p->con, EXIT_USAGE,
            "a heap's peak and leaks are known only at its end; give --explore in place of --live");
    if (attaches == (count > 0))
        return console_fail(p->con, EXIT_USAGE,
                            "record takes either a program, as in flame record -- PROGRAM ARGS, "
                            "or --attach PID");
    return EXIT_DONE;
}

static exit_status check_operands(planner *p)
{
    const words *inputs = &p->args->operands;
    size_t dashes = 0;

    if (p->args->records)
        return check_programs(p);
    for (size_t i = 0; i < inputs->count; i++)
        dashes += strcmp(inputs->items[i], "-") == 0;
    if (dashes > 1)
        return console_fail(p->con, EXIT_USAGE, "standard input (-) can be read only once");
    bool selects_sides = arguments_value(p->args, "after") || arguments_value(p->args, "before");
    if (p->args->verb == VERB_DIFF && inputs->count != 2 && !(selects_sides && inputs->count < 2))
        return console_fail(p->con, EXIT_USAGE,
                            "diff takes two inputs, BEFORE and AFTER, but was given %zu; "
                            "put the repeated runs of each side in a folder, or select them from "
                            "one profile with --after",
                            inputs->count);
    if (inputs->count == 0 && isatty(STDIN_FILENO))
        return console_fail(p->con, EXIT_USAGE,
                            "no input: name a profile or pipe one in; see flame --help");
    return EXIT_DONE;
}

exit_status plan_make(const flame_context *ctx, const arguments *args, console *con, plan *out)
{
    planner p = {ctx, args, con, out};

    *out = (plan){.args = args, .checks = checks_for_regressions(args)};
    PROCEED(store_choose(args, con, &out->store, &out->read_options));
    PROCEED(choose_formats(&p));
    add_defaults(&p);
    for (size_t i = 0; i < args->setting_count; i++)
        if (args->settings[i].flag.is_transform)
            PROCEED(add_step(&p, &args->settings[i]));
    for (size_t i = 0; i < args->setting_count; i++)
        if (!args->settings[i].flag.is_transform)
            PROCEED(route(&p, &args->settings[i]));
    for (size_t i = 0; i < out->outputs.count; i++)
        PROCEED(announce(&p, out->outputs.items[i].emitter, out->outputs.items[i].options.items));
    if (out->outputs.explored.emitter)
        PROCEED(announce(&p, out->outputs.explored.emitter, PAGE_WITH_LINES));
    PROCEED(check_operands(&p));
    return outputs_check(&out->outputs, args, con);
}

void plan_free(plan *self)
{
    for (size_t i = 0; i < self->step_count; i++)
        words_free(&self->steps[i].options);
    free(self->steps);
    words_free(&self->read_options);
    words_free(&self->check_options);
    outputs_free(&self->outputs);
    store_close(&self->store);
}
