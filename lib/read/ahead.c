/* What a reader with an index may learn of a selection ahead, so as to pass over the rest. */
#include "options/options.h"
#include "primitives/str.h"
#include "select/intake.h"

static bool is_side(const char *key)
{
    return strcmp(key, "before") == 0 || strcmp(key, "after") == 0;
}

int32_t flame_args_use_label(const flame_args *args, flame_str key)
{
    for (flame_opts pair = args ? args->opts : NULL; pair && pair[0]; pair += 2) {
        const char *option = flm_bare_key(pair[0]);
        flame_str test = flm_str(pair[1]);
        bool is_of_transform =
            strcmp(option, "keep-for") == 0 &&
            (flm_take_prefix(&test, "label=") || flm_take_prefix(&test, "group-by="));
        bool names_key = is_of_transform || is_side(option) || strcmp(option, "label") == 0 ||
                         strcmp(option, "group-by") == 0;
        if (names_key && test.len >= key.len && flm_str_equal(flm_str_prefix(test, key.len), key) &&
            strchr("=!~", test.data[key.len]))
            return true;
    }
    return false;
}

int32_t flame_tree_takes_labels(const flame_tree *tree, flame_labels_id labels)
{
    return tree && (!tree->gate || labels != flm_intake_of(tree)->refused);
}

static void add_cut(flame_selection *out, int64_t time)
{
    size_t at = 0;
    while (at < out->cut_count && out->cuts[at] < time)
        at++;
    bool is_known = at < out->cut_count && out->cuts[at] == time;
    if (is_known || time <= out->from || time >= out->to)
        return;
    memmove(out->cuts + at + 1, out->cuts + at, (out->cut_count - at) * sizeof time);
    out->cuts[at] = time;
    out->cut_count++;
}

/* False if the side's bounds count from samples that are not known yet. */
static bool add_cuts_of_side(const flame_args *args, const char *side, bool is_whole,
                             flame_selection *out)
{
    time_request request = {0};
    for (flame_opts pair = args->opts; pair && pair[0]; pair += 2) {
        flame_str test = flm_str(pair[1]);
        if (strcmp(flm_bare_key(pair[0]), side) == 0 && flm_take_prefix(&test, "time="))
            flm_time_parse(side, test, &request, NULL); /* the diff has checked it */
    }
    time_range asked = flm_time_resolve(request, (time_range){out->from, out->to});
    add_cut(out, asked.start);
    add_cut(out, asked.end);
    return is_whole || !flm_time_is_relative(request);
}

static void narrow_to_intake(intake *way_in, flame_selection *out)
{
    time_range whole = {out->from, out->to};
    way_in->gate.seen = whole;
    way_in->is_cut_by_reader = true;
    if (!way_in->rules->time_text)
        return;
    way_in->cuts_time = true;
    way_in->has_cut = true;
    way_in->assumed = whole;
    way_in->wanted = flm_time_resolve(way_in->rules->time, whole);
    if (way_in->wanted.start > whole.start)
        out->from = way_in->wanted.start < whole.end ? way_in->wanted.start : whole.end;
    if (way_in->wanted.end < whole.end)
        out->to = way_in->wanted.end > out->from ? way_in->wanted.end : out->from;
}

flame_status flame_tree_selection(flame_tree *tree, const flame_args *args, flame_selection *out)
{
    if (!tree || !args || !out || out->size < sizeof *out || out->from >= out->to)
        return FLAME_ERR_ARGUMENT;
    intake *way_in = flm_intake_of(tree);
    if (way_in)
        narrow_to_intake(way_in, out);
    out->keeps = flm_tree_settings(args).keeps | (tree->time_ordered ? FLAME_KEEP_TIME : 0U);
    out->cut_count = 0;
    bool is_whole = !way_in || !way_in->rules->time_text;
    if (!add_cuts_of_side(args, "before", is_whole, out) ||
        !add_cuts_of_side(args, "after", is_whole, out))
        out->keeps |= FLAME_KEEP_TIME;
    return FLAME_OK;
}
