/* Layers of bytes beneath an input: the source, then gzip, then UTF-16. */
#ifndef FLM_IO_STREAM_H
#define FLM_IO_STREAM_H

#include "primitives/memory.h"

#include <libflame/read.h>

typedef struct byte_stream byte_stream;

/* The first member of each layer. */
struct byte_stream {
    /* Sets `*got` to 0 only at the end. `capacity` is at least 16. */
    flame_status (*read)(byte_stream *stream, char *buffer, size_t capacity, size_t *got,
                         flame_error *err);
    void (*close)(byte_stream *stream);
    /* Only where `size` is not 0. It is safe for threads, and does not move the stream. */
    flame_status (*read_at)(byte_stream *stream, uint64_t offset, char *buffer, size_t capacity,
                            size_t *got, flame_error *err);
    uint64_t size;
};

enum { STREAM_BLOCK_BYTES = 128 * 1024 };

static inline const char *flm_source_name(const flame_source *source)
{
    return source->name ? source->name : source->path ? source->path : "input";
}

/* Tells the source's progress callback of each block, leaving the total to whoever knows it. */
flame_status flm_source_stream(const flame_context *ctx, const flame_source *source,
                               byte_stream **out, flame_error *err);

#define PROGRESS_CANCELLED "the progress callback cancelled the read"

/* A stream of an open file, which it takes over, also if it fails. A `file` of -1 is FLAME_ERR_IO.
 */
flame_status flm_file_stream(const flame_context *ctx, int file, byte_stream **out);

/* What a decoding layer reads from: bytes that were already pulled, then the layer below. */
typedef struct stream_feed {
    const flame_context *ctx;
    flame_str pending;
    byte_buffer buffer;
    byte_stream *below; /* may be NULL */
} stream_feed;

/* Adds to `pending` until it has `at_least` bytes, a small number, or the input ends. */
flame_status flm_feed_fill(stream_feed *feed, size_t at_least, flame_error *err);
void flm_feed_close(stream_feed *feed);

/* Moves everything out of `feed`, leaving it empty. */
stream_feed flm_feed_take(stream_feed *feed);

/* If `feed->pending` starts as its encoding does, each makes a layer that takes the feed over.
 * Otherwise `*out` is NULL. */
flame_status flm_gunzip_stream(stream_feed *feed, byte_stream **out, flame_error *err);
flame_status flm_utf16_stream(stream_feed *feed, byte_stream **out, flame_error *err);

#endif
