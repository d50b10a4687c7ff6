/* The transforms that go by labels and time. Each is an option of reading too. */
#include "select/select.h"

static flame_status prepare(void *user, const flame_context *ctx, const flame_args *args,
                            uint64_t *needs, flame_error *err)
{
    (void)user;
    selection rules = {.ctx = ctx};
    flame_status status = flm_selection_parse(&rules, args, err);
    *needs |= rules.time_text || rules.new_time ? FLAME_NEEDS_TIMES : FLAME_NEEDS_LABELS;
    flm_selection_free(&rules);
    return status;
}

static flame_status select_samples(void *user, const flame_args *args, const flame_tree *tree,
                                   flame_tree *into, flame_error *err)
{
    (void)user;
    selection rules = {.ctx = flm_tree_ctx(tree)};
    flame_status status = flm_selection_parse(&rules, args, err);
    if (status == FLAME_OK && rules.settings.count && !flm_tree_wants(into, FLAME_KEEP_LABELS))
        status = flame_error_set(err, FLAME_ERR_MISMATCH,
                                 "the tree keeps no labels; make it with `keep=labels`");
    if (status == FLAME_OK && rules.new_time && !flm_tree_wants(into, FLAME_KEEP_TIME))
        status = flame_error_set(err, FLAME_ERR_MISMATCH,
                                 "the tree keeps no times; make it with `keep=time`");
    if (status == FLAME_OK)
        status = flm_select_or_fail(tree, &rules, into, err);
    flm_selection_free(&rules);
    return status;
}

#define SELECTING(symbol, name, help, ...)                                                         \
    static const flame_option symbol##_options[] = {__VA_ARGS__};                                  \
    const flame_plugin symbol = {PLUGIN(FLAME_TRANSFORM, name, help),                              \
                                 WITH_OPTIONS(symbol##_options), .transform = select_samples,      \
                                 .prepare = prepare}
#define ITS_VALUE(type, key, help) OPTION(type, key, NULL, NULL, FLAME_OPTION_REQUIRED, help)

SELECTING(flm_transform_label, "label", LABEL_HELP,
          ITS_VALUE(LIST, "label",
                    "A test. Values that are asked for under one key are alternatives"),
          PATTERN_OPTIONS);
SELECTING(flm_transform_time, "time", TIME_HELP,
          ITS_VALUE(STRING, "time",
                    "FROM..TO, counted from the first sample; TO itself is outside"));
SELECTING(flm_transform_group_by, "group-by", GROUP_BY_HELP,
          ITS_VALUE(LIST, "group-by", "The key. Further ones make further levels"));
SELECTING(flm_transform_set_label, "set-label", SET_LABEL_HELP,
          ITS_VALUE(LIST, "set-label", "KEY=VALUE"));
SELECTING(flm_transform_drop_label, "drop-label", DROP_LABEL_HELP,
          ITS_VALUE(LIST, "drop-label", "The key"));
SELECTING(flm_transform_set_time, "set-time", SET_TIME_HELP,
          ITS_VALUE(STRING, "set-time", "As in 2026-03-01T09:30:00Z"));
