#include "fuzz.h"
#include "packing.h"

const flame_context *fuzz_registry(void)
{
    static flame_context *registry;
    if (!registry) {
        if (flame_context_new(NULL, NULL, &registry) != FLAME_OK)
            abort();
#if FLAME_WITH_XML
        if (flame_xml_register(registry, NULL) != FLAME_OK)
            abort();
#endif
#if FLAME_WITH_NATIVE
        if (flame_native_register(registry, NULL) != FLAME_OK)
            abort();
#endif
#if FLAME_WITH_STORE
        if (flame_store_register(registry, NULL) != FLAME_OK)
            abort();
#endif
    }
    return registry;
}

const char *fuzz_target(int index)
{
    static const char *const others[] = {
        "convert",
        "options",
        "html-payload",
#if FLAME_WITH_STORE
        "store-rows",
#endif
#if FLAME_WITH_NATIVE
        "heap-ring",
        "unwinder",
        "jitdump",
#endif
    };
    if (index < (int)COUNT(others))
        return others[index];
    index -= (int)COUNT(others);
    const flame_plugin *plugin;
    for (size_t i = 0; (plugin = flame_plugin_at(fuzz_registry(), i)); i++) {
        if (plugin->role == FLAME_READER && index-- == 0)
            return plugin->name;
    }
    return NULL;
}

void fuzz_run(const char *target, flame_str input)
{
    test_heap *heap = test_heap_new();
    const flame_context *ctx = test_with_optional(test_heap_context(heap));
    if (strcmp(target, "convert") == 0) {
        fuzz_convert(ctx, input);
    } else if (strcmp(target, "options") == 0) {
        fuzz_options(ctx, input);
#if FLAME_WITH_NATIVE
    } else if (strcmp(target, "unwinder") == 0) {
        fuzz_unwinder(ctx, input);
    } else if (strcmp(target, "heap-ring") == 0) {
        fuzz_heap_ring(ctx, input);
    } else if (strcmp(target, "jitdump") == 0) {
        fuzz_jitdump(ctx, input);
#endif
#if FLAME_WITH_STORE
    } else if (strcmp(target, "store-rows") == 0) {
        fuzz_store_rows(ctx, input);
#endif
    } else if (strcmp(target, "html-payload") == 0) {
        /* No mutation of a page gets past its base64 and gzip's checksum. */
        flame_str page = fuzz_page_around(input);
        fuzz_reader(ctx, "html", page);
        free((void *)page.data);
    } else {
        fuzz_reader(ctx, target, input);
    }
    test_heap_free(heap);
}
