#include "formats/folded/line.h"

enum { LONGEST_COUNT = 64 };

bool flm_folded_is_noise(flame_str line)
{
    return flm_str_trim_left(line).len == 0 || flm_folded_is_comment(line);
}

static count_outcome parse_count(flame_str word, decimal *count)
{
    flame_status status = flm_decimal_parse(word, count);
    return status == FLAME_OK             ? COUNT_FOUND
           : status == FLAME_ERR_OVERFLOW ? COUNT_TOO_LARGE
                                          : COUNT_MISSING;
}

static count_outcome parse_with_commas(flame_str word, comma_meaning comma, decimal *count)
{
    if (word.len > LONGEST_COUNT || word.data[0] == ',' || word.data[word.len - 1] == ',')
        return COUNT_MISSING;
    char thousands = comma == COMMA_DECIMAL ? '.' : ',';
    char plain[LONGEST_COUNT];
    size_t len = 0;
    for (size_t i = 0; i < word.len; i++) {
        if (word.data[i] != thousands)
            plain[len++] = (char)(word.data[i] == ',' ? '.' : word.data[i]);
    }
    count_outcome outcome = parse_count((flame_str){plain, len}, count);
    return comma == COMMA_UNKNOWN && outcome != COUNT_MISSING ? COUNT_AMBIGUOUS : outcome;
}

count_outcome flm_folded_take_count(flame_str *rest, comma_meaning comma, decimal *count)
{
    flame_str ahead = *rest;
    flame_str word = flm_str_last_word(&ahead);
    if (ahead.len == 0)
        return COUNT_MISSING;
    count_outcome outcome = comma == COMMA_DECIMAL ? COUNT_MISSING : parse_count(word, count);
    if (outcome == COUNT_MISSING)
        outcome = parse_with_commas(word, comma, count);
    if (outcome == COUNT_FOUND)
        *rest = ahead;
    return outcome;
}

size_t flm_folded_count_columns(flame_str line, comma_meaning comma)
{
    size_t columns = 0;
    decimal count;
    for (; columns < 2; columns++) {
        count_outcome outcome = flm_folded_take_count(&line, comma, &count);
        if (outcome == COUNT_MISSING)
            break;
        if (outcome != COUNT_FOUND)
            flm_str_last_word(&line);
    }
    return columns;
}

static flame_str without_last_word(flame_str line)
{
    flm_str_last_word(&line);
    return flm_str_trim(line);
}

uint64_t flm_folded_title_lines(flame_str head)
{
    uint64_t title_lines = 0;
    flame_str line;
    flame_str above = STR("");
    for (uint64_t number = 0; flm_str_line(&head, &line); number++) {
        bool is_stack = memchr(line.data, ';', line.len) && !flm_folded_is_noise(line);
        flame_str root = STR("");
        flame_str rest = flm_str_trim(line);
        flm_str_split(&rest, ';', &root);
        /* A process such as "sshd:" looks like a heading, but is followed by its callees. */
        flame_str heading = without_last_word(above);
        if (flm_str_trim(above).len == 0 ||
            (flm_str_ends(heading, ":") && !flm_str_equal(heading, root)))
            title_lines = number;
        if (is_stack)
            return title_lines;
        above = line;
    }
    return 0;
}

bool flm_folded_is_prose(flame_str line)
{
    flame_str words = without_last_word(line);
    return flm_str_ends(words, ":") ||
           (flm_str_contains(words, " ") && flm_folded_count_columns(words, COMMA_UNKNOWN) == 0);
}
