#include "plugins.h"
#include "primitives/macros.h"

#include <libflame/native.h>

#include <string.h>

flame_status flame_native_register(flame_context *ctx, flame_error *err)
{
    flame_plugin plugins[NATIVE_PLUGINS];
    memcpy(plugins, flm_native_declared, sizeof plugins);
    plugins[NATIVE_PERF_DATA].read = flm_native_read_perf_data;
    plugins[NATIVE_SYMBOLIZE].transform = flm_native_symbolize;
    plugins[NATIVE_INLINE].transform = flm_native_inline;
    plugins[NATIVE_DEMANGLE].transform = flm_native_demangle;
    for (size_t i = 0; i < NATIVE_PLUGINS; i++)
        TRY(flame_context_register(ctx, &plugins[i], err));
    return FLAME_OK;
}

flame_status flm_native_configure(const flame_context *ctx, int table, flame_opts opts,
                                  configure_fn configure, void *user, flame_error *err)
{
    flame_plugin plugin = flm_native_declared[table];
    plugin.prepare = configure;
    plugin.user = user;
    return flame_plugin_prepare(ctx, &plugin, opts, &(uint64_t){0}, err);
}
