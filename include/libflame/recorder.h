/** The recorder: collecting stacks inside a signal handler. */
#ifndef LIBFLAME_RECORDER_H
#define LIBFLAME_RECORDER_H

#include <libflame/samples.h>

FLAME_BEGIN_DECLS

/** A fixed block of memory that counts raw stacks until they are drained into a tree. */
typedef struct flame_recorder flame_recorder;

/**
 * Make a recorder. All of its memory is taken and touched here.
 *
 * "max-bytes" is that memory, nearly half of which holds the distinct stacks between two drains.
 * "max-depth" is the deepest stack to keep, and "values" the number of values in a sample.
 * Interned labels and stacks have a sixteenth of it, or else "lasting-bytes" of further memory. Up
 * to as much again is for the labels that come once that is full.
 *
 * @return FLAME_OK, FLAME_ERR_OPTION or FLAME_ERR_MEMORY; FLAME_ERR_UNSUPPORTED on a processor
 *         without lock-free 64-bit atomics.
 */
FLAME_API flame_status flame_recorder_new(const flame_context *ctx, flame_opts opts,
                                          flame_recorder **out, flame_error *err);

/** Free a recorder with whatever it still holds, once no other call can be running on it. */
FLAME_API void flame_recorder_free(flame_recorder *recorder);

/**
 * Count one sample. Equal stacks with equal tags are counted together.
 *
 * Threads: any number may add at once, also during a drain. It is async-signal-safe and
 * re-entrant, never waits, makes no system call and leaves errno alone. It must be left to
 * return: a handler that interrupts it may not jump out of it.
 *
 * @param tag       Anything, such as a thread, to put at the root of the stack; 0 for none.
 * @param addresses Leaf first, as unwinders give them.
 * @param values    From 1 to "values" of them; the rest are 0.
 * @return FLAME_OK; FLAME_ERR_LIMIT if the stack is too deep or has no room, so that its values
 *         are added to "[lost]"; FLAME_ERR_OVERFLOW, with the sample not counted in full, for
 *         INT64_MIN or if "[lost]" would pass 64 bits.
 */
FLAME_API flame_status flame_recorder_add(flame_recorder *recorder, uint64_t tag,
                                          const uint64_t *addresses, size_t depth,
                                          const int64_t *values, size_t n);

/**
 * Get an id for a set of labels, which holds only in this recorder.
 *
 * Until their memory is used up, ids hold for as long as the recorder. Later ones take turns in
 * a ring, which has the latest few thousand by default. A sample that has been added keeps its
 * labels; one that is added after its id has left the ring is counted without them.
 *
 * Threads: as flame_recorder_add(), and so are the next three. The stride is `labels[0].size`.
 *
 * @return FLAME_OK; FLAME_ERR_LIMIT, with FLAME_NO_LABELS, if the set has over 16 labels or about
 *         1 kB of text.
 * @since 1.1
 */
FLAME_API flame_status flame_recorder_intern_labels(flame_recorder *recorder,
                                                    const flame_label *labels, size_t count,
                                                    uint32_t *out);

/** A stack as flame_recorder_add() takes it, with who ran it and when. @since 1.1 */
typedef struct flame_raw_sample {
    size_t size;
    const uint64_t *addresses;
    size_t depth;
    uint64_t tag;
    int64_t time;      /**< As in flame_sample. Each distinct time takes the room of a stack. */
    uint32_t labels;   /**< From flame_recorder_intern_labels(), or FLAME_NO_LABELS. */
    uint32_t reserved; /**< Must be 0. */
} flame_raw_sample;

/** As flame_recorder_add(), for a tree that keeps labels or time. @since 1.1 */
FLAME_API flame_status flame_recorder_add_sample(flame_recorder *recorder,
                                                 const flame_raw_sample *sample,
                                                 const int64_t *values, size_t n);

/**
 * Get an id for a stack, which outlives drains and can always take values. A heap profiler keeps it
 * with each block, so that freeing the block takes back exactly what allocating it added.
 *
 * @return FLAME_OK; FLAME_ERR_LIMIT, with the id of "[lost]", if the stack is too deep or
 *         their memory is used up.
 * @since 1.1
 */
FLAME_API flame_status flame_recorder_intern_stack(flame_recorder *recorder,
                                                   const flame_raw_sample *sample, uint32_t *out);

/**
 * Add values to a stack, by an id from flame_recorder_intern_stack() and no other number.
 *
 * @return FLAME_OK, or FLAME_ERR_OVERFLOW if what waits for the next drain would pass 64 bits.
 * @since 1.1
 */
FLAME_API flame_status flame_recorder_add_to(flame_recorder *recorder, uint32_t stack,
                                             const int64_t *values, size_t n);

/** What a symbolizer is asked about. */
enum {
    FLAME_ADDRESS_LEAF = 0,   /**< The first address of a stack: the running instruction. */
    FLAME_ADDRESS_RETURN = 1, /**< Any other. The call itself ends one byte earlier. */
    FLAME_ADDRESS_TAG = 2     /**< No address, but a sample's tag. */
};

/**
 * Intern the frames of one address in `tree`, and store their ids and number.
 *
 * Inlined calls make several frames, outermost first, up to `capacity`. A `*count` of 0 leaves the
 * address out. A drain asks once for each address and role, and the next drain asks anew, as code
 * may have been unloaded meanwhile.
 */
typedef int32_t (*flame_symbolize_fn)(void *user, flame_tree *tree, uint64_t address, int32_t role,
                                      flame_frame_id *frames, size_t capacity, size_t *count);

/**
 * Move every sample that was added before this call into a tree, value i to metric i.
 *
 * Each sample arrives exactly once. After a failure, `into` keeps the samples that had arrived,
 * and the others wait for the next drain. Scratch memory comes from the context of `into`.
 *
 * Threads: one drain at a time, while adds go on. It waits for the adds that are under way, and
 * is not for signal handlers.
 *
 * @param symbolize NULL names each address and tag by its value, in hexadecimal.
 * @return FLAME_OK; FLAME_ERR_MISMATCH if "values" is above 1 and `into` has fewer metrics;
 *         FLAME_ERR_ARGUMENT during another drain; FLAME_ERR_CALLBACK; else what
 *         flame_tree_add_stack() returns.
 */
FLAME_API flame_status flame_recorder_drain(flame_recorder *recorder, flame_tree *into,
                                            flame_symbolize_fn symbolize, void *user,
                                            flame_error *err);

/**
 * In the child of a fork, forget the parent's samples and what its other threads had half done.
 *
 * Call it before the child adds or drains, and not from within either. It is async-signal-safe,
 * and does nothing for NULL.
 */
FLAME_API void flame_recorder_after_fork(flame_recorder *recorder);

FLAME_END_DECLS

#endif
