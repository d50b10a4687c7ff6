/* UTF-8, and how wide its characters are. */
#ifndef FLM_PRIMITIVES_UNICODE_H
#define FLM_PRIMITIVES_UNICODE_H

#include "primitives/macros.h"

enum { UTF8_MAX_BYTES = 4, REPLACEMENT_CHARACTER = 0xFFFD };

/* Takes one character off `rest`, which is not empty. A byte that is not UTF-8 is Latin-1. */
uint32_t flm_utf8_next(flame_str *rest);

/* Returns the number of bytes written. */
size_t flm_utf8_encode(uint32_t character, char out[UTF8_MAX_BYTES]);

bool flm_utf8_is_valid(flame_str text);

/* Whether a character would act on a terminal or reorder text, and so is shown as U+FFFD. */
bool flm_is_control(uint32_t character);

/* Columns taken when shown: 0 for combining marks, 2 for wide characters, else 1. */
size_t flm_char_width(uint32_t character);
size_t flm_text_width(flame_str text);

/* The longest start of `text` that fits in `columns`, in whole characters. */
flame_str flm_text_fit(flame_str text, size_t columns);

#endif
