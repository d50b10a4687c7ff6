#include "formats/perf/lines.h"

#include "formats/text/text.h"

enum { MAX_COMM_BYTES = 16 };

/* ---- Headers ---- */

/* Where headers have no thread id, the unpadded number of "pool 3" belongs to the comm. */
static void settle_tid(const perf_layout *layout, perf_header *header)
{
    if (!layout->lacks_tids || !header->comm.len || !header->tid.len)
        return;
    size_t len = (size_t)(header->tid.data - header->comm.data) + header->tid.len;
    if (len - header->comm.len <= TID_WIDTH) {
        header->comm.len = len;
        header->pid = header->tid = STR("");
    }
}

static bool is_anchored(const perf_header *header)
{
    return header->time.len ||
           (header->event.len && header->tid.len && header->comm.len <= MAX_COMM_BYTES);
}

enum { FIELD_COMM = 1, FIELD_TID = 2, FIELD_PERIOD = 4, FIELD_EVENT = 8 };

/* The set of fields that a header has; 0 if it is hardly one. */
static unsigned fields_of(const perf_header *header)
{
    if (header->comm.len > MAX_COMM_BYTES)
        return 0;
    return (header->comm.len ? FIELD_COMM : 0U) | (header->tid.len ? FIELD_TID : 0U) |
           (header->period.len ? FIELD_PERIOD : 0U) | (header->event.len ? FIELD_EVENT : 0U);
}

/* ---- Other lines ---- */

/* The address of a line in a call chain, if it stands just as perf prints it: after a tab, to the
 * right of its column. The loop has no branch, so that it becomes a few vector instructions. */
static inline flame_str usual_address(flame_str line)
{
    const char *column = line.data + 1;
    if (line.len < ADDRESS_WIDTH + 2 || line.data[0] != '\t' || column[ADDRESS_WIDTH] != ' ')
        return STR("");
    uint8_t blanks = 0, digits = 0;
#pragma GCC unroll 1
    for (size_t at = 0; at < ADDRESS_WIDTH; at++) {
        uint8_t byte = (uint8_t)column[at], before = (uint8_t)line.data[at];
        blanks = (uint8_t)(blanks + ((byte == ' ') & (before <= ' ')));
        digits = (uint8_t)(digits + (((uint8_t)(byte - '0') < 10) | ((uint8_t)(byte - 'a') < 6)));
    }
    return blanks + digits == ADDRESS_WIDTH ? (flame_str){column + blanks, digits} : STR("");
}

/* A comm such as "dd" reads as an address too, but it ends further to the left. */
static bool is_frame_by_column(flame_str line)
{
    if (usual_address(line).len)
        return true;
    flame_str address = flm_peek_first(line);
    return flm_all_hex(address) && (line.data[0] == '\t' || address.len == ADDRESS_WIDTH ||
                                    flm_indent(line) + address.len > ADDRESS_WIDTH);
}

static bool has_module(perf_frame frame)
{
    return frame.module.len || frame.is_inlined;
}

static bool is_frame_by_content(flame_str line)
{
    perf_frame frame = flm_perf_frame(line);
    return flm_all_hex(frame.address) &&
           (has_module(frame) || (frame.has_symbol && flm_is_blank(line.data[0])));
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
    flame_str word = flm_peek_first(line);
    return line.data[0] == '#' || line.data[0] == '|' || flm_str_is(word, "insn:") ||
           flm_str_is(word, "ilen:") || flm_str_starts(word, "ABI:");
}

/* Below a call chain, phys_addr, the page sizes and IPC share a line. Elsewhere a lone number in
 * that column is a comm such as "dd". */
static bool is_memory_fields(const perf_layout *layout, flame_str line)
{
    if (line.data[0] != ' ')
        return false;
    line.len = flm_min_size(line.len, flm_str_find(line, "IPC: "));
    line = flm_str_trim_right(line);
    return !flm_perf_before_memory_fields(line).len &&
           (layout->has_chains || !flm_all_hex(flm_str_trim(line)));
}

perf_line_kind flm_perf_classify(const perf_layout *layout, flame_str line, perf_header *header)
{
    line = flm_str_trim_right(line);
    if (!line.len)
        return PERF_LINE_BLANK;
    if (is_frame_by_column(line))
        return PERF_LINE_FRAME;
    if (!flm_str_starts(line, "# ") && flm_perf_timed_header(line, header)) {
        settle_tid(layout, header);
        return PERF_LINE_HEADER;
    }
    if (is_remark(line) || is_memory_fields(layout, line))
        return PERF_LINE_REMARK;
    if (is_source(line))
        return PERF_LINE_SOURCE;

    flm_perf_untimed_header(line, header);
    settle_tid(layout, header);
    if (is_anchored(header) || header->record.len ||
        (layout->kind == PERF_LAYOUT_PLAIN && fields_of(header) == layout->fields &&
         !(layout->has_chains && flm_is_blank(line.data[0]) && header->comm.len)))
        return PERF_LINE_HEADER;
    return is_frame_by_content(line) && !header->frame.len ? PERF_LINE_FRAME : PERF_LINE_UNKNOWN;
}

perf_frame flm_perf_frame(flame_str text)
{
    flame_str rest = flm_str_trim_right(text);
    perf_frame frame = {.address = usual_address(rest)};
    if (frame.address.len)
        rest = flm_after(rest, frame.address);
    else
        frame.address = flm_first_word(&rest);
    flm_take_group(&rest, "()", &frame.module);
    flm_take_offset(&frame.module); /* -F +dsoff */
    if ((frame.is_inlined = flm_str_is(frame.module, "inlined")))
        frame.module.len = 0;
    frame.has_symbol = rest.len > 0;
    frame.symbol = flm_str_trim(rest);
    flm_take_offset(&frame.symbol);
    return frame;
}

/* ---- Whole inputs ---- */

/* A line of folded text ends in a count, which may well look like an address. */
static bool may_be_folded(flame_str text)
{
    return text.data[0] != '\t' && flm_all_of(flm_peek_last(text), "0123456789.");
}

static void note_frame(perf_layout *layout, flame_str text, bool in_chain)
{
    if (layout->has_frames || may_be_folded(text))
        return;
    layout->has_frames = true;
    layout->has_modules = has_module(flm_perf_frame(text));
    layout->has_chains = in_chain;
}

/* Lines of other formats start with addresses too, but none has them in this column. */
static bool is_in_perf_column(flame_str line)
{
    size_t indent = line.data[0] == '\t' ? 1 + flm_indent(flm_str_from(line, 1)) : flm_indent(line);
    return indent + flm_peek_first(line).len == 1 + ADDRESS_WIDTH;
}

/* The first sign of a surer kind of layout overrides what came before, which was no sample. */
static void raise_layout(perf_layout *layout, perf_layout_kind kind, unsigned fields)
{
    if (kind > layout->kind)
        *layout = (perf_layout){.kind = kind,
                                .fields = fields,
                                .lacks_tids = (fields & (FIELD_COMM | FIELD_TID)) == FIELD_COMM,
                                .has_perf_comments = layout->has_perf_comments};
}

/* Returns the fields that the line has, should the one below show it to be a header. */
static unsigned survey_line(perf_layout *layout, flame_str line, unsigned fields_above)
{
    perf_header header;
    const perf_layout unknown = {.lacks_tids = layout->lacks_tids};
    switch (flm_perf_classify(&unknown, line, &header)) {
    case PERF_LINE_FRAME: {
        bool in_chain = flm_indent(line) + flm_peek_first(line).len != 1 + ADDRESS_WIDTH;
        /* Any indented word such as "a" or "face" reads as an address. */
        bool is_evidence = is_in_perf_column(line) || has_module(flm_perf_frame(line)) ||
                           flm_peek_first(line).len > sizeof "decade";
        if (in_chain && fields_above && is_evidence)
            raise_layout(layout, PERF_LAYOUT_PLAIN, fields_above);
        else if (is_in_perf_column(line))
            raise_layout(layout, PERF_LAYOUT_BARE, 0);
        if (layout->kind != PERF_LAYOUT_NONE)
            note_frame(layout, line, in_chain);
        return 0;
    }
    case PERF_LINE_HEADER:
        if (!header.record.len)
            raise_layout(layout, PERF_LAYOUT_ANCHORED, fields_of(&header));
        layout->has_times |= header.time.len > 0;
        if (header.frame.len)
            note_frame(layout, header.frame, false);
        return 0;
    case PERF_LINE_UNKNOWN:
        if (header.frame.len && fields_of(&header)) {
            raise_layout(layout, PERF_LAYOUT_PLAIN, fields_of(&header));
            note_frame(layout, header.frame, false);
        }
        return fields_of(&header);
    default:
        layout->has_perf_comments |=
            flm_str_starts(line, "# perf version") || flm_str_starts(line, "# captured on");
        return 0;
    }
}

perf_layout flm_perf_survey(flame_str head)
{
    enum { MAX_PREAMBLE_BYTES = 8192 }; /* comments aside; it keeps the probe cheap */
    perf_layout layout = {0};
    unsigned fields = 0;
    size_t preamble = 0;
    for (flame_str line; preamble < MAX_PREAMBLE_BYTES && flm_str_line(&head, &line);) {
        fields = survey_line(&layout, line, fields);
        if (layout.kind == PERF_LAYOUT_NONE && !flm_str_starts(line, "#") &&
            !flm_str_contains(line, "PERF_RECORD_"))
            preamble += line.len;
        if (layout.kind == PERF_LAYOUT_ANCHORED && layout.has_frames)
            break;
    }
    return layout;
}

size_t flm_perf_boundary(void *user, const void *text, size_t len)
{
    (void)user;
    const perf_layout unknown = {0};
    flame_str rest = {text, len};
    bool follows_blank = false;
    for (flame_str line; flm_str_line(&rest, &line);) {
        perf_header header;
        size_t offset = (size_t)(line.data - (const char *)text);
        perf_line_kind kind = flm_perf_classify(&unknown, line, &header);
        if (offset && (kind == PERF_LINE_HEADER ||
                       (kind == PERF_LINE_UNKNOWN && follows_blank && fields_of(&header))))
            return offset;
        follows_blank = kind == PERF_LINE_BLANK;
    }
    return 0;
}
