/* The dictionary of a message that is being written. Indexes follow first use, never the tree's
 * ids. */
#ifndef FLM_OTLP_TABLES_H
#define FLM_OTLP_TABLES_H

#include "codec/protobuf.h"
#include "formats/otlp/schema.h"
#include "tree/samples.h"

/* A failure of any call sticks in `entry.status`. */
typedef struct otlp_tables {
    const flame_tree *tree;
    heap heap;
    string_pool entries[TABLES]; /* encoded, so that equal ones are found; the empty one is first */
    wire_writer entry;
    bool may_have_links;
    uint32_t *strings, *locations, *stacks; /* by the tree's string, frame and node; 0 until used */
} otlp_tables;

flame_status flm_otlp_tables_init(otlp_tables *self, const flame_tree *tree);
void flm_otlp_tables_free(otlp_tables *self); /* also after a failed init */

/* Each of these returns an index. */
uint32_t flm_otlp_add_string(otlp_tables *self, flame_str text);
uint32_t flm_otlp_add_stack(otlp_tables *self, flame_node_id node);

uint32_t flm_otlp_add_link(otlp_tables *self, flame_labels_id set); /* 0 if it names no span */

/* Put in `to` the indexes of attributes, as bare numbers. One of ours is left out if it is 0. */
void flm_otlp_put_labels(otlp_tables *self, wire_writer *to, flame_labels_id set, bool has_link);
void flm_otlp_put_own_text(otlp_tables *self, wire_writer *to, const char *key, flame_str value);
void flm_otlp_put_own(otlp_tables *self, wire_writer *to, const char *key, int64_t value);

/* A field of text, which must be UTF-8. */
void flm_otlp_put_text(wire_writer *to, uint32_t number, flame_str text);

void flm_otlp_put_dictionary(const otlp_tables *self, wire_writer *to);

#endif
