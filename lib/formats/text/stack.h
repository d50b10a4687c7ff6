/* The stack being read, in a format that has one frame a line with the leaf first. */
#ifndef FLM_TEXT_STACK_H
#define FLM_TEXT_STACK_H

#include "formats/text/line_cache.h"
#include "formats/text/stack_queue.h"
#include "io/input.h"
#include "names/tidy.h"

/* Little enough to stay in the processor's nearest cache while its lines are worked on. */
enum { WINDOW_BYTES = 16 * 1024 };

/* Zero-initialise it and set `in`, which is then read through the window alone. */
typedef struct line_window {
    flame_input *in;
    flame_str bytes; /* those that the input has at hand */
    size_t next, count;
    size_t noted_from, noted_to; /* lines that the user keeps notes on; none after a move */
    /* Where each of `count` whole lines has its last byte, after an entry of -1. */
    uint16_t ends[1 + WINDOW_BYTES + SCAN_SLACK];
} line_window;

static inline size_t flm_window_start(const line_window *window, size_t index)
{
    return (size_t)((int16_t)window->ends[index] + 1);
}

/* A line with its end. */
static inline flame_str flm_window_raw(const line_window *window, size_t index)
{
    size_t start = flm_window_start(window, index);
    return (flame_str){window->bytes.data + start, flm_window_start(window, index + 1) - start};
}

static inline flame_str flm_window_text(const line_window *window, size_t index)
{
    flame_str text = flm_window_raw(window, index);
    text.len--;
    while (UNLIKELY(text.len && text.data[text.len - 1] == '\r'))
        text.len--;
    return text;
}

static inline void flm_window_skip(line_window *window, size_t lines)
{
    window->next += lines;
    window->in->line += lines;
}

/* Moves on, once all lines are taken. False if the input has no whole line at hand. */
bool flm_window_move(line_window *window);

/* As flm_input_line(), but the line lasts only until the next call. */
static inline bool flm_window_line(line_window *window, flame_str *line)
{
    /* The input sees to a line that is not at hand yet, is too long, or has no end. */
    if (UNLIKELY(window->next == window->count) && !flm_window_move(window))
        return flm_input_line(window->in, line);
    *line = flm_window_text(window, window->next);
    flm_window_skip(window, 1);
    return true;
}

/* The next `len` bytes, or as many as there are. The line last taken does not outlast this. */
flame_status flm_window_peek(line_window *window, size_t len, flame_str *out);

enum { MAX_GUESSES = 448 };

typedef struct text_stack {
    flame_input *in;
    flame_tree *tree;
    name_tidier tidier;
    frame_list frames;      /* leaf first */
    sample_context context; /* of the stack, for the reader to set */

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

/* Adds the stack with its weight, and empties it. It may reach the tree only with a flush. */
flame_status flm_stack_add(text_stack *stack, uint32_t metric, decimal weight);
flame_status flm_stack_flush(text_stack *stack);

#endif
