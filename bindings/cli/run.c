#include "run.h"

#include "explore/explore.h"
#include "inputs.h"
#include "record.h"
#include "repeat.h"
#include "rescue.h"
#include "steps.h"

static exit_status name_regressions(const flame_tree *tree, const flame_table *table, console *con)
{
    enum { LONGEST_NAME = 300 };
    exit_status verdict = EXIT_DONE;

    for (size_t i = 0; i < flame_table_count(table); i++) {
        flame_function function = {.size = sizeof function};
        flame_frame frame = {.size = sizeof frame, .name = {"all", 3}};

        flame_table_functions(table, i, 1, &function);
        if (function.verdict != FLAME_VERDICT_GREW)
            continue;
        if (function.frame != FLAME_NONE)
            flame_tree_frame(tree, function.frame, &frame);
        verdict = console_fail(con, EXIT_REGRESSION,
                               "regression: %.*s grew by %.2f points (95%% interval %.2f to %.2f)",
                               LONGEST_NAME, frame.name.data, 100 * function.change,
                               100 * function.change_low, 100 * function.change_high);
    }
    flame_function whole = {.size = sizeof whole};
    flame_table_total(table, &whole);
    if (whole.verdict == FLAME_VERDICT_GREW && verdict == EXIT_DONE)
        verdict = console_fail(con, EXIT_REGRESSION,
                               "regression: the total grew by %.1f%% (95%% interval %.1f to %.1f)",
                               100 * whole.change, 100 * whole.change_low, 100 * whole.change_high);
    return verdict;
}

/* The table comes first, so that a check that cannot be made writes nothing. */
static exit_status write_and_check(const plan *work, const flame_tree *tree, console *con)
{
    flame_table *table = NULL;
    flame_error err;

    PROCEED(
        console_outcome(con, flame_table_new(tree, work->check_options.items, &table, &err), &err));
    exit_status status = outputs_write(&work->outputs, tree, con, &(bool){false});
    if (status == EXIT_DONE)
        status = name_regressions(tree, table, con);
    flame_table_free(table);
    return status;
}

/* What --every has handed over so far. */
typedef struct intervals {
    plan *work;
    console *con;
    flame_tree *unstored; /* what the store has refused, which is tried again with the next */
    flame_tree *all;      /* for any other output */
} intervals;

static exit_status add_to(flame_tree **sum, const flame_tree *tree, console *con)
{
    flame_error err;
    flame_status status =
        *sum ? flame_tree_merge(*sum, tree, NULL, &err) : flame_tree_copy(tree, sum, &err);

    return console_outcome(con, status, &err);
}

static bool store_interval(void *taker, const flame_tree *interval)
{
    intervals *self = taker;
    bool needs_all = self->work->outputs.count || arguments_enabled(self->work->args, "explore");

    if (needs_all && add_to(&self->all, interval, self->con) != EXIT_DONE)
        return false;
    if (add_to(&self->unstored, interval, self->con) != EXIT_DONE)
        return false;
    flame_tree *tree = self->unstored;
    if (apply_steps(self->work, &tree, self->unstored, self->con) != EXIT_DONE)
        return false;
    exit_status status = store_add(&self->work->store, tree, self->con);
    if (tree != self->unstored)
        flame_tree_free(tree);
    if (status == EXIT_DONE) {
        flame_tree_free(self->unstored);
        self->unstored = NULL;
    }
    return true;
}

/* `*all` stays NULL if the store is the only output. */
static exit_status record_and_store(const flame_context *ctx, plan *work, console *con,
                                    recording program, flame_tree **all)
{
    intervals taker = {.work = work, .con = con};
    flame_tree *last = NULL;

    program.take_interval = store_interval;
    program.taker = &taker;
    PROCEED(store_open(&work->store, con));
    exit_status status = record(ctx, work, con, &program, &last);
    if (status == EXIT_DONE && (!store_interval(&taker, last) || taker.unstored))
        status = EXIT_FAILED;
    const flame_tree *lost = taker.unstored ? taker.unstored : last;
    if (status != EXIT_DONE && lost)
        rescue_recording(lost, con);
    flame_tree_free(last);
    flame_tree_free(taker.unstored);
    if (status == EXIT_DONE)
        *all = taker.all;
    else
        flame_tree_free(taker.all);
    return status;
}

static exit_status record_in_view(const flame_context *ctx, plan *work, console *con,
                                  flame_tree **out)
{
    recording program = {.argv = work->args->operands.items};
    exit_status status = EXIT_DONE;

    if (arguments_enabled(work->args, "live"))
        status = live_begin(work, con, &program);
    if (status == EXIT_DONE && work->store.path)
        status = record_and_store(ctx, work, con, program, out);
    else if (status == EXIT_DONE)
        status = record(ctx, work, con, &program, out);
    live_end();
    return status;
}

/* `*out` is what was written, if anything. */
static exit_status record_and_write(const flame_context *ctx, plan *work, console *con,
                                    flame_tree **out)
{
    flame_tree *recorded = NULL;

    PROCEED(record_in_view(ctx, work, con, &recorded));
    if (!recorded)
        return EXIT_DONE;
    *out = recorded;
    exit_status status = apply_steps(work, out, recorded, con);
    bool is_lost = status != EXIT_DONE;
    if (status == EXIT_DONE)
        status = spare_earlier_files(&work->outputs, recorded, con);
    if (status == EXIT_DONE)
        status = outputs_write(&work->outputs, *out, con, &is_lost);
    if (is_lost)
        rescue_recording(recorded, con);
    if (*out != recorded)
        flame_tree_free(recorded);
    return status;
}

static exit_status run_recording(const flame_context *ctx, plan *work, console *con)
{
    flame_tree *tree = NULL;
    exit_status status = record_and_write(ctx, work, con, &tree);
    int ended_with = recording_end();

    live_end(); /* for what the program printed last */
    if (status == EXIT_DONE && tree && arguments_enabled(work->args, "explore"))
        status = explore(tree, work, con);
    flame_tree_free(tree);
    return ended_with ? (exit_status)ended_with : status;
}

exit_status run(const flame_context *ctx, plan *work, console *con)
{
    const arguments *args = work->args;
    flame_tree *tree = NULL;

    if (work->outputs.explored.emitter)
        PROCEED(explore_check(con));
    if (args->records && args->verb != VERB_DIFF)
        return run_recording(ctx, work, con);
    exit_status status = args->records ? record_repeatedly(ctx, work, con, &tree)
                                       : read_inputs(ctx, work, con, &tree);
    const char *note = args->verb == VERB_DIFF && tree ? flame_tree_get_meta(tree, "note") : NULL;
    if (note && *note)
        console_pass_on(con, true, note);
    if (status == EXIT_DONE)
        status = apply_steps(work, &tree, NULL, con);
    if (status == EXIT_DONE)
        status = work->checks ? write_and_check(work, tree, con)
                              : outputs_write(&work->outputs, tree, con, &(bool){false});
    if (status == EXIT_DONE) /* last, so that a command that failed can be run again */
        status = store_add(&work->store, tree, con);
    if ((status == EXIT_DONE || status == EXIT_REGRESSION) && arguments_enabled(args, "explore")) {
        exit_status explored = explore(tree, work, con);
        status = status == EXIT_DONE ? explored : status;
    }
    flame_tree_free(tree);
    return status;
}
