/* The mark of a profile whose stacks were inferred from a call graph. */
#ifndef FLM_PLUGIN_INFERRED_H
#define FLM_PLUGIN_INFERRED_H

#include "primitives/str.h"

#include <libflame/tree.h>

/* Metadata, whose value is "inferred". */
#define STACKS_KEY "stacks"

/* A title that ends so is a mark too, since SVG and speedscope store no other metadata. */
#define INFERRED_ENDING " (stacks are inferred)"

/* `title` has that ending. */
static inline flame_status flm_mark_as_inferred(flame_tree *tree, const char *title)
{
    TRY(flame_tree_set_meta(tree, STACKS_KEY, "inferred"));
    return flame_tree_set_meta(tree, "title", title);
}

static inline bool flm_is_inferred(const flame_tree *tree)
{
    return flm_str_is(flm_str(flame_tree_get_meta(tree, STACKS_KEY)), "inferred") ||
           flm_str_ends(flm_str(flame_tree_get_meta(tree, "title")), INFERRED_ENDING);
}

/* What to write after any title of the tree. */
static inline const char *flm_title_ending(const flame_tree *tree, const char *title)
{
    bool is_due = flm_is_inferred(tree) && !flm_str_ends(flm_str(title), INFERRED_ENDING);
    return is_due ? INFERRED_ENDING : "";
}

#endif
