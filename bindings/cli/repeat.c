#include "repeat.h"

#include "process.h"
#include "record.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const side_names[] = {"before", "after"};

typedef struct comparison {
    const flame_context *ctx;
    plan work; /* whose options of reading are those of one run */
    console *con;
    words diff_options;
    flame_tree *sides[2];
    long runs;
} comparison;

static exit_status keep_run(const comparison *self, int side, long run, const flame_tree *tree)
{
    const char *folder = arguments_value(self->work.args, "keep-runs");
    char path[PATH_MAX];
    flame_error err;

    if (!folder)
        return EXIT_DONE;
    int len = snprintf(path, sizeof path, "%.4000s/%s", folder, side_names[side]);
    mkdir(folder, 0777);
    mkdir(path, 0777);
    snprintf(path + len, sizeof path - (size_t)len, "/%03ld.json", run + 1);
    return console_outcome(self->con, flame_emit_file(tree, NULL, NULL, path, &err), &err);
}

static exit_status report_failure(const comparison *self, const char *command, int status,
                                  FILE *errors)
{
    enum { SHOWN_BYTES = 4096 };
    char text[SHOWN_BYTES];

    console_clear_progress(self->con);
    if (fseek(errors, -SHOWN_BYTES, SEEK_END) != 0)
        rewind(errors);
    fwrite(text, 1, fread(text, 1, sizeof text, errors), stderr);
    return console_fail(self->con, EXIT_FAILED, "a run of \"%s\" failed with status %d", command,
                        status);
}

/* A warm-up has a negative number. What a run prints is shown only if it fails. */
static exit_status run_once(comparison *self, int side, long run, int nothing, FILE *errors)
{
    const char *command = self->work.args->operands.items[side];
    recording program = {(const char *const[]){"sh", "-c", command, NULL},
                         (const int32_t[]){nothing, nothing, fileno(errors)}, .is_quiet = run != 0};
    flame_tree *tree = NULL;
    flame_error err;

    if (fseek(errors, 0, SEEK_SET) != 0 || ftruncate(fileno(errors), 0) != 0)
        return console_fail(self->con, EXIT_FAILED, "cannot use a scratch file: %s",
                            ERRNO_TEXT(errno));
    console_step(self->con, run < 0 ? "warm-up" : "run", run < 0 ? 0 : run + 1, self->runs,
                 command);
    exit_status status = record(self->ctx, &self->work, self->con, &program, &tree);
    int ended_with = recording_end();
    if (status == EXIT_DONE && recording_was_interrupted())
        status = console_fail(self->con, (exit_status)(128 + SIGINT), "interrupted");
    if (status == EXIT_DONE && ended_with)
        status = report_failure(self, command, ended_with, errors);
    if (status == EXIT_DONE && run >= 0)
        status = keep_run(self, side, run, tree);
    if (status == EXIT_DONE && run >= 0)
        status = console_outcome(
            self->con,
            flame_tree_merge(self->sides[side], tree, FLAME_OPTS("as-run", "true"), &err), &err);
    flame_tree_free(tree);
    return status;
}

/* The sides take turns at going first, so that a drift of the machine hits both alike. */
static exit_status run_all(comparison *self, int nothing, FILE *errors, flame_tree **out)
{
    flame_error err;

    for (int side = 0; side < 2; side++)
        PROCEED(console_outcome(self->con,
                                flame_tree_new(self->ctx, NULL, &self->sides[side], &err), &err));
    for (long run = -arguments_number(self->work.args, &recording_options, "warm-up");
         run < self->runs; run++)
        for (int turn = 0; turn < 2; turn++)
            PROCEED(run_once(self, (int)((run + turn) & 1), run, nothing, errors));
    console_clear_progress(self->con);
    return console_outcome(
        self->con,
        flame_tree_diff(self->sides[0], self->sides[1], self->diff_options.items, out, &err), &err);
}

exit_status record_repeatedly(const flame_context *ctx, const plan *work, console *con,
                              flame_tree **out)
{
    comparison self = {ctx, *work, con,
                       .runs = arguments_number(work->args, &recording_options, "runs")};
    const words *all = &work->read_options;
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    FILE *errors = scratch_file();

    if (work->checks && self.runs < 3)
        self.runs = 0;
    self.work.read_options = (words){0};
    for (size_t i = 0; i < all->count; i += 2) {
        bool is_for_diff = find_option(core_options(ctx, "diff"), all->items[i]) &&
                           !find_option(core_options(ctx, "read"), all->items[i]);
        words_add_pair(is_for_diff ? &self.diff_options : &self.work.read_options, all->items[i],
                       all->items[i + 1]);
    }
    exit_status status =
        !self.runs
            ? console_fail(con, EXIT_USAGE, "a check takes --runs 3 or more; or give --no-check")
        : errors
            ? run_all(&self, nothing, errors, out)
            : console_fail(con, EXIT_FAILED, "cannot make a scratch file: %s", ERRNO_TEXT(errno));
    if (errors)
        fclose(errors);
    close(nothing);
    words_free(&self.diff_options);
    words_free(&self.work.read_options);
    flame_tree_free(self.sides[0]);
    flame_tree_free(self.sides[1]);
    return status;
}
