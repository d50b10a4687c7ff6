/* What the reader of folded text skips, and so its writer must not write. */
#ifndef FLM_FOLDED_COMMENT_H
#define FLM_FOLDED_COMMENT_H

#include "common/str.h"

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
