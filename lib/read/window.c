#include "read/window.h"

/* Hands the lines not yet taken back to the input. */
static void close_window(line_window *window)
{
    flame_input_skip(window->in, window->starts[window->next]);
    window->bytes.len = window->next = window->count = window->noted = 0;
}

static void find_lines(line_window *window)
{
    const flame_input *in = window->in;
    scan_fn scan = flm_scanner(0);
    size_t len = flm_min_size(window->bytes.len, flm_min_size(UINT16_MAX, in->settings.max_line));
    for (size_t at = 0; at < len && window->count < WINDOW_LINES; at += SCAN_BYTES) {
        uint16_t *found = window->starts + window->count + 1;
        size_t count =
            scan(window->bytes.data + at, flm_min_size(len - at, SCAN_BYTES), in->line_end, found);
        for (size_t i = 0; i < count; i++)
            found[i] = (uint16_t)(found[i] + at + 1);
        window->count += count;
    }
}

bool flm_window_move(line_window *window, flame_str *line)
{
    close_window(window);
    if (flame_input_peek(window->in, 0, &window->bytes) == FLAME_OK)
        find_lines(window);
    if (window->count == 0) {
        /* The input sees to a line that is not at hand yet, is too long, or has no end. */
        window->bytes.len = 0;
        return flm_input_line(window->in, line);
    }
    *line = flm_window_text(window, 0);
    flm_window_skip(window, 1);
    return true;
}

flame_status flm_window_peek(line_window *window, size_t len, flame_str *out)
{
    if (window->bytes.len - window->starts[window->next] >= len) {
        *out = flm_str_from(window->bytes, window->starts[window->next]);
    } else {
        close_window(window);
        TRY(flame_input_peek(window->in, len, out));
    }
    out->len = flm_min_size(out->len, len);
    return FLAME_OK;
}
