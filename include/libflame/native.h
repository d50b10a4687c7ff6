/**
 * The optional libflamegraph-native, for Linux: names for addresses, perf.data, and sampling.
 *
 * It opens only regular files, and maps none: what it needs of a binary it copies into memory of
 * its own, so a file may be truncated or overwritten at any time. That memory, and what elfutils
 * and the decompressors take from malloc, is not the context's. Only under the option "debuginfod"
 * does it reach the network, and then it shows its progress on standard error, if that is a
 * terminal.
 */
#ifndef LIBFLAME_NATIVE_H
#define LIBFLAME_NATIVE_H

#include <libflame/read.h>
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
 * @param opts "symfs", "debug-dir", "debuginfod", "kallsyms", "no-files", "no-inline",
 *             "keep-lines" and "keep-addresses".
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
 * An address without a symbol is named after its module, and in a live process after the start of
 * its function too. A tag is named in hexadecimal.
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
 * A sampling profiler, for one thread at a time. By default it uses perf_event_open, installs no
 * signal handler, and starts no thread unless "threads" asks.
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
 * With "method" as "auto" or "signal", a process samples its own threads, and needs no privilege.
 * Until the sampler is freed, that takes one thread and a real-time signal that has no handler. The
 * child of a fork is not sampled: there it may be freed, and gives nothing.
 *
 * @param opts "method", "frequency", "off-cpu", "stack-bytes", "threads", those of
 * flame_symbolizer_new(), and those by which the reader "perf" names frames.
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
 * The metrics are "cpu-clock" and "samples"; under "off-cpu", "wall" comes before them and
 * "off-cpu" after. Time that has no sample is added too, as "[kernel]", "[unsampled]" or "[lost]".
 * A wait is added once it has ended, and the thread has been seen to work or has ended too. The
 * tree gets the recording's start, duration and period. After a failure, it keeps the samples that
 * had arrived.
 *
 * @return FLAME_OK, or what flame_tree_add_metric() or flame_tree_add_samples() returns.
 * @since 1.1
 */
FLAME_API flame_status flame_sampler_drain(flame_sampler *sampler, flame_tree *into,
                                           flame_error *err);

/**
 * Set the labels of the calling thread's samples from now on; a count of 0 clears them. The strings
 * are copied, and the stride is `labels[0].size`. They reach a tree that keeps labels.
 *
 * Threads: any number at once, also during a drain, but no signal handler. It takes no lock and
 * makes no system call, though a thread's first call may allocate.
 *
 * @return FLAME_OK; FLAME_ERR_UNSUPPORTED unless the method is "signal"; FLAME_ERR_LIMIT for over
 * 16 labels or about 1 kB of text; FLAME_ERR_ARGUMENT or FLAME_ERR_MEMORY. After a failure the
 *         thread has no labels.
 * @since 1.2
 */
FLAME_API flame_status flame_sampler_set_labels(flame_sampler *sampler, const flame_label *labels,
                                                size_t count);

/**
 * Take no more samples. The next drain that begins gives the rest, and the waits that go on.
 *
 * This may be called from any thread or a signal handler, also during a drain.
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

/** Flags of a program. */
enum {
    /**
     * The caller starts and waits for no other child during the recording. Under ptrace, that lets
     * it adopt the program's orphans, which is the only way to follow a daemon. @since 1.2
     */
    FLAME_PROGRAM_ALONE = 1
};

/** What to record: a program to start, or processes that run. All of it is borrowed. @since 1.2 */
typedef struct flame_program {
    size_t size;
    const char *const *argv; /**< Ends in a NULL, and is looked for on the PATH. NULL to attach. */
    const int32_t *pids;     /**< The `pid_count` processes to attach to. */
    size_t pid_count;
    /** The program's standard input, output and error, where -1 leaves it ours; or NULL. */
    const int32_t *streams;
    uint64_t flags;     /**< FLAME_PROGRAM_ bits. */
    flame_warn_fn warn; /**< Optional. */
    void *user;         /**< Passed to the callbacks. */
    /**
     * For the option "every": is lent the finished tree of each interval but the last, which the
     * run returns. Sampling goes on meanwhile. Non-zero ends the recording as a failure.
     */
    int32_t (*take_interval)(void *user, const flame_tree *tree);
    /** Is lent the tree so far, about ten times a second. Optional. */
    void (*watch)(void *user, const flame_tree *tree);
} flame_program;

/** One run of `flame record`: it starts or attaches, samples and stops. @since 1.2 */
typedef struct flame_recording flame_recording;

/**
 * Make a recording, which does nothing yet.
 *
 * @return FLAME_OK, FLAME_ERR_ARGUMENT or FLAME_ERR_MEMORY.
 * @since 1.2
 */
FLAME_API flame_status flame_recording_new(const flame_context *ctx, const flame_program *program,
                                           flame_recording **out);

/**
 * Record into a new tree, once. It uses threads, unless "threads" is 1, and no signal handler.
 *
 * It returns when the program and what it left running have ended, or when the latter has rested
 * for two seconds. At the end of "duration", a program that it started is ended, with all its
 * descendants. The tree keeps labels and time, unless "keep" or "keep-for" says otherwise.
 *
 * @param opts "duration", "every", and those of flame_sampler_new() and of flame_read().
 * @return What those two return. FLAME_ERR_IO also if the program cannot be started.
 * @since 1.2
 */
FLAME_API flame_status flame_recording_run(flame_recording *recording, flame_opts opts,
                                           flame_tree **out, flame_error *err);

/**
 * End the recording now. This may be called from any thread or a signal handler.
 *
 * @param signal Is sent to a program that the recording started, unless it is 0.
 * @since 1.2
 */
FLAME_API void flame_recording_interrupt(flame_recording *recording, int32_t signal);

/**
 * Wait for a program that the recording started, and free the recording.
 *
 * @return Its exit status as a shell gives it, or 0 if there is none or "duration" ended it.
 * @since 1.2
 */
FLAME_API int32_t flame_recording_end(flame_recording *recording);

FLAME_END_DECLS

#endif
