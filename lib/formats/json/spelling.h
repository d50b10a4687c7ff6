/* How stored formats spell the kinds and flags of frames. These words never change. */
#ifndef FLM_JSON_SPELLING_H
#define FLM_JSON_SPELLING_H

#include "primitives/macros.h"

/* The word for a FLAME_KIND_ value; NULL past the last. */
static inline const char *flm_kind_word(uint32_t kind)
{
    static const char *const words[] = {"unknown", "native", "kernel", "jit",   "interpreted",
                                        "process", "thread", "label",  "other", "lost"};
    return kind < COUNT_OF(words) ? words[kind] : NULL;
}

/* The word for the frame flag 1 << `bit`; NULL past the last. */
static inline const char *flm_flag_word(uint32_t bit)
{
    static const char *const words[] = {"inlined", "waker", "marked"};
    return bit < COUNT_OF(words) ? words[bit] : NULL;
}

#endif
