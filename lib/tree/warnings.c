/* The warnings that a tree has from the call that made it. */
#include "api/error.h"
#include "tree/tree.h"

flame_status flm_tree_warn(flame_tree *tree, const char *format, ...)
{
    flame_error safe;
    va_list values;
    va_start(values, format);
    flm_error_v(&safe, FLAME_ERR_FORMAT, format, values);
    va_end(values);

    size_t used = 0, bytes = strlen(safe.message) + 1;
    while (tree->warnings && tree->warnings[used])
        used += strlen(tree->warnings + used) + 1;
    flame_status status = flm_heap_resize(&tree->heap, &tree->warnings, used + bytes + 1, 1);
    if (status != FLAME_OK)
        return status == FLAME_ERR_LIMIT && tree->budget ? FLAME_OK : status;
    memcpy(tree->warnings + used, safe.message, bytes);
    tree->warnings[used + bytes] = '\0';
    return FLAME_OK;
}

flame_status flame_tree_warn(flame_tree *tree, const char *message)
{
    return tree && message ? flm_tree_warn(tree, "%s", message) : FLAME_ERR_ARGUMENT;
}

const char *flame_tree_warning(const flame_tree *tree, size_t index)
{
    const char *warning = tree ? tree->warnings : NULL;
    for (; warning && *warning && index; index--)
        warning += strlen(warning) + 1;
    return warning && *warning ? warning : NULL;
}
