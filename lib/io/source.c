/* The lowest layer of an input: a file, memory or the caller's callback. */
#include "api/error.h"
#include "io/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct source_stream {
    byte_stream stream;
    const flame_context *ctx;
    const flame_source *source;
    int file; /* or -1 */
    uint64_t position;
    _Atomic uint64_t done; /* bytes read in all, from wherever */
} source_stream;

static flame_status report_progress(source_stream *self, size_t got, flame_error *err)
{
    const flame_source *source = self->source;
    if (got && source->progress &&
        source->progress(source->user, atomic_fetch_add(&self->done, got) + got, 0) != 0)
        return flm_error(err, FLAME_ERR_CALLBACK, PROGRESS_CANCELLED);
    return FLAME_OK;
}

static flame_status read_source_at(byte_stream *stream, uint64_t offset, char *buffer,
                                   size_t capacity, size_t *got, flame_error *err)
{
    source_stream *self = (source_stream *)stream;
    const flame_source *source = self->source;
    *got = 0;
    if (source->data) {
        *got = flm_min_size(capacity, source->len - (size_t)offset);
        memcpy(buffer, (const char *)source->data + offset, *got);
    } else if (source->read) {
        if (source->read(source->user, buffer, capacity, got) != 0 || *got > capacity)
            return flm_error(err, FLAME_ERR_CALLBACK, "the read callback failed");
    } else {
        ssize_t len;
        while ((len = stream->size ? pread(self->file, buffer, capacity, (off_t)offset)
                                   : read(self->file, buffer, capacity)) < 0) {
            if (errno != EINTR)
                return flm_error_os(err, errno, "read", "the file");
        }
        *got = (size_t)len;
    }
    return report_progress(self, *got, err);
}

static flame_status read_source(byte_stream *stream, char *buffer, size_t capacity, size_t *got,
                                flame_error *err)
{
    source_stream *self = (source_stream *)stream;
    TRY(read_source_at(stream, self->position, buffer, capacity, got, err));
    self->position += *got;
    return FLAME_OK;
}

static void close_source(byte_stream *stream)
{
    source_stream *self = (source_stream *)stream;
    if (self->file >= 0)
        close(self->file);
    flm_free(self->ctx, self, 1, sizeof *self);
}

static flame_status new_stream(const flame_context *ctx, const flame_source *source, int file,
                               byte_stream **out)
{
    source_stream *self = flm_alloc(ctx, 1, sizeof *self);
    if (!self) {
        if (file >= 0)
            close(file);
        return FLAME_ERR_MEMORY;
    }
    uint64_t size = source->data ? source->len : 0;
    struct stat info;
    if (file >= 0 && fstat(file, &info) == 0 && S_ISREG(info.st_mode))
        size = (uint64_t)info.st_size;
    *self =
        (source_stream){{read_source, close_source, read_source_at, size}, ctx, source, file, 0, 0};
    *out = &self->stream;
    return FLAME_OK;
}

flame_status flm_source_stream(const flame_context *ctx, const flame_source *source,
                               byte_stream **out, flame_error *err)
{
    int file = source->path ? open(source->path, O_RDONLY | O_CLOEXEC) : -1;
    if (source->path && file < 0)
        return flm_error_os(err, errno, "open", "the file");
    return new_stream(ctx, source, file, out);
}

flame_status flm_file_stream(const flame_context *ctx, int file, byte_stream **out)
{
    static const flame_source no_callbacks = {0};
    return file < 0 ? FLAME_ERR_IO : new_stream(ctx, &no_callbacks, file, out);
}

flame_status flm_feed_fill(stream_feed *feed, size_t at_least, flame_error *err)
{
    while (feed->pending.len < at_least && feed->below) {
        /* Any pending bytes are in the buffer, which keeps its size from here on. */
        TRY(VECTOR_RESERVE(feed->ctx, &feed->buffer, STREAM_BLOCK_BYTES));
        size_t kept = feed->pending.len;
        if (kept)
            memmove(feed->buffer.items, feed->pending.data, kept);
        feed->pending.data = feed->buffer.items;

        size_t got;
        TRY(feed->below->read(feed->below, feed->buffer.items + kept, STREAM_BLOCK_BYTES - kept,
                              &got, err));
        feed->pending.len += got;
        if (got == 0) {
            feed->below->close(feed->below);
            feed->below = NULL;
        }
    }
    return FLAME_OK;
}

void flm_feed_close(stream_feed *feed)
{
    if (feed->below)
        feed->below->close(feed->below);
    VECTOR_FREE(feed->ctx, &feed->buffer);
}

stream_feed flm_feed_take(stream_feed *feed)
{
    stream_feed taken = *feed;
    *feed = (stream_feed){.ctx = feed->ctx, .pending = {"", 0}};
    return taken;
}
