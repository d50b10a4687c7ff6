/* The emitter "callers": functions, each between its callers and its callees. */
#include "draw/report.h"
#include "options/pattern.h"
#include "view/calls.h"

typedef struct call_graph {
    const report *page;
    bool *listed; /* per function */
    size_t matches;
    call_links calls;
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
    for (; *next < graph->calls.order.count; ++*next) {
        const call_link *link = flm_call_link(&graph->calls, *next);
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
    TRY(choose_functions(graph, args, err));
    TRY(flm_find_calls(page->view, page->table, graph->listed, &graph->calls));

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
    flm_call_links_free(ctx, &graph.calls);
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
