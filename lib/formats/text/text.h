/* What every reader of lines needs. */
#ifndef FLM_TEXT_TEXT_H
#define FLM_TEXT_TEXT_H

#include "io/input.h"
#include "primitives/words.h"
#include "quantities/decimal.h"

/* Parses a weight, or fails the input with the cause. */
flame_status flm_read_number(flame_input *in, flame_str text, decimal *out);

/* What a probe was shown, or nothing if that is no text. */
flame_str flm_probed_text(const void *head, size_t len);

#endif
