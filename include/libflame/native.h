/**
 * The optional libflamegraph-native, for Linux: names for addresses, perf.data, and sampling.
 *
 * It never reaches the network, and opens only regular files. Binaries are mapped into memory, so
 * none may be cut short while it is in use. elfutils and zstd take their own memory from malloc.
 */
#ifndef LIBFLAME_NATIVE_H
#define LIBFLAME_NATIVE_H

#include <libflame/recorder.h>

FLAME_BEGIN_DECLS

/**
 * Add the reader "perf-data" and the transforms "symbolize", "inline" and "demangle" to a context,
 * which must not be NULL. They open the files that a profile names, unless given "no-files".
 *
 * It needs the context to itself, and the library must stay loaded until the context is freed.
 *
 * @return FLAME_OK, FLAME_ERR_ARGUMENT or FLAME_ERR_MEMORY. Calling again is harmless.
 * @since 1.1
 */
FLAME_API flame_status flame_native_register(flame_context *ctx, flame_error *err);

/** What may stand in the place of a process id. */
enum {
    FLAME_THIS_PROCESS = 0,
    FLAME_GIVEN_MAPPINGS = -1, /**< For a symbolizer: only those of flame_symbolizer_map(). */
    FLAME_NEXT_PROGRAMS = -2   /**< For a sampler: those that this thread starts from now on. */
};

/** Turns the addresses of one process into frames. It is for one thread at a time. @since 1.1 */
typedef struct flame_symbolizer flame_symbolizer;

/**
 * Make a symbolizer. It opens a binary at the first address in it, and keeps what it has learnt.
 * It notices libraries that a live process loads and unloads, and looks into its container.
 *
 * @param opts "symfs", "debug-dir", "kallsyms", "no-files", "no-inline", "keep-lines" and
 *             "keep-addresses".
 * @return FLAME_OK, FLAME_ERR_OPTION, FLAME_ERR_MEMORY, or FLAME_ERR_IO if the process is not
 *         there or may not be looked at.
 * @since 1.1
 */
FLAME_API flame_status flame_symbolizer_new(const flame_context *ctx, int32_t pid, flame_opts opts,
                                            flame_symbolizer **out, flame_error *err);

/** Free a symbolizer. Trees keep no pointer into it. @since 1.1 */
FLAME_API void flame_symbolizer_free(flame_symbolizer *symbolizer);

/** A part of a file in memory, as a line of /proc/PID/maps gives it. @since 1.1 */
typedef struct flame_mapping {
    size_t size;
    const char *path;
    const char *build_id; /**< In hexadecimal, or NULL. A file that has another is never used. */
    uint64_t start, end, offset;
} flame_mapping;

/**
 * Add a mapping, which replaces what it overlaps. The strings are copied.
 *
 * @return FLAME_OK, FLAME_ERR_ARGUMENT or FLAME_ERR_MEMORY.
 * @since 1.1
 */
FLAME_API flame_status flame_symbolizer_map(flame_symbolizer *symbolizer,
                                            const flame_mapping *mapping);

/**
 * A flame_symbolize_fn, whose `user` is a symbolizer. It returns a flame_status.
 *
 * An address without a symbol is named after its module, and a tag in hexadecimal.
 *
 * @since 1.1
 */
FLAME_API int32_t flame_symbolize(void *symbolizer, flame_tree *tree, uint64_t address,
                                  int32_t role, flame_frame_id *frames, size_t capacity,
                                  size_t *count);

/**
 * One line on the modules that lacked symbols so far, with their share and the remedy, or NULL.
 * It is valid until the next call on the symbolizer.
 *
 * @since 1.1
 */
FLAME_API const char *flame_symbolizer_remark(flame_symbolizer *symbolizer);

/**
 * A sampling profiler on perf_event_open. It installs no signal handler, starts no thread unless
 * "threads" asks, and is for one thread at a time.
 *
 * @since 1.1
 */
typedef struct flame_sampler flame_sampler;

/**
 * Start sampling a process, with all its threads and children, those to come included.
 *
 * With "threads" above 1, one thread is started. It keeps samples from being lost while a drain
 * reads a large binary's symbols. The child of a fork must then neither use nor free the sampler.
 *
 * @param opts "frequency", "off-cpu", "stack-bytes", "threads", those of flame_symbolizer_new(),
 *             and those by which the reader "perf" names frames.
 * @return FLAME_OK, FLAME_ERR_OPTION, FLAME_ERR_MEMORY, or FLAME_ERR_IO with the setting that made
 *         the system refuse.
 * @since 1.1
 */
FLAME_API flame_status flame_sampler_new(const flame_context *ctx, int32_t pid, flame_opts opts,
                                         flame_sampler **out, flame_error *err);

/** Stop sampling, and free the sampler with whatever it still holds. @since 1.1 */
FLAME_API void flame_sampler_free(flame_sampler *sampler);

/** A descriptor that polls as readable when a drain is due. It stays the sampler's. @since 1.1 */
FLAME_API int32_t flame_sampler_fd(const flame_sampler *sampler);

/**
 * Move the samples so far into a tree, with their labels and time. It may be another tree each
 * time.
 *
 * The metrics are "cycles" or "cpu-clock", and "samples"; under "off-cpu", "wall" comes before them
 * and "off-cpu" after. Samples for which the kernel had no room are added to "[lost]". A wait is
 * added once it has ended. After a failure, `into` keeps the samples that had arrived.
 *
 * @return FLAME_OK, or what flame_tree_add_metric() or flame_tree_add_samples() returns.
 * @since 1.1
 */
FLAME_API flame_status flame_sampler_drain(flame_sampler *sampler, flame_tree *into,
                                           flame_error *err);

/**
 * Take no more samples. The next drain that begins gives the rest, and the waits that go on.
 *
 * This alone may be called from any thread or a signal handler, also during a drain.
 *
 * @since 1.1
 */
FLAME_API void flame_sampler_stop(flame_sampler *sampler);

/**
 * List what makes the profile so far less than whole, with the remedies; NULL past the end. Each
 * is one line, valid until the next call on the sampler.
 *
 * @since 1.1
 */
FLAME_API const char *flame_sampler_remark(flame_sampler *sampler, size_t index);

FLAME_END_DECLS

#endif
