/* Options, checked and then used. An input is lines: a plug-in's role and name as in "1svg", then
 * keys and values in turn. Its length chooses the tree. */
#include "fuzz.h"

enum { MAX_LINES = 33, SPREAD = 37 };

static int32_t count_bytes(void *user, const void *data, size_t len)
{
    (void)data;
    *(size_t *)user += len;
    return 0;
}

static flame_status use_emitter(const flame_tree *tree, const char *name, flame_opts opts,
                                flame_error *err)
{
    size_t written = 0;
    flame_status status = flame_emit(tree, name, opts, count_bytes, &written, err);
    ck_assert_msg(status != FLAME_ERR_OPTION || written == 0, "it wrote before: %s", err->message);
    return status;
}

static flame_status use_core(flame_tree *tree, const char *name, flame_opts opts, flame_tree **made,
                             flame_error *err)
{
    const flame_context *ctx = flame_tree_context(tree);
    flame_view *view = NULL;
    flame_table *table = NULL;
    flame_tree *other = fuzz_tree(ctx, RANDOM_METRICS);
    flame_status status = FLAME_OK;
    if (strcmp(name, "tree") == 0)
        status = flame_tree_new(ctx, opts, made, err);
    else if (strcmp(name, "view") == 0)
        status = flame_view_new(tree, opts, &view, err);
    else if (strcmp(name, "table") == 0)
        status = flame_table_new(tree, opts, &table, err);
    else if (strcmp(name, "merge") == 0)
        status = flame_tree_merge(tree, other, opts, err);
    else if (strcmp(name, "diff") == 0)
        status = flame_tree_diff(other, tree, opts, made, err);
    else if (strcmp(name, "emit") == 0)
        status = use_emitter(tree, "folded", opts, err);
    flame_tree_free(other);
    flame_table_free(table);
    flame_view_free(view);
    return status;
}

static void use_on_tree(flame_tree *tree, const flame_plugin *plugin, flame_opts opts)
{
    flame_tree *made = NULL;
    flame_error err = {0};
    flame_status status;
    if (plugin->role == FLAME_EMITTER)
        status = use_emitter(tree, plugin->name, opts, &err);
    else if (plugin->role == FLAME_TRANSFORM)
        status = flame_tree_transform(tree, plugin->name, opts, &made, &err);
    else
        status = use_core(tree, plugin->name, opts, &made, &err);
    if (made)
        flame_tree_free(fuzz_outcome(status, made, &err));
    else
        fuzz_succeeded(status, &err);
}

static void use(const flame_context *ctx, const flame_plugin *plugin, flame_opts opts,
                unsigned features)
{
    if (plugin->role == FLAME_READER || strcmp(plugin->name, "read") == 0) {
        const char *format = plugin->role == FLAME_READER ? plugin->name : "json";
        flame_str sample = fuzz_sample(format);
        if (sample.data)
            flame_tree_free(fuzz_read(ctx, sample, format, opts));
        return;
    }
    flame_tree *tree = fuzz_tree(ctx, features);
    use_on_tree(tree, plugin, opts);
    flame_tree_free(tree);
}

/* These would have the fuzzer read and write files of its own choosing. */
static bool touches_files(flame_opts opts)
{
    for (; *opts; opts += 2) {
        const char *key = *opts + strspn(*opts, "?");
        if (strcmp(key, "cp") == 0 || strcmp(key, "palette-file") == 0 ||
            strcmp(key, "nameattr") == 0)
            return true;
    }
    return false;
}

void fuzz_options(const flame_context *ctx, flame_str input)
{
    char *rest = strndup(input.data, input.len);
    ck_assert_ptr_nonnull(rest);
    char *text = rest;
    const char *lines[MAX_LINES + 1] = {0};
    size_t count = 0;
    while (rest && count < MAX_LINES)
        lines[count++] = strsep(&rest, "\n");
    if (count % 2 == 0)
        lines[count - 1] = NULL; /* a key without its value */

    const flame_plugin *plugin;
    flame_error err = {0};
    flame_opts opts = lines + 1;
    uint32_t role = (unsigned char)text[0] % (FLAME_CORE + 1);
    if (text[0] && fuzz_succeeded(flame_plugin_find(ctx, role, text + 1, &plugin, &err), &err)) {
        fuzz_succeeded(flame_plugin_check(plugin, opts, &err), &err);
        if (!touches_files(opts))
            use(ctx, plugin, opts, (unsigned)input.len * SPREAD);
    }
    free(text);
}
