/* What the writer and the reader of the HTML payload agree on (see docs/viewer.md). */
#ifndef FLM_HTML_SCHEMA_H
#define FLM_HTML_SCHEMA_H

#include "common/macros.h"
#include "io/input.h"
#include "tree/tree.h"

#define PAYLOAD_MAGIC "libflame payload"
enum { PAYLOAD_VERSION = 1 };

/* The columns of the frame table. Those below FRAME_STRING_FIELDS are indices of strings. */
typedef enum {
    FRAME_NAME,
    FRAME_MODULE,
    FRAME_FILE,
    FRAME_BUILD_ID,
    FRAME_STRING_FIELDS,
    FRAME_ADDRESS = FRAME_STRING_FIELDS,
    FRAME_LINE,
    FRAME_COLUMN,
    FRAME_KIND,
    FRAME_FLAGS,
    FRAME_FIELDS
} frame_field;

/* Signed values as 0, -1, 1, -2 and so on, so that small ones make short varints. */
static inline uint64_t flm_zigzag(int64_t value)
{
    return value < 0 ? ~((uint64_t)value << 1) : (uint64_t)value << 1;
}

static inline int64_t flm_unzigzag(uint64_t code)
{
    return code & 1 ? -(int64_t)(code >> 1) - 1 : (int64_t)(code >> 1);
}

/* ---- Reading the profile in an HTML page's payload (see docs/viewer.md) ---- */

/* `payload` is already inflated. Failures are reported through `in`. */
flame_status flm_read_payload(flame_str payload, const flame_args *args, flame_input *in,
                              flame_tree *into);

/* Fails the input, saying what is wrong with the payload. */
flame_status flm_payload_damaged(flame_input *in, const char *cause);

#endif
