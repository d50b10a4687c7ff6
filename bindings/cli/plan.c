#include "plan.h"

#include "machine.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct planner {
    const flame_context *ctx;
    const arguments *args;
    console *con;
    plan *plan;
    uint64_t needs; /* of the tree that is read, as FLAME_NEEDS_ bits */
} planner;

static exit_status check_options(planner *p, const flame_plugin *table, flame_opts opts)
{
    flame_error err;

    return console_outcome(p->con, flame_plugin_check(table, opts, &err), &err);
}

/* Checks a stage's options ahead of a read that may be long, and notes what it needs. */
static exit_status prepare(planner *p, const flame_plugin *stage, flame_opts opts)
{
    uint64_t needs = 0;
    flame_error err;
    flame_status status = flame_plugin_prepare(p->ctx, stage, opts, &needs, &err);

    p->needs |= needs;
    return console_outcome(p->con, status, &err);
}

static exit_status find_format(planner *p, uint32_t role, const char *name,
                               const flame_plugin **out)
{
    flame_error err;

    return console_outcome(p->con, flame_plugin_find(p->ctx, role, name, out, &err), &err);
}

static bool writes_to_terminal(const plan *self)
{
    return !self->output && isatty(STDOUT_FILENO);
}

static bool has_suffix(const char *path)
{
    const char *dot = strrchr(path, '.');

    return dot && dot > path && dot[-1] != '/' && !strchr(dot, '/');
}

static exit_status choose_emitter(planner *p)
{
    plan *self = p->plan;
    const char *name = arguments_value(p->args, "to");

    if (!name && self->output)
        name = flame_format_for_path(p->ctx, self->output);
    if (name)
        return find_format(p, FLAME_EMITTER, name, &self->emitter);

    name = default_output_format(self->checks, writes_to_terminal(self));
    if (self->output && has_suffix(self->output))
        PROCEED(console_warn(p->con,
                             "the suffix of %s names no format, so it is taken for %s; "
                             "choose one with --to",
                             self->output, name));
    return find_format(p, FLAME_EMITTER, name, &self->emitter);
}

static exit_status choose_formats(planner *p)
{
    plan *self = p->plan;
    const char *output = arguments_value(p->args, "output");
    const flame_plugin *reader;

    if (output && !*output)
        return console_fail(p->con, EXIT_USAGE, "-o needs the name of a file, not an empty one");
    self->output = output && strcmp(output, "-") != 0 ? output : NULL;
    self->reader = arguments_value(p->args, "from");
    if (self->reader)
        PROCEED(find_format(p, FLAME_READER, self->reader, &reader));
    return choose_emitter(p);
}

/* Puts in a number from the surroundings, unless the option does not allow it. */
static void offer_number(words *options, const flame_plugin *table, const char *key, long number)
{
    char text[24];
    int len = snprintf(text, sizeof text, "%ld", number);

    if (number > 0 && flame_plugin_check(table, FLAME_OPTS(key, text), NULL) == FLAME_OK)
        words_add_pair(options, key, words_keep(options, "", text, (size_t)len));
}

/* These go in first, so that the user's own values win. */
static void add_defaults(planner *p)
{
    plan *self = p->plan;
    bool on_terminal = writes_to_terminal(self);

    offer_number(&self->read_options, core_options(p->ctx, "read"), "threads", machine_cores());
    if (on_terminal)
        offer_number(&self->emit_options, self->emitter, "columns", machine_columns());
    if (self->output)
        words_add_pair(&self->read_options, "pass-over", self->output);
    words_add_pair(&self->emit_options, "?escape", on_terminal ? "true" : "false");
    words_add_pair(&self->emit_options, "?ansi",
                   on_terminal && machine_allows_colour() ? "true" : "false");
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
    flag option;

    while (next_step < end && !next_step->flag.is_transform)
        next_step++;
    self->steps = must_resize(self->steps, self->step_count + 1, sizeof(step));
    step *added = &self->steps[self->step_count++];
    *added = (step){.transform = start->flag.owner};

    if (start->value)
        words_add_pair(&added->options, start->flag.option->key, start->value);
    for (size_t i = 1; flag_at(added->transform, i, &option); i++)
        if (!take_values(added, option.name, start, next_step))
            take_values(added, option.name, all, end);
    return prepare(p, added->transform, added->options.items);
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
    return console_warn(p->con, "--%s has no effect on %s output", unused->name,
                        p->plan->emitter->name);
}

/* Gives an option to every stage that takes it. */
static exit_status route(planner *p, const setting *given)
{
    plan *self = p->plan;
    const char *key = given->flag.name;
    bool used = some_step_takes(self, key);
    bool read = false;

    PROCEED(offer(p, given, &command_options, NULL, &used));
    PROCEED(offer(p, given, self->emitter, &self->emit_options, &used));
    if (self->checks || strcmp(key, "check") == 0)
        PROCEED(offer(p, given, core_options(p->ctx, "table"), &self->check_options, &used));

    PROCEED(offer(p, given, core_options(p->ctx, "read"), &self->read_options, &read));
    if (!read)
        PROCEED(offer(p, given, core_options(p->ctx, "tree"), &self->read_options, &read));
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
    p->needs |= needs & FLAME_NEEDS_TIME_ORDER;
    return warn_unused(p, &given->flag);
}

/* Asks reading for something that a later stage needs, unless the user has decided. */
static void ask_reading(planner *p, const char *key, const char *value)
{
    if (!arguments_value(p->args, key + (key[0] == '?')))
        words_add_pair(&p->plan->read_options, key, value);
}

static void meet_needs(planner *p)
{
    /* Transforms, the pairing of a diff and a budget all depend on more than names. */
    bool only_emits = p->plan->step_count == 0 && p->args->verb != VERB_DIFF &&
                      !arguments_value(p->args, "max-bytes");

    if (only_emits && (p->needs & FLAME_NEEDS_ONLY_NAMES))
        ask_reading(p, "?names-only", "true");
    if (p->needs & FLAME_NEEDS_ADDRESSES)
        ask_reading(p, "?keep-addresses", "true");
    if (p->needs & FLAME_NEEDS_LINES)
        ask_reading(p, "?keep-lines", "true");
    /* Samples would take half of a budget, and those of a diff have no common clock. */
    bool wants_labels = p->needs & FLAME_NEEDS_LABELS, wants_times = p->needs & FLAME_NEEDS_TIMES;
    if ((wants_labels || wants_times) && p->args->verb != VERB_DIFF &&
        !arguments_value(p->args, "max-bytes"))
        ask_reading(p, "keep", !wants_times ? "labels" : wants_labels ? "all" : "time");
    if (p->needs & FLAME_NEEDS_TIME_ORDER)
        ask_reading(p, "order", "time");
}

static exit_status check_operands(planner *p)
{
    const words *inputs = &p->args->operands;
    size_t dashes = 0;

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

/* What would keep a file from being written, as far as can be told before trying; else 0. */
static int output_obstacle(const char *path)
{
    struct stat info;

    if (stat(path, &info) == 0)
        return S_ISDIR(info.st_mode) ? EISDIR : 0;
    if (errno != ENOENT)
        return errno;

    size_t size = strlen(path) + 1;
    char *copy = memcpy(must_resize(NULL, size, 1), path, size);
    int obstacle = stat(dirname(copy), &info) == 0 ? 0 : errno; /* NOLINT(concurrency-mt-unsafe) */
    free(copy);
    return obstacle;
}

static exit_status check_output(planner *p)
{
    const plan *self = p->plan;
    bool compressed = arguments_enabled(p->args, "gzip");
    int obstacle = self->output ? output_obstacle(self->output) : 0;

    if (obstacle)
        return console_fail(p->con, EXIT_FAILED, "cannot write %s: %s", self->output,
                            ERRNO_TEXT(obstacle));
    if (writes_to_terminal(self) && (compressed || (self->emitter->flags & FLAME_PLUGIN_BINARY)))
        return console_fail(p->con, EXIT_USAGE,
                            "%s output is not for a terminal: redirect it, or use -o FILE",
                            compressed ? "compressed" : self->emitter->name);
    return EXIT_DONE;
}

exit_status plan_make(const flame_context *ctx, const arguments *args, console *con, plan *out)
{
    planner p = {ctx, args, con, out, 0};

    *out = (plan){.args = args, .checks = arguments_enabled(args, "check")};
    PROCEED(choose_formats(&p));
    add_defaults(&p);
    for (size_t i = 0; i < args->setting_count; i++)
        if (args->settings[i].flag.is_transform)
            PROCEED(add_step(&p, &args->settings[i]));
    for (size_t i = 0; i < args->setting_count; i++)
        if (!args->settings[i].flag.is_transform)
            PROCEED(route(&p, &args->settings[i]));
    PROCEED(prepare(&p, out->emitter, out->emit_options.items));
    meet_needs(&p);
    PROCEED(check_operands(&p));
    return check_output(&p);
}

void plan_free(plan *self)
{
    for (size_t i = 0; i < self->step_count; i++)
        words_free(&self->steps[i].options);
    free(self->steps);
    words_free(&self->read_options);
    words_free(&self->check_options);
    words_free(&self->emit_options);
}
