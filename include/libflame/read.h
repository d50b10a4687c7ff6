/** Reading profiles. */
#ifndef LIBFLAME_READ_H
#define LIBFLAME_READ_H

#include <libflame/tree.h>

FLAME_BEGIN_DECLS

/** Put up to `capacity` bytes into `buffer`. Setting `*got` to 0 ends the input. */
typedef int32_t (*flame_read_fn)(void *user, void *buffer, size_t capacity, size_t *got);

/**
 * Hear of something skipped or repaired. Past the first few, repeats come as one summary. One whose
 * status is FLAME_OK is only a remark, which "strict" does not make an error.
 */
typedef int32_t (*flame_warn_fn)(void *user, const flame_error *warning);

/** Hear how many bytes have been read, of `total` (0 if unknown). Non-zero cancels the read. */
typedef int32_t (*flame_progress_fn)(void *user, uint64_t done, uint64_t total);

/**
 * Where a profile comes from: exactly one of `path`, `data`, `read` and `producer`.
 *
 * It is borrowed for the call. With "threads" above 1, the callbacks may run on other threads,
 * but never two at once.
 */
typedef struct flame_source {
    size_t size;
    const char *name; /**< For messages; `path` by default. */
    const char *path; /**< A file, or a folder: all its files but hidden ones, in name order. */
    const void *data; /**< `len` bytes, read in place. */
    size_t len;
    flame_read_fn read;
    flame_warn_fn warn;         /**< Optional. */
    flame_progress_fn progress; /**< Optional. */
    void *user;                 /**< Passed to the three callbacks. */
    /**
     * A reader that makes its samples itself, as a profiler does, and so gets an empty input. All
     * the options of reading apply to them, and its own if it is the first source. @since 1.2
     */
    const struct flame_plugin *producer;
} flame_source;

/**
 * Read a profile into a new tree. gzip, UTF-16, byte order marks and CRLF are undone first.
 * UTF-16 is known by its mark.
 *
 * @param format A reader's name, or NULL to detect it from the content.
 * @param opts   Those of flame_tree_new(), of reading in general, and of the reader. One that
 *               belongs to another reader gives a warning.
 * @return FLAME_OK, or any error; FLAME_ERR_FORMAT names the first place that was not understood.
 */
FLAME_API flame_status flame_read(const flame_context *ctx, const flame_source *source,
                                  const char *format, flame_opts opts, flame_tree **out,
                                  flame_error *err);

/**
 * Read `count` sources, at least one, as flame_read() does, and merge them as they come.
 *
 * Memory follows the result, not the number of sources. The array's stride is `sources[0].size`.
 */
FLAME_API flame_status flame_read_many(const flame_context *ctx, const flame_source *sources,
                                       size_t count, const char *format, flame_opts opts,
                                       flame_tree **out, flame_error *err);

/**
 * Read two sources into their diff, in less memory than flame_tree_diff() needs.
 *
 * The files of a folder count as repeated runs. The options are those of flame_read() and of
 * flame_tree_diff(), and so are the failures. If `before` and `after` are one pointer, and one of
 * those two options is given, the source is read once.
 */
FLAME_API flame_status flame_read_diff(const flame_context *ctx, const flame_source *before,
                                       const flame_source *after, const char *format,
                                       flame_opts opts, flame_tree **out, flame_error *err);

FLAME_END_DECLS

#endif
