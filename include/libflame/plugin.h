/** Plug-ins: readers, emitters and transforms, and what their hooks may call. */
#ifndef LIBFLAME_PLUGIN_H
#define LIBFLAME_PLUGIN_H

#include <libflame/samples.h>
#include <libflame/view.h>

FLAME_BEGIN_DECLS

/** Checked options with their defaults. Lent to a hook for one call, like input and output. */
typedef struct flame_args flame_args;
/** A buffered stream of decompressed, decoded bytes. Its first failure sticks. */
typedef struct flame_input flame_input;
/** A buffered sink. Its first failure sticks and is reported, so a hook need not check. */
typedef struct flame_output flame_output;

/** Types of option. */
enum {
    FLAME_OPTION_STRING = 0,
    FLAME_OPTION_BOOL = 1, /**< true, false, yes, no, on, off, 1 or 0. */
    FLAME_OPTION_INT = 2,
    FLAME_OPTION_REAL = 3,
    FLAME_OPTION_CHOICE = 4,
    FLAME_OPTION_LIST = 5, /**< A string that may be given several times. */
    FLAME_OPTION_SIZE = 6  /**< Bytes, or a number and K, M, G or T (powers of 1024). */
};

/** Option flags. */
enum {
    /** It must be given. On a transform's first option: the value of the transform's flag. */
    FLAME_OPTION_REQUIRED = 1,
    /** On a transform's option: the command gives it to no other transform than the one that it
     * follows. @since 1.1 */
    FLAME_OPTION_LOCAL = 2
};

/** One option. It also yields a flag of the command, its help and a Python keyword. */
typedef struct flame_option {
    size_t size;
    const char *key;      /**< Lower case with hyphens. */
    const char *help;     /**< One line. */
    const char *fallback; /**< The default, or NULL for none. */
    const char *allowed;  /**< "1..4096" or "0.." for a number, "a|b|c" for a choice, or NULL. */
    uint32_t type;        /**< FLAME_OPTION_STRING, FLAME_OPTION_BOOL and so on. */
    uint32_t flags;       /**< FLAME_OPTION_REQUIRED and so on, or 0. */
} flame_option;

/** Roles of plug-in. */
enum {
    FLAME_READER = 0,
    FLAME_EMITTER = 1,
    FLAME_TRANSFORM = 2,
    /** No hook, just the options of "tree", "read", "merge", "diff", "view", "emit" and so on. */
    FLAME_CORE = 3
};

/** Plug-in flags. */
enum {
    FLAME_PLUGIN_VIEW = 1,   /**< It also takes the options of views; its own keys win. */
    FLAME_PLUGIN_BINARY = 2, /**< Its format is not text. */
    /** A reader holds its stacks to "max-depth" itself, which spares a pass over the tree. */
    FLAME_PLUGIN_CHECKS_DEPTH = 4
};

/** What an emitter or a transform needs of a tree, so that whoever reads it can see to that. */
enum {
    FLAME_NEEDS_ONLY_NAMES = 1, /**< Of a frame, nothing but the name, so reading may be quicker. */
    FLAME_NEEDS_ADDRESSES = 2,  /**< Addresses, which some readers keep only if asked to. */
    FLAME_NEEDS_TIME_ORDER = 4, /**< A tree with "order" = "time". */
    FLAME_NEEDS_LABELS = 8,     /**< It shows the labels of samples, if the tree keeps them. */
    FLAME_NEEDS_TIMES = 16,     /**< It shows their times, if the tree keeps them. */
    FLAME_NEEDS_LINES = 32      /**< Files and lines, which some readers keep only if asked to. */
};

/**
 * A format or transform. Set the hook of its role; FLAME_CORE has none.
 *
 * Hooks may run on several threads at once, and their status is passed on unchanged. `err` is
 * never NULL in a hook; if a failing hook leaves it alone, a message is made from the status.
 */
typedef struct flame_plugin {
    size_t size;
    const char *name;
    const char *help;            /**< One line. */
    const char *suffixes;        /**< Of files that an emitter writes, as in "pb|pprof", or NULL. */
    uint32_t role;               /**< FLAME_READER, FLAME_EMITTER or FLAME_TRANSFORM. */
    uint32_t flags;              /**< FLAME_PLUGIN_ bits. */
    void *user;                  /**< Passed to the hooks. */
    const flame_option *options; /**< The stride is `options[0].size`. */
    size_t option_count;
    /** Bid from 0 to 100 on the first bytes of an input; the highest bidder reads it. Optional. */
    int32_t (*probe)(void *user, const void *head, size_t len);
    /** Fill `into`, which is empty and has no metrics. */
    flame_status (*read)(void *user, const flame_args *args, flame_input *in, flame_tree *into,
                         flame_error *err);
    /** Write `tree` to `out`. */
    flame_status (*emit)(void *user, const flame_args *args, const flame_tree *tree,
                         flame_output *out, flame_error *err);
    /** Fill `into`, which has the metrics and metadata of `tree` but no frames. */
    flame_status (*transform)(void *user, const flame_args *args, const flame_tree *tree,
                              flame_tree *into, flame_error *err);
    /**
     * Check what the types of options cannot, such as a pattern, and add to `*needs` whatever the
     * options call for. Optional. @since 1.1
     */
    flame_status (*prepare)(void *user, const flame_context *ctx, const flame_args *args,
                            uint64_t *needs, flame_error *err);
    /**
     * A quicker way to read and merge. If `into` has just the input's metrics, or the one that
     * "metric" chooses, add the input to it and set `*appended` to 1. Otherwise consume nothing,
     * and `read` is called. A failure may leave `into` half done. Optional. @since 1.1
     */
    flame_status (*append)(void *user, const flame_args *args, flame_input *in, flame_tree *into,
                           int32_t *appended, flame_error *err);
    /**
     * Given whole lines from within an input, return the offset of one that starts a record, or 0.
     * Threads may then run `read` on the parts between such offsets. Optional. @since 1.1
     */
    size_t (*boundary)(void *user, const void *text, size_t len);
    /**
     * For a format that may be spread over a folder: the name of its main file. A folder with such
     * a file, on which `probe` bids, is read as that one input. Optional. @since 1.1
     */
    const char *main_file;
    uint64_t needs; /**< FLAME_NEEDS_ bits that hold whatever the options. @since 1.1 */
} flame_plugin;

/**
 * Add a plug-in. It hides any earlier or built-in one of its role and name, and wins tied bids.
 *
 * `ctx` must not be NULL, nor in use by another thread. The struct is copied. Its strings and
 * options are borrowed for as long as the context lives.
 *
 * @return FLAME_OK, FLAME_ERR_ARGUMENT or FLAME_ERR_MEMORY.
 */
FLAME_API flame_status flame_context_register(flame_context *ctx, const flame_plugin *plugin,
                                              flame_error *err);

/** List the plug-ins that are not hidden; NULL past the end. Valid as long as the context. */
FLAME_API const flame_plugin *flame_plugin_at(const flame_context *ctx, size_t index);

/**
 * Find a plug-in, which is valid as long as the context.
 *
 * @return FLAME_OK, or FLAME_ERR_OPTION with a suggestion.
 */
FLAME_API flame_status flame_plugin_find(const flame_context *ctx, uint32_t role, const char *name,
                                         const flame_plugin **out, flame_error *err);

/** List a plug-in's options, inherited ones too; NULL past the end. Valid as long as it is. */
FLAME_API const flame_option *flame_plugin_option(const flame_plugin *plugin, size_t index);

/** Check options against those that flame_plugin_option() lists. FLAME_OK or FLAME_ERR_OPTION. */
FLAME_API flame_status flame_plugin_check(const flame_plugin *plugin, flame_opts opts,
                                          flame_error *err);

/**
 * Check options as far as can be done without a tree, and learn what the tree must have.
 *
 * @param needs Receives FLAME_NEEDS_ bits.
 * @return FLAME_OK, FLAME_ERR_OPTION, FLAME_ERR_UNSUPPORTED or FLAME_ERR_MEMORY.
 * @since 1.1
 */
FLAME_API flame_status flame_plugin_prepare(const flame_context *ctx, const flame_plugin *plugin,
                                            flame_opts opts, uint64_t *needs, flame_error *err);

/**
 * Fill `err`, if not NULL, with a copy of `message` that is safe to print. Returns `status`.
 *
 * @param message NULL stands for flame_status_text().
 */
FLAME_API flame_status flame_error_set(flame_error *err, flame_status status, const char *message);

/** The context that a tree was made with, which may be NULL. */
FLAME_API const flame_context *flame_tree_context(const flame_tree *tree);

/** Allocate, resize or free with a context's allocator, as flame_alloc_fn describes. */
FLAME_API void *flame_realloc(const flame_context *ctx, void *ptr, size_t old_size,
                              size_t new_size);

/**
 * Parse a number such as "-12.5" or "1e6" as `*value` / 10^`*decimals`, whatever the locale.
 *
 * Digits past FLAME_MAX_DECIMALS are rounded off.
 *
 * @return FLAME_OK, FLAME_ERR_FORMAT or FLAME_ERR_OVERFLOW.
 */
FLAME_API flame_status flame_decimal_parse(const char *text, size_t len, int64_t *value,
                                           uint32_t *decimals);

/** An option's value or default, borrowed; the `nth` value of a list. NULL if there is none. */
FLAME_API const char *flame_args_string(const flame_args *args, const char *key, size_t nth);

/** A bool, integer or size, or the index of a choice. 0 if there is no value. */
FLAME_API int64_t flame_args_int(const flame_args *args, const char *key);

/** A real number. 0 if there is no value. */
FLAME_API double flame_args_real(const flame_args *args, const char *key);

/** flame_view_new() with the user's options, for a plug-in that has FLAME_PLUGIN_VIEW. */
FLAME_API flame_status flame_args_view(const flame_args *args, const flame_tree *tree,
                                       flame_view **out, flame_error *err);

/**
 * Look at the coming bytes, which stay valid until the next peek or line.
 *
 * @param at_least More may come back, and fewer only at the end. SIZE_MAX asks for all, up to
 *                 "max-input".
 * @return FLAME_OK, or the failure of the input, which the hook should return.
 */
FLAME_API flame_status flame_input_peek(flame_input *in, size_t at_least, flame_str *out);

/** Consume `len` of the bytes last peeked at. */
FLAME_API void flame_input_skip(flame_input *in, size_t len);

/**
 * Take one line, with no line end and no NUL. It stays valid until the next peek or line.
 *
 * `out->data` is NULL at the end. Fails as flame_input_peek() does.
 */
FLAME_API flame_status flame_input_line(flame_input *in, flame_str *out);

/**
 * Copy bytes from anywhere in the input, which is left where it is. Fewer come only at the end.
 *
 * An input that cannot seek, such as a pipe, is first written to a temporary file, so then the
 * first such call must come before any byte is consumed. Until one is, messages name `offset`.
 *
 * @return FLAME_OK, or the failure of the input, which the hook should return.
 * @since 1.1
 */
FLAME_API flame_status flame_input_read_at(flame_input *in, uint64_t offset, void *buffer,
                                           size_t len, size_t *got);

/** The path of the file that is being read, or NULL. @since 1.1 */
FLAME_API const char *flame_input_path(const flame_input *in);

/**
 * The context for a reader's working memory, which counts against "max-input". It has no plug-ins,
 * lasts as long as the input, and is for one thread at a time.
 *
 * @since 1.1
 */
FLAME_API const flame_context *flame_input_context(const flame_input *in);

/**
 * Let the caller cancel the read. Call it now and then during long work that consumes no input.
 *
 * @return FLAME_OK, or the failure of the input, which the hook should return.
 * @since 1.1
 */
FLAME_API flame_status flame_input_progress(flame_input *in);

/** What a read will use of an input. @since 1.2 */
typedef struct flame_selection {
    size_t size;
    int64_t from, to; /**< The stretch of time, with `to` outside. */
    int64_t cuts[4];  /**< Ascending times within it, at which a diff will part its sides. */
    size_t cut_count;
    uint64_t keeps; /**< FLAME_KEEP_ bits. Without time, samples between cuts may be summed. */
} flame_selection;

/**
 * For a reader with an index: learn which times it may pass over. Whatever it then adds is still
 * selected as usual. It may round times, as long as that moves no weight across a bound or cut.
 *
 * @param tree      The one to fill, before any sample is added.
 * @param selection Comes with `from` and `to` around all samples of the input, and is narrowed.
 * @return FLAME_OK or FLAME_ERR_ARGUMENT.
 * @since 1.2
 */
FLAME_API flame_status flame_tree_selection(flame_tree *tree, const flame_args *args,
                                            flame_selection *selection);

/** 0 if the read is sure to leave out all samples with these labels of `tree`. @since 1.2 */
FLAME_API int32_t flame_tree_takes_labels(const flame_tree *tree, flame_labels_id labels);

/** Whether a reader's options select, group or compare by this key of a label. @since 1.2 */
FLAME_API int32_t flame_args_use_label(const flame_args *args, flame_str key);

/** Set the line that messages name, for a reader that counts lines itself. 0 is none. */
FLAME_API void flame_input_set_line(flame_input *in, uint64_t line);

/**
 * Report something skipped or repaired at this place. Under "strict" it fails the input.
 *
 * @return FLAME_OK, or the failure of the input, which the hook should return.
 */
FLAME_API flame_status flame_input_warn(flame_input *in, const char *message);

/**
 * Tell the user something about the whole input that is no fault in it, and so passes "strict".
 *
 * @return FLAME_OK, or the failure of the input, which the hook should return.
 * @since 1.1
 */
FLAME_API flame_status flame_input_remark(flame_input *in, const char *message);

/** Fail the input with `message` at this place. Returns the status for the hook to return. */
FLAME_API flame_status flame_input_fail(flame_input *in, flame_status status, const char *message);

/** Write bytes. Every flame_output_ call returns the output's first failure, if any. */
FLAME_API flame_status flame_output_write(flame_output *out, const void *data, size_t len);

/** Write `value` / 10^`decimals` exactly, with no trailing zeros. */
FLAME_API flame_status flame_output_decimal(flame_output *out, int64_t value, uint32_t decimals);

/** Media in which text must stay text. */
enum {
    FLAME_ESCAPE_XML = 0,     /**< Content or a quoted attribute, in XML or HTML. */
    FLAME_ESCAPE_JSON = 1,    /**< Inside a string's quotes; safe in a script element too. */
    FLAME_ESCAPE_TERMINAL = 2 /**< No control characters, nor any that reorder text. */
};

/** Write any bytes as UTF-8 text for a medium. A byte that is not UTF-8 is taken as Latin-1. */
FLAME_API flame_status flame_output_escaped(flame_output *out, int32_t medium, const char *data,
                                            size_t len);

FLAME_END_DECLS

#endif
