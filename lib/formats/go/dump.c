/* A dump of goroutines. Each counts once, and each frame takes two lines: a call, and its place. */
#include "formats/go/go.h"

typedef struct dump_reader {
    go_reader *go;
    byte_buffer call; /* the line before, if it may be one */
    flame_labels_id labels;
    bool is_open, is_past_stack;
} dump_reader;

/* "goroutine 7 [chan receive, 5 minutes]:", perhaps with "gp=0x1 m=nil" ahead of the bracket. */
bool flm_go_opens_goroutine(flame_str line)
{
    line = flm_str_trim(line);
    return flm_take_prefix(&line, "goroutine ") && flm_all_digits(flm_first_word(&line)) &&
           flm_str_contains(line, " [") && (flm_str_ends(line, "]:") || flm_str_ends(line, "}:"));
}

static flame_status close_goroutine(dump_reader *self)
{
    bool was_open = self->is_open;
    self->is_open = self->is_past_stack = false;
    return was_open ? flm_go_add(self->go, self->labels, &(decimal){.value = 1}) : FLAME_OK;
}

static flame_status open_goroutine(dump_reader *self, flame_str line)
{
    static const char *const ends[] = {",", "]", " labels:"};
    TRY(close_goroutine(self));
    self->is_open = true;
    flame_str state = flm_str_from(line, flm_str_find(line, " [") + 2);
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        state.len = flm_min_size(state.len, flm_str_find(state, ends[i]));
    TRY(VECTOR_PUSH(self->go->in->ctx, &self->go->labels, flm_text_label("state", state)));
    return flm_go_intern_labels(self->go,
                                flm_str_from(line, flm_min_size(line.len, flm_str_find(line, "{"))),
                                &self->labels);
}

/* "/src/m.go:10 +0x2a5 fp=0xc0 sp=0xc1 pc=0x4d"; empty if it is none. */
static flame_str place_in(flame_str text)
{
    uint32_t line = 0;
    text.len = flm_min_size(text.len,
                            flm_min_size(flm_str_find(text, " +0x"), flm_str_find(text, " fp=0x")));
    return flm_split_place(text, &line).len < text.len ? text : STR("");
}

static flame_status read_line(dump_reader *self, flame_str line)
{
    flame_str text = flm_str_trim(line), call = flm_buffer_str(&self->call);
    if (!text.len)
        return FLAME_OK;
    self->call.count = 0;
    if (flm_go_opens_goroutine(line))
        return open_goroutine(self, text);
    self->is_past_stack |= flm_str_starts(text, "created by ") ||
                           flm_str_starts(text, "[originating from") ||
                           flm_str_is(text, "runtime stack:");
    if (!self->is_open || self->is_past_stack)
        return FLAME_OK;
    if (flm_str_starts(text, "...") && flm_str_ends(text, " elided..."))
        return flm_go_push(self->go, STR("[elided]"), STR(""));
    if (call.len && place_in(text).len)
        return flm_go_push(self->go, call, place_in(text));
    size_t open = flm_str_ends(text, ")") ? flm_group_start(text, "()") : NOT_FOUND;
    return open == NOT_FOUND ? FLAME_OK
                             : flm_buffer_append(self->go->in->ctx, &self->call, text.data, open);
}

flame_status flm_go_read_dump(go_reader *go, flame_str line)
{
    dump_reader self = {.go = go};
    flame_status status = flm_tree_add_metric(go->tree, (flame_metric){.name = "goroutine"}, NULL);
    while (status == FLAME_OK && (status = read_line(&self, line)) == FLAME_OK &&
           flm_input_line(go->in, &line))
        continue;
    if (status == FLAME_OK && go->in->status == FLAME_OK && self.call.count)
        status = flm_input_warn(go->in, "the input is cut short in the middle of a goroutine");
    else if (status == FLAME_OK)
        status = close_goroutine(&self);
    VECTOR_FREE(go->in->ctx, &self.call);
    return status == FLAME_OK ? go->in->status : status;
}
