/* Reads the SVG that its argument names, with the XML library, and prints folded stacks. */
#include <libflame/flame.h>
#include <libflame/xml.h>

int main(int argc, char **argv)
{
    flame_source source = {.size = sizeof source, .path = argv[argc - 1]};
    flame_context *ctx = NULL;
    flame_tree *tree = NULL;
    flame_error err = {.message = "out of memory"};

    int failed = flame_context_new(NULL, NULL, &ctx) != FLAME_OK ||
                 flame_xml_register(ctx, &err) != FLAME_OK ||
                 flame_read(ctx, &source, NULL, NULL, &tree, &err) != FLAME_OK ||
                 flame_emit_stream(tree, "folded", NULL, stdout, &err) != FLAME_OK;
    if (failed)
        fprintf(stderr, "%s\n", err.message);
    flame_tree_free(tree);
    flame_context_free(ctx);
    return failed;
}
