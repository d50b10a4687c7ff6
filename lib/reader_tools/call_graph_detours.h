/*
 * The heavy calls of each cycle, and the ways to them. In a deep recursion most stacks pass through
 * such calls again and again, which a climb that takes each call once would miss.
 */
#ifndef FLM_READER_TOOLS_CALL_GRAPH_DETOURS_H
#define FLM_READER_TOOLS_CALL_GRAPH_DETOURS_H

#include "reader_tools/call_graph_shape.h"

enum { MOST_GOALS = 24 };

/* A function's part in the detours of its cycle. FLAME_NONE stands for no call. */
typedef struct detour_plan {
    /* Only in the cycle's first member: the heaviest call into it, then its own, heaviest first. */
    uint32_t goals[MOST_GOALS];
    uint32_t goal_count;
    uint32_t toward[MOST_GOALS]; /* the call to climb by, to get to that goal and take it */
} detour_plan;

/* Fills a zeroed plan for each function, by the weights of the first metric. */
flame_status flm_graph_plan_detours(const graph_shape *shape, detour_plan *plans);

#endif
