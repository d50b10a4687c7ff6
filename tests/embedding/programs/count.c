/* Reads the perf.data that its argument names, with the native library, and prints its samples. */
#include <libflame/flame.h>
#include <libflame/native.h>

int main(int argc, char **argv)
{
    flame_source source = {.size = sizeof source, .path = argv[argc - 1]};
    flame_context *ctx = NULL;
    flame_tree *tree = NULL;

    int failed = flame_context_new(NULL, NULL, &ctx) != FLAME_OK ||
                 flame_native_register(ctx, NULL) != FLAME_OK ||
                 flame_read(ctx, &source, NULL, FLAME_OPTS("metric", "samples"), &tree, NULL);
    if (!failed)
        printf(" %lld\n", (long long)flame_tree_total(tree, 0));
    flame_tree_free(tree);
    flame_context_free(ctx);
    return failed;
}
