#include "outputs.h"

#include "machine.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct chooser {
    const flame_context *ctx;
    const arguments *args;
    console *con;
    output_list *list;
} chooser;

void offer_number(words *options, const flame_plugin *table, const char *key, long number)
{
    char text[24];
    int len = snprintf(text, sizeof text, "%ld", number);

    if (number > 0 && flame_plugin_check(table, FLAME_OPTS(key, text), NULL) == FLAME_OK)
        words_add_pair(options, key, words_keep(options, "", text, (size_t)len));
}

static bool is_terminal(const output *self)
{
    return !self->path && isatty(fileno(self->stream));
}

static bool has_suffix(const char *path)
{
    const char *dot = strrchr(path, '.');

    return dot && dot > path && dot[-1] != '/' && !strchr(dot, '/');
}

/* `format` is NULL to go by the suffix. */
static exit_status add_output(chooser *c, const char *format, const char *path, FILE *stream)
{
    flame_error err;

    if (path && !*path)
        return console_fail(c->con, EXIT_USAGE, "-o needs the name of a file, not an empty one");
    c->list->items = must_resize(c->list->items, c->list->count + 1, sizeof(output));
    output *added = &c->list->items[c->list->count++];
    *added = (output){.path = path && strcmp(path, "-") != 0 ? path : NULL, .stream = stream};
    bool on_terminal = is_terminal(added);

    if (!format && added->path)
        format = flame_format_for_path(c->ctx, path);
    if (!format) {
        format = default_output_format(checks_for_regressions(c->args), on_terminal);
        if (added->path && has_suffix(path))
            PROCEED(console_warn(c->con,
                                 "the suffix of %s names no format, so it is taken for %s; "
                                 "choose one with --to",
                                 path, format));
    }
    PROCEED(console_outcome(
        c->con, flame_plugin_find(c->ctx, FLAME_EMITTER, format, &added->emitter, &err), &err));

    /* These go in first, so that the user's own values win. */
    if (on_terminal)
        offer_number(&added->options, added->emitter, "columns", machine_columns(fileno(stream)));
    words_add_pair(&added->options, "?escape", on_terminal ? "true" : "false");
    words_add_pair(&added->options, "?ansi",
                   on_terminal && machine_allows_colour() ? "true" : "false");
    return EXIT_DONE;
}

static exit_status add_further_output(chooser *c, const char *value)
{
    char format[32];
    const flame_plugin *emitter;
    size_t len = strcspn(value, "=");

    snprintf(format, sizeof format, "%.*s", (int)len, value);
    if (flame_plugin_find(c->ctx, FLAME_EMITTER, format, &emitter, NULL) != FLAME_OK)
        return add_output(c, NULL, value, stdout);
    return add_output(c, format, value[len] ? value + len + 1 : NULL, stdout);
}

/* The program's standard output stays its own, so the summary goes to standard error. */
static exit_status add_outputs_of_recording(chooser *c)
{
    PROCEED(add_output(c, NULL, RECORDING_PAGE, stdout));
    c->list->items[0].is_announced = true;
    if (c->con->quiet)
        return EXIT_DONE;
    PROCEED(add_output(c, SUMMARY_FORMAT, NULL, stderr));
    words_add_pair(&c->list->items[1].options, "rows", "10");
    return EXIT_DONE;
}

exit_status outputs_choose(const flame_context *ctx, const arguments *args, console *con,
                           output_list *out)
{
    chooser c = {ctx, args, con, out};
    const char *path = arguments_value(args, "output"), *format = arguments_value(args, "to");

    bool is_named = path || format;
    bool stores = arguments_value(args, "store") != NULL;
    bool explores = arguments_enabled(args, "explore");

    if (explores || (args->records && arguments_enabled(args, "live")))
        flame_plugin_find(ctx, FLAME_EMITTER, flame_format_for_path(ctx, RECORDING_PAGE),
                          &out->explored.emitter, NULL);
    if (args->records && args->verb == VERB_DRAW && !is_named && !stores)
        PROCEED(add_outputs_of_recording(&c));
    else if (is_named || !(stores || explores))
        PROCEED(add_output(&c, format, path, stdout));
    for (const setting *each = args->settings; each < args->settings + args->setting_count;
         each++) {
        if (strcmp(each->flag.name, "also") == 0)
            PROCEED(add_further_output(&c, each->value));
        if (strcmp(each->flag.name, "output") == 0 && each->value != path)
            PROCEED(console_warn(con, "a later -o replaces %s; --also writes both", each->value));
    }
    return EXIT_DONE;
}

void outputs_free(output_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        words_free(&list->items[i].options);
    free(list->items);
    words_free(&list->explored.options);
}

/* A file is replaced through its folder, and a sticky one allows that only to the owners. */
static int obstacle_in_folder(const char *path, const struct stat *replaced)
{
    char copy[PATH_MAX];
    struct stat info;
    uid_t user = geteuid();

    snprintf(copy, sizeof copy, "%s", path);
    const char *folder = dirname(copy); /* NOLINT(concurrency-mt-unsafe) */
    if (access(folder, W_OK | X_OK) != 0 || stat(folder, &info) != 0)
        return errno;
    bool is_guarded = replaced && (info.st_mode & S_ISVTX) && user != 0;
    return is_guarded && replaced->st_uid != user && info.st_uid != user ? EPERM : 0;
}

/* What would keep a file from being written, as far as can be told before trying; else 0. */
static int obstacle_to(const char *path)
{
    char target[PATH_MAX];
    struct stat info;

    if (stat(path, &info) != 0)
        return errno == ENOENT ? obstacle_in_folder(path, NULL) : errno;
    if (S_ISDIR(info.st_mode))
        return EISDIR;
    if (access(path, W_OK) != 0)
        return errno;
    bool names_descriptor = strncmp(path, "/dev/", 5) == 0 || strncmp(path, "/proc/", 6) == 0;
    if (!S_ISREG(info.st_mode) || names_descriptor || !realpath(path, target))
        return 0;
    return obstacle_in_folder(target, &info);
}

exit_status outputs_check(const output_list *list, const arguments *args, console *con)
{
    bool compressed = arguments_enabled(args, "gzip");

    for (const output *each = list->items; each < list->items + list->count; each++) {
        int obstacle = each->path ? obstacle_to(each->path) : 0;

        if (obstacle)
            return console_fail(con, EXIT_FAILED, "cannot write %s: %s", each->path,
                                ERRNO_TEXT(obstacle));
        if (is_terminal(each) && (compressed || (each->emitter->flags & FLAME_PLUGIN_BINARY)))
            return console_fail(con, EXIT_USAGE,
                                "%s output is not for a terminal: redirect it, or use -o FILE",
                                compressed ? "compressed" : each->emitter->name);
    }
    return EXIT_DONE;
}

static exit_status write_output(const output *self, const flame_tree *tree, console *con)
{
    const char *format = self->emitter->name;
    flame_opts opts = self->options.items;
    flame_error err;
    flame_status status = self->path ? flame_emit_file(tree, format, opts, self->path, &err)
                                     : flame_emit_stream(tree, format, opts, self->stream, &err);

    /* Whoever closed the pipe has seen enough. */
    if (status == FLAME_ERR_IO && err.os_error == EPIPE)
        return EXIT_DONE;
    return console_outcome(con, status, &err);
}

/* One that fails does not cost the others, as a recording cannot be had again. */
exit_status outputs_write(const output_list *list, const flame_tree *tree, console *con,
                          bool *is_lost)
{
    exit_status outcome = EXIT_DONE;

    for (size_t i = 0; i < list->count; i++) {
        const output *each = &list->items[i];
        exit_status status = each->is_dropped ? EXIT_DONE : write_output(each, tree, con);

        *is_lost |= status != EXIT_DONE && each->stream != stderr;
        outcome = outcome == EXIT_DONE ? status : outcome;
    }
    if (outcome == EXIT_DONE && list->count && list->items[0].is_announced &&
        !list->items[0].is_dropped && !con->quiet)
        console_fail(con, EXIT_DONE, "wrote %s; open it in a browser", list->items[0].path);
    return outcome;
}
