/* DTrace aggregations: module`function+0xoffset lines, then a value. Other keys stand around them.
 */
#include "formats/text/counted.h"

enum {
    FRAME_INDENT = 14, /* keys stand further to the left, unless they are numbers */
    LOOKAHEAD_BYTES = 512,
};

static bool is_heading(flame_str text)
{
    return flm_str_starts(text, "CPU ") && flm_str_contains(text, "FUNCTION:NAME");
}

/* "0  64091  :tick-60s", below the heading. */
static bool is_probe_firing(flame_str text)
{
    flame_str cpu = flm_first_word(&text), id = flm_first_word(&text);
    return flm_all_digits(cpu) && flm_all_digits(id) &&
           flm_str_contains(flm_first_word(&text), ":");
}

static bool names_code(flame_str line)
{
    flame_str word = flm_first_word(&line);
    return flm_str_contains(word, "`") || (flm_take_prefix(&word, "0x") && flm_all_hex(word));
}

/* Whether the line ends in a number that is a column of its own, unlike "f at app.js line 12". */
static bool ends_in_value(flame_str line)
{
    flame_str front = line;
    if (!flm_is_count(flm_str_last_word(&front)))
        return false;
    bool one_blank_apart = flm_str_trim_right(front).len + 1 == front.len &&
                           flm_str_ends(front, " ") && flm_str_trim(front).len;
    return !one_blank_apart || flm_indent(line) < FRAME_INDENT;
}

static bool is_frame(flame_str line)
{
    line = flm_str_trim_right(line);
    return line.len && !ends_in_value(line) &&
           (names_code(line) || flm_indent(line) >= FRAME_INDENT);
}

static uint32_t kind_of(flame_str module)
{
    static const char *const kernels[] = {"kernel", "unix", "genunix", "mach_kernel", "vmlinux"};
    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        if (flm_str_is(module, kernels[i]))
            return FLAME_KIND_KERNEL;
    }
    return flm_str_ends(module, ".ko") ? FLAME_KIND_KERNEL : FLAME_KIND_UNKNOWN;
}

static flame_status push_frame(counted_reader *reader, flame_str text)
{
    flame_frame frame = {.name = text};
    flame_str offset = flm_take_offset(&frame.name);
    size_t backtick = flm_str_find(frame.name, "`");
    if (backtick != NOT_FOUND && backtick > 0) {
        frame.module = flm_str_prefix(frame.name, backtick);
        frame.name = flm_str_from(frame.name, backtick + 1);
        frame.kind = kind_of(frame.module);
    }
    spelling how = {.qualifier = frame.module, .jvm = !frame.module.len};
    return flm_counted_push(reader, frame, how, offset);
}

/* Keys may hold single blanks, as "pmap pv list" does; wider gaps part them. */
static flame_status add_keys(counted_reader *reader, flame_str text)
{
    for (text = flm_str_trim(text); text.len; text = flm_str_trim_left(text)) {
        size_t len = 0;
        while (len < text.len && text.data[len] != '\t' &&
               !flm_str_starts(flm_str_from(text, len), "  "))
            len++;
        TRY(flm_counted_add_key(reader, flm_str_trim_right(flm_str_prefix(text, len))));
        text = flm_str_from(text, len);
    }
    return FLAME_OK;
}

/* The starts of the coming lines: the very next, and the next that is not empty. */
typedef struct lookahead {
    flame_str next, next_filled;
} lookahead;

/* Looking ahead moves the input's buffer, so `*line` becomes a copy. */
static flame_status look_ahead(counted_reader *reader, flame_str *line, lookahead *out)
{
    flame_input *in = reader->stack.in;
    reader->scratch.count = 0;
    TRY(flm_buffer_append(in->ctx, &reader->scratch, line->data, line->len));
    *line = flm_buffer_str(&reader->scratch);

    flame_str rest;
    TRY(flm_window_peek(&reader->stack.lines, LOOKAHEAD_BYTES, &rest));
    if (!flm_str_line(&rest, &out->next))
        out->next = STR("");
    out->next_filled = out->next;
    for (flame_str later; !flm_str_trim(out->next_filled).len && flm_str_line(&rest, &later);)
        out->next_filled = later;
    return FLAME_OK;
}

/* A number ends its record, unless it is a key, such as a pid, and the record goes on below. */
static flame_status read_number_line(counted_reader *reader, flame_str line)
{
    bool has_frames = reader->stack.frames.count > 0;
    bool stands_alone = flm_is_count(flm_str_trim(line));
    if (!reader->keys.count && !(has_frames && stands_alone)) {
        lookahead below;
        TRY(look_ahead(reader, &line, &below));
        if (flm_is_count(flm_str_trim(below.next)) || (!has_frames && is_frame(below.next)))
            return add_keys(reader, line);
    }
    flame_str value = flm_str_last_word(&line);
    TRY(add_keys(reader, line));
    return flm_counted_finish(reader, value);
}

/* Text ahead of a stack is a key such as execname, or else no part of the output. */
static flame_status read_leading_text(counted_reader *reader, flame_str line)
{
    lookahead below;
    TRY(look_ahead(reader, &line, &below));
    bool is_key = flm_is_blank(line.data[0])
                      ? is_frame(below.next_filled) || flm_is_count(flm_str_trim(below.next_filled))
                      : is_frame(below.next) && !flm_str_contains(line, " ");
    if (is_key)
        return add_keys(reader, line);
    return flm_input_reject_line(reader->stack.in,
                                 "expected a frame such as \"libc.so.1`read+0xa\" or a count, "
                                 "not \"%.*s%s\"",
                                 EXCERPT(line));
}

static flame_status read_line(counted_reader *reader, flame_str line)
{
    flame_input *in = reader->stack.in;
    flm_take_prefix(&line, "^C");
    flame_str text = flm_str_trim(line);
    if (reader->stack.frames.count && flm_all_digits(text))
        return flm_counted_finish(reader, text);
    flame_str symbol = text;
    if (text.data != line.data && flm_take_offset(&symbol).len)
        return push_frame(reader, text);
    if (!text.len || is_heading(text) || is_probe_firing(text))
        return FLAME_OK;
    if (flm_str_starts(line, "dtrace: ")) {
        bool is_loss = flm_str_contains(text, " drop") || flm_str_contains(text, "error");
        return is_loss ? flm_input_warn(in, "%.*s%s", EXCERPT(text)) : FLAME_OK;
    }
    if (flm_str_starts(text, "value ") && flm_str_contains(text, "- Distribution -"))
        return flm_input_fail(in, FLAME_ERR_FORMAT,
                              "a histogram is no weight; aggregate with count() or sum()");

    if (ends_in_value(line) && (flm_is_blank(line.data[0]) || reader->stack.frames.count ||
                                reader->keys.count || flm_is_count(text)))
        return read_number_line(reader, line);
    if (reader->stack.frames.count || is_frame(line))
        return push_frame(reader, text);
    return read_leading_text(reader, line);
}

/* A count on a line of its own, below a frame, surely ends a record. */
static size_t find_boundary(void *user, const void *text, size_t len)
{
    (void)user;
    flame_str rest = {text, len}, above = STR("");
    for (flame_str line; flm_str_line(&rest, &line); above = line) {
        if (is_frame(above) && flm_all_digits(flm_str_trim(line)))
            return len - rest.len;
    }
    return 0;
}

/* "module`function" or an address, indented. Prose and Markdown have backticks too. */
static bool is_surely_frame(flame_str line)
{
    flame_str rest = flm_str_trim(line), word = flm_first_word(&rest), symbol = flm_str_trim(line);
    size_t tick = flm_str_find(word, "`");
    if (flm_indent(line) == 0 || tick == 0 || tick == word.len - 1)
        return false;
    if (tick == NOT_FOUND)
        return !rest.len && flm_indent(line) == FRAME_INDENT && names_code(line);
    return flm_str_find_last(symbol, '`') == tick &&
           (flm_take_offset(&symbol).len || (flm_indent(line) == FRAME_INDENT && !rest.len));
}

static int32_t probe_dtrace(void *user, const void *head, size_t len)
{
    (void)user;
    bool has_heading = false, has_frames = false;
    flame_str rest = flm_probed_text(head, len);
    for (flame_str line; flm_str_line(&rest, &line);) {
        line = flm_str_trim_right(line);
        has_heading |= is_heading(line);
        if (flm_indent(line) == 0 && !has_frames)
            continue;
        if (ends_in_value(line) && has_frames)
            return has_heading ? 90 : 65;
        has_frames |=
            is_frame(line) && (has_heading ? flm_indent(line) == FRAME_INDENT || names_code(line)
                                           : is_surely_frame(line));
    }
    return has_frames ? 30 : 0;
}

static const counted_line_fn line_reader = read_line;
static const flame_option options[] = {INCLUDE_OFFSET_OPTION, NO_MODULES_OPTION, TIDY_RUST_OPTION};

const flame_plugin flm_read_dtrace = {
    PLUGIN(FLAME_READER, "dtrace", "DTrace: aggregations keyed by stack(), ustack() or jstack()"),
    WITH_OPTIONS(options),
    .user = (void *)&line_reader,
    .probe = probe_dtrace,
    .read = flm_read_counted,
    .boundary = find_boundary,
};
