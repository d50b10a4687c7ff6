/* What follows from the calls of a graph alone: its cycles, and the shortest stacks. */
#ifndef FLM_READER_TOOLS_CALL_GRAPH_SHAPE_H
#define FLM_READER_TOOLS_CALL_GRAPH_SHAPE_H

#include "reader_tools/call_graph.h"
#include "reader_tools/stack_table.h"

/* A stretch of one of the arrays below. */
typedef struct id_span {
    uint32_t start, end;
} id_span;

typedef struct function_shape {
    id_span callers, callees;
    id_span cycle; /* of `members`: the functions that it calls and is called by, and itself */
} function_shape;

/* Calls of a function by itself are left out. */
typedef struct graph_shape {
    const call_graph *graph;
    function_shape *functions;
    uint32_t *by_callee, *by_caller; /* calls; for each function the heaviest is first */
    uint32_t *members;               /* functions by cycle, callers before their callees */
    uint32_t *queue;                 /* scratch, with room for every function */
    stack_table shortest;            /* by function */
} graph_shape;

/* Free it even if this fails. */
flame_status flm_graph_shape(const call_graph *graph, graph_shape *out);
void flm_graph_shape_free(graph_shape *shape);

static inline bool flm_is_in_cycle(const graph_shape *shape, graph_call call)
{
    return call.caller != OUTSIDE &&
           shape->functions[call.caller].cycle.start == shape->functions[call.callee].cycle.start;
}

#endif
