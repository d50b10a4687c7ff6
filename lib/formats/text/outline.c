#include "formats/text/outline.h"

#include "formats/text/text.h"
#include "reader_tools/weights.h"

outline flm_outline(const flame_args *args, flame_input *in, flame_tree *tree)
{
    return (outline){.in = in, .tree = tree, .tidier = flm_tidier(args, tree)};
}

void flm_outline_free(outline *lines)
{
    flm_tidier_free(&lines->tidier);
    VECTOR_FREE(lines->in->ctx, &lines->levels);
}

static outline_level *innermost(const outline *lines)
{
    return &lines->levels.items[lines->levels.count - 1];
}

/* What the children of the innermost line left of its total is the weight of its own stack. */
static flame_status add_rest(outline *lines)
{
    const outline_level *level = innermost(lines);
    flame_node_id node = level->node;
    for (size_t i = lines->levels.count; lines->inverted && i-- > 0;)
        TRY(flm_tree_descend(lines->tree, node, lines->levels.items[i].frame, &node));
    return flm_add_weight(lines->in, lines->tree, node, 0, (decimal){.value = level->rest});
}

static flame_status close_from(outline *lines, size_t indent)
{
    while (lines->levels.count && innermost(lines)->indent >= indent) {
        if (innermost(lines)->rest > 0)
            TRY(add_rest(lines));
        lines->levels.count--;
    }
    return FLAME_OK;
}

static flame_status open_level(outline *lines, outline_level level)
{
    level.node = lines->levels.count ? innermost(lines)->node : FLAME_ROOT;
    TRY(flm_input_check_depth(lines->in, lines->levels.count + 1));
    if (!lines->inverted && level.frame != FLAME_NONE)
        TRY(flm_tree_descend(lines->tree, level.node, level.frame, &level.node));
    return VECTOR_PUSH(lines->in->ctx, &lines->levels, level);
}

flame_status flm_outline_add_total(outline *lines, size_t indent, flame_frame_id frame,
                                   flame_str total)
{
    decimal number;
    TRY(flm_read_number(lines->in, total, &number));
    TRY(close_from(lines, indent));
    if (lines->levels.count) {
        outline_level *parent = innermost(lines);
        if (number.value > parent->rest)
            TRY(flm_input_warn(lines->in,
                               "this line and its siblings count more than their parent"));
        parent->rest = number.value > parent->rest ? 0 : parent->rest - number.value;
    }
    return open_level(lines,
                      (outline_level){.indent = indent, .frame = frame, .rest = number.value});
}

flame_status flm_outline_add_self(outline *lines, size_t indent, flame_frame_id frame, decimal self)
{
    TRY(close_from(lines, indent));
    TRY(open_level(lines, (outline_level){.indent = indent, .frame = frame}));
    return flm_add_weight(lines->in, lines->tree, innermost(lines)->node, 0, self);
}

flame_status flm_outline_close(outline *lines)
{
    return close_from(lines, 0);
}
