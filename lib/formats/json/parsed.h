/* A tree in JSON, ours or d3-flame-graph's. It is gathered first, as a name may follow children. */
#ifndef FLM_JSON_PARSED_H
#define FLM_JSON_PARSED_H

#include "reader_tools/json_document.h"
#include "tree/samples.h"

typedef VECTOR(decimal) decimal_list;

typedef struct json_node {
    uint32_t parent;
    flame_frame_id frame;
    /* Where its weights start in `weights`, or FLAME_NONE. */
    uint32_t self, self_before; /* ours: one for each metric */
    uint32_t value, delta;      /* d3-flame-graph's: one each */
} json_node;

typedef struct json_sample {
    uint32_t node;
    sample_context context; /* its labels are an index of `sets`, and its time an offset */
} json_sample;

typedef struct json_tree {
    json_parser *json;
    flame_tree *tree;
    VECTOR(json_node) nodes; /* in pre-order */
    decimal_list weights;
    bool is_ours, is_in_time_order;
    size_t width; /* of every list of weights; 0 until the first */
    input_place first_list;

    /* These stay empty unless the tree keeps samples. */
    VECTOR(flame_labels_id) sets;
    VECTOR(json_sample) samples;
    decimal_list sample_values; /* `width` for each */
    int64_t time_origin;
    input_place samples_place;
} json_tree;

/* A string member "key". If it is not UTF-8, "key_hex" holds its bytes, and wins. This sets `*out`
 * to the bytes, which last until the next move, or to no data if the member at hand is another. */
flame_status flm_json_offer_text(json_parser *json, const char *key, bool *is_exact,
                                 byte_buffer *scratch, flame_str *out);

/* Takes the rest of the array at hand as one weight for each metric. */
flame_status flm_json_read_weights(json_tree *source, input_place place, decimal_list *into);

/* Reads the member of the header that is at hand, if it is one about samples. */
flame_status flm_json_offer_samples(json_tree *source);

/* `places` has the node in the tree for each of `nodes`. */
flame_status flm_json_attach_samples(const json_tree *source, const flame_node_id *places);

/* Parses the document at hand. Frames, metrics and metadata go straight into the tree. */
flame_status flm_json_tree_parse(json_tree *source);

/* Adds the nodes to the tree. */
flame_status flm_json_tree_build(json_tree *source);

#endif
