
#include "base/error.h"
#include "ops/merge.h"
#include "ops/reshape.h"
#include "view/view.h"

#include <libflame/ops.h>

static const flame_option options[] = {
    CHOICE_OPTION("match", "function", "function|line|address",
                  "What two frames must share to count as the same"),
    BOOL_OPTION("strip-hex", "Replace hexadecimal numbers in names with 0x..."),
    METRIC_OPTION,
};

const flame_plugin flm_diff_options = {
    PLUGIN(FLAME_CORE, "diff", "Comparing two profiles"),
    WITH_OPTIONS(options),
};

/* How names must change so that views pair the right frames. */
typedef struct matching {
    const flame_context *ctx;
    detail level;
    bool strip_hex;
} matching;

static matching matching_of(const flame_args *args, const flame_tree *tree)
{
    return (matching){flm_tree_ctx(tree), (detail)flame_args_int(args, "match"),
                      flm_args_bool(args, "strip-hex")};
}

/* Where the digits of the first hexadecimal number start, or NOT_FOUND. */
static size_t find_hex_digits(flame_str text)
{
    for (size_t at = 2; at < text.len; at++) {
        if (text.data[at - 2] == '0' && text.data[at - 1] == 'x' && flm_is_hex(text.data[at]))
            return at;
    }
    return NOT_FOUND;
}

static flame_status rename_for_match(void *user, flame_frame *frame, byte_buffer *scratch)
{
    const matching *match = user;
    flame_str rest = frame->name;
    size_t at = 0;
    while (match->strip_hex && (at = find_hex_digits(rest)) != NOT_FOUND) {
        TRY(flm_buffer_append(match->ctx, scratch, rest.data, at));
        TRY(flm_buffer_append(match->ctx, scratch, "...", 3));
        while (at < rest.len && flm_is_hex(rest.data[at]))
            at++;
        rest = flm_str_from(rest, at);
    }
    TRY(flm_buffer_append(match->ctx, scratch, rest.data, rest.len));
    TRY(flm_append_place(match->ctx, frame, match->level, scratch));
    frame->name = flm_buffer_str(scratch);
    return FLAME_OK;
}

static bool needs_renaming(const flame_tree *tree, matching match)
{
    if (match.level == DETAIL_FUNCTION && !match.strip_hex)
        return false;
    for (flame_frame_id id = 0; id < tree->frame_count; id++) {
        const tree_frame *frame = &tree->frames[id];
        if ((match.level == DETAIL_LINE && frame->line != 0) ||
            (match.level == DETAIL_ADDRESS && frame->address != 0) ||
            (match.strip_hex && find_hex_digits(flm_frame_name(tree, id)) != NOT_FOUND))
            return true;
    }
    return false;
}

/* Copies one side, out of time order: two timelines have no calls in common. The caller frees
 * `*out` whatever the outcome. */
static flame_status copy_side(const flame_tree *tree, matching match, size_t budget,
                              flame_tree **out)
{
    TRY(flm_tree_new_like(tree, (tree_settings){.budget = budget}, out));
    if (!needs_renaming(tree, match))
        return flm_tree_copy_into(tree, *out, NULL);
    return flm_rewrite_frames(tree, *out, rename_for_match, &match);
}

static flame_status add_baseline(flame_tree *diff, const flame_tree *before, const flame_args *args,
                                 flame_error *err)
{
    merge_request request = {.mode = MERGE_BASELINE, .metric = flm_args_text(args, "metric")};
    matching match = matching_of(args, before);
    if (!needs_renaming(before, match))
        return flm_tree_merge(diff, before, request, err);

    flame_tree *renamed = NULL;
    flame_status status = copy_side(before, match, 0, &renamed);
    if (status == FLAME_OK)
        status = flm_tree_merge(diff, renamed, request, err);
    flame_tree_free(renamed);
    return status;
}

flame_status flm_diff_in_place(const flame_tree *before, flame_tree **after, const flame_args *args,
                               flame_error *err)
{
    matching match = matching_of(args, *after);
    if ((*after)->time_ordered || needs_renaming(*after, match)) {
        flame_tree *original = *after;
        *after = NULL;
        flame_status status = copy_side(original, match, original->budget, after);
        flame_tree_free(original);
        TRY(status);
    }
    return add_baseline(*after, before, args, err);
}

flame_status flame_tree_diff(const flame_tree *before, const flame_tree *after, flame_opts opts,
                             flame_tree **out, flame_error *err)
{
    flame_error cause = {0};
    if (out)
        *out = NULL;
    if (!before || !after || !out)
        return flm_error_finish(err, FLAME_ERR_ARGUMENT, &cause);

    flame_args args = {opts, {&flm_diff_options}};
    flame_tree *diff = NULL;
    flame_status status = flm_args_check(&args, &cause);
    /* With the budget of `after`, whatever was removed could end up as "[other]". */
    if (status == FLAME_OK)
        status = copy_side(after, matching_of(&args, after), 0, &diff);
    if (status == FLAME_OK)
        status = add_baseline(diff, before, &args, &cause);
    if (status == FLAME_OK)
        *out = diff;
    else
        flame_tree_free(diff);
    return flm_error_finish(err, status, &cause);
}
