#include "rescue.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Even a program that fails at once has a sample or two, in the dynamic loader. */
static bool has_samples(const flame_tree *tree)
{
    enum { FEWEST_SAMPLES = 3 };
    const char *period = flame_tree_get_meta(tree, "period");
    flame_metric metric = {.size = sizeof metric};

    flame_tree_metric(tree, 0, &metric);
    bool is_time = period && metric.unit && strcmp(metric.unit, "nanoseconds") == 0;
    return flame_tree_total(tree, 0) >= FEWEST_SAMPLES * (is_time ? strtoll(period, NULL, 10) : 1);
}

exit_status spare_earlier_files(output_list *outputs, const flame_tree *tree, console *con)
{
    if (has_samples(tree))
        return EXIT_DONE;
    for (output *each = outputs->items; each < outputs->items + outputs->count; each++) {
        struct stat info;

        if (!each->path || stat(each->path, &info) != 0 || !S_ISREG(info.st_mode) || !info.st_size)
            continue;
        each->is_dropped = true;
        PROCEED(console_warn(con, "the recording is as good as empty, so %s is left as it was",
                             each->path));
    }
    return EXIT_DONE;
}

static bool save_in(const char *folder, const flame_tree *tree, char path[PATH_MAX])
{
    const char *suffix = ".json";

    snprintf(path, PATH_MAX, "%s/flame-XXXXXX%s", folder, suffix);
    int descriptor = mkstemps(path, (int)strlen(suffix));
    if (descriptor < 0)
        return false;
    close(descriptor);
    if (flame_emit_file(tree, NULL, NULL, path, NULL) == FLAME_OK)
        return true;
    unlink(path);
    return false;
}

void rescue_recording(const flame_tree *tree, console *con)
{
    const char *folders[] = {environment("TMPDIR"), "/tmp", "/var/tmp", ".", environment("HOME")};
    char path[PATH_MAX];

    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        if (folders[i] && save_in(folders[i], tree, path)) {
            console_fail(con, EXIT_FAILED, "the recording is saved in %s", path);
            return;
        }
    }
    console_fail(con, EXIT_FAILED, "the recording cannot be saved anywhere else either");
}
