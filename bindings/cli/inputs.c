#include "inputs.h"

#include "perf_data.h"
#include "process.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* What stands behind one source. */
typedef struct input {
    console *con;
    perf_script script;
    flame_error failure; /* why its read callback gave up, which the library cannot know */
} input;

static int32_t read_standard_input(void *user, void *buffer, size_t capacity, size_t *got)
{
    input *self = user;
    int code = read_descriptor(STDIN_FILENO, buffer, capacity, got);

    if (code != 0)
        return error_printf(&self->failure, FLAME_ERR_IO, "cannot read: %s", ERRNO_TEXT(code));
    return 0;
}

static int32_t read_perf_script(void *user, void *buffer, size_t capacity, size_t *got)
{
    input *self = user;

    return perf_script_read(&self->script, buffer, capacity, got, &self->failure);
}

static int32_t show_warning(void *user, const flame_error *warning)
{
    const input *self = user;

    return console_pass_on(self->con, warning->status == FLAME_OK, warning->message) != EXIT_DONE;
}

static int32_t show_progress(void *user, uint64_t done, uint64_t total)
{
    const input *self = user;

    console_progress(self->con, done, total);
    return 0;
}

static flame_source describe(const plan *work, const char *path, input *self)
{
    const arguments *args = work->args;
    flame_source source = {.size = sizeof source,
                           .name = path,
                           .warn = show_warning,
                           .progress = show_progress,
                           .user = self};

    if (strcmp(path, "-") == 0) {
        source.name = "stdin";
        source.read = read_standard_input;
    } else if (work->reader && strcmp(work->reader, "perf") == 0 && is_perf_data(path)) {
        source.read = read_perf_script;
        self->script = (perf_script){
            .path = path,
            .wants_pid = arguments_enabled(args, "pid") || arguments_enabled(args, "tid"),
            .wants_srcline = arguments_enabled(args, "srcline"),
        };
    } else {
        source.path = path;
    }
    return source;
}

exit_status read_inputs(const flame_context *ctx, const plan *work, console *con, flame_tree **out)
{
    const words *paths = &work->args->operands;
    size_t count = paths->count ? paths->count : 1;
    flame_source *sources = must_resize(NULL, count, sizeof *sources);
    input *inputs = must_resize(NULL, count, sizeof *inputs);
    flame_opts opts = work->read_options.items;
    flame_error err;

    for (size_t i = 0; i < count; i++) {
        inputs[i] = (input){.con = con};
        sources[i] = describe(work, paths->count ? paths->items[i] : "-", &inputs[i]);
    }
    console_start_progress(con);
    flame_status status =
        work->args->verb == VERB_DIFF
            ? flame_read_diff(ctx, &sources[0], &sources[count - 1], work->reader, opts, out, &err)
            : flame_read_many(ctx, sources, count, work->reader, opts, out, &err);
    console_clear_progress(con);

    for (size_t i = 0; i < count; i++) {
        const flame_error *failure = &inputs[i].failure;

        perf_script_stop(&inputs[i].script);
        if (status == FLAME_ERR_CALLBACK && failure->status != FLAME_OK)
            status =
                error_printf(&err, failure->status, "%s: %s", sources[i].name, failure->message);
    }
    free(inputs);
    free(sources);
    return console_outcome(con, status, &err);
}
