#include "storing.h"

#include "optional.h"

#include <string.h>
#include <sys/stat.h>

static bool is_among(const char *path, const words *inputs)
{
    struct stat ours;
    struct stat theirs;

    if (stat(path, &ours) != 0)
        return false;
    for (size_t i = 0; i < inputs->count; i++)
        if (stat(inputs->items[i], &theirs) == 0 && ours.st_dev == theirs.st_dev &&
            ours.st_ino == theirs.st_ino)
            return true;
    return false;
}

exit_status store_choose(const arguments *args, console *con, store_output *out, words *reading)
{
    out->path = arguments_value(args, "store");
    if (!out->path)
        return EXIT_DONE;
    if (args->verb == VERB_DIFF || checks_for_regressions(args))
        return console_fail(con, EXIT_USAGE,
                            "a diff cannot be stored; add each side with a label of its own");
    if (!*out->path || strcmp(out->path, "-") == 0)
        return console_fail(con, EXIT_USAGE, "--store needs the name of a file");
    if (!args->records && is_among(out->path, &args->operands))
        return console_fail(con, EXIT_USAGE, "%s is an input too, so all in it would count twice",
                            out->path);
    words_add_pair(reading, "pass-over", out->path);
    words_add_pair(reading, "keep", "all");
    words_add_pair(reading, "?names-only", "false");
    words_add_pair(reading, "?step", "1ns"); /* another store keeps its exact times */
    return EXIT_DONE;
}

exit_status store_open(store_output *self, console *con)
{
    __typeof__(flame_store_open) *open_store;
    flame_error err;

    if (!self->path || self->handle)
        return EXIT_DONE;
    flame_status status = optional_function("store", "flame_store_open", &open_store, &err);
    if (status == FLAME_OK)
        status = optional_function("store", "flame_store_add", &self->add, &err);
    if (status == FLAME_OK)
        status = optional_function("store", "flame_store_free", &self->free, &err);
    if (status == FLAME_OK)
        status = open_store(NULL, self->path, self->options.items, &self->handle, &err);
    return console_outcome(con, status, &err);
}

exit_status store_add(store_output *self, const flame_tree *tree, console *con)
{
    flame_error err;

    PROCEED(store_open(self, con));
    if (!self->path)
        return EXIT_DONE;
    return console_outcome(con, self->add(self->handle, tree, &err), &err);
}

void store_close(store_output *self)
{
    if (self->handle)
        self->free(self->handle);
    words_free(&self->options);
}
