/* A tree in JSON, ours or d3-flame-graph's. It is gathered first, as a name may follow children. */
#ifndef FLM_JSON_PARSED_H
#define FLM_JSON_PARSED_H

#include "reading/json_document.h"

typedef VECTOR(decimal) decimal_list;

typedef struct json_node {
    uint32_t parent;
    flame_frame_id frame;
    /* Where its weights start in `weights`, or FLAME_NONE. */
    uint32_t self, self_before; /* ours: one for each metric */
    uint32_t value, delta;      /* d3-flame-graph's: one each */
} json_node;

typedef struct json_tree {
    json_parser *json;
    flame_tree *tree;
    VECTOR(json_node) nodes; /* in pre-order */
    decimal_list weights;
    bool is_ours, is_in_time_order;
    size_t width; /* of every list of weights; 0 until the first */
    input_place first_list;
} json_tree;

/* Parses the document at hand. Frames, metrics and metadata go straight into the tree. */
flame_status flm_json_tree_parse(json_tree *source);

/* Adds the nodes to the tree. */
flame_status flm_json_tree_build(json_tree *source);

#endif
