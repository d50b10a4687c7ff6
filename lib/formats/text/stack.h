/* The stack being read, in a format that has one frame a line with the leaf first. */
#ifndef FLM_TEXT_STACK_H
#define FLM_TEXT_STACK_H

#include "formats/text/line_cache.h"
#include "formats/text/names.h"
#include "formats/text/stack_queue.h"
#include "formats/text/window.h"
#include "io/input.h"

enum { MAX_GUESSES = 448 };

typedef struct text_stack {
    flame_input *in;
    flame_tree *tree;
    name_tidier tidier;
    VECTOR(flame_frame_id) frames; /* leaf first */

    line_window lines;
    uint8_t variant; /* the reader changes it whenever the same line would mean other frames */
    line_cache cache;
    cache_place guesses[MAX_GUESSES]; /* for the noted lines of the window */
    line_cache symbols; /* for leaves and new lines, by the text that `symbol` is given */
    byte_buffer symbol;

    stack_queue queue;
    bool counts_samples; /* each stack also adds 1 to metric 1 */
} text_stack;

text_stack flm_stack(const flame_args *args, flame_input *in, flame_tree *tree);
void flm_stack_free(text_stack *stack);

/* Takes the next line that the cache does not know, and pushes the frames of those before it.
 * Otherwise like flm_window_line(). */
bool flm_stack_next_line(text_stack *stack, flame_str *line);

/* Caches the line last taken as the frames from index `first` on. */
flame_status flm_stack_remember_line(text_stack *stack, size_t first);

flame_status flm_stack_push_id(text_stack *stack, flame_frame_id frame);

/* Pushes a frame as it is. */
flame_status flm_stack_push(text_stack *stack, const flame_frame *frame);

/* Pushes a frame with its name tidied, or several if the name is "caller->inlined". Any
 * qualifier must be the frame's module. */
flame_status flm_stack_push_symbol(text_stack *stack, flame_frame frame, spelling how);

/* Finds or makes the stack's node, and empties the stack. */
flame_status flm_stack_finish(text_stack *stack, flame_node_id *out);

/* Adds the stack with its weight, and empties it. It may reach the tree only with a flush. */
flame_status flm_stack_add(text_stack *stack, uint32_t metric, decimal weight);
flame_status flm_stack_flush(text_stack *stack);

#endif
