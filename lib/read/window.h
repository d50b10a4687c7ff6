/* Takes lines off an input, but knows hundreds of them in advance. */
#ifndef FLM_READ_WINDOW_H
#define FLM_READ_WINDOW_H

#include "io/input.h"

enum { WINDOW_LINES = 1024 };

/* Zero-initialise it and set `in`, which is then read through the window alone. */
typedef struct line_window {
    flame_input *in;
    flame_str bytes; /* those that the input has at hand */
    size_t next, count;
    uint16_t starts[WINDOW_LINES + SCAN_ROOM]; /* of `count` whole lines, and of what follows */
    size_t noted; /* the lines before this have a note, which is the user's to make */
    uint32_t notes[WINDOW_LINES + SCAN_ROOM];
} line_window;

/* A line with its end. */
static inline flame_str flm_window_raw(const line_window *window, size_t index)
{
    size_t start = window->starts[index];
    return (flame_str){window->bytes.data + start, window->starts[index + 1] - start};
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

bool flm_window_move(line_window *window, flame_str *line);

/* As flm_input_line(), but the line lasts only until the next call. */
static inline bool flm_window_line(line_window *window, flame_str *line)
{
    if (UNLIKELY(window->next == window->count))
        return flm_window_move(window, line);
    *line = flm_window_text(window, window->next);
    flm_window_skip(window, 1);
    return true;
}

/* The next `len` bytes, or as many as there are. The line last taken does not outlast this. */
flame_status flm_window_peek(line_window *window, size_t len, flame_str *out);

#endif
