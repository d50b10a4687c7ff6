/* Making a diff: choosing its sides, matching their names, and joining them. */
#include "api/error.h"
#include "ops/merge.h"
#include "ops/reshape.h"
#include "plugin/inferred.h"
#include "select/select.h"
#include "view/view.h"

#include <libflame/ops.h>

static const flame_option options[] = {
    CHOICE_OPTION("match", "function", "function|qualified|line|address",
                  "What two frames must share to count as the same"),
    BOOL_OPTION("strip-hex", "Replace hexadecimal numbers in names with 0x..."),
    BOOL_OPTION("keep-roots",
                "Keep two programs apart even if only the names of their roots differ"),
    LIST_OPTION(
        "after",
        "Select the after side, as by tid=13 or time=4s..4.2s; of one profile, the rest is before"),
    LIST_OPTION("before", "Select the before side in the same way"),
    METRIC_OPTION,
};

enum { BEFORE, AFTER, SIDES };
static const char *const side_keys[SIDES] = {"before", "after"};

static flame_status prepare(void *user, const flame_context *ctx, const flame_args *args,
                            uint64_t *needs, flame_error *err)
{
    (void)user;
    uint32_t keeps = 0;
    *needs |= flm_detail_needs((detail)flame_args_int(args, "match"));
    return flm_diff_selects(ctx, args, &keeps, err);
}

const flame_plugin flm_diff_options = {
    PLUGIN(FLAME_CORE, "diff", "Comparing two profiles"),
    WITH_OPTIONS(options),
    .prepare = prepare,
};

/* How names must change so that views pair the right frames. */
typedef struct matching {
    place_names places;
    detail level;
    bool strip_hex;
    bool is_one_profile; /* both sides are selected from it */
} matching;

/* Free `out->places` even if this fails. */
static flame_status matching_of(const flame_args *args, const flame_tree *before,
                                const flame_tree *after, matching *out)
{
    *out = (matching){.places = {flm_tree_ctx(after), .of_all = true},
                      .level = (detail)flame_args_int(args, "match"),
                      .strip_hex = flm_args_bool(args, "strip-hex")};
    if (out->level != DETAIL_QUALIFIED)
        return FLAME_OK;
    TRY(flm_places_note(&out->places, before));
    return flm_places_note(&out->places, after);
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

static flame_status strip_hex(void *user, flame_frame *frame, byte_buffer *scratch)
{
    const matching *match = user;
    flame_str rest = frame->name;
    size_t at = 0;
    while ((at = find_hex_digits(rest)) != NOT_FOUND) {
        TRY(flm_buffer_append(match->places.ctx, scratch, rest.data, at));
        TRY(flm_buffer_append(match->places.ctx, scratch, "...", 3));
        while (at < rest.len && flm_is_hex(rest.data[at]))
            at++;
        rest = flm_str_from(rest, at);
    }
    TRY(flm_buffer_append(match->places.ctx, scratch, rest.data, rest.len));
    frame->name = flm_buffer_str(scratch);
    return FLAME_OK;
}

static flame_status add_place(void *user, flame_frame *frame, byte_buffer *scratch)
{
    const matching *match = user;
    return flm_append_place(&match->places, frame, match->level, scratch);
}

static bool needs_renaming(const flame_tree *tree, matching match)
{
    if (match.level == DETAIL_FUNCTION && !match.strip_hex)
        return false;
    for (flame_frame_id id = 0; id < tree->frame_count; id++) {
        const tree_frame *frame = &tree->frames[id];
        if (match.level == DETAIL_QUALIFIED || (match.level == DETAIL_LINE && frame->line != 0) ||
            (match.level == DETAIL_ADDRESS && frame->address != 0))
            return true;
    }
    for (string_id id = 0; match.strip_hex && id < tree->strings.count; id++) {
        if (find_hex_digits(flm_tree_string(tree, id)) != NOT_FOUND)
            return true;
    }
    return false;
}

/* Copies one side, out of time order: two timelines have no calls in common. The caller frees
 * `*out` whatever the outcome. */
static flame_status copy_side(const flame_tree *tree, matching match, tree_settings settings,
                              flame_tree **out)
{
    TRY(flm_tree_new_like(tree, settings, out));
    if (!needs_renaming(tree, match))
        return flm_tree_copy_into(tree, *out, NULL);
    return flm_rewrite_frames(tree, *out,
                              (rewriting){match.strip_hex ? strip_hex : NULL, add_place, &match});
}

static flame_status add_baseline(flame_tree **diff, const flame_tree *before, matching match,
                                 const flame_args *args, flame_error *err)
{
    /* The rest of the metadata is that of the after side. */
    if (flm_is_inferred(before))
        TRY(flame_tree_set_meta(*diff, STACKS_KEY, "inferred"));
    merge_request request = {.mode = MERGE_BASELINE, .metric = flm_args_text(args, "metric")};
    flame_node_id first_new = (*diff)->node_count;
    flame_frame_id first_of_before = (*diff)->frame_count;
    flame_tree *renamed = NULL;
    flame_status status = FLAME_OK;
    if (needs_renaming(before, match))
        status = copy_side(before, match, (tree_settings){.keeps = (*diff)->keeps}, &renamed);
    if (status == FLAME_OK)
        status = flm_tree_merge(*diff, renamed ? renamed : before, request, err);
    flame_tree_free(renamed);
    TRY(status);
    flame_tree *unified = NULL;
    TRY(flm_unify_names(*diff, first_of_before, match.is_one_profile, &unified));
    if (unified) {
        flame_tree_free(*diff);
        *diff = unified;
        first_new = FLAME_ROOT + 1; /* the nodes have new ids */
    }
    bool is_selection = flm_args_given(args, "before") || flm_args_given(args, "after");
    return flm_args_bool(args, "keep-roots") ? FLAME_OK
                                             : flm_reconcile_sides(diff, first_new, is_selection);
}

static flame_status match_in_place(flame_tree **after, matching match)
{
    flame_tree *original = *after;
    if (!original->time_ordered && !needs_renaming(original, match))
        return FLAME_OK;
    *after = NULL;
    flame_status status =
        copy_side(original, match,
                  (tree_settings){.budget = original->budget, .keeps = original->keeps}, after);
    if (*after && !original->budget)
        (*after)->heap.limit = flm_max_size(original->heap.limit, (*after)->heap.used);
    flame_tree_free(original);
    return status;
}

flame_status flm_diff_in_place(const flame_tree *before, flame_tree **after, const flame_args *args,
                               flame_error *err)
{
    matching match;
    flame_status status = matching_of(args, before, *after, &match);
    if (status == FLAME_OK)
        status = match_in_place(after, match);
    if (status == FLAME_OK)
        status = add_baseline(after, before, match, args, err);
    flm_places_free(&match.places);
    return status;
}

flame_status flm_diff_selects(const flame_context *ctx, const flame_args *args, uint32_t *keeps,
                              flame_error *err)
{
    selection rules = {.ctx = ctx};
    flame_status status = FLAME_OK;
    for (size_t side = 0; status == FLAME_OK && side < SIDES; side++)
        status = flm_selection_parse_side(&rules, args, side_keys[side], err);
    *keeps = flm_selection_needs(&rules);
    flm_selection_free(&rules);
    return status;
}

/* Leaves `*out` NULL if the side is all of its tree. */
static flame_status select_side(const flame_tree *const trees[SIDES], size_t side,
                                const flame_args *args, uint32_t keeps, flame_tree **out,
                                flame_error *err)
{
    selection rules = {.ctx = flm_tree_ctx(trees[side])};
    rules.is_inverted = trees[BEFORE] == trees[AFTER] && !flm_args_given(args, side_keys[side]);
    const char *key = side_keys[side ^ rules.is_inverted];
    if (!flm_args_given(args, key))
        return FLAME_OK;
    selection_outcome outcome;
    flame_status status = flm_selection_parse_side(&rules, args, key, err);
    if (status == FLAME_OK)
        status = flm_tree_new_like(trees[side], (tree_settings){.keeps = keeps}, out);
    if (status == FLAME_OK)
        status = flm_select(trees[side], &rules, *out, &outcome, err);
    flm_selection_free(&rules);
    TRY(status);
    const flame_error *fault = outcome.missing_key.status ? &outcome.missing_key : &outcome.nothing;
    if (fault->status != FLAME_OK)
        return flm_error(err, FLAME_ERR_MISMATCH, "the %s side is empty: %s", side_keys[side],
                         fault->message);
    TRY(flm_drop_empty_runs(out));
    return outcome.unanswered.status ? flm_tree_warn(*out, "on the %s side, %s", side_keys[side],
                                                     outcome.unanswered.message)
                                     : FLAME_OK;
}

static flame_status diff_of(const flame_tree *const trees[SIDES], const flame_args *args,
                            uint32_t keeps, flame_tree *selected[SIDES], flame_tree **out,
                            flame_error *err)
{
    const flame_tree *sides[SIDES];
    for (size_t side = SIDES; side-- > 0;) {
        TRY(select_side(trees, side, args, keeps, &selected[side], err));
        sides[side] = selected[side] ? selected[side] : trees[side];
    }
    matching match;
    flame_status status = matching_of(args, sides[BEFORE], sides[AFTER], &match);
    match.is_one_profile = trees[BEFORE] == trees[AFTER];
    /* With the budget of `after`, whatever was removed could end up as "[other]". */
    if (status == FLAME_OK)
        status = copy_side(sides[AFTER], match, (tree_settings){.keeps = keeps}, out);
    if (status == FLAME_OK)
        status = add_baseline(out, sides[BEFORE], match, args, err);
    flm_places_free(&match.places);
    TRY(status);
    if (trees[BEFORE] == trees[AFTER] && selected[AFTER])
        TRY(flame_tree_set_meta(*out, COMPARE_BY_KEY, "share"));
    for (size_t side = 0; side < SIDES; side++) {
        if (flame_tree_warning(selected[side], 0))
            TRY(flame_tree_warn(*out, flame_tree_warning(selected[side], 0)));
    }
    return FLAME_OK;
}

flame_status flm_tree_diff(const flame_tree *before, const flame_tree *after,
                           const flame_args *args, uint32_t keeps, flame_tree **out,
                           flame_error *err)
{
    flame_tree *selected[SIDES] = {0};
    *out = NULL;
    flame_status status =
        diff_of((const flame_tree *const[]){before, after}, args, keeps, selected, out, err);
    flame_tree_free(selected[BEFORE]);
    flame_tree_free(selected[AFTER]);
    return flm_tree_keep_if_ok(status, out);
}

flame_status flame_tree_diff(const flame_tree *before, const flame_tree *after, flame_opts opts,
                             flame_tree **out, flame_error *err)
{
    flame_error cause = {0};
    if (out)
        *out = NULL;
    flame_args args = {.opts = opts, .tables = {&flm_diff_options}};
    flame_status status =
        before && after && out ? flm_args_check(&args, &cause) : FLAME_ERR_ARGUMENT;
    if (status == FLAME_OK)
        status = flm_tree_diff(before, after, &args, after->keeps, out, &cause);
    return flm_error_finish(err, status, &cause);
}
