#include "fuzz.h"
#include "packing.h"

#include <stdio.h>

enum { MAX_SAMPLES = 512, STACKS = 4 };

typedef struct sample {
    const char *target;
    flame_str bytes;
} sample;

typedef struct sample_list {
    sample items[MAX_SAMPLES];
    size_t count;
} sample_list;

static void keep(sample_list *list, const char *target, flame_str owned_bytes)
{
    ck_assert_uint_lt(list->count, MAX_SAMPLES);
    list->items[list->count++] = (sample){target, owned_bytes};
}

/* The reader that takes a file, or NULL. */
static const char *detect(flame_str file)
{
    const flame_plugin *reader = NULL;
    test_reading reading = test_try_read(fuzz_registry(), file.data, file.len, NULL, NULL);
    if (reading.tree)
        flame_plugin_find(fuzz_registry(), FLAME_READER, flame_tree_format(reading.tree), &reader,
                          NULL);
    flame_tree_free(reading.tree);
    return reader ? reader->name : NULL;
}

/* Keeps a file as it is, and what is inside its wrappings. A page loses its viewer. */
static void add_file(sample_list *list, flame_str file)
{
    const char *format = detect(file);
    if (!format)
        return;
    flame_str plain = fuzz_inflated(file);
    if (strcmp(format, "html") == 0) {
        flame_str packed = fuzz_payload_of(plain);
        flame_str payload = fuzz_inflated(packed);
        keep(list, "html-payload", payload);
        keep(list, format, fuzz_page_around(payload));
        keep(list, format, fuzz_page_around(packed));
        free((void *)packed.data);
        free((void *)plain.data);
        return;
    }
    keep(list, format, plain);
    if (plain.len != file.len)
        keep(list, format, fuzz_copy(file));
}

flame_tree *fuzz_tree(const flame_context *ctx, unsigned features)
{
    flame_tree *tree = test_random_tree(ctx, features, STACKS, features);
    if (!(features & FUZZ_HEAVY))
        return tree;
    flame_tree *heavy;
    assert_ok(flame_tree_transform(tree, "scale", FLAME_OPTS("by", "2e15"), &heavy, NULL));
    flame_tree_free(tree);
    return heavy;
}

static void add_own_output(sample_list *list, unsigned features)
{
    flame_tree *tree = fuzz_tree(NULL, features);
    flame_opts opts = FLAME_OPTS("?no-script", "true");
    const flame_plugin *emitter, *reader;
    for (int i = 0; (emitter = test_plugin(FLAME_EMITTER, i)); i++) {
        char *data = NULL;
        size_t len;
        if (flame_plugin_find(fuzz_registry(), FLAME_READER, emitter->name, &reader, NULL) ==
                FLAME_OK &&
            flame_emit_buffer(tree, emitter->name, opts, &data, &len, NULL) == FLAME_OK)
            add_file(list, (flame_str){data, len});
        flame_buffer_free(data);
    }
    flame_tree_free(tree);
}

static const sample_list *samples(void)
{
    static sample_list list;
    if (list.count)
        return &list;
    for (int i = 0; test_profile(i); i++) {
        size_t len;
        char *data = test_fixture(test_profile(i), &len);
        add_file(&list, (flame_str){data, len});
        free(data);
    }
    add_own_output(&list, RANDOM_RICH_FRAMES | RANDOM_METRICS);
    add_own_output(&list, RANDOM_SAMPLES);
    add_own_output(&list, RANDOM_ODD_NAMES | RANDOM_TIME_ORDER);
    add_own_output(&list, RANDOM_NEGATIVE | RANDOM_DIFF | FUZZ_HEAVY);
    add_own_output(&list, FUZZ_HEAVY);
    return &list;
}

flame_str fuzz_sample(const char *format)
{
    const sample_list *list = samples();
    for (size_t i = 0; i < list->count; i++) {
        if (strcmp(list->items[i].target, format) == 0)
            return list->items[i].bytes;
    }
    return (flame_str){0};
}

/* One seed for each option of a plug-in, and one without. */
static size_t each_option_seed(const flame_plugin *plugin, fuzz_seed_fn take, void *user)
{
    flame_opts required = test_plugin_options(plugin);
    for (size_t i = 0;; i++) {
        const flame_option *option = flame_plugin_option(plugin, i);
        char *seed;
        size_t len;
        FILE *out = open_memstream(&seed, &len);
        ck_assert_ptr_nonnull(out);
        fprintf(out, "%u%s", plugin->role, plugin->name);
        if (required)
            fprintf(out, "\n%s\n%s", required[0], required[1]);
        if (option && option->type == FLAME_OPTION_BOOL)
            fprintf(out, "\n%s\ntrue", option->key);
        else if (option)
            fprintf(out, "\n%s\n%s", option->key, option->fallback ? option->fallback : "1");
        fclose(out);
        take(user, (flame_str){seed, len});
        free(seed);
        if (!option)
            return i + 1;
    }
}

size_t fuzz_each_seed(const char *target, fuzz_seed_fn take, void *user)
{
    size_t count = 0;
    if (strcmp(target, "options") == 0) {
        const flame_plugin *plugin;
        for (size_t i = 0; (plugin = flame_plugin_at(fuzz_registry(), i)); i++)
            count += each_option_seed(plugin, take, user);
        return count;
    }
#if FLAME_WITH_NATIVE
    if (strcmp(target, "jitdump") == 0)
        return fuzz_each_jitdump_seed(take, user);
#endif
    bool takes_noise = strcmp(target, "unwinder") == 0 || strcmp(target, "heap-ring") == 0 ||
                       strcmp(target, "store-rows") == 0;
    for (uint64_t state = 1; takes_noise && count < 20; count++) {
        char bytes[2048];
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = (char)test_random(&state, 256);
        take(user, (flame_str){bytes, sizeof bytes - count});
    }
    const sample_list *list = samples();
    for (size_t i = 0; i < list->count; i++) {
        if (strcmp(target, "convert") == 0 || strcmp(target, list->items[i].target) == 0) {
            take(user, list->items[i].bytes);
            count++;
        }
    }
    return count;
}
