#include "run.h"

#include "inputs.h"

#include <errno.h>

static exit_status apply(const step *next, console *con, flame_tree **tree)
{
    flame_tree *result = NULL;
    flame_error err;
    flame_status status =
        flame_tree_transform(*tree, next->transform->name, next->options.items, &result, &err);

    flame_tree_free(*tree);
    *tree = result;
    return console_outcome(con, status, &err);
}

static exit_status write_tree(const plan *work, const flame_tree *tree, console *con)
{
    const char *format = work->emitter->name;
    flame_opts opts = work->emit_options.items;
    flame_error err;
    flame_status status = work->output ? flame_emit_file(tree, format, opts, work->output, &err)
                                       : flame_emit_stream(tree, format, opts, stdout, &err);

    /* Whoever closed the pipe has seen enough. */
    if (status == FLAME_ERR_IO && err.os_error == EPIPE)
        return EXIT_DONE;
    return console_outcome(con, status, &err);
}

exit_status run(const flame_context *ctx, const plan *work, console *con)
{
    flame_tree *tree = NULL;
    exit_status status = read_inputs(ctx, work, con, &tree);

    for (size_t i = 0; status == EXIT_DONE && i < work->step_count; i++)
        status = apply(&work->steps[i], con, &tree);
    if (status == EXIT_DONE)
        status = write_tree(work, tree, con);
    flame_tree_free(tree);
    return status;
}
