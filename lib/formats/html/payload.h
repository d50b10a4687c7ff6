/* The data behind the HTML viewer: the whole profile, then how to show it (see docs/viewer.md). */
#ifndef FLM_HTML_PAYLOAD_H
#define FLM_HTML_PAYLOAD_H

#include "codec/protobuf.h"
#include "io/output.h"
#include "view/view.h"

/* The ids that are in use, in the order in which they are written. */
typedef struct numbering {
    uint32_t *ids;     /* by number */
    uint32_t *numbers; /* by id; FLAME_NONE if it is not in use */
    uint32_t count, id_count;
} numbering;

typedef struct html_payload {
    const flame_tree *tree;
    uint32_t shown; /* the metric that the viewer opens with */
    flame_view *view;
    numbering frames; /* the most frequent first */
    numbering strings;
} html_payload;

/* Free it even if this fails. */
flame_status flm_numbering_init(const flame_context *ctx, numbering *list, uint32_t id_count);
void flm_numbering_free(const flame_context *ctx, numbering *list);
uint32_t flm_numbering_add(numbering *list, uint32_t id); /* returns its number */

/* Free the payload even if this fails. */
flame_status flm_payload_init(html_payload *payload, const flame_tree *tree, view_request asked,
                              flame_error *err);
void flm_payload_free(html_payload *payload);

void flm_payload_put_profile(const html_payload *payload, flame_output *out);

/* What 1.0 does not know stands in an element of its own: start lines, labels and samples. */
bool flm_payload_has_samples(const html_payload *payload);
flame_status flm_payload_put_samples(const html_payload *payload, const flame_args *args,
                                     flame_output *out);

/* Colours, verdicts and the values of the options of `args->tables[0]`. */
flame_status flm_payload_put_display(const html_payload *payload, const flame_args *args,
                                     flame_output *out, flame_error *err);

static inline void flm_put_varint(flame_output *out, uint64_t value)
{
    char bytes[VARINT_MAX_BYTES];
    if (value < 0x80)
        flm_put_char(out, (char)value);
    else
        flm_put(out, (flame_str){bytes, flm_varint_encode(value, bytes)});
}

static inline void flm_put_counted(flame_output *out, flame_str text)
{
    flm_put_varint(out, text.len);
    flm_put(out, text);
}

#endif
