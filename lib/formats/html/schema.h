/* What the writer and the reader of the HTML payload agree on (see docs/viewer.md). */
#ifndef FLM_HTML_SCHEMA_H
#define FLM_HTML_SCHEMA_H

#include "codec/protobuf.h"
#include "io/input.h"
#include "primitives/macros.h"
#include "tree/samples.h"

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

/* `payload` and `samples`, which may be empty, are already inflated. Failures go through `in`. */
flame_status flm_read_payload(flame_str payload, flame_str samples, const flame_args *args,
                              flame_input *in, flame_tree *into);

/* What is left of either. */
typedef struct payload_part {
    flame_input *in;
    wire_reader rest;
} payload_part;

flame_status flm_take_number(const payload_part *part, wire_reader *from, uint64_t limit,
                             uint64_t *out);
flame_status flm_take_uint32(const payload_part *part, wire_reader *from, uint32_t *out);
flame_status flm_take_weight(const payload_part *part, wire_reader *from, int64_t *out);

/* Every item takes at least a byte, which bounds what a damaged count can make us allocate. */
flame_status flm_take_count(const payload_part *part, wire_reader *from, size_t *out);

/* Replaces an index by the id that it stands for. */
flame_status flm_take_id(const payload_part *part, wire_reader *from, const uint32_t *ids,
                         size_t count, uint32_t *out);

flame_status flm_take_column(payload_part *part, size_t count, wire_reader *column);
flame_status flm_take_text(payload_part *part, wire_reader *lengths, flame_str *out);

/* Reads what follows the start lines. `nodes` has the node of each row. */
flame_status flm_read_payload_samples(payload_part *part, flame_tree *tree,
                                      const flame_node_id *nodes, size_t node_count);

/* Fails the input, saying what is wrong with the payload. */
flame_status flm_payload_damaged(flame_input *in, const char *cause);

#endif
