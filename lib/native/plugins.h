/* The plug-ins of the native library, and the options of its handles. */
#ifndef FLM_NATIVE_PLUGINS_H
#define FLM_NATIVE_PLUGINS_H

#include <libflame/plugin.h>

enum {
    NATIVE_PERF_DATA,
    NATIVE_INLINE,
    NATIVE_DEMANGLE,
    NATIVE_SYMBOLIZE,
    NATIVE_SYMBOLIZER,
    NATIVE_SAMPLER,
    NATIVE_RECORDING,
    NATIVE_PLUGINS
};
extern const flame_plugin flm_native_declared[NATIVE_PLUGINS + 1];

/* A recording as a producer of samples, but for its hook. */
extern const flame_plugin flm_recording_producer;

typedef flame_status native_transform(void *user, const flame_args *args, const flame_tree *tree,
                                      flame_tree *into, flame_error *err);
native_transform flm_native_symbolize, flm_native_inline, flm_native_demangle;

flame_status flm_native_read_perf_data(void *user, const flame_args *args, flame_input *in,
                                       flame_tree *into, flame_error *err);

/* Checks `opts` against one of the tables of options, and hands them to `configure`. */
typedef flame_status (*configure_fn)(void *user, const flame_context *ctx, const flame_args *args,
                                     uint64_t *unused, flame_error *err);
flame_status flm_native_configure(const flame_context *ctx, int table, flame_opts opts,
                                  configure_fn configure, void *user, flame_error *err);

#endif
