#include "api/error.h"
#include "api/untracked.h"
#include "io/output.h"
#include "io/stream.h"
#include "primitives/str.h"

static bool starts_member(flame_str bytes)
{
    return flm_str_starts(bytes, "\x1F\x8B");
}

#if FLAME_WITH_ZLIB

#define ZLIB_CONST
#include <zlib.h>

#ifdef FLAME_WITH_ISAL
#include <isa-l/igzip_lib.h>
#endif

enum {
    GZIP_WINDOW = MAX_WBITS + 16,
    MEMORY_LEVEL = 8,
    LARGEST_STEP = 1 << 30,
    DEFLATED_BLOCK_BYTES = 64 * 1024
};

static voidpf allocate(voidpf ctx, uInt count, uInt size)
{
    return flm_untracked_resize(ctx, NULL, (size_t)count * size);
}

static void release(voidpf ctx, voidpf block)
{
    (void)ctx;
    flm_untracked_free(block);
}

static z_stream zlib_state(const flame_context *ctx)
{
    return (z_stream){.zalloc = allocate, .zfree = release, .opaque = (voidpf)ctx};
}

typedef struct gunzip_stream {
    byte_stream stream;
    stream_feed feed;
    z_stream zlib;
    bool between_members;
#ifdef FLAME_WITH_ISAL
    bool past_header;
    struct inflate_state isal;
#endif
} gunzip_stream;

#ifdef FLAME_WITH_ISAL

/* As inflate(). zlib reads each header, since ISA-L 2.30 mishandles one that comes in pieces. */
static int inflate_with_isal(gunzip_stream *self)
{
    z_stream *zlib = &self->zlib;
    struct inflate_state *isal = &self->isal;
    if (!self->past_header) {
        enum { AT_BLOCK_START = 128 };
        int result = inflate(zlib, Z_BLOCK);
        self->past_header = result == Z_OK && (zlib->data_type & AT_BLOCK_START);
        isal_inflate_init(isal);
        isal->crc_flag = ISAL_GZIP_NO_HDR_VER;
        return result;
    }
    isal->next_in = (uint8_t *)zlib->next_in;
    isal->avail_in = zlib->avail_in;
    isal->next_out = zlib->next_out;
    isal->avail_out = zlib->avail_out;
    int result = isal_inflate(isal);
    bool has_advanced = isal->next_in != zlib->next_in || isal->next_out != zlib->next_out;
    zlib->next_in = isal->next_in;
    zlib->next_out = isal->next_out;
    if (result != ISAL_DECOMP_OK)
        return Z_DATA_ERROR;
    self->past_header = isal->block_state != ISAL_BLOCK_FINISH;
    return !self->past_header ? Z_STREAM_END : has_advanced ? Z_OK : Z_BUF_ERROR;
}

#endif

static int inflate_some(gunzip_stream *self)
{
#ifdef FLAME_WITH_ISAL
    return inflate_with_isal(self);
#else
    return inflate(&self->zlib, Z_NO_FLUSH);
#endif
}

/* After a member comes another, or padding with zeros, or the end. */
static flame_status find_next_member(gunzip_stream *self, flame_error *err)
{
    flame_str *pending = &self->feed.pending;
    for (;;) {
        TRY(flm_feed_fill(&self->feed, 2, err));
        if (pending->len == 0)
            return FLAME_OK;
        if (pending->data[0] != '\0' && pending->data[0] != '\n' && pending->data[0] != '\r')
            break;
        *pending = flm_str_from(*pending, 1);
    }
    if (!starts_member(*pending))
        return flm_error(err, FLAME_ERR_FORMAT, "other data follows the end of the gzip stream");
    inflateReset(&self->zlib);
    self->between_members = false;
    return FLAME_OK;
}

static flame_status read_gunzip(byte_stream *stream, char *buffer, size_t capacity, size_t *got,
                                flame_error *err)
{
    gunzip_stream *self = (gunzip_stream *)stream;
    z_stream *zlib = &self->zlib;
    flame_str *pending = &self->feed.pending;
    for (*got = 0; *got == 0; *got = (size_t)((char *)zlib->next_out - buffer)) {
        if (self->between_members)
            TRY(find_next_member(self, err));
        if (self->between_members)
            break;
        TRY(flm_feed_fill(&self->feed, 1, err));

        zlib->next_in = (const Bytef *)pending->data;
        zlib->avail_in = (uInt)flm_min_size(pending->len, LARGEST_STEP);
        zlib->next_out = (Bytef *)buffer;
        zlib->avail_out = (uInt)flm_min_size(capacity, LARGEST_STEP);
        int result = inflate_some(self);
        *pending = flm_str_from(*pending, (size_t)((const char *)zlib->next_in - pending->data));

        if (result == Z_MEM_ERROR)
            return FLAME_ERR_MEMORY;
        if (result == Z_BUF_ERROR)
            return flm_error(err, FLAME_ERR_FORMAT, "the gzip stream is cut short");
        if (result != Z_OK && result != Z_STREAM_END)
            return flm_error(err, FLAME_ERR_FORMAT, "the gzip stream is damaged");
        self->between_members = result == Z_STREAM_END;
    }
    return FLAME_OK;
}

static void close_gunzip(byte_stream *stream)
{
    gunzip_stream *self = (gunzip_stream *)stream;
    inflateEnd(&self->zlib);
    flm_feed_close(&self->feed);
    flm_free(self->feed.ctx, self, 1, sizeof *self);
}

flame_status flm_gunzip_stream(stream_feed *feed, byte_stream **out, flame_error *err)
{
    (void)err;
    *out = NULL;
    if (!starts_member(feed->pending))
        return FLAME_OK;
    gunzip_stream *self = flm_alloc_zeroed(feed->ctx, 1, sizeof *self);
    if (!self)
        return FLAME_ERR_MEMORY;
    self->stream = (byte_stream){.read = read_gunzip, .close = close_gunzip};
    self->zlib = zlib_state(feed->ctx);
    if (inflateInit2(&self->zlib, GZIP_WINDOW) != Z_OK) {
        flm_free(feed->ctx, self, 1, sizeof *self);
        return FLAME_ERR_MEMORY;
    }
    self->feed = flm_feed_take(feed);
    *out = &self->stream;
    return FLAME_OK;
}

struct deflater {
    const flame_context *ctx;
    z_stream zlib;
    Bytef block[DEFLATED_BLOCK_BYTES];
};

flame_status flm_deflater_new(const flame_context *ctx, int level, deflater **out, flame_error *err)
{
    (void)err;
    deflater *self = flm_alloc(ctx, 1, sizeof *self);
    if (!self)
        return FLAME_ERR_MEMORY;
    self->ctx = ctx;
    self->zlib = zlib_state(ctx);
    if (deflateInit2(&self->zlib, level, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK) {
        flm_free(ctx, self, 1, sizeof *self);
        return FLAME_ERR_MEMORY;
    }
    *out = self;
    return FLAME_OK;
}

void flm_deflater_free(deflater *self)
{
    if (!self)
        return;
    deflateEnd(&self->zlib);
    flm_free(self->ctx, self, 1, sizeof *self);
}

flame_status flm_deflate(deflater *self, flame_str bytes, bool is_last, flame_write_fn write,
                         void *user)
{
    z_stream *zlib = &self->zlib;
    zlib->next_in = (const Bytef *)bytes.data;
    zlib->avail_in = (uInt)bytes.len;
    do {
        zlib->next_out = self->block;
        zlib->avail_out = sizeof self->block;
        deflate(zlib, is_last ? Z_FINISH : Z_NO_FLUSH);
        size_t len = sizeof self->block - zlib->avail_out;
        if (len && write(user, self->block, len) != 0)
            return FLAME_ERR_CALLBACK;
    } while (zlib->avail_out == 0);
    return FLAME_OK;
}

#else

static flame_status refuse(flame_error *err)
{
    return flm_error(err, FLAME_ERR_UNSUPPORTED,
                     "this needs gzip, and the library was built with FLAME_WITH_ZLIB=OFF");
}

flame_status flm_gunzip_stream(stream_feed *feed, byte_stream **out, flame_error *err)
{
    *out = NULL;
    return starts_member(feed->pending) ? refuse(err) : FLAME_OK;
}

flame_status flm_deflater_new(const flame_context *ctx, int level, deflater **out, flame_error *err)
{
    (void)ctx, (void)level, (void)out;
    return refuse(err);
}

void flm_deflater_free(deflater *self)
{
    (void)self;
}

flame_status flm_deflate(deflater *self, flame_str bytes, bool is_last, flame_write_fn write,
                         void *user)
{
    (void)self, (void)bytes, (void)is_last, (void)write, (void)user;
    return FLAME_ERR_UNSUPPORTED;
}

#endif
