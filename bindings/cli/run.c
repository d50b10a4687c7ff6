#include "run.h"

#include "inputs.h"
#include "record.h"
#include "repeat.h"
#include "rescue.h"

static exit_status show_warnings(const flame_tree *tree, console *con)
{
    const char *warning;

    for (size_t i = 0; (warning = flame_tree_warning(tree, i)); i++)
        if (console_warn(con, "%s", warning) != EXIT_DONE)
            return EXIT_FAILED;
    return EXIT_DONE;
}

/* Replaces `*tree` with what the transforms make of it, or with NULL. `kept` is not freed. */
static exit_status transform(const plan *work, flame_tree **tree, const flame_tree *kept,
                             console *con)
{
    PROCEED(show_warnings(*tree, con));
    for (size_t i = 0; i < work->step_count; i++) {
        const step *next = &work->steps[i];
        flame_tree *result = NULL;
        flame_error err;
        flame_status status =
            flame_tree_transform(*tree, next->transform->name, next->options.items, &result, &err);

        if (*tree != kept)
            flame_tree_free(*tree);
        *tree = result;
        PROCEED(console_outcome(con, status, &err));
        PROCEED(show_warnings(*tree, con));
    }
    return EXIT_DONE;
}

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

    if (self->work->outputs.count && add_to(&self->all, interval, self->con) != EXIT_DONE)
        return false;
    if (add_to(&self->unstored, interval, self->con) != EXIT_DONE)
        return false;
    flame_tree *tree = self->unstored;
    if (transform(self->work, &tree, self->unstored, self->con) != EXIT_DONE)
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

static exit_status record_and_write(const flame_context *ctx, plan *work, console *con)
{
    recording program = {.argv = work->args->operands.items};
    flame_tree *recorded = NULL;

    if (work->store.path)
        PROCEED(record_and_store(ctx, work, con, program, &recorded));
    else
        PROCEED(record(ctx, work, con, &program, &recorded));
    if (!recorded)
        return EXIT_DONE;
    flame_tree *tree = recorded;
    exit_status status = transform(work, &tree, recorded, con);
    bool is_lost = status != EXIT_DONE;
    if (status == EXIT_DONE)
        status = spare_earlier_files(&work->outputs, recorded, con);
    if (status == EXIT_DONE)
        status = outputs_write(&work->outputs, tree, con, &is_lost);
    if (is_lost)
        rescue_recording(recorded, con);
    if (tree != recorded)
        flame_tree_free(tree);
    flame_tree_free(recorded);
    return status;
}

exit_status run(const flame_context *ctx, plan *work, console *con)
{
    const arguments *args = work->args;
    flame_tree *tree = NULL;

    if (args->records && args->verb != VERB_DIFF) {
        exit_status status = record_and_write(ctx, work, con);
        int ended_with = recording_end();
        return ended_with ? (exit_status)ended_with : status;
    }
    exit_status status = args->records ? record_repeatedly(ctx, work, con, &tree)
                                       : read_inputs(ctx, work, con, &tree);
    const char *note = args->verb == VERB_DIFF && tree ? flame_tree_get_meta(tree, "note") : NULL;
    if (note && *note)
        console_pass_on(con, true, note);
    if (status == EXIT_DONE)
        status = transform(work, &tree, NULL, con);
    if (status == EXIT_DONE)
        status = work->checks ? write_and_check(work, tree, con)
                              : outputs_write(&work->outputs, tree, con, &(bool){false});
    if (status == EXIT_DONE) /* last, so that a command that failed can be run again */
        status = store_add(&work->store, tree, con);
    flame_tree_free(tree);
    return status;
}
