/**
 * The optional libflamegraph-store: weeks of profiles in one SQLite file.
 *
 * A handle adds profiles, and flame_read() reads them. SQLite's own buffers come from its global
 * allocator, not from the context's.
 */
#ifndef LIBFLAME_STORE_H
#define LIBFLAME_STORE_H

#include <libflame/tree.h>

FLAME_BEGIN_DECLS

/**
 * Add the reader "store" to a context, which must not be NULL. Adding profiles does not need it.
 *
 * It needs the context to itself, and the library must stay loaded until the context is freed.
 *
 * @return FLAME_OK, FLAME_ERR_ARGUMENT or FLAME_ERR_MEMORY.
 * @since 1.2
 */
FLAME_API flame_status flame_store_register(flame_context *ctx, flame_error *err);

/**
 * A store that is open for adding. It is for one thread at a time, and does not survive a fork.
 * Any number of handles and readers may use one file, in any number of processes. @since 1.2
 */
typedef struct flame_store flame_store;

/**
 * Open a store, making the file if there is none.
 *
 * @param opts "max-age" and "max-size", by which each add through this handle drops the oldest
 *             data. Without them nothing is ever dropped.
 * @return FLAME_OK; FLAME_ERR_FORMAT if the file is something else, which is then left as it is;
 *         FLAME_ERR_OPTION, FLAME_ERR_IO or FLAME_ERR_MEMORY.
 * @since 1.2
 */
FLAME_API flame_status flame_store_open(const flame_context *ctx, const char *path, flame_opts opts,
                                        flame_store **out, flame_error *err);

/**
 * Add a profile, whole or not at all. It is on the disk when this returns.
 *
 * Make the tree with "keep" = "all", or it has no labels and times to store. Weight without a time
 * of the clock counts from the metadata "start-ns", or else gets the time of adding.
 *
 * @return FLAME_OK; FLAME_ERR_MISMATCH for a diff; FLAME_ERR_LIMIT if the profile itself would be
 *         dropped at once; FLAME_ERR_FORMAT if the file is damaged; FLAME_ERR_IO, also after a
 *         minute of waiting for other writers; FLAME_ERR_OVERFLOW or FLAME_ERR_MEMORY.
 * @since 1.2
 */
FLAME_API flame_status flame_store_add(flame_store *store, const flame_tree *tree,
                                       flame_error *err);

/** Close a store. @since 1.2 */
FLAME_API void flame_store_free(flame_store *store);

FLAME_END_DECLS

#endif
