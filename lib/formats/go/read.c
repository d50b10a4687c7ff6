/* Go's text: the profiles of debug=1, and the dumps of debug=2 and of a panic. */
#include "formats/go/go.h"

flame_status flm_go_push(go_reader *self, flame_str name, flame_str place)
{
    flame_frame frame = {.name = name};
    flame_frame_id id;
    frame.file = flm_split_place(place, &frame.line);
    TRY(flm_input_check_depth(self->in, self->frames.count + 1));
    TRY(flm_tree_intern(self->tree, &frame, &id));
    return VECTOR_PUSH(self->in->ctx, &self->frames, id);
}

flame_status flm_go_add(go_reader *self, flame_labels_id labels, const decimal *weights)
{
    flame_node_id node;
    if (!self->frames.count)
        TRY(flm_go_push(self, STR("[no stack]"), STR("")));
    TRY(flm_tree_descend_stack(self->tree, FLAME_ROOT, self->frames.items, self->frames.count,
                               FLAME_LEAF_FIRST, &node));
    self->frames.count = 0;
    return flm_add_sample(self->in, self->tree, node, (sample_context){FLAME_NO_TIME, 0, labels}, 0,
                          weights, self->tree->metric_count);
}

/* Takes a quoted text, or else a bare one. */
static flame_str take_text(flame_str *rest, char *room)
{
    while (flm_take_prefix(rest, "{") || flm_take_prefix(rest, ",") || flm_take_prefix(rest, ":") ||
           flm_take_prefix(rest, " "))
        continue;
    if (flm_take_prefix(rest, "\""))
        return flm_go_unquote(rest, room);
    flame_str bare = flm_str_prefix(*rest, 0);
    while (bare.len < rest->len && !flm_all_of((flame_str){bare.data + bare.len, 1}, ":,}"))
        bare.len++;
    *rest = flm_after(*rest, bare);
    return bare;
}

flame_status flm_go_intern_labels(go_reader *self, flame_str text, flame_labels_id *out)
{
    TRY(VECTOR_RESERVE(self->in->ctx, &self->text, text.len + 1));
    for (char *room = self->text.items; text.len && text.data[0] != '}';) {
        flame_label label = {.key = take_text(&text, room)};
        label.value = take_text(&text, room + label.key.len);
        room += label.key.len + label.value.len;
        if (label.key.len)
            TRY(VECTOR_PUSH(self->in->ctx, &self->labels, label));
    }
    flame_status status =
        flm_tree_intern_labels(self->tree, self->labels.items, self->labels.count, out);
    self->labels.count = 0;
    return status;
}

/* A panic follows its message, and whatever else the program has printed. */
static flame_status read_either(go_reader *self)
{
    for (flame_str line; flm_go_line(self, &line);) {
        bool is_profile = flm_go_opens_profile(line);
        self->is_reading = is_profile || flm_go_opens_goroutine(line);
        if (self->is_reading)
            return is_profile ? flm_go_read_profile(self, line) : flm_go_read_dump(self, line);
    }
    TRY(self->status);
    return flm_input_fail(
        self->in, FLAME_ERR_FORMAT,
        "expected \"goroutine 1 [running]:\" or \"heap profile:\" before the end");
}

static flame_status read_go(void *user, const flame_args *args, flame_input *in, flame_tree *into,
                            flame_error *err)
{
    (void)user, (void)args, (void)err;
    go_reader self = {.in = in, .tree = into};
    flame_status status = read_either(&self);
    VECTOR_FREE(in->ctx, &self.frames);
    VECTOR_FREE(in->ctx, &self.prefix.words);
    VECTOR_FREE(in->ctx, &self.line);
    VECTOR_FREE(in->ctx, &self.labels);
    VECTOR_FREE(in->ctx, &self.text);
    return status;
}

/* The first line alone might be quoted in any text, so a frame must follow it. */
static int32_t probe_go(void *user, const void *head, size_t len)
{
    enum { MOST_LINES_BETWEEN = 6, TITLE_LINES = 10 };
    (void)user;
    flame_str rest = flm_probed_text(head, len);
    if (!flm_str_contains(rest, "goroutine ") && !flm_str_contains(rest, "profile: ") &&
        !flm_str_contains(rest, "--- "))
        return 0;
    size_t until = 0, number = 0;
    for (flame_str line; flm_str_line(&rest, &line); number++) {
        flame_str opening = flm_go_find_opening(line);
        if (number < TITLE_LINES && flm_go_opens_profile(opening))
            return 85;
        if (opening.len)
            until = number + MOST_LINES_BETWEEN;
        else if (number < until && flm_go_may_hold_place(line))
            return 85;
    }
    return 0;
}

const flame_plugin flm_read_go = {
    PLUGIN(FLAME_READER, "go",
           "Go's text: profiles with debug=1, goroutines with debug=2, and panics"),
    .flags = FLAME_PLUGIN_CHECKS_DEPTH,
    .probe = probe_go,
    .read = read_go,
};
