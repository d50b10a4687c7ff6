/* Opening an input, and moving bytes and lines through its buffer. */
#include "io/input.h"

/* Enough to recognise any encoding. A profile that was gzipped twice still opens. */
enum { SIGNATURE_BYTES = 16, MAX_GZIP_LAYERS = 2 };
/* Small blocks are copied as they grow, so they grow in big steps. */
enum { GROWS_FAST_BELOW = 1 << 20 };

typedef flame_status (*layer_fn)(stream_feed *feed, byte_stream **out, flame_error *err);

static flame_status add_layer(stream_feed *feed, layer_fn make, flame_error *err)
{
    byte_stream *layer;
    TRY(flm_feed_fill(feed, SIGNATURE_BYTES, err));
    TRY(make(feed, &layer, err));
    if (layer)
        feed->below = layer;
    return FLAME_OK;
}

static flame_status open_layers(stream_feed *feed, const flame_source *source, flame_error *err)
{
    if (source->data && !source->progress)
        feed->pending = (flame_str){source->data, source->len};
    else
        TRY(flm_source_stream(feed->ctx, source, &feed->below, err));
    for (int i = 0; i < MAX_GZIP_LAYERS; i++)
        TRY(add_layer(feed, flm_gunzip_stream, err));
    return add_layer(feed, flm_utf16_stream, err);
}

static void forget_breaks(flame_input *in)
{
    in->scanned_to = in->cursor;
    in->next_break = in->break_count = 0;
}

static flame_status settle_text(flame_input *in)
{
    flame_str head;
    TRY(flame_input_peek(in, INPUT_HEAD_BYTES, &head));
    head.len = flm_min_size(head.len, INPUT_HEAD_BYTES);
    if (flm_str_starts(head, UTF8_BYTE_ORDER_MARK))
        flame_input_skip(in, strlen(UTF8_BYTE_ORDER_MARK));
    if (!memchr(head.data, '\n', head.len) && memchr(head.data, '\r', head.len))
        in->line_end = '\r';
    return FLAME_OK;
}

flame_status flm_input_new(stream_feed *feed, const flame_source *source, input_settings settings,
                           flame_error *err, flame_input **out)
{
    flame_input *in = *out = flm_alloc_zeroed(feed->ctx, 1, sizeof *in);
    if (!in) {
        flm_feed_close(feed);
        return FLAME_ERR_MEMORY;
    }
    in->home = feed->ctx;
    in->settings = settings;
    flm_input_count_memory(in);
    in->source = source;
    in->name = flm_source_name(source);
    in->err = err;
    in->line_end = '\n';
    in->buffer = feed->buffer;
    in->stream = feed->below;
    in->drained = !feed->below;
    in->cursor = feed->pending.data;
    in->end = in->cursor + feed->pending.len;
    in->end_offset = feed->pending.len;
    forget_breaks(in);
    return FLAME_OK;
}

flame_status flm_input_open(const flame_context *ctx, const flame_source *source,
                            input_settings settings, flame_error *err, flame_input **out)
{
    *out = NULL;
    stream_feed feed = {.ctx = ctx, .pending = STR("")};
    flame_status status = open_layers(&feed, source, err);
    if (status != FLAME_OK) {
        flm_feed_close(&feed);
        if (err->status != FLAME_OK)
            flm_error_locate(err, flm_source_name(source), 0, 0);
        return status;
    }
    TRY(flm_input_new(&feed, source, settings, err, out));
    (*out)->size = feed.below ? feed.below->size : feed.buffer.items ? 0 : feed.pending.len;
    status = settle_text(*out);
    if (status != FLAME_OK) {
        flm_input_close(*out);
        *out = NULL;
    }
    return status;
}

flame_status flm_input_head(flame_input *in, flame_str *head)
{
    if (in->whole)
        *head = (flame_str){in->whole->cursor, (size_t)(in->whole->end - in->whole->cursor)};
    else
        TRY(flame_input_peek(in, INPUT_HEAD_BYTES, head));
    head->len = flm_min_size(head->len, INPUT_HEAD_BYTES);
    return FLAME_OK;
}

void flm_input_close(flame_input *in)
{
    if (!in)
        return;
    if (in->stream)
        in->stream->close(in->stream);
    VECTOR_FREE(in->home, &in->buffer);
    VECTOR_FREE(in->home, &in->warnings);
    flm_free(in->home, in, 1, sizeof *in);
}

/* Moves the bytes at hand to the front, with room after them. Growth stops just past `limit`. */
static flame_status make_room(flame_input *in, size_t limit)
{
    byte_buffer *buffer = &in->buffer;
    size_t held = (size_t)(in->end - in->cursor);
    size_t scanned = (size_t)(in->scanned_to - in->cursor);
    if (held && in->cursor != buffer->items)
        memmove(buffer->items, in->cursor, held);

    flame_status status = FLAME_OK;
    if (buffer->capacity - held < STREAM_BLOCK_BYTES / 2) {
        size_t capacity =
            flm_max_size(flm_min_size(held < GROWS_FAST_BELOW ? 8 * held : 2 * held, limit), held) +
            STREAM_BLOCK_BYTES;
        char *items = flame_realloc(in->home, buffer->items, buffer->capacity, capacity);
        if (items)
            *buffer = (byte_buffer){items, 0, capacity};
        else
            status = FLAME_ERR_MEMORY;
    }
    if (buffer->items) {
        in->cursor = buffer->items;
        in->scanned_to = in->cursor + scanned;
        in->end = in->cursor + held;
    }
    return status;
}

static size_t read_stream(flame_input *in, char *buffer, size_t capacity)
{
    flame_error cause = {0};
    size_t got = 0;
    flame_status status = in->stream->read(in->stream, buffer, capacity, &got, &cause);
    if (status != FLAME_OK) {
        input_place place = {.offset = cause.offset};
        if (status == FLAME_ERR_FORMAT && !place.offset)
            place.offset = in->end_offset + 1;
        flm_input_fail_by(in, place, status, &cause);
        return 0;
    }
    in->end_offset += got;
    in->drained = got == 0;
    return got;
}

static flame_status read_more(flame_input *in, size_t limit)
{
    if (make_room(in, limit) != FLAME_OK)
        return flame_input_fail(in, FLAME_ERR_MEMORY, NULL);
    size_t held = (size_t)(in->end - in->cursor);
    size_t room = flm_min_size(in->buffer.capacity - held, STREAM_BLOCK_BYTES);
    in->end += read_stream(in, in->buffer.items + held, room);
    return in->status;
}

flame_status flame_input_peek(flame_input *in, size_t at_least, flame_str *out)
{
    if (!in || !out)
        return FLAME_ERR_ARGUMENT;
    *out = STR("");
    forget_breaks(in);
    size_t limit = flm_max_size(in->settings.max_input, INPUT_HEAD_BYTES);
    for (;;) {
        TRY(in->status);
        size_t held = (size_t)(in->end - in->cursor);
        if (flm_min_size(held, at_least) > limit)
            return flm_input_fail_at(in, (input_place){0}, FLAME_ERR_LIMIT,
                                     "more than %zu bytes would have to be held at once; "
                                     "raise `max-input` to allow that",
                                     limit);
        if (held >= at_least || in->drained) {
            *out = (flame_str){in->cursor, held};
            return FLAME_OK;
        }
        TRY(read_more(in, limit));
    }
}

void flame_input_skip(flame_input *in, size_t len)
{
    if (!in)
        return;
    in->cursor += flm_min_size(len, (size_t)(in->end - in->cursor));
    forget_breaks(in);
}

static flame_status check_line_length(flame_input *in, const char *reaches)
{
    if ((size_t)(reaches - in->cursor) <= in->settings.max_line)
        return FLAME_OK;
    in->line++;
    return flm_input_fail(in, FLAME_ERR_LIMIT,
                          "the line is longer than %zu bytes; raise `max-line` to allow that",
                          in->settings.max_line);
}

static void take_unended_line(flame_input *in, flame_str *line)
{
    *line = (flame_str){in->cursor, (size_t)(in->end - in->cursor)};
    in->ended_mid_line = line->data[line->len - 1] != '\r';
    while (line->len && line->data[line->len - 1] == '\r')
        line->len--;
    in->cursor = in->end;
    in->line++;
}

/* Scans the next `len` bytes. Where lines are long, memchr gets to the next end sooner. */
static void scan_on(flame_input *in, size_t len)
{
    enum { LONG_LINE_BYTES = 256 };
    size_t seen = (size_t)(in->scanned_to - in->cursor);
    in->scan_base = in->scanned_to;
    in->next_break = 0;
    if (in->lines_are_long) {
        const char *found = memchr(in->scan_base, in->line_end, len);
        len = found ? (size_t)(found - in->scan_base) + 1 : len;
        in->breaks[0] = (uint16_t)(len - 1);
        in->break_count = found != NULL;
    } else {
        in->break_count = flm_scanner(0)(in->scan_base, len, in->line_end, in->breaks);
    }
    in->lines_are_long = seen + len > LONG_LINE_BYTES * in->break_count;
    in->scanned_to += len;
}

bool flm_input_find_breaks(flame_input *in, flame_str *last_line)
{
    *last_line = (flame_str){0};
    while (in->status == FLAME_OK && check_line_length(in, in->scanned_to) == FLAME_OK) {
        size_t len = flm_min_size((size_t)(in->end - in->scanned_to), SCAN_BYTES);
        if (len) {
            scan_on(in, len);
            if (in->break_count)
                return check_line_length(in, in->scan_base + in->breaks[0]) == FLAME_OK;
        } else if (!in->drained) {
            read_more(in, in->settings.max_line);
        } else {
            if (in->cursor != in->end)
                take_unended_line(in, last_line);
            break;
        }
    }
    return false;
}

flame_status flame_input_line(flame_input *in, flame_str *out)
{
    if (!in || !out)
        return FLAME_ERR_ARGUMENT;
    flm_input_line(in, out);
    return in->status;
}

bool flm_input_ended_mid_line(const flame_input *in)
{
    return in->ended_mid_line;
}

const char *flame_input_path(const flame_input *in)
{
    return in ? in->source->path : NULL;
}

flame_status flame_input_progress(flame_input *in)
{
    if (!in)
        return FLAME_ERR_ARGUMENT;
    const flame_source *source = in->source;
    in->unreported_work = 0;
    if (in->status == FLAME_OK && source->progress && source->progress(source->user, 0, 0) != 0)
        flm_input_fail_at(in, (input_place){0}, FLAME_ERR_CALLBACK, PROGRESS_CANCELLED);
    return in->status;
}
