/* The layer that turns UTF-16 with a byte order mark, as Windows shells write it, into UTF-8. */
#include "api/error.h"
#include "io/stream.h"
#include "primitives/str.h"

#include <errno.h>
#include <iconv.h>

enum { LONGEST_CHARACTER_BYTES = 4 };

typedef struct utf16_stream {
    byte_stream stream;
    stream_feed feed;
    iconv_t converter;
    uint64_t offset; /* of the next byte to convert */
} utf16_stream;

static flame_status read_utf16(byte_stream *stream, char *buffer, size_t capacity, size_t *got,
                               flame_error *err)
{
    utf16_stream *self = (utf16_stream *)stream;
    flame_str *pending = &self->feed.pending;
    TRY(flm_feed_fill(&self->feed, LONGEST_CHARACTER_BYTES, err));
    char *next = (char *)pending->data;
    size_t left = pending->len;
    size_t room = capacity;
    iconv(self->converter, &next, &left, &buffer, &room);
    self->offset += pending->len - left;
    *pending = (flame_str){next, left};
    *got = capacity - room;
    if (*got > 0 || left == 0)
        return FLAME_OK;
    flm_error(err, FLAME_ERR_FORMAT, "the UTF-16 text %s",
              errno == EINVAL ? "is cut short in the middle of a character"
                              : "has half of a surrogate pair");
    err->offset = self->offset + 1;
    return FLAME_ERR_FORMAT;
}

static void close_utf16(byte_stream *stream)
{
    utf16_stream *self = (utf16_stream *)stream;
    iconv_close(self->converter);
    flm_feed_close(&self->feed);
    flm_free(self->feed.ctx, self, 1, sizeof *self);
}

flame_status flm_utf16_stream(stream_feed *feed, byte_stream **out, flame_error *err)
{
    *out = NULL;
    bool is_big_endian = flm_str_starts(feed->pending, "\xFE\xFF");
    if (!is_big_endian && !flm_str_starts(feed->pending, "\xFF\xFE"))
        return FLAME_OK;
    iconv_t converter = iconv_open("UTF-8", is_big_endian ? "UTF-16BE" : "UTF-16LE");
    if ((intptr_t)converter == -1)
        return flm_error(err, FLAME_ERR_UNSUPPORTED,
                         "this system's iconv cannot convert UTF-16; save the file as UTF-8");
    utf16_stream *self = flm_alloc(feed->ctx, 1, sizeof *self);
    if (!self) {
        iconv_close(converter);
        return FLAME_ERR_MEMORY;
    }
    *self = (utf16_stream){.stream = {.read = read_utf16, .close = close_utf16},
                           .feed = flm_feed_take(feed),
                           .converter = converter};
    *out = &self->stream;
    return FLAME_OK;
}
