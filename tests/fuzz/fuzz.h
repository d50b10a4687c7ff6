/* The fuzz targets: one for each reader, by its name, and "html-payload", "unwinder", "heap-ring",
 * "jitdump", "store-rows", "convert" and "options". A target fails as any test does, through
 * Check's assertions. */
#ifndef TEST_FUZZ_H
#define TEST_FUZZ_H

#include "support/everything.h"

/* Small, so that running out of memory or time is a fault. */
#define FUZZ_LIMITS                                                                                \
    "max-input", "256K", "max-line", "16K", "max-name", "2K", "max-tree", "512K", "max-depth",     \
        "200", "?max-backtrack", "10000", "?no-files", "true"

/* The names of the targets; NULL past the end. */
const char *fuzz_target(int index);
void fuzz_run(const char *target, flame_str input);

void fuzz_reader(const flame_context *ctx, const char *format, flame_str input);
void fuzz_convert(const flame_context *ctx, flame_str input);
void fuzz_unwinder(const flame_context *ctx, flame_str input);
void fuzz_heap_ring(const flame_context *ctx, flame_str input);
void fuzz_jitdump(const flame_context *ctx, flame_str input);
void fuzz_store_rows(const flame_context *ctx, flame_str input);
void fuzz_options(const flame_context *ctx, flame_str input);

/* Seeds come from tests/data and from our own emitters. Returns how many there were. */
typedef void (*fuzz_seed_fn)(void *user, flame_str seed);
size_t fuzz_each_seed(const char *target, fuzz_seed_fn take, void *user);
size_t fuzz_each_jitdump_seed(fuzz_seed_fn take, void *user);
/* One file that the reader takes; `data` is NULL if this build has none. */
flame_str fuzz_sample(const char *format);

/* A small test_random_tree(), with weights that nearly fill 64 bits if it is FUZZ_HEAVY. */
enum { FUZZ_HEAVY = 2 * RANDOM_TIME_ORDER };
flame_tree *fuzz_tree(const flame_context *ctx, unsigned features);

/* A context with every reader, which lasts as long as the process. */
const flame_context *fuzz_registry(void);

/* Whether a call worked. If not, the input was to blame and the message is fit to print. */
bool fuzz_succeeded(flame_status status, const flame_error *err);
/* The same for a call that makes a tree, which must then be sound. Returns that tree or NULL. */
flame_tree *fuzz_outcome(flame_status status, flame_tree *tree, const flame_error *err);
flame_tree *fuzz_read(const flame_context *ctx, flame_str input, const char *format,
                      flame_opts opts);

#endif
