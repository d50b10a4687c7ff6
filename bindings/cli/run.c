#include "run.h"

#include "inputs.h"
#include "record.h"
#include "repeat.h"

static exit_status show_warnings(const flame_tree *tree, console *con)
{
    const char *warning;

    for (size_t i = 0; (warning = flame_tree_warning(tree, i)); i++)
        if (console_warn(con, "%s", warning) != EXIT_DONE)
            return EXIT_FAILED;
    return EXIT_DONE;
}

/* Replaces `*tree` with what the transforms make of it, or with NULL. */
static exit_status transform(const plan *work, flame_tree **tree, console *con)
{
    PROCEED(show_warnings(*tree, con));
    for (size_t i = 0; i < work->step_count; i++) {
        const step *next = &work->steps[i];
        flame_tree *result = NULL;
        flame_error err;
        flame_status status =
            flame_tree_transform(*tree, next->transform->name, next->options.items, &result, &err);

        flame_tree_free(*tree);
        *tree = result;
        PROCEED(console_outcome(con, status, &err));
        PROCEED(show_warnings(*tree, con));
    }
    return EXIT_DONE;
}

static exit_status name_regressions(const plan *work, const flame_tree *tree,
                                    const flame_table *table, console *con)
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
    if (whole.verdict == FLAME_VERDICT_GREW && arguments_enabled(work->args, "absolute"))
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
    exit_status status = outputs_write(&work->outputs, tree, con);
    if (status == EXIT_DONE)
        status = name_regressions(work, tree, table, con);
    flame_table_free(table);
    return status;
}

exit_status run(const flame_context *ctx, const plan *work, console *con)
{
    const arguments *args = work->args;
    recording program = {.argv = args->operands.items, .streams = PROGRAM_OWNS_STREAMS};
    flame_tree *tree = NULL;

    exit_status status = !args->records            ? read_inputs(ctx, work, con, &tree)
                         : args->verb == VERB_DIFF ? record_repeatedly(ctx, work, con, &tree)
                                                   : record(ctx, work, con, &program, &tree);
    const char *note = args->verb == VERB_DIFF && tree ? flame_tree_get_meta(tree, "note") : NULL;
    if (note && *note)
        console_pass_on(con, true, note);
    if (status == EXIT_DONE)
        status = transform(work, &tree, con);
    if (status == EXIT_DONE)
        status = work->checks ? write_and_check(work, tree, con)
                              : outputs_write(&work->outputs, tree, con);
    flame_tree_free(tree);
    int ended_with = recording_end(&program);
    return ended_with ? (exit_status)ended_with : status;
}
