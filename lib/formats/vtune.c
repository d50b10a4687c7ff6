/* Intel VTune's top-down report as CSV: a blank of indentation a level, and self time in seconds.
 */
#include "formats/text/csv_tree.h"
#include "names/tidy.h"

static const csv_weight weights[] = {
    {"CPU Time:Self", "cpu", "seconds"},
    {"CPU Time:Effective Time:Self", "cpu", "seconds"},
    {"Wait Time:Self", "wait", "seconds"},
};

static const csv_tree_format format = {
    .name = "Function Stack",
    .module = "Module",
    .weights = weights,
    .weight_count = COUNT_OF(weights),
    .qualifies = true,
};

static const flame_option options[] = {NO_MODULES_OPTION, TIDY_RUST_OPTION};

const flame_plugin flm_read_vtune = {
    PLUGIN(FLAME_READER, "vtune", "Intel VTune: the top-down report as CSV"),
    WITH_OPTIONS(options),
    .user = (void *)&format,
    .probe = flm_probe_csv_tree,
    .read = flm_read_csv_tree,
};
