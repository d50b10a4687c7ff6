/*
 * The text of a report. Names are cut to fit, in such a way that two functions never look alike: a
 * cut name that is taken already shows the part where the two differ, or failing that a number.
 */
#include "draw/caption.h"
#include "draw/report.h"
#include "primitives/hash.h"
#include "primitives/unicode.h"

#include <stdarg.h>
#include <stdio.h>

enum { MARKDOWN_NAME_COLUMNS = 200, LEAST_NAME_COLUMNS = 8, SHARED_CONTEXT = 4 };

/* Where lines have no limit, a name with templates still has this one. */
enum { TEMPLATE_NAME_COLUMNS = 120 };

/* A code span keeps text from being markup, a link or a mention, but cannot hold these. */
static bool fits_code_span(flame_str text)
{
    return flm_str_trim(text).len > 0 && !flm_str_contains(text, "`") &&
           !flm_str_contains(text, "|");
}

static void put_code_element(flame_output *out, flame_str text)
{
    flm_put_text(out, "<code>");
    while (text.len > 0) {
        flame_str start = text;
        uint32_t character = flm_utf8_next(&text);
        char byte = start.data[0];
        if (character > ' ' && character <= '~' && !flm_is_letter(byte) && !flm_is_digit(byte))
            flm_put_format(out, "&#%d;", byte);
        else
            flm_put_escaped(out, FLAME_ESCAPE_TERMINAL,
                            flm_str_prefix(start, start.len - text.len));
    }
    flm_put_text(out, "</code>");
}

static void put_verbatim(const report *page, flame_str text)
{
    bool in_span = page->markdown && fits_code_span(text);
    page->text->column += flm_text_width(text);
    flm_put_text(page->out, in_span ? "`" : "");
    if (page->markdown && !in_span)
        put_code_element(page->out, text);
    else
        flm_put_escaped(page->out, FLAME_ESCAPE_TERMINAL, text);
    flm_put_text(page->out, in_span ? "`" : "");
}

/* Goes on to something `width` wide, after the blank that is due or on a new line. */
static void make_way(const report *page, size_t width)
{
    report_text *text = page->text;
    if (!text->owes_blank)
        return;
    bool wraps = page->columns && text->column + 1 + width + 1 > page->columns;
    flm_put_char(page->out, wraps ? '\n' : ' ');
    text->column = wraps ? 0 : text->column + 1;
    text->owes_blank = false;
}

void flm_report_put(const report *page, const char *text)
{
    flm_put_text(page->out, text);
    const char *line_end = strrchr(text, '\n');
    page->text->column = line_end ? 0 : page->text->column;
    page->text->column += flm_text_width(flm_str(line_end ? line_end + 1 : text));
    page->text->owes_blank = false;
}

void flm_report_say(const report *page, const char *format, ...)
{
    char sentence[512];
    va_list values;
    va_start(values, format);
    vsnprintf(sentence, sizeof sentence, format, values);
    va_end(values);
    for (char *word = sentence, *end; *word; word = end) {
        page->text->owes_blank |= *word == ' ';
        word += *word == ' ';
        end = word + strcspn(word, " ");
        char follower = *end;
        *end = '\0';
        if (*word) {
            make_way(page, strcspn(word, "\n"));
            flm_report_put(page, word);
        }
        *end = follower;
    }
}

static size_t room_left(const report *page, size_t taken)
{
    if (page->markdown)
        return MARKDOWN_NAME_COLUMNS;
    if (!page->columns)
        return SIZE_MAX;
    return flm_max_size(page->columns - flm_min_size(taken, page->columns), LEAST_NAME_COLUMNS);
}

void flm_report_text(const report *page, flame_str text)
{
    make_way(page, flm_text_width(text));
    size_t room = room_left(page, page->text->column);
    bool is_cut = flm_text_width(text) > room;
    put_verbatim(page, is_cut ? flm_text_fit(text, room - 2) : text);
    flm_report_put(page, is_cut ? ".." : "");
}

flame_str flm_report_full_name(const report *page, flame_frame_id id)
{
    if (id == FLAME_NONE)
        return STR("all");
    flame_frame frame = flm_frame(page->tree, id);
    if (flm_qualify(&page->text->places, &frame, &page->text->qualified) != FLAME_OK)
        page->out->status = FLAME_ERR_MEMORY;
    return frame.name;
}

/* The function that is shown by this cut name, if that is another than `frame`'s. */
static flame_frame_id rival_of(const report *page, flame_frame_id frame, flame_str shown)
{
    flame_frame_id rival = flm_map_get(&page->text->shown, flm_hash(shown.data, shown.len, 0));
    if (rival == FLAME_NONE)
        return FLAME_NONE;
    flame_str name = flm_report_full_name(page, rival);
    uint64_t digest = flm_hash(name.data, name.len, 0);
    name = flm_report_full_name(page, frame);
    return digest == flm_hash(name.data, name.len, 0) ? FLAME_NONE : rival;
}

static flame_str from_first_difference(flame_str name, flame_str other)
{
    size_t same = 0;
    while (same < name.len && same < other.len && name.data[same] == other.data[same])
        same++;
    if (same == name.len) /* they differ by place, which is at the end */
        same = name.len - flm_min_size(name.len, LEAST_NAME_COLUMNS);
    same -= flm_min_size(same, SHARED_CONTEXT);
    while (same > 0 && (name.data[same] & 0xC0) == 0x80)
        same--;
    return flm_str_from(name, same);
}

static flame_status fit_name(const report *page, flame_str name, size_t room, fitted_caption *parts,
                             flame_str *out)
{
    const flame_context *ctx = flm_tree_ctx(page->tree);
    TRY(flm_caption_fit(ctx, name, room, false, &page->text->elided, parts));
    return BUFFER_JOIN(ctx, &page->text->cut, out, flm_str(parts->lead), parts->text,
                       flm_str(parts->trail));
}

flame_str flm_report_without_templates(const report *page, flame_str name, size_t room)
{
    if (!flm_str_contains(name, "<") || flm_text_width(name) <= room)
        return name;
    fitted_caption parts;
    if (fit_name(page, name, room, &parts, &name) != FLAME_OK)
        page->out->status = FLAME_ERR_MEMORY;
    return name;
}

static flame_status cut_name(const report *page, flame_frame_id frame, size_t room, flame_str *out)
{
    const flame_context *ctx = flm_tree_ctx(page->tree);
    report_text *text = page->text;
    fitted_caption short_form;
    TRY(fit_name(page, flm_report_full_name(page, frame), room, &short_form, out));
    flame_frame_id rival = rival_of(page, frame, *out);
    if (rival != FLAME_NONE) {
        flame_str name = flm_report_full_name(page, frame);
        flame_str head = flm_text_fit(short_form.text, room / 3);
        flame_str rest = from_first_difference(name, flm_frame_name(page->tree, rival));
        flame_str part = flm_text_fit(rest, room - flm_text_width(head) - 4);
        TRY(BUFFER_JOIN(ctx, &text->cut, out, head, STR(".."), part,
                        part.len < rest.len ? STR("..") : STR("")));
        rival = rival_of(page, frame, *out);
    }
    if (rival != FLAME_NONE) {
        number_text number = flm_human_join("#", flm_format_decimal(++text->numbered, 0).text);
        text->cut.count = flm_text_fit(*out, room - flm_min_size(number.len, room)).len;
        TRY(flm_buffer_append(ctx, &text->cut, number.text, number.len));
        *out = flm_buffer_str(&text->cut);
    }
    return flm_map_put(ctx, &text->shown, flm_hash(out->data, out->len, 0), frame);
}

void flm_report_name(const report *page, flame_frame_id frame)
{
    char mark = (char)(frame == FLAME_NONE ? '\0' : flm_frame_mark(page->tree, frame));
    size_t around =
        (size_t)(mark ? MARK_BYTES : 0) + page->text->owes_blank; /* prose has a stop to come */
    flame_str name = flm_report_full_name(page, frame);
    size_t width = flm_text_width(name),
           most = page->text->longest_name ? page->text->longest_name : SIZE_MAX;
    make_way(page, flm_min_size(width, most) + around);
    size_t room = flm_min_size(room_left(page, page->text->column + around), most);
    if (room == SIZE_MAX && !page->keeps_templates && flm_str_contains(name, "<"))
        room = TEMPLATE_NAME_COLUMNS;
    if (width > room && cut_name(page, frame, room, &name) != FLAME_OK) {
        page->out->status = FLAME_ERR_MEMORY;
        return;
    }
    if (frame == FLAME_NONE)
        flm_report_put(page, "all");
    else
        put_verbatim(page, name);
    if (mark)
        flm_report_say(page, page->markdown ? " \\[%c\\]" : "_[%c]", mark);
}

void flm_report_text_free(report_text *text)
{
    const flame_context *ctx = text->places.ctx;
    flm_places_free(&text->places);
    flm_map_free(ctx, &text->shown);
    VECTOR_FREE(ctx, &text->qualified);
    VECTOR_FREE(ctx, &text->elided);
    VECTOR_FREE(ctx, &text->cut);
}
