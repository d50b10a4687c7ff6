/*
 * Profiles that tell who called whom but hold no stacks, and the inference of stacks from them.
 * docs/call-graphs.md has the method.
 */
#ifndef FLM_READER_TOOLS_CALL_GRAPH_H
#define FLM_READER_TOOLS_CALL_GRAPH_H

#include "primitives/id_map.h"
#include "reader_tools/weights.h"

/* The caller of what was called from outside the profile. */
#define OUTSIDE FLAME_NONE

/* Each metric is inferred by itself, so their number bounds the work. */
enum { MOST_GRAPH_METRICS = 32 };

/* All the calls of one function by another. */
typedef struct graph_call {
    uint32_t caller, callee;
} graph_call;

/* Set the first group of fields, and zero the rest. */
typedef struct call_graph {
    flame_input *in;
    flame_tree *tree;
    uint32_t metrics[MOST_GRAPH_METRICS]; /* the tree's, for each of the graph's */
    size_t metric_count;
    bool counts_nesting_once; /* a call within the same call adds nothing to its weight */

    VECTOR(flame_frame_id) frames; /* by function; the reader sets them */
    VECTOR(graph_call) calls;
    id_map call_ids;
    /* These hold `metric_count` weights for each function or call. */
    VECTOR(int64_t) own;
    VECTOR(int64_t) call_total; /* of the callee and all that it called */
    VECTOR(int64_t) call_own;   /* the part that is known to be the callee's own */
} call_graph;

flame_status flm_graph_add_function(call_graph *graph, uint32_t *out);

/* Finds a call, or adds it without weight. */
flame_status flm_graph_call(call_graph *graph, uint32_t caller, uint32_t callee, uint32_t *out);

/* Adds `amount` to one of the graph's weights, or fails the input. */
flame_status flm_graph_add(const call_graph *graph, int64_t *weight, int64_t amount);

/* Gives a function's call from outside what the function spent beyond the other calls to it. If
 * the weights are exact, any such surplus shows that there is that call. */
flame_status flm_graph_weigh_outside_calls(call_graph *graph, bool is_exact);

/* Adds stacks to the tree that give each function its own weight. */
flame_status flm_graph_infer_stacks(const call_graph *graph, sample_context context);

/* Leaves it without functions and calls, so that it can be used again. */
void flm_graph_free(call_graph *graph);

#endif
