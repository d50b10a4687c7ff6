/* Putting the children of one row in order. */
#include "primitives/sort.h"
#include "view/build.h"

enum { MANY_SIBLINGS = 256 };

typedef struct sibling_sort {
    const flame_view *view;
    const layout_item *items;
    size_t shared_bytes; /* with which all of the names start */
} sibling_sort;

static flame_frame_id frame_of(const sibling_sort *job, uint32_t item)
{
    return job->view->shape->nodes[job->items[item].node].frame;
}

static flame_str name_of(const sibling_sort *job, uint32_t item)
{
    return flm_frame_name(job->view->tree, frame_of(job, item));
}

/* FlameGraph sorts whole lines, in which ";" follows a caller and a blank follows a leaf. */
static spelled_frame spell(const sibling_sort *job, uint32_t item)
{
    const flame_view *view = job->view;
    flame_node_id node = job->items[item].node;
    bool is_leaf =
        view->totals[node] == flm_tree_self(view->shape, node, view->shape_metric) &&
        (!view->base_totals ||
         view->base_totals[node] == flm_tree_self(view->shape, node, view->shape_baseline));
    return (spelled_frame){frame_of(job, item), is_leaf ? ' ' : ';'};
}

static uint64_t weight_key(const void *user, uint32_t item)
{
    const sibling_sort *job = user;
    return ~(uint64_t)job->view->widths[job->items[item].node];
}

static uint64_t name_key(const void *user, uint32_t item)
{
    const sibling_sort *job = user;
    return flm_spelled_key(job->view->tree, spell(job, item), job->shared_bytes);
}

static int compare_names(const void *user, uint32_t a, uint32_t b)
{
    const sibling_sort *job = user;
    flame_str first = name_of(job, a);
    flame_str second = name_of(job, b);
    /* Most names differ before either ends, which spares looking at the weights. */
    int order = flm_compare_starts(first, second);
    order = order ? order : flm_compare_spelled(job->view->tree, spell(job, a), spell(job, b));
    return order ? order : flm_frame_compare(job->view->tree, frame_of(job, a), frame_of(job, b));
}

static int compare_weights(const void *user, uint32_t a, uint32_t b)
{
    int order = COMPARE(weight_key(user, a), weight_key(user, b));
    return order ? order : compare_names(user, a, b);
}

static size_t shared_start(const sibling_sort *job, const uint32_t *siblings, size_t count)
{
    flame_str shared = name_of(job, siblings[0]);
    shared.len = flm_min_size(shared.len, LONG_STRING - sizeof(uint64_t));
    for (size_t i = 1; i < count && shared.len; i++) {
        flame_str name = name_of(job, siblings[i]);
        size_t len = 0;
        while (len < shared.len && len < name.len && shared.data[len] == name.data[len])
            len++;
        shared.len = len;
    }
    return shared.len;
}

flame_status flm_sort_siblings(const flame_view *view, view_sort sort, const layout_item *items,
                               uint32_t *siblings, size_t count)
{
    const flame_context *ctx = flm_tree_ctx(view->tree);
    sibling_sort job = {view, items, 0};
    bool by_weight = sort == SORT_WEIGHT;
    if (count < MANY_SIBLINGS)
        return flm_sort_ids(ctx, siblings, count, by_weight ? compare_weights : compare_names,
                            &job);
    job.shared_bytes = shared_start(&job, siblings, count);
    TRY(flm_sort_ids_by_key(ctx, siblings, count, name_key, compare_names, &job));
    return by_weight ? flm_sort_ids_by_key(ctx, siblings, count, weight_key, NULL, &job) : FLAME_OK;
}
