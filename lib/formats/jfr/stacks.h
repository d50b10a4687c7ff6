/* The stacks of a chunk, as frames and nodes of the tree. */
#ifndef FLM_JFR_STACKS_H
#define FLM_JFR_STACKS_H

#include "formats/jfr/chunk.h"
#include "names/tidy.h"
#include "tree/tree.h"

typedef struct jfr_stacks {
    jfr_chunk *chunk;
    flame_tree *tree;
    bool has_native_frames; /* async-profiler's: "Native" is then C, and not a method of Java's */
    id_map frames;          /* by method, kind and line */
    frame_list stack;
    byte_buffer text;
} jfr_stacks;

/* Call it once a chunk's pools are indexed. */
flame_status flm_jfr_stacks_begin(jfr_stacks *self);
void flm_jfr_stacks_free(jfr_stacks *self);

/* A constant of a stack trace then has its node as `memo[0]`, unless the tree is in time order. */
flame_status flm_jfr_place(jfr_stacks *self, jfr_constant *trace, flame_node_id *out);
static inline bool flm_jfr_is_truncated(const jfr_constant *trace)
{
    return trace->memo[1] == true;
}

/* Moves `node` on to a call of a method. */
flame_status flm_jfr_descend(jfr_stacks *self, const jfr_constant *method, flame_node_id *node);

#endif
