/* Visual Studio's call tree summary as CSV, whose rows state their level. */
#include "formats/text/csv_tree.h"
#include "names/tidy.h"

/* Instrumented runs also count calls, but those do not add up along a stack. */
static const csv_weight weights[] = {
    {"Exclusive Samples", "samples", NULL},
    {"Elapsed Exclusive Time", "elapsed", "milliseconds"},
    {"Elapsed Exclusive Time %", "elapsed", "percent"},
};

static const csv_tree_format format = {
    .name = "Function Name",
    .level = "Level",
    .module = "Module Name",
    .weights = weights,
    .weight_count = COUNT_OF(weights),
    .groups_digits = true,
};

static const flame_option options[] = {TIDY_RUST_OPTION};

const flame_plugin flm_read_vsprof = {
    PLUGIN(FLAME_READER, "vsprof", "Visual Studio: the call tree summary as CSV"),
    WITH_OPTIONS(options),
    .user = (void *)&format,
    .probe = flm_probe_csv_tree,
    .read = flm_read_csv_tree,
};
