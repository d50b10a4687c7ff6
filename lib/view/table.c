#include "view/table.h"

#include "api/sized.h"
#include "names/functions.h"
#include "primitives/sort.h"

#include <math.h>

/* Gives an entry to each function that the view shows, and points all its frames at it. */
static void number_functions(flame_table *table, const flame_view *view,
                             const flame_frame_id *functions)
{
    uint32_t frame_count = table->tree->frame_count;
    memset(table->function_of, 0xFF, frame_count * sizeof *table->function_of);
    for (size_t row = 1; row < view->count; row++) {
        uint32_t *entry = &table->function_of[functions[flm_view_frame(view, row)]];
        if (*entry == FLAME_NONE)
            *entry = (uint32_t)table->count++;
    }
    for (flame_frame_id frame = 0; frame < frame_count; frame++)
        table->function_of[frame] = table->function_of[functions[frame]];
}

/* `covered` holds, per entry, the end of its latest outermost call. */
static void sum_rows(flame_table *table, const flame_view *view, const flame_frame_id *functions,
                     uint32_t *covered)
{
    for (size_t index = 1; index < view->count; index++) {
        flame_row row = flm_view_row(view, index);
        uint32_t entry = table->function_of[row.frame];
        flame_function *function = &table->entries[entry].function;
        function->frame = table->entries[entry].judged_as = functions[row.frame];
        function->caller = FLAME_NONE;
        function->self += row.self;
        function->base_self += row.base_self;
        if (index >= covered[entry]) {
            covered[entry] = row.end;
            function->total += row.total;
            function->base_total += row.base_total;
        }
    }
}

/* `weights` gets what lies under the nodes of each frame. `totals` is scratch, for each node. */
static void weigh_frames(const flame_table *table, double *totals, double *weights)
{
    const flame_tree *tree = table->tree;
    for (flame_node_id node = tree->node_count - 1; node != FLAME_ROOT; node--) {
        totals[node] += fabs((double)flm_tree_self(tree, node, table->metric));
        if (table->baseline != FLAME_NONE)
            totals[node] += fabs((double)flm_tree_self(tree, node, table->baseline));
        totals[tree->nodes[node].parent] += totals[node];
        weights[tree->nodes[node].frame] += totals[node];
    }
}

/* Functions of one name may stand in several places, none of which must pass for the only one. */
static flame_status choose_frames(flame_table *table)
{
    const flame_tree *tree = table->tree;
    size_t count = (size_t)tree->frame_count + tree->node_count;
    double *weights = flm_alloc_zeroed(table->ctx, count, sizeof *weights);
    if (!weights)
        return FLAME_ERR_MEMORY;
    weigh_frames(table, weights + tree->frame_count, weights);
    for (flame_frame_id id = 0; id < tree->frame_count; id++) {
        if (weights[id] == 0 || table->function_of[id] == FLAME_NONE)
            continue;
        flame_function *function = &table->entries[table->function_of[id]].function;
        const tree_frame *frame = &tree->frames[id], *best = &tree->frames[function->frame];
        if (weights[function->frame] > 0) {
            function->flags |= frame->module != best->module ? FLAME_FUNCTION_SEVERAL_MODULES : 0;
            function->flags |= frame->file != best->file ? FLAME_FUNCTION_SEVERAL_FILES : 0;
        }
        int order = COMPARE(weights[function->frame], weights[id]);
        if ((order ? order : flm_frame_compare(tree, id, function->frame)) < 0)
            function->frame = id;
    }
    flm_free(table->ctx, weights, count, sizeof *weights);
    return FLAME_OK;
}

static flame_status sum_by_function(flame_table *table, const flame_view *view,
                                    flame_frame_id *functions)
{
    const flame_context *ctx = flm_tree_ctx(table->tree);
    TRY(flm_group_by_name(table->tree, true, functions));
    number_functions(table, view, functions);
    table->entries = flm_alloc_zeroed(ctx, table->count, sizeof *table->entries);
    if (!table->entries)
        return FLAME_ERR_MEMORY;
    uint32_t *covered = flm_alloc_zeroed(ctx, table->count, sizeof *covered);
    if (!covered)
        return FLAME_ERR_MEMORY;
    sum_rows(table, view, functions, covered);
    flm_free(ctx, covered, table->count, sizeof *covered);
    return view->merged && table->count ? choose_frames(table) : FLAME_OK;
}

/* A change that was not tested is a share of the "before" side, or of "after" if that is all there
 * is. */
static void measure_changes(flame_table *table, flame_row root)
{
    double whole = fabs((double)root.base_total * table->base_scale);
    if (whole == 0)
        whole = fmax(fabs((double)root.total), 1);
    for (size_t i = 0; i < table->count; i++) {
        flame_function *function = &table->entries[i].function;
        if (function->verdict == FLAME_VERDICT_UNTESTED)
            function->change =
                ((double)function->self - (double)function->base_self * table->base_scale) / whole;
    }
}

static double total_change(const flame_table *table, const flame_function *function)
{
    return fabs((double)function->total - (double)function->base_total * table->base_scale);
}

/* Threads that only slept would head every report of waits. They come after all that did work. */
static uint64_t ranked_self(const table_entry *entry)
{
    return entry->is_idle ? entry->function.self != 0 : flm_magnitude(entry->function.self);
}

static int compare_entries(const void *user, uint32_t first, uint32_t second)
{
    const flame_table *table = user;
    const flame_function *a = &table->entries[first].function;
    const flame_function *b = &table->entries[second].function;
    int order = COMPARE(fabs(b->change), fabs(a->change));
    if (order == 0 && table->baseline != FLAME_NONE)
        order = COMPARE(total_change(table, b), total_change(table, a));
    if (order == 0)
        order = COMPARE(ranked_self(&table->entries[second]), ranked_self(&table->entries[first]));
    if (order == 0)
        order = COMPARE(flm_magnitude(b->total), flm_magnitude(a->total));
    return order != 0 ? order : flm_frame_compare(table->tree, a->frame, b->frame);
}

/* `ids` has room for two ids an entry. */
static flame_status sort_entries(flame_table *table, uint32_t *ids)
{
    const flame_context *ctx = flm_tree_ctx(table->tree);
    uint32_t *ranks = ids + table->count;
    for (uint32_t i = 0; i < table->count; i++) {
        table_entry *entry = &table->entries[i];
        entry->is_idle =
            flm_str_is(flm_frame_name(table->tree, entry->function.frame), IDLE_FRAME_NAME);
        ids[i] = i;
    }
    TRY(flm_sort_ids(ctx, ids, table->count, compare_entries, table));
    table_entry *sorted = flm_alloc(ctx, table->count, sizeof *sorted);
    if (!sorted)
        return FLAME_ERR_MEMORY;
    for (uint32_t rank = 0; rank < table->count; rank++) {
        sorted[rank] = table->entries[ids[rank]];
        ranks[ids[rank]] = rank;
    }
    flm_free(ctx, table->entries, table->count, sizeof *sorted);
    table->entries = sorted;
    for (flame_frame_id frame = 0; frame < table->tree->frame_count; frame++) {
        if (table->function_of[frame] != FLAME_NONE)
            table->function_of[frame] = ranks[table->function_of[frame]];
    }
    return FLAME_OK;
}

static flame_status fill(flame_table *table, const flame_view *view, const flame_args *args,
                         table_test_fn test, uint32_t *scratch)
{
    TRY(sum_by_function(table, view, scratch));
    flame_row root = flm_view_row(view, 0);
    table->whole = (flame_function){.self = root.self,
                                    .total = root.total,
                                    .base_self = root.base_self,
                                    .base_total = root.base_total,
                                    .frame = FLAME_NONE,
                                    .caller = FLAME_NONE};
    if (table->baseline != FLAME_NONE && root.base_total != 0)
        table->whole.change =
            (double)root.total /
                ((double)root.base_total * flm_base_scale(table->tree, table->metric, false)) -
            1;
    if (table->tested)
        TRY(test(table, flame_args_real(args, "min-change") / 100));
    if (table->baseline != FLAME_NONE)
        measure_changes(table, root);
    return sort_entries(table, scratch);
}

flame_status flm_table_sum(const flame_view *view, const flame_args *args, table_test_fn test,
                           flame_table **out)
{
    const flame_tree *tree = view->tree;
    const flame_context *ctx = flm_tree_ctx(tree);
    flame_table *table = flm_alloc(ctx, 1, sizeof *table);
    if (!table)
        return FLAME_ERR_MEMORY;
    *table = (flame_table){
        .ctx = ctx,
        .tree = tree,
        .metric = view->metric,
        .baseline = view->baseline,
        .base_scale = view->base_scale,
        .tested = test != NULL,
        .absolute = flm_args_bool(args, "absolute"),
        .sizes_differ = flm_normalizes(tree, flm_view_request(args)),
        .frame_count = tree->frame_count,
        .function_of = flm_alloc(ctx, tree->frame_count, sizeof *table->function_of),
    };
    uint32_t *scratch = flm_alloc(ctx, tree->frame_count, 2 * sizeof *scratch);
    flame_status status =
        table->function_of && scratch ? fill(table, view, args, test, scratch) : FLAME_ERR_MEMORY;
    flm_free(ctx, scratch, tree->frame_count, 2 * sizeof *scratch);
    if (status == FLAME_OK)
        *out = table;
    else
        flame_table_free(table);
    return status;
}

flame_status flm_table_view(const flame_tree *tree, const flame_args *args, flame_view **out,
                            flame_error *err)
{
    view_request request = {.metric = flm_args_text(args, "metric"),
                            .by_place = true,
                            .normalize = flm_normalizes(tree, flm_view_request(args))};
    return flm_view_new(tree, request, out, err);
}

void flame_table_free(flame_table *table)
{
    if (!table)
        return;
    flm_free(table->ctx, table->entries, table->count, sizeof *table->entries);
    flm_free(table->ctx, table->function_of, table->frame_count, sizeof *table->function_of);
    VECTOR_FREE(table->ctx, &table->findings);
    flm_free(table->ctx, table, 1, sizeof *table);
}

size_t flame_table_count(const flame_table *table)
{
    return table ? table->count : 0;
}

uint32_t flame_table_metric(const flame_table *table)
{
    return table ? table->metric : FLAME_NONE;
}

flame_status flame_table_functions(const flame_table *table, size_t first, size_t count,
                                   flame_function *out)
{
    if (!table || first > table->count || count > table->count - first || (count > 0 && !out))
        return FLAME_ERR_ARGUMENT;
    size_t stride = count > 0 ? out->size : 0;
    for (size_t i = 0; i < count; i++)
        TRY(flm_sized_write((char *)out + i * stride, stride, &table->entries[first + i].function,
                            sizeof(flame_function)));
    return FLAME_OK;
}

flame_status flame_table_total(const flame_table *table, flame_function *out)
{
    return table && out ? flm_sized_write(out, out->size, &table->whole, sizeof *out)
                        : FLAME_ERR_ARGUMENT;
}
