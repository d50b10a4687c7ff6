/** Versions, errors, options and the context. */
#ifndef LIBFLAME_BASE_H
#define LIBFLAME_BASE_H

#include <stddef.h>
#include <stdint.h>

/** The parts of the version of these headers. */
#define FLAME_VERSION_MAJOR 1
#define FLAME_VERSION_MINOR 2
#define FLAME_VERSION_PATCH 0
/** The version of these headers, in the form that flame_version() returns. */
#define FLAME_VERSION                                                                              \
    (FLAME_VERSION_MAJOR * 10000 + FLAME_VERSION_MINOR * 100 + FLAME_VERSION_PATCH)

#if defined(__GNUC__)
#define FLAME_API __attribute__((visibility("default")))
#else
#define FLAME_API
#endif

#ifdef __cplusplus
#define FLAME_BEGIN_DECLS extern "C" {
#define FLAME_END_DECLS }
#else
#define FLAME_BEGIN_DECLS
#define FLAME_END_DECLS
#endif

FLAME_BEGIN_DECLS

/** FLAME_OK or one of the FLAME_ERR_ values. */
typedef int32_t flame_status;
/** Statuses. */
enum {
    FLAME_OK = 0,
    FLAME_ERR_MEMORY = 1,      /**< The allocator returned NULL. */
    FLAME_ERR_ARGUMENT = 2,    /**< A NULL pointer, unknown id or bad struct size. */
    FLAME_ERR_OPTION = 3,      /**< An unknown key, format or transform, or a bad value. */
    FLAME_ERR_FORMAT = 4,      /**< The input cannot be understood. */
    FLAME_ERR_IO = 5,          /**< The system refused; see `os_error`. */
    FLAME_ERR_OVERFLOW = 6,    /**< Weights would no longer fit in 64 bits. */
    FLAME_ERR_LIMIT = 7,       /**< A limit that an option sets was passed. */
    FLAME_ERR_MISMATCH = 8,    /**< The metrics at hand do not fit what was asked. */
    FLAME_ERR_UNSUPPORTED = 9, /**< Known, but not available in this build. */
    FLAME_ERR_CALLBACK = 10    /**< A callback returned non-zero. */
};

/** What went wrong and where. The caller owns it, and only a failure writes to it. */
typedef struct flame_error {
    flame_status status;
    int32_t os_error;     /**< The errno behind FLAME_ERR_IO, else 0. */
    uint64_t line;        /**< Counted from 1; 0 if unknown. */
    uint64_t offset;      /**< In decompressed bytes, counted from 1; 0 if unknown. */
    uint64_t reserved[5]; /**< Zero; room for later fields. */
    char message[448];    /**< One line of UTF-8 with no control characters; includes the place. */
} flame_error;

/** Any bytes, not owned. Those that a tree returns are also followed by a NUL. */
typedef struct flame_str {
    const char *data;
    size_t len;
} flame_str;

/**
 * Options: key, value, ..., NULL. The last value of a key wins, unless the key is a list.
 *
 * An unknown key or a bad value fails with a suggestion. A key written "?key" is skipped
 * wherever it is unknown.
 */
typedef const char *const *flame_opts;
/** Options written in place. C only: C++ passes an array. */
#define FLAME_OPTS(...) ((const char *const[]){__VA_ARGS__, NULL})

/**
 * Allocate (`ptr` is NULL), resize or free (`new_size` is 0), with malloc's alignment.
 *
 * Returns NULL on failure and leaves `ptr` valid. It must be thread-safe if the context is used
 * from several threads, or "threads" is above 1.
 */
typedef void *(*flame_alloc_fn)(void *user, void *ptr, size_t old_size, size_t new_size);

/** An allocator and a set of plug-ins. Passing NULL for one means malloc and the built-ins. */
typedef struct flame_context flame_context;

/** The loaded library's version: major * 10000 + minor * 100 + patch. */
FLAME_API uint32_t flame_version(void);

/** A few words on `status`: a static string, never NULL. */
FLAME_API const char *flame_status_text(flame_status status);

/**
 * Make a context. It must outlive everything that is made with it.
 *
 * @param alloc The allocator, or NULL for malloc.
 * @param user  Passed to `alloc`; may be NULL.
 * @return FLAME_OK or FLAME_ERR_MEMORY.
 */
FLAME_API flame_status flame_context_new(flame_alloc_fn alloc, void *user, flame_context **out);

/** Free a context, after everything that was made with it. */
FLAME_API void flame_context_free(flame_context *ctx);

FLAME_END_DECLS

#endif
