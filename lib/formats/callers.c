/* The emitter "callers": functions, each between its callers and its callees. */
#include "draw/report.h"
#include "options/pattern.h"
#include "primitives/sort.h"

/* The calls between a listed function and one neighbour. Functions are entries of the table. */
typedef struct call_link {
    uint32_t subject, neighbour;
    bool is_callee;
    uint32_t row; /* of the first such call */
    int64_t total, base_total;
} call_link;

typedef struct call_graph {
    const report *page;
    bool *listed; /* per function */
    size_t matches;
    VECTOR(call_link) links;
    VECTOR(uint32_t) order; /* of `links` */
} call_graph;

static flame_status choose_functions(call_graph *graph, const flame_args *args, flame_error *err)
{
    const flame_table *table = graph->page->table;
    const char *source = flm_args_text(args, "function");
    size_t limit = flm_report_limit(args);
    pattern *wanted = NULL;
    if (source)
        TRY(flm_pattern_new(table->ctx, args, "function", source, &wanted, err));
    flame_status status = FLAME_OK;
    for (size_t i = 0; status == FLAME_OK && i < table->count; i++) {
        flame_frame_id frame = table->entries[i].function.frame;
        bool matches = flm_report_shows_change(graph->page, frame);
        if (wanted)
            status = flm_pattern_matches(wanted, flm_report_full_name(graph->page, frame), &matches,
                                         err);
        graph->listed[i] = matches && graph->matches++ < limit;
    }
    if (wanted)
        flm_pattern_free(wanted);
    return status;
}

static flame_status add_link(call_graph *graph, call_link link)
{
    const flame_context *ctx = graph->page->table->ctx;
    if (!graph->listed[link.subject])
        return FLAME_OK;
    TRY(VECTOR_PUSH(ctx, &graph->order, (uint32_t)graph->links.count));
    return VECTOR_PUSH(ctx, &graph->links, link);
}

static flame_status collect_links(call_graph *graph)
{
    const flame_view *view = graph->page->view;
    const uint32_t *function_of = graph->page->table->function_of;
    for (uint32_t index = 1; index < view->count; index++) {
        flame_row row = flm_view_row(view, index);
        if (row.depth == 1)
            continue;
        uint32_t callee = function_of[row.frame];
        uint32_t caller = function_of[flm_view_row(view, row.parent).frame];
        TRY(add_link(graph, (call_link){callee, caller, false, index, row.total, row.base_total}));
        TRY(add_link(graph, (call_link){caller, callee, true, index, row.total, row.base_total}));
    }
    return FLAME_OK;
}

static int compare_places(const call_link *a, const call_link *b)
{
    return a->subject != b->subject ? COMPARE(a->subject, b->subject)
                                    : COMPARE(a->is_callee, b->is_callee);
}

static int compare_neighbours(const void *user, uint32_t a, uint32_t b)
{
    const call_link *links = user;
    int order = compare_places(&links[a], &links[b]);
    return order != 0 ? order : COMPARE(links[a].neighbour, links[b].neighbour);
}

static uint64_t size_of(const call_link *link)
{
    return flm_magnitude(link->total) + flm_magnitude(link->base_total);
}

static int compare_weights(const void *user, uint32_t a, uint32_t b)
{
    const call_link *links = user;
    int order = compare_places(&links[a], &links[b]);
    return order != 0 ? order : COMPARE(size_of(&links[b]), size_of(&links[a]));
}

/* Sums equal links, which stand together in the order of rows, counting nested ones once. */
static void merge_links(call_graph *graph)
{
    const view_entry *rows = graph->page->view->entries;
    call_link *links = graph->links.items;
    uint32_t *order = graph->order.items;
    size_t kept = 0;
    uint32_t covered = 0;
    for (size_t i = 0; i < graph->order.count; i++) {
        const call_link *link = &links[order[i]];
        if (kept == 0 || compare_neighbours(links, order[kept - 1], order[i]) != 0) {
            order[kept++] = order[i];
        } else if (link->row >= covered) {
            links[order[kept - 1]].total += link->total;
            links[order[kept - 1]].base_total += link->base_total;
        } else {
            continue;
        }
        covered = rows[link->row].end;
    }
    graph->order.count = kept;
}

static void put_line(const report *page, int64_t weight, int64_t base_weight, const char *role,
                     flame_frame_id frame)
{
    flm_report_weight(page, weight, base_weight, flm_report_shows_change(page, frame));
    flm_report_put(page, role);
    flm_report_name(page, frame);
    flm_report_put(page, "\n");
}

/* Writes the links from `*next` on that belong to one side of a function. */
static void put_links(const call_graph *graph, size_t *next, uint32_t subject, bool is_callee)
{
    for (; *next < graph->order.count; ++*next) {
        const call_link *link = &graph->links.items[graph->order.items[*next]];
        if (link->subject != subject || link->is_callee != is_callee)
            return;
        put_line(graph->page, link->total, link->base_total, is_callee ? "  calls " : "  from  ",
                 graph->page->table->entries[link->neighbour].function.frame);
    }
}

static void put_functions(const call_graph *graph)
{
    const report *page = graph->page;
    size_t next = 0;
    flm_report_weight_titles(page, "Total");
    flm_report_put(page, "Function");
    for (uint32_t i = 0; i < page->table->count; i++) {
        const flame_function *function = &page->table->entries[i].function;
        if (!graph->listed[i])
            continue;
        flm_report_put(page, "\n");
        put_line(page, function->total, function->base_total, "", function->frame);
        put_links(graph, &next, i, false);
        if (function->self != 0 || function->base_self != 0) {
            flm_report_weight(page, function->self, function->base_self,
                              flm_report_shows_change(page, function->frame));
            flm_report_put(page, "  self\n");
        }
        put_links(graph, &next, i, true);
    }
}

static flame_status write_graph(call_graph *graph, const flame_args *args, flame_error *err)
{
    const report *page = graph->page;
    const flame_context *ctx = page->table->ctx;
    TRY(choose_functions(graph, args, err));
    TRY(collect_links(graph));
    const call_link *links = graph->links.items;
    TRY(flm_sort_ids(ctx, graph->order.items, graph->order.count, compare_neighbours, links));
    merge_links(graph);
    TRY(flm_sort_ids(ctx, graph->order.items, graph->order.count, compare_weights, links));

    flm_report_heading(page);
    flm_report_scaling_note(page);
    flm_report_put(page, "\n");
    if (graph->matches == 0)
        flm_report_put(page, "No function to show.\n");
    else
        put_functions(graph);
    flm_report_rest(page, graph->matches, flm_report_limit(args));
    return FLAME_OK;
}

static flame_status write_callers(const report *page, const flame_args *args, flame_error *err)
{
    const flame_context *ctx = page->table->ctx;
    call_graph graph = {.page = page, .listed = flm_alloc(ctx, page->table->count, sizeof(bool))};
    flame_status status = graph.listed ? write_graph(&graph, args, err) : FLAME_ERR_MEMORY;
    flm_free(ctx, graph.listed, page->table->count, sizeof(bool));
    VECTOR_FREE(ctx, &graph.links);
    VECTOR_FREE(ctx, &graph.order);
    return status;
}

static flame_status emit_callers(void *user, const flame_args *args, const flame_tree *tree,
                                 flame_output *out, flame_error *err)
{
    (void)user;
    return flm_report_functions((report){.out = out, .tree = tree}, args, write_callers, err);
}

static const flame_option options[] = {
    FUNCTION_OPTION,
    REPORT_OPTIONS,
    COLUMNS_OPTION,
    PATTERN_OPTIONS,
};

const flame_plugin flm_emit_callers = {
    PLUGIN(FLAME_EMITTER, "callers", "Functions with their callers and callees"),
    WITH_OPTIONS(options),
    .emit = emit_callers,
    .prepare = flm_prepare_function,
    .needs = FLAME_NEEDS_ONLY_NAMES,
};
