#include <libflame/flame.h>

int main(void)
{
    flame_tree *tree;
    flame_tree_new(NULL, NULL, &tree, NULL);
    flame_tree_add_names(tree, (const char *[]){"main", "parse"}, 2, 30);
    flame_tree_add_names(tree, (const char *[]){"main", "render", "blit"}, 3, 70);
    flame_status status = flame_emit_stream(tree, "svg", NULL, stdout, NULL);
    flame_tree_free(tree);
    return status;
}
