/* A dump of goroutines. Each counts once, and each frame takes two lines: a call, and its place. */
#include "formats/go/go.h"

#define CUT_SHORT "the input is cut short in the middle of a goroutine"

/* What the end of the input would do here. */
typedef enum { ENDS_WELL, ENDS_IN_STACK, ENDS_PAST_STACK } dump_ending;

typedef struct dump_reader {
    go_reader *go;
    byte_buffer call; /* the line before, if it may be one */
    flame_labels_id labels;
    bool is_open, is_past_stack;
    bool awaits_creator; /* all goroutines end in one, except the first and those of C's threads */
    bool names_creators;
    dump_ending ending;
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
    self->ending = ENDS_IN_STACK;
    self->awaits_creator = !flm_str_starts(line, "goroutine 0 ") &&
                           !flm_str_starts(line, "goroutine 1 ") &&
                           !flm_str_contains(line, "locked to thread");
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

static bool is_start_of(flame_str text, flame_str whole)
{
    return text.len <= whole.len && flm_str_equal(text, flm_str_prefix(whole, text.len));
}

/* The last line has no end. Other text, such as "exit status 2", may follow a whole dump. */
static dump_ending judge_unended(const dump_reader *self, flame_str text, bool follows_call)
{
    flame_str word = flm_peek_first(text);
    bool is_whole_place = flm_str_contains(text, " +0x") && !flm_str_ends(text, " +0x");
    if (flm_str_starts(text, "goroutine ") || is_start_of(text, STR("goroutine")) ||
        is_start_of(text, STR("created by")))
        return flm_str_ends(text, "unavailable") ? ENDS_WELL : ENDS_PAST_STACK;
    if (self->is_past_stack)
        return self->ending == ENDS_PAST_STACK && !is_whole_place ? ENDS_PAST_STACK : ENDS_WELL;
    if (follows_call)
        return is_whole_place ? ENDS_WELL : ENDS_IN_STACK;
    bool starts_call =
        flm_str_contains(word, "(") || (word.len == text.len && flm_str_contains(word, "."));
    return starts_call || self->ending == ENDS_IN_STACK ? ENDS_IN_STACK : ENDS_WELL;
}

static flame_status read_line(dump_reader *self, flame_str line)
{
    flame_str text = flm_str_trim(line), call = flm_buffer_str(&self->call);
    if (!text.len)
        return FLAME_OK;
    self->call.count = 0;
    if (flm_go_opens_goroutine(line))
        return open_goroutine(self, text);
    self->ending =
        flm_input_ended_mid_line(self->go->in) ? judge_unended(self, text, call.len) : ENDS_WELL;
    if (flm_str_starts(text, "created by ")) {
        self->names_creators = true;
        self->ending = ENDS_PAST_STACK;
    }
    self->is_past_stack |= self->ending == ENDS_PAST_STACK ||
                           flm_str_starts(text, "[originating from") ||
                           flm_str_is(text, "runtime stack:");
    if (!self->is_open || self->is_past_stack)
        return FLAME_OK;
    if (flm_str_starts(text, "...") && flm_str_ends(text, " elided..."))
        return flm_go_push(self->go, STR("[elided]"), STR(""));
    flame_str place = call.len ? place_in(text) : STR("");
    if (place.len)
        return flm_go_push(self->go, call, place);
    size_t open = flm_str_ends(text, ")") ? flm_group_start(text, "()") : NOT_FOUND;
    return open == NOT_FOUND ? FLAME_OK
                             : flm_buffer_append(self->go->in->ctx, &self->call, text.data, open);
}

/* A stack that is surely cut is left out, since it would stand on a wrong root. */
static flame_status finish(dump_reader *self)
{
    if (self->call.count || self->ending == ENDS_IN_STACK)
        return flm_input_warn(self->go->in, CUT_SHORT);
    bool lacks_creator = self->awaits_creator && self->names_creators && !self->is_past_stack;
    if (lacks_creator || self->ending == ENDS_PAST_STACK)
        TRY(flm_input_warn(self->go->in, CUT_SHORT));
    return close_goroutine(self);
}

static flame_status read_lines(dump_reader *self, flame_str line)
{
    TRY(flm_tree_add_metric(self->go->tree, (flame_metric){.name = "goroutine"}, NULL));
    do
        TRY(read_line(self, line));
    while (flm_go_line(self->go, &line));
    TRY(self->go->status);
    return finish(self);
}

flame_status flm_go_read_dump(go_reader *go, flame_str line)
{
    dump_reader self = {.go = go};
    flame_status status = read_lines(&self, line);
    VECTOR_FREE(go->in->ctx, &self.call);
    return status;
}
