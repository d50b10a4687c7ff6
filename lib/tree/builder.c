/* The public calls that add to a tree: they check their arguments, and add all or nothing. */
#include "base/sized.h"
#include "tree/storage.h"

static flame_status undo_unless_ok(flame_tree *tree, tree_mark mark, flame_status status)
{
    if (UNLIKELY(status != FLAME_OK))
        flm_tree_roll_back(tree, mark);
    return status;
}

flame_status flame_tree_add_metric(flame_tree *tree, const flame_metric *metric, uint32_t *index)
{
    flame_metric ours;
    TRY(flm_sized_read(&ours, sizeof ours, metric));
    return tree && !ours.reserved ? flm_tree_add_metric(tree, ours, index) : FLAME_ERR_ARGUMENT;
}

static bool is_valid(flame_str text)
{
    return text.data || text.len == 0;
}

flame_status flame_tree_intern(flame_tree *tree, const flame_frame *frame, flame_frame_id *out)
{
    flame_frame ours;
    TRY(flm_sized_read(&ours, sizeof ours, frame));
    if (!tree || !out || !is_valid(ours.name) || !is_valid(ours.module) || !is_valid(ours.file) ||
        !is_valid(ours.build_id))
        return FLAME_ERR_ARGUMENT;
    tree_mark mark = flm_tree_mark(tree);
    return undo_unless_ok(tree, mark, flm_tree_intern(tree, &ours, out));
}

flame_status flame_tree_descend(flame_tree *tree, flame_node_id parent, flame_frame_id frame,
                                flame_node_id *out)
{
    if (!tree || !out || parent >= tree->node_count || frame >= tree->frame_count)
        return FLAME_ERR_ARGUMENT;
    return flm_tree_descend(tree, parent, frame, out);
}

/* Checks that `count` sets of `n` values can be added, after which adding them cannot fail. */
static inline flame_status prepare_values(flame_tree *tree, const int64_t *values, size_t count,
                                          size_t n)
{
    if (!values && count && n)
        return FLAME_ERR_ARGUMENT;
    if (UNLIKELY(tree->metric_count == 0 && n == 1))
        TRY(flm_tree_add_metric(tree, (flame_metric){.name = "samples"}, NULL));
    if (n > tree->metric_count)
        return FLAME_ERR_ARGUMENT;
    for (size_t metric = 0; metric < n; metric++) {
        uint64_t magnitude = tree->metrics[metric].magnitude;
        for (size_t i = 0; i < count; i++) {
            magnitude += flm_magnitude(values[i * n + metric]);
            if (magnitude > INT64_MAX)
                return FLAME_ERR_OVERFLOW;
        }
    }
    return FLAME_OK;
}

static void add_values(flame_tree *tree, flame_node_id node, const int64_t *values, size_t n)
{
    for (uint32_t metric = 0; metric < n; metric++)
        flm_tree_add(tree, node, metric, values[metric]);
}

static void take_back_values(flame_tree *tree, flame_node_id node, const int64_t *values, size_t n)
{
    for (uint32_t metric = 0; metric < n; metric++) {
        *flm_tree_self_at(tree, node, metric) -= values[metric];
        tree->metrics[metric].total -= values[metric];
        tree->metrics[metric].magnitude -= flm_magnitude(values[metric]);
    }
}

flame_status flame_tree_add(flame_tree *tree, flame_node_id node, const int64_t *values, size_t n)
{
    if (!tree || node >= tree->node_count)
        return FLAME_ERR_ARGUMENT;
    tree_mark mark = flm_tree_mark(tree);
    TRY(undo_unless_ok(tree, mark, prepare_values(tree, values, 1, n)));
    add_values(tree, node, values, n);
    return FLAME_OK;
}

static inline flame_status descend_checked(flame_tree *tree, const flame_frame_id *frames,
                                           size_t depth, uint32_t flags, flame_node_id *leaf)
{
    if ((!frames && depth) || flags > FLAME_LEAF_FIRST)
        return FLAME_ERR_ARGUMENT;
    return flm_tree_descend_stack(tree, FLAME_ROOT, frames, depth, flags | CHECK_FRAMES, leaf);
}

flame_status flame_tree_add_stack(flame_tree *tree, const flame_frame_id *frames, size_t depth,
                                  uint32_t flags, const int64_t *values, size_t n)
{
    if (!tree)
        return FLAME_ERR_ARGUMENT;
    tree_mark mark = flm_tree_mark(tree);
    flame_node_id leaf;
    TRY(undo_unless_ok(tree, mark, prepare_values(tree, values, 1, n)));
    TRY(undo_unless_ok(tree, mark, descend_checked(tree, frames, depth, flags, &leaf)));
    add_values(tree, leaf, values, n);
    return FLAME_OK;
}

/* On a path that was added before, comparing with the next node's name saves hashing. */
static bool next_node_is_named(const flame_tree *tree, flame_node_id node, flame_str name)
{
    const tree_node *next = &tree->nodes[node + 1];
    if (next->parent != node || tree->time_ordered)
        return false;
    const string_entry *entry = &tree->strings.entries[tree->frames[next->frame].name];
    return entry->bare_frame == next->frame && flm_entry_is(entry, name);
}

static flame_status descend_names(flame_tree *tree, const char *const *names, size_t depth,
                                  flame_node_id *leaf)
{
    flame_node_id node = FLAME_ROOT;
    for (size_t i = 0; i < depth; i++) {
        if (!names || !names[i])
            return FLAME_ERR_ARGUMENT;
        flame_str name = flm_str(names[i]);
        if (next_node_is_named(tree, node, name)) {
            node++;
            continue;
        }
        flame_frame_id frame;
        TRY(flm_tree_intern_name(tree, name, &frame));
        TRY(flm_tree_descend(tree, node, frame, leaf));
        node = *leaf;
    }
    *leaf = node;
    return FLAME_OK;
}

flame_status flame_tree_add_names(flame_tree *tree, const char *const *names, size_t depth,
                                  int64_t value)
{
    if (!tree)
        return FLAME_ERR_ARGUMENT;
    tree_mark mark = flm_tree_mark(tree);
    flame_node_id leaf;
    TRY(undo_unless_ok(tree, mark, prepare_values(tree, &value, 1, 1)));
    TRY(undo_unless_ok(tree, mark, descend_names(tree, names, depth, &leaf)));
    add_values(tree, leaf, &value, 1);
    return FLAME_OK;
}

flame_status flame_tree_add_batch(flame_tree *tree, const flame_frame_id *frames,
                                  const uint32_t *depths, size_t count, uint32_t flags,
                                  const int64_t *values, size_t n)
{
    if (!tree || (!depths && count))
        return FLAME_ERR_ARGUMENT;
    flame_node_id *leaves = flm_alloc(flm_tree_ctx(tree), count, sizeof *leaves);
    if (!leaves)
        return FLAME_ERR_MEMORY;

    tree_mark mark = flm_tree_mark(tree);
    flame_status status = prepare_values(tree, values, count, n);
    size_t added = 0;
    for (size_t at = 0; status == FLAME_OK && added < count; at += depths[added++]) {
        status = descend_checked(tree, frames ? frames + at : NULL, depths[added], flags,
                                 &leaves[added]);
        if (status != FLAME_OK)
            break;
        if (n)
            add_values(tree, leaves[added], values + added * n, n);
    }
    for (size_t i = 0; status != FLAME_OK && n && i < added; i++)
        take_back_values(tree, leaves[i], values + i * n, n);
    flm_free(flm_tree_ctx(tree), leaves, count, sizeof *leaves);
    return undo_unless_ok(tree, mark, status);
}
