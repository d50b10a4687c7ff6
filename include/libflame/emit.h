/** Writing trees as pictures, reports and profiles. */
#ifndef LIBFLAME_EMIT_H
#define LIBFLAME_EMIT_H

#include <libflame/tree.h>

#include <stdio.h>

FLAME_BEGIN_DECLS

/** Take all `len` bytes, or fail. It is called with large blocks. */
typedef int32_t (*flame_write_fn)(void *user, const void *data, size_t len);

/**
 * Write a tree in a format, such as "svg", "html", "folded" or "pprof".
 *
 * Equal trees and options give equal bytes. Options are checked before anything is written;
 * any other failure may come after some bytes were.
 *
 * @param opts The emitter's options, and "gzip".
 * @param user Passed to `write`; may be NULL.
 * @return FLAME_OK; FLAME_ERR_OPTION for an unknown format or a bad option; FLAME_ERR_CALLBACK;
 *         FLAME_ERR_MEMORY; else what the emitter returns.
 */
FLAME_API flame_status flame_emit(const flame_tree *tree, const char *format, flame_opts opts,
                                  flame_write_fn write, void *user, flame_error *err);

/** As flame_emit(), to a stream, which is flushed and stays open. May give FLAME_ERR_IO. */
FLAME_API flame_status flame_emit_stream(const flame_tree *tree, const char *format,
                                         flame_opts opts, FILE *stream, flame_error *err);

/**
 * As flame_emit(), to a file. May give FLAME_ERR_IO.
 *
 * A regular file is synced and replaced atomically, through any symbolic links, so a failure leaves
 * it as it was. A device or FIFO is written directly. A name that ends in ".gz" is compressed.
 *
 * @param format NULL goes by the suffix, as flame_format_for_path() does.
 */
FLAME_API flame_status flame_emit_file(const flame_tree *tree, const char *format, flame_opts opts,
                                       const char *path, flame_error *err);

/**
 * As flame_emit(), to memory from the tree's context.
 *
 * @param data Receives `*len` bytes and a NUL, to be released with flame_buffer_free(), or NULL
 *             after a failure.
 * @param len  May be NULL.
 */
FLAME_API flame_status flame_emit_buffer(const flame_tree *tree, const char *format,
                                         flame_opts opts, char **data, size_t *len,
                                         flame_error *err);

/** Free what flame_emit_buffer() returned. The tree may be gone, but not its context. */
FLAME_API void flame_buffer_free(char *data);

/** The emitter that a file name's suffix asks for, or NULL. Valid as long as the context. */
FLAME_API const char *flame_format_for_path(const flame_context *ctx, const char *path);

FLAME_END_DECLS

#endif
