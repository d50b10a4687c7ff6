/* The grammar of one line of folded text. */
#ifndef FLM_FOLDED_LINE_H
#define FLM_FOLDED_LINE_H

#include "primitives/str.h"
#include "quantities/decimal.h"

/* What a comma inside a count stands for, in the order of the option's choices. */
typedef enum { COMMA_UNKNOWN, COMMA_THOUSANDS, COMMA_DECIMAL } comma_meaning;

typedef enum { COUNT_FOUND, COUNT_MISSING, COUNT_TOO_LARGE, COUNT_AMBIGUOUS } count_outcome;

/* Whether a line is blank, a comment or a shell prompt. */
bool flm_folded_is_noise(flame_str line);

/* Takes the last word off `rest` if it is a count with blanks before it. */
count_outcome flm_folded_take_count(flame_str *rest, comma_meaning comma, decimal *count);

/* How many counts end the line: 0, 1, or 2 for two or more. */
size_t flm_folded_count_columns(flame_str line, comma_meaning comma);

/*
 * The number of lines at the start that are a title, although some end in a number: those above
 * the first stack with callers, up to an empty line or a heading such as "Samples: 500".
 */
uint64_t flm_folded_title_lines(flame_str head);

/* Whether one of those lines reads as words, and not as a function with a count. */
bool flm_folded_is_prose(flame_str line);

/* ---- What the reader of folded text skips, and so its writer must not write ---- */

/* Whether a line, with or without its counts, is a comment or a shell prompt. */
static inline bool flm_folded_is_comment(flame_str line)
{
    line = flm_str_trim_left(line);
    if (LIKELY(line.len == 0 || (line.data[0] != '#' && line.data[0] != '$')))
        return false;
    /* Names may start with either sign too. */
    bool stands_alone = line.len == 1 || flm_is_blank(line.data[1]);
    return stands_alone || (line.data[0] == '#' && !memchr(line.data, ';', line.len));
}

#endif
