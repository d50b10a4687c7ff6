#include "formats/text/stack.h"

static size_t bytes_taken(const line_window *window)
{
    return window->next ? flm_window_start(window, window->next) : 0;
}

/* Hands the lines not yet taken back to the input. */
static void close_window(line_window *window)
{
    flame_input_skip(window->in, bytes_taken(window));
    window->bytes.len = window->next = window->count = window->noted_to = 0;
}

bool flm_window_move(line_window *window)
{
    flame_input *in = window->in;
    flame_str bytes;
    close_window(window);
    if (flame_input_peek(in, 0, &bytes) != FLAME_OK || bytes.len == 0)
        return false;
    size_t len = flm_min_size(bytes.len, flm_min_size(WINDOW_BYTES, in->settings.max_line));
    window->ends[0] = UINT16_MAX;
    window->count = flm_scanner(0)(bytes.data, len, in->line_end, window->ends + 1);
    if (window->count)
        window->bytes = bytes;
    return window->count > 0;
}

flame_status flm_window_peek(line_window *window, size_t len, flame_str *out)
{
    if (window->bytes.len - bytes_taken(window) >= len) {
        *out = flm_str_from(window->bytes, bytes_taken(window));
    } else {
        close_window(window);
        TRY(flame_input_peek(window->in, len, out));
    }
    out->len = flm_min_size(out->len, len);
    return FLAME_OK;
}
