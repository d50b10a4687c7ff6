/* The layer that turns UTF-16, as Windows shells write it, into UTF-8. */
#include "base/unicode.h"
#include "common/str.h"
#include "io/stream.h"

enum { UNIT_BYTES = 2, PAIR_BYTES = 4, BYTE_ORDER_MARK = 0xFEFF, SAMPLE_UNITS = 8 };

typedef struct utf16_stream {
    byte_stream stream;
    stream_feed feed;
    bool big_endian;
} utf16_stream;

static uint32_t unit_at(flame_str bytes, size_t index, bool big_endian)
{
    const unsigned char *unit = (const unsigned char *)bytes.data + index * UNIT_BYTES;
    return (uint32_t)unit[!big_endian] << 8 | unit[big_endian];
}

/* With no mark to tell, the text has to open with a few ASCII characters. */
static bool looks_like_utf16(flame_str bytes, bool big_endian)
{
    size_t units = flm_min_size(bytes.len / UNIT_BYTES, SAMPLE_UNITS);
    if (units && unit_at(bytes, 0, big_endian) == BYTE_ORDER_MARK)
        return true;
    for (size_t i = 0; i < units; i++) {
        uint32_t unit = unit_at(bytes, i, big_endian);
        if (unit > '~' || (unit < ' ' && unit != '\t' && unit != '\r' && unit != '\n'))
            return false;
    }
    return units >= 3;
}

static uint32_t take_character(flame_str *bytes, bool big_endian)
{
    uint32_t character = REPLACEMENT_CHARACTER;
    size_t len = flm_min_size(bytes->len, UNIT_BYTES);
    if (len == UNIT_BYTES) {
        uint32_t first = unit_at(*bytes, 0, big_endian);
        uint32_t second = bytes->len >= PAIR_BYTES ? unit_at(*bytes, 1, big_endian) : 0;
        if ((first & 0xF800) != 0xD800) {
            character = first;
        } else if (first < 0xDC00 && (second & 0xFC00) == 0xDC00) {
            character = 0x10000 + ((first & 0x3FF) << 10 | (second & 0x3FF));
            len = PAIR_BYTES;
        }
    }
    *bytes = flm_str_from(*bytes, len);
    return character;
}

static flame_status read_utf16(byte_stream *stream, char *buffer, size_t capacity, size_t *got,
                               flame_error *err)
{
    utf16_stream *self = (utf16_stream *)stream;
    for (*got = 0; *got + UTF8_MAX_BYTES <= capacity;) {
        if (self->feed.pending.len < PAIR_BYTES)
            TRY(flm_feed_fill(&self->feed, PAIR_BYTES, err));
        if (self->feed.pending.len == 0)
            break;
        uint32_t character = take_character(&self->feed.pending, self->big_endian);
        /* Files that were joined have a mark each. */
        if (character != BYTE_ORDER_MARK)
            *got += flm_utf8_encode(character, buffer + *got);
    }
    return FLAME_OK;
}

static void close_utf16(byte_stream *stream)
{
    utf16_stream *self = (utf16_stream *)stream;
    flm_feed_close(&self->feed);
    flm_free(self->feed.ctx, self, 1, sizeof *self);
}

flame_status flm_utf16_stream(stream_feed *feed, byte_stream **out, flame_error *err)
{
    (void)err;
    *out = NULL;
    bool big_endian = looks_like_utf16(feed->pending, true);
    if (!big_endian && !looks_like_utf16(feed->pending, false))
        return FLAME_OK;
    utf16_stream *self = flm_alloc(feed->ctx, 1, sizeof *self);
    if (!self)
        return FLAME_ERR_MEMORY;
    *self =
        (utf16_stream){{.read = read_utf16, .close = close_utf16}, flm_feed_take(feed), big_endian};
    *out = &self->stream;
    return FLAME_OK;
}
