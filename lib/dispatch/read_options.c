/* The options that hold for every reader. */
#include "dispatch/plugins.h"
#include "select/rules.h"

static const flame_option options[] = {
    STRING_OPTION("metric", NULL, "Keep only this metric, by name or unit"),
    LIST_OPTION("label", LABEL_HELP),
    STRING_OPTION("time", NULL, TIME_HELP),
    LIST_OPTION("group-by", GROUP_BY_HELP),
    LIST_OPTION("set-label", SET_LABEL_HELP),
    LIST_OPTION("drop-label", DROP_LABEL_HELP),
    STRING_OPTION("set-time", NULL, SET_TIME_HELP),
    BOOL_OPTION("label-input", "Give every sample the label input, with the name of its file"),
    BOOL_OPTION("by-input", "Put each input below a root frame of its own name"),
    BOOL_OPTION("as-runs", "Keep the inputs apart as repeated runs, for a later diff"),
    LIST_OPTION("pass-over",
                "Leave this file out of any folder that is read, as the command does its output"),
    LIST_OPTION("keep-for", "Keep what this output format or transform can use; a further "
                            "KEY=VALUE is its option. The command sets it"),
    BOOL_OPTION("strict", "Make every warning an error"),
    INT_OPTION("threads", "1", "1..256", "Most threads to read with"),
    INT_OPTION("max-depth", "100000", "1..", "Most frames in a stack"),
    SIZE_OPTION("max-name", "1M", "1..1G", "Longest name"),
    SIZE_OPTION("max-line", "64M", "4K..", "Longest line"),
    SIZE_OPTION("max-input", "1G", "64K..",
                "Most of an input to hold at once, after inflating; it also bounds working memory"),
    SIZE_OPTION("max-tree", "4G", "64K..", "Most memory for the tree while reading"),
    PATTERN_OPTIONS,
};

const flame_plugin flm_read_options = {
    PLUGIN(FLAME_CORE, "read", "Reading any format"),
    WITH_OPTIONS(options),
};
