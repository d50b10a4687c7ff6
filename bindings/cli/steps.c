#include "steps.h"

static exit_status show_warnings(const flame_tree *tree, console *con)
{
    const char *warning;

    for (size_t i = 0; (warning = flame_tree_warning(tree, i)); i++)
        if (console_warn(con, "%s", warning) != EXIT_DONE)
            return EXIT_FAILED;
    return EXIT_DONE;
}

flame_status apply_step(const step *next, flame_tree **tree, const flame_tree *kept,
                        flame_error *err)
{
    flame_tree *result = NULL;
    flame_status status =
        flame_tree_transform(*tree, next->transform->name, next->options.items, &result, err);

    if (*tree != kept)
        flame_tree_free(*tree);
    *tree = result;
    return status;
}

exit_status apply_steps(const plan *work, flame_tree **tree, const flame_tree *kept, console *con)
{
    flame_error err;

    PROCEED(show_warnings(*tree, con));
    for (size_t i = 0; i < work->step_count; i++) {
        PROCEED(console_outcome(con, apply_step(&work->steps[i], tree, kept, &err), &err));
        PROCEED(show_warnings(*tree, con));
    }
    return EXIT_DONE;
}
