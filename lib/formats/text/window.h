/* Takes lines off an input, but knows hundreds of them in advance. */
#ifndef FLM_TEXT_WINDOW_H
#define FLM_TEXT_WINDOW_H

#include "io/input.h"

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

#endif
