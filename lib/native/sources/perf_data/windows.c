#include "sources/perf_data/windows.h"

enum { WINDOW_BYTES = 128 * 1024 };

/* The window that an offset lies in, or else follows closely; or NULL. */
static record_window *nearest(record_windows *self, uint64_t offset)
{
    enum { LONGEST_GAP = 4096 }; /* of small records */
    record_window *found = NULL;
    for (record_window *each = self->all; each < self->all + WINDOWS; each++) {
        if (offset - each->start < each->len)
            return each;
        if (each->len && offset - each->start < each->len + LONGEST_GAP)
            found = each;
    }
    return found;
}

static flame_status slide(record_windows *self, record_window *window, uint64_t offset, size_t size)
{
    if (!window->bytes)
        window->bytes = flm_alloc(flame_input_context(self->in), WINDOW_BYTES, 1);
    if (!window->bytes)
        return FLAME_ERR_MEMORY;
    /* It grows as its run goes on, so that little is read in vain. */
    size_t wanted = flm_min_size(size + 2 * window->len, WINDOW_BYTES);
    window->start = offset;
    TRY(flame_input_read_at(self->in, offset, window->bytes, wanted, &window->len));
    return window->len < size ? FLAME_ERR_FORMAT : FLAME_OK;
}

flame_status flm_read_record_again(void *windows, uint64_t offset, uint16_t size,
                                   const char **bytes)
{
    record_windows *self = windows;
    record_window *window = nearest(self, offset);
    if (!window) {
        window = &self->all[self->opened++ % WINDOWS];
        window->len = 0;
    }
    if (!window->len || offset - window->start + size > window->len)
        TRY(slide(self, window, offset, size));
    *bytes = window->bytes + (offset - window->start);
    return flm_record_at(*bytes).header.size == size ? FLAME_OK : FLAME_ERR_FORMAT;
}

void flm_windows_free(const flame_context *ctx, record_windows *self)
{
    for (size_t i = 0; i < WINDOWS; i++)
        flm_free(ctx, self->all[i].bytes, WINDOW_BYTES, 1);
}
