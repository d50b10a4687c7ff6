#include "formats/perf/lines.h"
#include "formats/text/text.h"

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
    return flm_str_starts(word, "PERF_RECORD_") || flm_str_is(word, "DEFERRED");
}

/* The columns that `word` takes up together with the blanks between it and the `front` of its
 * line. */
static size_t width_after(flame_str front, flame_str word)
{
    return flm_indent(flm_str_from(front, flm_str_trim_right(front).len)) + word.len;
}

static bool is_page_size(flame_str word)
{
    return flm_str_is(word, "N/A") ||
           (word.len > 1 && flm_all_digits(flm_str_prefix(word, word.len - 1)) &&
            flm_all_of(flm_str_from(word, word.len - 1), "KMG"));
}

flame_str flm_perf_before_memory_fields(flame_str text)
{
    flame_str rest = text;
    flame_str word = flm_str_last_word(&rest);
    while (is_page_size(word)) {
        text = rest;
        word = flm_str_last_word(&rest);
    }
    bool is_address =
        word.len < ADDRESS_WIDTH && flm_all_hex(word) && width_after(rest, word) == ADDRESS_WIDTH;
    return flm_str_trim_right(is_address ? rest : text);
}

/* ---- Headers ---- */

/* Reads the fields ahead of the time from the right, since a comm can look like any of them. */
static void parse_thread(flame_str text, perf_header *header)
{
    flame_str rest = text;
    flame_str word = flm_str_last_word(&rest);
    bool is_time_of_day = word.len > 2 && word.data[2] == ':' && flm_all_of(word, "0123456789:.");
    if (is_time_of_day && flm_all_of(flm_peek_last(rest), "0123456789-")) {
        flm_str_last_word(&rest);
        text = rest;
        word = flm_str_last_word(&rest);
    }
    if (flm_all_of(word, "KUHGgMESp") && is_id_or_cpu(flm_peek_last(rest))) { /* -F +misc */
        text = rest;
        word = flm_str_last_word(&rest);
    }
    if (is_cpu(word)) {
        header->cpu = (flame_str){word.data + 1, word.data[1] == '-' ? 0 : word.len - 2};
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
    flame_str before = flm_peek_last(rest);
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
        return flm_perf_before_memory_fields(frame);
    flame_str cut = flm_str_prefix(frame, close + 1), front = cut, module;
    bool found = flm_take_group(&front, "()", &module) &&
                 (flm_str_starts(module, "/") || flm_str_starts(module, "["));
    return found ? cut : flm_perf_before_memory_fields(frame);
}

static flame_str find_frame(flame_str text)
{
    flame_str frame = find_address_column(text);
    if (!frame.len && flm_all_hex(flm_peek_first(text)) && flm_str_ends(text, ")"))
        frame = flm_str_trim_left(text);
    return flm_str_is(frame, "0") ? STR("") : up_to_module(frame);
}

static void parse_after_time(flame_str text, perf_header *header)
{
    flame_str rest = text;
    flame_str word = flm_first_word(&rest);
    if (flm_all_digits(word) &&
        (text.len - rest.len <= ADDRESS_WIDTH || is_event(flm_peek_first(rest)))) {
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

bool flm_perf_timed_header(flame_str line, perf_header *header)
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

void flm_perf_untimed_header(flame_str line, perf_header *header)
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
