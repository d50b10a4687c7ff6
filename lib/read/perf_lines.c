#include "read/perf_lines.h"

#include "read/boundaries.h"
#include "read/names.h"
#include "read/words.h"

/* Where no punctuation tells one number from another, the widths of perf's columns do. */
enum {
    ADDRESS_WIDTH = 16,
    PERIOD_WIDTH = 10,
    MAX_COMM_BYTES = 16,
};

/* ---- Words ---- */

static bool is_id(flame_str word)
{
    return flm_all_digits(word) || flm_str_is(word, "-1");
}

static bool split_ids(flame_str word, flame_str *pid, flame_str *tid)
{
    size_t slash = flm_str_find_last(word, '/');
    flame_str left = flm_str_prefix(word, slash == NOT_FOUND ? 0 : slash);
    flame_str right = slash == NOT_FOUND ? word : flm_str_from(word, slash + 1);
    if (!is_id(right) || (slash != NOT_FOUND && !is_id(left)))
        return false;
    *pid = left;
    *tid = right;
    return true;
}

static bool is_cpu(flame_str word)
{
    return flm_take_prefix(&word, "[") && flm_take_suffix(&word, "]") &&
           (flm_all_digits(word) || (flm_take_prefix(&word, "-") && flm_all_digits(word)));
}

static bool is_id_or_cpu(flame_str word)
{
    flame_str pid, tid;
    return is_cpu(word) || split_ids(word, &pid, &tid);
}

static bool is_time(flame_str word)
{
    return flm_take_suffix(&word, ":") && flm_take_digits(&word, ".").len && flm_all_digits(word);
}

static bool is_event(flame_str word)
{
    return word.len > 1 && word.data[word.len - 1] == ':';
}

static bool is_record(flame_str word)
{
    return flm_str_starts(word, "PERF_RECORD_");
}

static flame_str peek_first(flame_str text)
{
    return flm_first_word(&text);
}

static flame_str peek_last(flame_str text)
{
    return flm_str_last_word(&text);
}

/* The columns that `word` takes up together with the blanks between it and the `front` of its
 * line. */
static size_t width_after(flame_str front, flame_str word)
{
    return flm_indent(flm_str_from(front, flm_str_trim_right(front).len)) + word.len;
}

/* ---- Headers ---- */

/* Reads the fields ahead of the time from the right, since a comm can look like any of them. */
static void parse_thread(flame_str text, perf_header *header)
{
    flame_str rest = text;
    flame_str word = flm_str_last_word(&rest);
    bool is_time_of_day = word.len > 2 && word.data[2] == ':' && flm_all_of(word, "0123456789:.");
    if (is_time_of_day && flm_all_of(peek_last(rest), "0123456789-")) {
        flm_str_last_word(&rest);
        text = rest;
        word = flm_str_last_word(&rest);
    }
    if (flm_all_of(word, "KUHGgMESp") && is_id_or_cpu(peek_last(rest))) { /* -F +misc */
        text = rest;
        word = flm_str_last_word(&rest);
    }
    if (is_cpu(word)) {
        text = rest;
        word = flm_str_last_word(&rest);
    }
    header->comm = flm_str_trim(split_ids(word, &header->pid, &header->tid) ? rest : text);
}

/* The same, where no time stands between the thread and the period. */
static void parse_thread_and_period(flame_str text, perf_header *header)
{
    flame_str rest = text, pid = STR(""), tid;
    flame_str word = flm_str_last_word(&rest);
    flame_str before = peek_last(rest);
    bool follows_thread = is_cpu(before) || (split_ids(before, &pid, &tid) && pid.len);
    if (flm_all_digits(word) && (follows_thread || width_after(rest, word) >= PERIOD_WIDTH)) {
        header->period = word;
        text = rest;
    }
    parse_thread(text, header);
}

/* From the last address in a full column on: a tracepoint's arguments or -F +addr may precede. */
static flame_str find_address_column(flame_str text)
{
    flame_str found = flm_str_from(text, text.len);
    for (flame_str rest = text, word; (word = flm_first_word(&rest)).len;) {
        flame_str front = flm_before(text, word);
        if (flm_all_hex(word) && width_after(front, word) > ADDRESS_WIDTH)
            found = flm_str_from(text, front.len);
    }
    return found;
}

/* Cuts off what follows the module, such as registers or the instruction. */
static flame_str up_to_module(flame_str frame)
{
    size_t close = flm_str_find_last(frame, ')');
    if (close == NOT_FOUND)
        return frame;
    flame_str cut = flm_str_prefix(frame, close + 1), front = cut, module;
    bool found = flm_take_group(&front, "()", &module) &&
                 (flm_str_starts(module, "/") || flm_str_starts(module, "["));
    return found ? cut : frame;
}

static flame_str find_frame(flame_str text)
{
    flame_str frame = find_address_column(text);
    if (!frame.len && flm_all_hex(peek_first(text)) && flm_str_ends(text, ")"))
        frame = flm_str_trim_left(text);
    return flm_str_is(frame, "0") ? STR("") : up_to_module(frame);
}

static void parse_after_time(flame_str text, perf_header *header)
{
    flame_str rest = text;
    flame_str word = flm_first_word(&rest);
    if (flm_all_digits(word) &&
        (text.len - rest.len <= ADDRESS_WIDTH || is_event(peek_first(rest)))) {
        header->period = word;
        text = rest;
        word = flm_first_word(&rest);
    }
    if (is_record(word)) {
        header->record = flm_str_trim_left(text);
        return;
    }
    if (is_event(word)) {
        header->event = flm_str_prefix(word, word.len - 1);
        text = rest;
    }
    header->frame = find_frame(text);
}

static bool parse_timed_header(flame_str line, perf_header *header)
{
    for (flame_str rest = line, part; flm_str_split(&rest, ':', &part);) {
        if (rest.len && !flm_is_blank(rest.data[0]))
            continue;
        flame_str front = flm_before(line, rest);
        flame_str word = flm_str_last_word(&front);
        if (is_time(word)) {
            *header = (perf_header){.time = word};
            parse_thread(front, header);
            parse_after_time(rest, header);
            return true;
        }
    }
    return false;
}

/* The event or record: the first that follows a number, since "tmux: server" is a comm. */
static flame_str find_event(flame_str line)
{
    flame_str first = flm_str_from(line, line.len), before = STR("");
    for (flame_str rest = line, word; (word = flm_first_word(&rest)).len; before = word) {
        if (is_record(word) || (is_event(word) && is_id_or_cpu(before)))
            return word;
        if (is_event(word) && !first.len)
            first = word;
    }
    return first;
}

static void parse_untimed_header(flame_str line, perf_header *header)
{
    *header = (perf_header){0};
    flame_str event = find_event(line);
    flame_str frame = find_address_column(line);
    if (event.len && event.data < frame.data) {
        flame_str front = flm_before(line, event);
        parse_thread_and_period(front, header);
        parse_after_time(flm_str_from(line, front.len), header);
    } else {
        parse_thread_and_period(flm_before(line, frame), header);
        header->frame = up_to_module(frame);
    }
}

static bool is_anchored(const perf_header *header)
{
    return header->time.len ||
           (header->event.len && header->tid.len && header->comm.len <= MAX_COMM_BYTES);
}

/* The set of fields that a header has; 0 if it is hardly one. */
static unsigned fields_of(const perf_header *header)
{
    if (header->comm.len > MAX_COMM_BYTES)
        return 0;
    return (header->comm.len ? 1U : 0U) | (header->tid.len ? 2U : 0U) |
           (header->period.len ? 4U : 0U) | (header->event.len ? 8U : 0U);
}

/* ---- Other lines ---- */

/* A comm such as "dd" reads as an address too, but it ends further to the left. */
static bool is_frame_by_column(flame_str line)
{
    flame_str address = peek_first(line);
    return flm_all_hex(address) && (line.data[0] == '\t' || address.len == ADDRESS_WIDTH ||
                                    flm_indent(line) + address.len > ADDRESS_WIDTH);
}

static bool is_frame_by_content(flame_str line)
{
    perf_frame frame = flm_perf_frame(line);
    return flm_all_hex(frame.address) &&
           (frame.module.len || (frame.has_symbol && flm_is_blank(line.data[0])));
}

/* "  glaze.c:41", "  ??:0" or "  libc.so.6[27305]", perhaps with remarks in parentheses. */
static bool is_source(flame_str line)
{
    flame_str remark;
    if (flm_indent(line) != 2)
        return false;
    while (flm_take_group(&line, "()", &remark))
        continue;
    return flm_take_digits(&line, ":").len || flm_str_ends(line, ":?") ||
           (flm_take_suffix(&line, "]") && flm_take_hex_digits(&line, "[").len);
}

static bool is_remark(flame_str line)
{
    flame_str word = peek_first(line);
    return line.data[0] == '#' || line.data[0] == '|' || flm_str_is(word, "insn:") ||
           flm_str_is(word, "ilen:") || flm_str_starts(word, "ABI:");
}

perf_line_kind flm_perf_classify(const perf_layout *layout, flame_str line, perf_header *header)
{
    line = flm_str_trim_right(line);
    if (!line.len)
        return PERF_LINE_BLANK;
    if (is_frame_by_column(line))
        return PERF_LINE_FRAME;
    if (!flm_str_starts(line, "# ") && parse_timed_header(line, header))
        return PERF_LINE_HEADER;
    if (is_remark(line))
        return PERF_LINE_REMARK;
    if (is_source(line))
        return PERF_LINE_SOURCE;

    parse_untimed_header(line, header);
    if (is_anchored(header) || header->record.len ||
        (layout->kind == PERF_LAYOUT_PLAIN && fields_of(header) == layout->fields &&
         !(layout->has_chains && flm_is_blank(line.data[0]) && header->comm.len)))
        return PERF_LINE_HEADER;
    return is_frame_by_content(line) && !header->frame.len ? PERF_LINE_FRAME : PERF_LINE_UNKNOWN;
}

perf_frame flm_perf_frame(flame_str text)
{
    flame_str rest = flm_str_trim_right(text);
    perf_frame frame = {.address = flm_first_word(&rest)};
    flm_take_group(&rest, "()", &frame.module);
    frame.has_symbol = rest.len > 0;
    frame.symbol = flm_str_trim(rest);
    flm_take_offset(&frame.symbol);
    return frame;
}

/* ---- Whole inputs ---- */

/* A line of folded text ends in a count, which may well look like an address. */
static bool may_be_folded(flame_str text)
{
    return text.data[0] != '\t' && flm_all_of(peek_last(text), "0123456789.");
}

static void note_frame(perf_layout *layout, flame_str text, bool in_chain)
{
    if (layout->has_frames || may_be_folded(text))
        return;
    layout->has_frames = true;
    layout->has_modules = flm_perf_frame(text).module.len > 0;
    layout->has_chains = in_chain;
}

/* Lines of other formats start with addresses too, but none has them in this column. */
static bool is_in_perf_column(flame_str line)
{
    flame_str address = peek_first(line);
    size_t indent = line.data[0] == '\t' ? 1 + flm_indent(flm_str_from(line, 1)) : flm_indent(line);
    return indent + address.len == 1 + ADDRESS_WIDTH && flm_str_trim(line).len > address.len;
}

perf_layout flm_perf_survey(flame_str head)
{
    enum { ENOUGH_LINES = 1200 };
    const perf_layout unknown = {0};
    perf_layout layout = {0};
    unsigned fields_above = 0; /* of the line above, if it may be a header */
    size_t looked_at = 0;
    for (flame_str line; looked_at < ENOUGH_LINES && flm_str_line(&head, &line);) {
        perf_header header;
        perf_line_kind kind = flm_perf_classify(&unknown, line, &header);
        looked_at += kind != PERF_LINE_REMARK;
        unsigned fields = kind == PERF_LINE_UNKNOWN ? fields_of(&header) : 0;
        bool has_own_frame = (kind == PERF_LINE_HEADER || fields) && header.frame.len;
        bool is_chained =
            kind == PERF_LINE_FRAME && flm_indent(line) + peek_first(line).len != 1 + ADDRESS_WIDTH;

        if (kind == PERF_LINE_REMARK) {
            layout.has_perf_comments |=
                flm_str_starts(line, "# perf version") || flm_str_starts(line, "# captured on");
        } else if (kind == PERF_LINE_HEADER && !header.record.len) {
            if (layout.kind != PERF_LAYOUT_ANCHORED)
                layout.has_frames = false;
            layout.kind = PERF_LAYOUT_ANCHORED;
        } else if (layout.kind < PERF_LAYOUT_PLAIN &&
                   (has_own_frame || (is_chained && fields_above))) {
            layout.kind = PERF_LAYOUT_PLAIN;
            layout.fields = has_own_frame ? fields : fields_above;
            layout.has_frames = false;
        } else if (layout.kind == PERF_LAYOUT_NONE && kind == PERF_LINE_FRAME &&
                   is_in_perf_column(line)) {
            layout.kind = PERF_LAYOUT_BARE;
        }

        if (layout.kind != PERF_LAYOUT_NONE && (has_own_frame || kind == PERF_LINE_FRAME))
            note_frame(&layout, has_own_frame ? header.frame : line, is_chained);
        if (layout.kind == PERF_LAYOUT_ANCHORED && layout.has_frames)
            break;
        fields_above = fields;
    }
    return layout;
}

size_t flm_perf_last_boundary(flame_str text)
{
    const perf_layout unknown = {0};
    flame_str rest = text, line;
    bool opens_sample = false; /* the line below is no part of the sample above it */
    for (size_t end = flm_whole_lines(&rest); flm_take_last_line(&rest, &line); end = rest.len) {
        perf_header header;
        perf_line_kind kind = flm_perf_classify(&unknown, line, &header);
        if (kind == PERF_LINE_HEADER)
            return rest.len;
        if (kind == PERF_LINE_BLANK && opens_sample)
            return end;
        opens_sample = kind == PERF_LINE_UNKNOWN && fields_of(&header);
    }
    return 0;
}
