/* bpftrace maps: "@name[key, ", frames, ", key]: value". Each map is a metric of its own. */
#include "formats/text/counted.h"

/* Where the identifier that starts at `at` ends. */
static size_t end_of_name(flame_str text, size_t at)
{
    while (at < text.len &&
           (flm_is_letter(text.data[at]) || flm_is_digit(text.data[at]) || text.data[at] == '_'))
        at++;
    return at;
}

/* Takes "@name[" off `text`. */
static bool take_opening(flame_str *text, flame_str *map)
{
    if (!flm_str_starts(*text, "@"))
        return false;
    size_t end = end_of_name(*text, 1);
    if (end == text->len || text->data[end] != '[')
        return false;
    *map = flm_str_from(flm_str_prefix(*text, end), 1);
    *text = flm_str_from(*text, end + 1);
    return true;
}

/* Takes "]: value" off `text`. */
static bool take_closing(flame_str *text, flame_str *value)
{
    flame_str front = *text;
    *value = flm_str_last_word(&front);
    front = flm_str_trim_right(front);
    if (!flm_is_count(*value) || !flm_take_suffix(&front, "]:"))
        return false;
    *text = front;
    return true;
}

/* An empty stack leaves nothing between its commas, or in its field of a record. */
static bool has_empty_stack(flame_str keys)
{
    keys = flm_str_trim(keys);
    return !keys.len || flm_str_starts(keys, ",") || flm_str_ends(keys, ",") ||
           flm_str_contains(keys, ", ,") || flm_str_ends(keys, " =") ||
           flm_str_ends(keys, " = (") || flm_str_contains(keys, " = ,") ||
           flm_str_contains(keys, " =  }");
}

/* A record reads "{ .comm = app, .pid = 7 }". Leaves the value in `key`, and returns the name of
 * its field, which is empty if it is none. */
static flame_str take_field(flame_str *key)
{
    flame_str name = STR("");
    for (flame_str rest = *key;; *key = rest) {
        flm_take_prefix(&rest, "{ ");
        if (!flm_take_prefix(&rest, "."))
            break;
        flame_str word = flm_str_prefix(rest, end_of_name(rest, 0));
        rest = flm_str_from(rest, word.len);
        if (!word.len || !flm_take_prefix(&rest, " ="))
            break;
        name = word;
        rest = flm_str_trim_left(rest);
    }
    return name;
}

/* Takes off what ends a record, and what opens or ends a tuple within one. */
static flame_str without_brackets(flame_str value)
{
    while (flm_take_suffix(&value, " }") ||
           (!flm_str_contains(value, "(") && flm_take_suffix(&value, ")")) ||
           (!flm_str_contains(value, ")") && flm_take_prefix(&value, "(")))
        continue;
    return value;
}

static flame_status add_keys(counted_reader *reader, flame_str keys)
{
    for (flame_str key; flm_str_split(&keys, ',', &key);) {
        key = flm_str_trim(key);
        flame_str name = take_field(&key);
        reader->has_fields |= name.len > 0;
        if (reader->has_fields)
            key = without_brackets(key);
        if (!key.len || flm_all_of(key, "(){} ")) /* they only enclose a stack */
            continue;
        TRY(name.len ? flm_counted_add_field(reader, name, key) : flm_counted_add_key(reader, key));
    }
    return FLAME_OK;
}

/* Maps may hold unlike things, such as calls and bytes, so they are never added together. */
static flame_status choose_metric(counted_reader *reader, flame_str map)
{
    flame_input *in = reader->stack.in;
    flame_str name = map.len ? map : STR("samples");
    reader->scratch.count = 0;
    TRY(flm_buffer_append(in->ctx, &reader->scratch, name.data, name.len));
    TRY(flm_buffer_append(in->ctx, &reader->scratch, "", 1));
    TRY(flm_use_metric(reader->stack.tree, (flame_metric){.name = reader->scratch.items},
                       &reader->metric));
    if (reader->metric == 0)
        return FLAME_OK;
    return flm_input_warn(in,
                          "the map @%.*s%s is kept apart from the first; `metric=%.*s%s` shows it",
                          EXCERPT(map), EXCERPT(name));
}

static flame_status read_keys(counted_reader *reader, flame_str text)
{
    flame_str value;
    bool closes = take_closing(&text, &value);
    if (!closes && (flm_str_starts(text, "]") || flm_str_contains(text, "]:"))) {
        flm_counted_discard(reader);
        return flm_input_warn(reader->stack.in,
                              "expected a number after \"]:\"; aggregate with count() or sum()");
    }
    TRY(add_keys(reader, text));
    return closes ? flm_counted_finish(reader, value) : FLAME_OK;
}

static flame_status open_record(counted_reader *reader, flame_str map, flame_str text)
{
    flame_input *in = reader->stack.in;
    if (reader->in_record)
        TRY(flm_input_warn(in, "the stack above has no \"]: count\" after it"));
    flm_counted_discard(reader);
    flame_str keys = text, value;
    if (take_closing(&keys, &value) && !has_empty_stack(keys))
        return flm_input_warn(in, "expected kstack or ustack among the keys of the map @%.*s%s",
                              EXCERPT(map));
    reader->in_record = true;
    TRY(choose_metric(reader, map));
    return read_keys(reader, text);
}

/* "symbol+12", "address symbol+12 (module)" in perf mode, or "build-id 0xoffset". */
static flame_status push_frame(counted_reader *reader, flame_str text)
{
    enum { ADDRESS_DIGITS = 16 };
    flame_frame frame = {.name = text};
    flame_str rest = text;
    flame_str address = flm_first_word(&rest);
    if (address.len > ADDRESS_DIGITS && flm_all_hex(address)) {
        frame.build_id = address;
        frame.address = flm_hex_value(flm_take_hex_digits(&rest, "0x"));
    } else if (rest.len && flm_all_hex(address)) {
        flm_take_group(&rest, "()", &frame.module);
        frame.name = flm_str_trim(rest);
    }
    if (flm_take_prefix(&frame.name, "[inlined] "))
        frame.flags = FLAME_FRAME_INLINED;
    flame_str symbol = frame.name;
    size_t at_sign = flm_str_find_last(symbol, '@');
    if (at_sign != NOT_FOUND) { /* with debug information, "symbol+12@file:line" */
        flame_str front = flm_str_prefix(symbol, at_sign), digits = front;
        if (frame.flags || flm_take_digits(&digits, "+").len) {
            frame.file = flm_split_place(flm_str_from(symbol, at_sign + 1), &frame.line);
            frame.name = symbol = front;
        }
    }
    if (!flm_take_digits(&frame.name, "+").len)
        flm_take_offset(&frame.name);
    return flm_counted_push(reader, frame, (spelling){0}, flm_after(symbol, frame.name));
}

static flame_status read_line(counted_reader *reader, flame_str line)
{
    flame_str text = flm_str_trim(line), map;
    flm_take_prefix(&text, "^C");
    if (take_opening(&text, &map))
        return open_record(reader, map, text);
    if (!text.len || flm_str_starts(line, "Attaching ") || flm_str_starts(line, "Attached "))
        return FLAME_OK;
    if (!reader->in_record)
        return flm_input_reject_line(reader->stack.in,
                                     "expected a map's entry such as \"@[\", not \"%.*s%s\"",
                                     EXCERPT(text));
    char first = text.data[0];
    bool is_frame = first != ',' && first != ']' && first != '}' && first != ')';
    return is_frame ? push_frame(reader, text) : read_keys(reader, text);
}

static int32_t probe_bpftrace(void *user, const void *head, size_t len)
{
    (void)user;
    flame_str rest = flm_probed_text(head, len), map;
    if (!flm_str_contains(rest, "@"))
        return 0;
    for (flame_str line; flm_str_line(&rest, &line);) {
        flame_str text = flm_str_trim(line), value;
        flm_take_prefix(&text, "^C");
        if (take_opening(&text, &map) && (has_empty_stack(text) || take_closing(&text, &value)))
            return 80;
    }
    return 0;
}

static const counted_line_fn line_reader = read_line;
static const flame_option options[] = {INCLUDE_OFFSET_OPTION, TIDY_RUST_OPTION};

const flame_plugin flm_read_bpftrace = {
    PLUGIN(FLAME_READER, "bpftrace", "bpftrace: maps keyed by kstack or ustack"),
    WITH_OPTIONS(options),
    .user = (void *)&line_reader,
    .probe = probe_bpftrace,
    .read = flm_read_counted,
};
