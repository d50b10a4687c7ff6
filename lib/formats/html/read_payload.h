/* Reading the profile in an HTML page's payload (see docs/viewer.md). */
#ifndef FLM_HTML_READ_PAYLOAD_H
#define FLM_HTML_READ_PAYLOAD_H

#include "io/input.h"
#include "tree/tree.h"

/* `payload` is already inflated. Failures are reported through `in`. */
flame_status flm_read_payload(flame_str payload, const flame_args *args, flame_input *in,
                              flame_tree *into);

/* Fails the input, saying what is wrong with the payload. */
flame_status flm_payload_damaged(flame_input *in, const char *cause);

#endif
