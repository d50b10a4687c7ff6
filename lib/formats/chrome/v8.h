/* V8's CPU profiles, which stand alone in a file or come in pieces inside a trace. */
#ifndef FLM_CHROME_V8_H
#define FLM_CHROME_V8_H

#include "reader_tools/json_document.h"
#include "tree/samples.h"

typedef struct v8_node {
    uint32_t id;                     /* FLAME_NONE if it has none */
    uint32_t parent;                 /* an index, or FLAME_NONE */
    int64_t hits;                    /* or bytes, in a heap profile */
    uint32_t first_line, line_count; /* in `lines` */
    tree_frame frame;
    input_place place;
} v8_node;

/* A node's mention of another by id, which may not have been defined yet. */
typedef struct v8_link {
    uint32_t node, other_id;
    bool other_is_parent;
} v8_link;

/* How many of a node's ticks were on one line. */
typedef struct v8_line {
    uint32_t line, ticks;
} v8_line;

/* Zero-initialise it. Times are in microseconds. */
typedef struct v8_profile {
    VECTOR(v8_node) nodes;
    VECTOR(v8_link) links;
    VECTOR(v8_line) lines;
    VECTOR(uint32_t) samples; /* ids */
    VECTOR(int64_t) times;    /* of the samples: deltas, unless `has_timestamps` */
    input_place samples_place;
    decimal start, end;
    bool has_timestamps;
    bool is_nested; /* the old layout, whose start and end are in seconds */
    bool is_heap, keeps_lines;
} v8_profile;

/* Reads the member at hand, if it is one of a profile's. */
flame_status flm_v8_read_member(json_parser *json, flame_tree *tree, v8_profile *profile);

/* Reads the object at hand. */
flame_status flm_v8_read(json_parser *json, flame_tree *tree, v8_profile *profile);

/* Moves the content of `piece` to the end of `profile`. */
flame_status flm_v8_append(const flame_context *ctx, v8_profile *profile, v8_profile *piece);

/* Adds the stacks below `base`, to the metrics "samples" and "time". It uses the profile up. */
flame_status flm_v8_build(const json_parser *json, v8_profile *profile, flame_tree *tree,
                          flame_node_id base, flame_labels_id labels);

/* Gives each line of a node that has ticks a node of its own, and shares the samples out between
 * those. The samples must be indexes, and parents set. */
flame_status flm_v8_split_by_line(const flame_context *ctx, v8_profile *profile);

/* Leaves the profile empty. */
void flm_v8_free(const flame_context *ctx, v8_profile *profile);

#endif
