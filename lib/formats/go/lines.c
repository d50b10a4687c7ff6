/* The lines of Go's text, as journalctl, kubectl, docker and other logs pass them on. */
#include "formats/go/go.h"
#include "primitives/unicode.h"

enum { MOST_PREFIX_WORDS = 12, LAST_CHARACTER = 0x10FFFF };
#define RSYSLOG_TAB "#011"
#define DOCKER_RECORD "{\"log\":\""

/* ---- Quoted text ---- */

static size_t digits_of_escape(char letter)
{
    switch (letter) {
    case 'x':
        return 2;
    case 'u':
        return 4;
    case 'U':
        return 8;
    default:
        return 0;
    }
}

/* `rest` follows a backslash. Returns how many bytes it wrote. */
static size_t take_escape(flame_str *rest, char *out)
{
    static const char letters[] = "abfnrtv\\\"", meanings[] = "\a\b\f\n\r\t\v\\\"";
    const char *simple = rest->len ? memchr(letters, rest->data[0], sizeof letters - 1) : NULL;
    if (simple) {
        *rest = flm_str_from(*rest, 1);
        *out = meanings[simple - letters];
        return 1;
    }
    size_t count = rest->len ? digits_of_escape(rest->data[0]) : 0;
    flame_str digits = count && count < rest->len ? (flame_str){rest->data + 1, count} : STR("");
    if (!flm_all_hex(digits) || flm_hex_value(digits) > LAST_CHARACTER) {
        *out = '\\';
        return 1;
    }
    bool is_byte = rest->data[0] == 'x';
    *rest = flm_after(*rest, digits);
    if (!is_byte)
        return flm_utf8_encode((uint32_t)flm_hex_value(digits), out);
    *out = (char)flm_hex_value(digits);
    return 1;
}

flame_str flm_go_unquote(flame_str *rest, char *room)
{
    size_t len = 0;
    while (rest->len && !flm_take_prefix(rest, "\"")) {
        char byte = rest->data[0];
        *rest = flm_str_from(*rest, 1);
        if (byte == '\\')
            len += take_escape(rest, room + len);
        else
            room[len++] = byte;
    }
    return (flame_str){room, len};
}

/* ---- Prefixes ---- */

flame_str flm_go_find_opening(flame_str line)
{
    if (flm_take_prefix(&line, DOCKER_RECORD))
        line.len = flm_min_size(line.len, flm_str_find(line, "\\n\""));
    line = flm_str_trim_right(line);
    if (!flm_str_ends(line, ":") && !flm_str_contains(line, " profile: "))
        return STR("");
    for (int words = 0; line.len && words <= MOST_PREFIX_WORDS; words++) {
        if (flm_go_opens_goroutine(line) || flm_go_opens_profile(line))
            return line;
        flm_first_word(&line);
    }
    return STR("");
}

bool flm_go_may_hold_place(flame_str line)
{
    size_t at = flm_min_size(flm_str_find(line, ".go:"), flm_str_find(line, ".s:"));
    if (at == NOT_FOUND)
        return false;
    flame_str front = flm_str_prefix(line, at);
    return flm_peek_last(front).len < front.len || flm_str_starts(line, DOCKER_RECORD);
}

static bool may_be_time(flame_str word)
{
    flm_take_prefix(&word, "[");
    return word.len &&
           (flm_is_digit(word.data[0]) || flm_str_find(word, ":") != flm_str_find_last(word, ':'));
}

static flame_str after_digits(flame_str text)
{
    while (text.len && flm_is_digit(text.data[0]))
        text = flm_str_from(text, 1);
    return text;
}

static bool differ_only_in_digits(flame_str a, flame_str b)
{
    for (;;) {
        a = after_digits(a);
        b = after_digits(b);
        if (!a.len || !b.len || a.data[0] != b.data[0])
            return !a.len && !b.len;
        a = flm_str_from(a, 1);
        b = flm_str_from(b, 1);
    }
}

static bool is_month(flame_str word)
{
    static const char *const months[] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                         "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};
    return flm_str_is_any(word, months, COUNT_OF(months));
}

/* Takes as many words of the prefix as the line has, whatever its time. True if that is all. */
static bool take_prefix(flame_str prefix, flame_str *line)
{
    for (flame_str wanted = flm_first_word(&prefix); wanted.len; wanted = flm_first_word(&prefix)) {
        flame_str rest = *line;
        flame_str word = flm_first_word(&rest);
        bool matches = flm_str_equal(word, wanted) || (is_month(word) && is_month(wanted)) ||
                       (word.len && may_be_time(wanted) && differ_only_in_digits(word, wanted));
        if (!matches)
            return false;
        *line = rest;
    }
    return true;
}

static flame_status learn_prefix(go_reader *self, flame_str words)
{
    log_prefix *prefix = &self->prefix;
    flame_str rest = words;
    prefix->recurs &= take_prefix(flm_buffer_str(&prefix->words), &rest) && !rest.len;
    prefix->words.count = 0;
    return flm_buffer_append(self->in->ctx, &prefix->words, words.data, words.len);
}

/* Docker's own files hold each line as JSON. */
static flame_status unwrap(go_reader *self, flame_str *line)
{
    if (!flm_take_prefix(line, DOCKER_RECORD))
        return FLAME_OK;
    TRY(VECTOR_RESERVE(self->in->ctx, &self->line, line->len + UTF8_MAX_BYTES));
    *line = flm_go_unquote(line, self->line.items);
    flm_take_suffix(line, "\n");
    flm_take_suffix(line, "\r");
    return FLAME_OK;
}

/* The line may be in `self->line` already, and only gets shorter. */
static flame_status restore_tabs(go_reader *self, flame_str *line)
{
    if (!flm_str_contains(*line, RSYSLOG_TAB))
        return FLAME_OK;
    TRY(VECTOR_RESERVE(self->in->ctx, &self->line, line->len));
    size_t len = 0;
    for (flame_str rest = *line; rest.len; len++) {
        bool is_tab = flm_take_prefix(&rest, RSYSLOG_TAB);
        self->line.items[len] = (char)(is_tab ? '\t' : rest.data[0]);
        rest = flm_str_from(rest, !is_tab);
    }
    *line = (flame_str){self->line.items, len};
    return FLAME_OK;
}

static flame_status strip(go_reader *self, flame_str *line, bool *is_ours)
{
    log_prefix *prefix = &self->prefix;
    *is_ours = true;
    TRY(unwrap(self, line));
    bool is_plain = self->is_reading && !prefix->words.count;
    if (is_plain && (!flm_str_ends(*line, ":") || flm_str_starts(*line, "goroutine ")))
        return FLAME_OK;
    flame_str opening = flm_go_find_opening(*line);
    if (opening.len) {
        flame_str words = flm_str_trim(flm_before(*line, opening));
        *line = opening;
        return learn_prefix(self, words);
    }
    if (!prefix->words.count)
        return FLAME_OK;
    bool has_prefix = take_prefix(flm_buffer_str(&prefix->words), line);
    prefix->recurs |= has_prefix;
    *is_ours = has_prefix || !prefix->recurs;
    *line = flm_str_trim_left(*line);
    TRY(restore_tabs(self, line));
    if (!*is_ours && flm_str_contains(*line, ".go:") && flm_str_contains(*line, " +0x"))
        return flm_input_warn(self->in, "this frame is of another program than the lines around "
                                        "it; give the log of one program at a time");
    return FLAME_OK;
}

bool flm_go_line(go_reader *self, flame_str *line)
{
    for (bool is_ours = false; !is_ours;) {
        if (!flm_input_line(self->in, line)) {
            self->status = self->in->status;
            return false;
        }
        self->status = strip(self, line, &is_ours);
        if (self->status != FLAME_OK)
            return false;
    }
    return true;
}
