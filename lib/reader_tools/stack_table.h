/* Stacks that a format stores as a table, in which each is another stack and one more frame. */
#ifndef FLM_READER_TOOLS_STACK_TABLE_H
#define FLM_READER_TOOLS_STACK_TABLE_H

#include "io/input.h"
#include "tree/tree.h"

/* The reader sets the first two fields, and zeroes the rest. */
typedef struct stack_entry {
    uint32_t parent;      /* an index, or FLAME_NONE */
    flame_frame_id frame; /* FLAME_NONE for a made-up root */
    uint32_t depth;
    flame_node_id place, base; /* in the tree, once it is there; `base` counts from 1 */
} stack_entry;

/* Set the first two fields, and zero the rest. */
typedef struct stack_table {
    flame_input *in;
    flame_tree *tree;
    VECTOR(stack_entry) entries;
    VECTOR(uint32_t) trail; /* a way from an entry towards the root */
    VECTOR(uint32_t) open;  /* in time order: the last stack */
} stack_table;

/* Once all parents are set and in range. `*cyclic` is an entry that is part of a cycle, or
 * FLAME_NONE. */
flame_status flm_stack_table_check(stack_table *table, uint32_t *cyclic);

/* The node of a stack below `base`. In time order, what it shares with the last one goes on. */
flame_status flm_stack_table_place(stack_table *table, flame_node_id base, uint32_t index,
                                   flame_node_id *out);

void flm_stack_table_free(stack_table *table);

#endif
