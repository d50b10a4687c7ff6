/*
 * Placing rows: giving each node that is wide enough its row number and its x.
 *
 * A picture shows few of a large tree's nodes, and sorting children is the dear part. So the work
 * is on "items" only: the nodes that are shown, and their narrow children, which take space but
 * get no row. Items keep the order of nodes, so a parent precedes its children. One loop backwards
 * counts the rows below each item, and one forwards orders its children and places them, with no
 * recursion.
 */
#include "tree/samples.h"
#include "view/build.h"

/* Which of 64 consecutive nodes are items, and how many items come before them. */
typedef struct item_block {
    uint64_t nodes;
    uint32_t items_before;
} item_block;

enum { BLOCK_NODES = 64 };

typedef struct layout {
    flame_view *view;
    const view_request *request;
    const flame_tree *shape;
    int64_t min_width;
    bool *has_weight; /* per node, for a lossless view */
    VECTOR(layout_item) items;
    VECTOR(item_block) blocks;
    uint32_t *children;     /* items, grouped by parent */
    uint32_t *children_end; /* per item: where its group ends */
} layout;

static flame_status find_weighted_nodes(layout *job)
{
    const flame_tree *shape = job->shape;
    job->has_weight = flm_alloc_zeroed(flm_tree_ctx(shape), shape->node_count, sizeof(bool));
    if (!job->has_weight)
        return FLAME_ERR_MEMORY;
    for (uint32_t sample = 0; sample < flm_sample_count(shape); sample++)
        job->has_weight[flm_sample_node(shape, sample)] = true; /* even if its samples cancel out */
    for (flame_node_id node = shape->node_count - 1; node != FLAME_ROOT; node--) {
        bool *has_weight = &job->has_weight[node];
        for (uint32_t metric = 0; !*has_weight && metric < shape->metric_count; metric++)
            *has_weight = flm_tree_self(shape, node, metric) != 0;
        job->has_weight[shape->nodes[node].parent] |= *has_weight;
    }
    return FLAME_OK;
}

static flame_status collect_items(layout *job)
{
    const flame_context *ctx = flm_tree_ctx(job->shape);
    const int64_t *widths = job->view->widths;
    const tree_node *nodes = job->shape->nodes;
    const uint32_t node_count = job->shape->node_count;
    const int64_t min_width = job->min_width;
    size_t weighted = 0;
    size_t shown = 0;
    flame_node_id first = FLAME_ROOT;
    do {
        TRY(VECTOR_RESERVE(ctx, &job->items, job->items.count + BLOCK_NODES));
        item_block block = {0, (uint32_t)job->items.count};
        layout_item *next = job->items.items + job->items.count;
        for (flame_node_id node = first; node < first + BLOCK_NODES && node < node_count; node++) {
            bool is_root = node == FLAME_ROOT;
            if (!is_root && (job->has_weight ? !job->has_weight[node] : widths[node] == 0))
                continue;
            weighted++;
            if (!is_root && min_width && widths[nodes[node].parent] < min_width)
                continue;
            *next = (layout_item){node, widths[node] >= min_width};
            shown += next++->rows;
            block.nodes |= UINT64_C(1) << node % BLOCK_NODES;
        }
        job->items.count = (size_t)(next - job->items.items);
        TRY(VECTOR_PUSH(ctx, &job->blocks, block));
        first += BLOCK_NODES;
    } while (first < node_count);
    job->view->count = shown;
    job->view->omitted = weighted - shown;
    return FLAME_OK;
}

static inline uint32_t parent_item(const layout *job, uint32_t item)
{
    const layout_item *items = job->items.items;
    flame_node_id parent = job->shape->nodes[items[item].node].parent;
    if (items[item - 1].node == parent)
        return item - 1;
    const item_block *block = &job->blocks.items[parent / BLOCK_NODES];
    uint64_t earlier = block->nodes & ((UINT64_C(1) << parent % BLOCK_NODES) - 1);
    return block->items_before + (uint32_t)__builtin_popcountll(earlier);
}

static flame_status group_children(layout *job)
{
    const flame_context *ctx = flm_tree_ctx(job->shape);
    uint32_t count = (uint32_t)job->items.count;
    job->children = flm_alloc(ctx, count, sizeof *job->children);
    uint32_t *ends = job->children_end = flm_alloc_zeroed(ctx, count, sizeof *ends);
    if (!job->children || !ends)
        return FLAME_ERR_MEMORY;

    for (uint32_t end = count; end > 1; end--) {
        uint32_t item = end - 1;
        uint32_t parent = parent_item(job, item);
        ends[parent]++;
        job->items.items[parent].rows += job->items.items[item].rows;
    }
    for (uint32_t item = 0, start = 0; item < count; item++) {
        uint32_t size = ends[item];
        ends[item] = start;
        start += size;
    }
    for (uint32_t item = 1; item < count; item++)
        job->children[ends[parent_item(job, item)]++] = item;
    return FLAME_OK;
}

/* How much of a parent's own width lies to the left of a child. */
static int64_t gap_before(const layout *job, flame_node_id child, int64_t own_width)
{
    if (job->request->sort != SORT_TIME || job->view->metric == FLAME_NONE)
        return job->request->sort == SORT_NAME ? own_width : 0;
    uint64_t gap = flm_magnitude(job->shape->metrics[job->view->shape_metric].self_before[child]);
    return gap < (uint64_t)own_width ? (int64_t)gap : own_width;
}

static void place_children(layout *job, uint32_t row, const uint32_t *children, size_t count)
{
    flame_view *view = job->view;
    view_entry parent = view->entries[row];
    int64_t own_width = view->widths[parent.node];
    for (size_t i = 0; i < count; i++)
        own_width -= view->widths[job->items.items[children[i]].node];

    int64_t x = parent.x;
    int64_t gap = 0;
    uint32_t next_row = row + 1;
    for (size_t i = 0; i < count; i++) {
        layout_item *child = &job->items.items[children[i]];
        int64_t wanted = gap_before(job, child->node, own_width);
        gap = wanted > gap ? wanted : gap;
        if (child->rows) {
            uint32_t end = next_row + child->rows;
            view->entries[next_row] =
                (view_entry){x + gap, child->node, row, end, parent.depth + 1};
            child->rows = next_row;
            next_row = end;
        }
        x += view->widths[child->node];
    }
    if (next_row > row + 1 && parent.depth >= view->max_depth)
        view->max_depth = parent.depth + 1;
}

static flame_status place_rows(layout *job)
{
    flame_view *view = job->view;
    const flame_context *ctx = flm_tree_ctx(job->shape);
    view->entries = flm_alloc(ctx, view->count, sizeof *view->entries);
    if (!view->entries)
        return FLAME_ERR_MEMORY;
    view->entries[0] = (view_entry){0, FLAME_ROOT, FLAME_NONE, (uint32_t)view->count, 0};
    job->items.items[0].rows = 0;

    for (uint32_t item = 0, start = 0; item < job->items.count; start = job->children_end[item++]) {
        size_t count = job->children_end[item] - start;
        if (count > 1 && job->request->sort != SORT_TIME)
            TRY(flm_sort_siblings(view, job->request->sort, job->items.items, job->children + start,
                                  count));
        if (count)
            place_children(job, job->items.items[item].rows, job->children + start, count);
    }
    return FLAME_OK;
}

static flame_status run(layout *job)
{
    if (job->request->lossless)
        TRY(find_weighted_nodes(job));
    TRY(collect_items(job));
    TRY(group_children(job));
    return place_rows(job);
}

static int64_t least_shown_width(const flame_view *view, double min_share)
{
    int64_t whole = view->widths[FLAME_ROOT];
    if (min_share >= 1)
        return whole;
    /* A frame of exactly that share is shown, whichever way the product rounds. */
    double least = (double)whole * min_share * (1 - 1e-12);
    return (int64_t)least + ((double)(int64_t)least < least);
}

flame_status flm_view_lay_out(flame_view *view, const view_request *request)
{
    layout job = {.view = view, .request = request, .shape = view->shape};
    job.min_width = least_shown_width(view, request->min_share);
    flame_status status = run(&job);

    const flame_context *ctx = flm_tree_ctx(view->tree);
    flm_free(ctx, job.children_end, job.items.count, sizeof *job.children_end);
    flm_free(ctx, job.children, job.items.count, sizeof *job.children);
    flm_free(ctx, job.has_weight, job.shape->node_count, sizeof *job.has_weight);
    VECTOR_FREE(ctx, &job.blocks);
    VECTOR_FREE(ctx, &job.items);
    return status;
}
