/* Making, clearing and freeing trees. */
#include "api/error.h"
#include "primitives/hash.h"
#include "tree/meta.h"
#include "tree/samples.h"
#include "tree/storage.h"

#include <time.h>

enum { ORDER_MERGED, ORDER_TIME };
enum { LARGEST_RESERVE = 64 * 1024 };

static const flame_option options[] = {
    CHOICE_OPTION("order", "merged", "merged|time",
                  "Merge equal stacks, or keep calls in time order for a flame chart"),
    SIZE_OPTION("max-bytes", NULL, "16K..",
                "Bound the tree's memory; what does not fit is added to [other]"),
    /* In the order of their FLAME_KEEP_ bits. */
    CHOICE_OPTION("keep", "none", "none|labels|time|all",
                  "What to keep of each sample, beside its stack"),
};

const flame_plugin flm_tree_options = {
    PLUGIN(FLAME_CORE, "tree", "Building a tree"),
    WITH_OPTIONS(options),
};

tree_settings flm_tree_settings(const flame_args *args)
{
    return (tree_settings){flame_args_int(args, "order") == ORDER_TIME,
                           flm_args_size(args, "max-bytes"),
                           (uint32_t)flame_args_int(args, "keep")};
}

/* Unpredictable enough that no input can be made to collide on purpose. */
static uint64_t fresh_seed(const flame_tree *tree)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    uint64_t parts[] = {(uint64_t)now.tv_sec, (uint64_t)now.tv_nsec, (uintptr_t)tree};
    return flm_hash(parts, sizeof parts, 0);
}

static flame_status init(flame_tree *tree)
{
    TRY(flm_nodes_init(tree));
    TRY(flm_strings_init(&tree->strings, &tree->heap, tree->seed));
    TRY(flm_index_init(&tree->frame_index, &tree->heap));
    if (tree->budget)
        TRY(flm_tree_intern_other(tree, &tree->other_frame));
    return tree->keeps ? flm_samples_init(tree) : FLAME_OK;
}

flame_status flm_tree_keep_if_ok(flame_status status, flame_tree **tree)
{
    if (status != FLAME_OK) {
        flame_tree_free(*tree);
        *tree = NULL;
    }
    return status;
}

flame_status flm_tree_new(const flame_context *ctx, tree_settings settings, flame_tree **out)
{
    flame_tree *tree = *out = flm_alloc(ctx, 1, sizeof *tree);
    if (!tree)
        return FLAME_ERR_MEMORY;
    /* Samples are sure of the other half. */
    size_t for_stacks = settings.keeps ? settings.budget / 2 : settings.budget;
    *tree = (flame_tree){
        .keeps = settings.keeps,
        .seed = fresh_seed(tree),
        .time_ordered = settings.time_ordered,
        .heap = {.ctx = ctx,
                 .used = sizeof *tree,
                 .limit = settings.budget ? for_stacks : PTRDIFF_MAX,
                 .reserve = flm_min_size(settings.budget / 16, LARGEST_RESERVE)},
        .budget = settings.budget,
        .other_frame = FLAME_NONE,
        .max_name = LONGEST_STRING,
    };
    return flm_tree_keep_if_ok(init(tree), out);
}

static flame_status copy_description(const flame_tree *model, flame_tree *tree)
{
    for (uint32_t index = 0; index < model->metric_count; index++) {
        flame_metric metric = {.size = sizeof metric};
        TRY(flame_tree_metric(model, index, &metric));
        TRY(flm_tree_add_metric(tree, metric, NULL));
    }
    flm_tree_note_format(tree, model->format);
    return flm_meta_merge(tree, model);
}

flame_status flm_tree_new_like(const flame_tree *model, tree_settings settings, flame_tree **out)
{
    TRY(flm_tree_new(flm_tree_ctx(model), settings, out));
    return flm_tree_keep_if_ok(copy_description(model, *out), out);
}

flame_status flame_tree_new(const flame_context *ctx, flame_opts opts, flame_tree **out,
                            flame_error *err)
{
    if (!out)
        return flame_error_set(err, FLAME_ERR_ARGUMENT, NULL);
    *out = NULL;
    flame_args args = {.opts = opts, .tables = {&flm_tree_options}};
    TRY(flm_args_check(&args, err));
    return flm_error_finish(err, flm_tree_new(ctx, flm_tree_settings(&args), out), NULL);
}

void flame_tree_free(flame_tree *tree)
{
    if (!tree)
        return;
    flm_meta_clear(tree);
    flm_metrics_truncate(tree, 0);
    flm_samples_free(tree);
    flm_heap_free(&tree->heap, tree->warnings);
    flm_strings_free(&tree->strings, &tree->heap);
    flm_index_free(&tree->frame_index, &tree->heap);
    flm_index_free(&tree->edges, &tree->heap);
    flm_heap_free(&tree->heap, tree->metrics);
    flm_heap_free(&tree->heap, tree->frames);
    flm_heap_free(&tree->heap, tree->evictions);
    flm_heap_free(&tree->heap, tree->last_child);
    flm_heap_free(&tree->heap, tree->nodes);
    flm_free(flm_tree_ctx(tree), tree, 1, sizeof *tree);
}

void flm_tree_roll_back(flame_tree *tree, tree_mark mark)
{
    flm_nodes_truncate(tree, mark.nodes);
    flm_frames_truncate(tree, mark.frames);
    flm_strings_truncate(&tree->strings, &tree->heap, mark.strings);
    flm_metrics_truncate(tree, mark.metrics);
    tree->folded_paths = mark.folded_paths;
}

void flame_tree_clear(flame_tree *tree)
{
    if (!tree)
        return;
    /* What a new tree has: the root, the empty string, and under a budget "[other]". */
    uint32_t others = tree->budget != 0;
    uint32_t nodes = others && tree->samples ? EVICTED_NODE + 1 : 1;
    flm_tree_roll_back(tree, (tree_mark){nodes, others, 1 + others, tree->metric_count, 0});
    for (uint32_t metric = 0; metric < tree->metric_count; metric++) {
        FOR_EACH_WEIGHED (node, tree, metric)
            *flm_tree_self_at(tree, node, metric) = 0;
        tree->metrics[metric].total = 0;
        tree->metrics[metric].magnitude = 0;
    }
    flm_meta_clear(tree);
    flm_samples_clear(tree);
    flm_heap_free(&tree->heap, tree->warnings);
    tree->warnings = NULL;
    tree->format[0] = '\0';
}
