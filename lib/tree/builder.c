/* The public calls that add to a tree: they check their arguments, and add all or nothing. */
#include "api/sized.h"
#include "tree/samples.h"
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
        !is_valid(ours.build_id) || ours.reserved)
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
        if (flm_is_sparse(tree, (uint32_t)metric))
            TRY(flm_sparse_reserve(tree, (uint32_t)metric, count + 1));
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
        if (values[metric])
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

static inline flame_status descend_checked(flame_tree *tree, flame_node_id start,
                                           const flame_frame_id *frames, size_t depth,
                                           uint32_t flags, flame_node_id *leaf)
{
    if ((!frames && depth) || flags > FLAME_LEAF_FIRST)
        return FLAME_ERR_ARGUMENT;
    return flm_tree_descend_stack(tree, start, frames, depth, flags | CHECK_FRAMES, leaf);
}

flame_status flame_tree_add_stack(flame_tree *tree, const flame_frame_id *frames, size_t depth,
                                  uint32_t flags, const int64_t *values, size_t n)
{
    if (!tree)
        return FLAME_ERR_ARGUMENT;
    tree_mark mark = flm_tree_mark(tree);
    flame_node_id leaf;
    TRY(undo_unless_ok(tree, mark, prepare_values(tree, values, 1, n)));
    TRY(undo_unless_ok(tree, mark, descend_checked(tree, FLAME_ROOT, frames, depth, flags, &leaf)));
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
        status = descend_checked(tree, FLAME_ROOT, frames ? frames + at : NULL, depths[added],
                                 flags, &leaves[added]);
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

static bool is_valid_label(const flame_label *label)
{
    decimal number;
    if (!is_valid(label->key) || !is_valid(label->value) || !is_valid(label->unit) ||
        label->flags > FLAME_LABEL_NUMBER)
        return false;
    return !label->flags ||
           (flm_decimal_parse(label->value, &number) == FLAME_OK && !number.decimals);
}

flame_status flame_tree_intern_labels(flame_tree *tree, const flame_label *labels, size_t count,
                                      flame_labels_id *out)
{
    if (!tree || !out || (!labels && count))
        return FLAME_ERR_ARGUMENT;
    flame_label *ours = flm_alloc(flm_tree_ctx(tree), count, sizeof *ours);
    flame_status status = ours ? FLAME_OK : FLAME_ERR_MEMORY;
    for (size_t i = 0; status == FLAME_OK && i < count; i++) {
        status = flm_sized_read(&ours[i], sizeof *ours, (const char *)labels + i * labels->size);
        status = status == FLAME_OK && is_valid_label(&ours[i]) ? FLAME_OK : FLAME_ERR_ARGUMENT;
    }
    if (status == FLAME_OK)
        status = flm_tree_intern_labels(tree, ours, count, out);
    flm_free(flm_tree_ctx(tree), ours, count, sizeof *ours);
    return status;
}

typedef struct placed_sample {
    sample_context context;
    flame_node_id leaf;
} placed_sample;

/* Leaves FLAME_NONE for the leaf of a sample that the selection refuses. */
static flame_status place_sample(flame_tree *tree, const void *given, placed_sample *out)
{
    flame_sample sample;
    TRY(flm_sized_read(&sample, sizeof sample, given));
    bool is_timed = sample.time || (sample.flags & FLAME_SAMPLE_TIMED);
    if (sample.node >= tree->node_count || sample.labels >= flm_label_set_count(tree) ||
        sample.duration < 0 || sample.flags > (FLAME_LEAF_FIRST | FLAME_SAMPLE_TIMED))
        return FLAME_ERR_ARGUMENT;
    *out = (placed_sample){{is_timed ? sample.time : FLAME_NO_TIME, sample.duration, sample.labels},
                           FLAME_NONE};
    if (flm_tree_refuses(tree, out->context))
        return FLAME_OK;
    return descend_checked(tree, sample.node, sample.frames, sample.depth,
                           sample.flags & FLAME_LEAF_FIRST, &out->leaf);
}

/* Whether no sample can be equal to one that is more than a few rows back. */
static bool comes_in_order(const flame_tree *tree, const placed_sample *placed, size_t count)
{
    enum { FEW = 16 };
    for (size_t i = 0; tree->samples && i < count; i++) {
        int64_t time = placed[i].context.time;
        if (time <= (i < FEW ? tree->samples->latest : placed[i - FEW].context.time) ||
            (i > 0 && time < placed[i - 1].context.time))
            return false;
    }
    return true;
}

/* The weights go in as the stacks do, since in time order a stack depends on those before it.
 * Only once nothing can fail any more do they become samples. */
static flame_status add_several(flame_tree *tree, const flame_sample *samples, size_t count,
                                const int64_t *values, size_t n, placed_sample *placed)
{
    flame_status status = FLAME_OK;
    size_t added = 0;
    while (added < count &&
           (status = place_sample(tree, (const char *)samples + added * samples->size,
                                  &placed[added])) == FLAME_OK) {
        add_values(tree, placed[added].leaf, values + added * n, n);
        added++;
    }
    if (status == FLAME_OK)
        status = flm_samples_reserve(tree, count, comes_in_order(tree, placed, count));
    for (size_t i = 0; i < added; i++) {
        if (status != FLAME_OK)
            take_back_values(tree, placed[i].leaf, values + i * n, n);
        else
            flm_tree_attach_sample(tree, placed[i].leaf, placed[i].context, 0, values + i * n, n);
    }
    return status;
}

static flame_status add_one(flame_tree *tree, const void *sample, const int64_t *values, size_t n)
{
    placed_sample placed;
    TRY(place_sample(tree, sample, &placed));
    return placed.leaf == FLAME_NONE
               ? FLAME_OK
               : flm_tree_add_sample(tree, placed.leaf, placed.context, 0, values, n);
}

flame_status flame_tree_add_samples(flame_tree *tree, const flame_sample *samples, size_t count,
                                    const int64_t *values, size_t n)
{
    if (!tree || (count && (!samples || !n)))
        return FLAME_ERR_ARGUMENT;
    tree_mark mark = flm_tree_mark(tree);
    TRY(undo_unless_ok(tree, mark, prepare_values(tree, values, count, n)));
    /* A tree that is being read for a selection is thrown away after a failure. */
    if (count == 1 || tree->gate) {
        for (size_t i = 0; i < count; i++) {
            mark = i ? flm_tree_mark(tree) : mark;
            TRY(undo_unless_ok(
                tree, mark,
                add_one(tree, (const char *)samples + i * samples->size, values + i * n, n)));
        }
        return FLAME_OK;
    }
    placed_sample *placed = flm_alloc(flm_tree_ctx(tree), count, sizeof *placed);
    flame_status status =
        placed ? add_several(tree, samples, count, values, n, placed) : FLAME_ERR_MEMORY;
    flm_free(flm_tree_ctx(tree), placed, count, sizeof *placed);
    return undo_unless_ok(tree, mark, status);
}
