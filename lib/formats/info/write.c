/* The emitter "info": what a profile holds. */
#include "draw/human.h"
#include "formats/info/samples.h"
#include "view/stacks.h"

static void put_safe(flame_output *out, const char *text)
{
    flm_put_escaped(out, FLAME_ESCAPE_TERMINAL, flm_str(text));
}

static void put_count(flame_output *out, const char *heading, uint64_t count)
{
    flm_put_text(out, heading);
    flm_put_number(out, flm_format_grouped((int64_t)count, 0));
    flm_put_char(out, '\n');
}

static void put_total(flame_output *out, const flame_tree *tree, uint32_t plain, uint32_t column)
{
    const tree_metric *metric = &tree->metrics[column];
    uint32_t runs = flm_tree_run_count(tree, plain, metric->flags);
    flm_put_number(out, flm_format_grouped(metric->total, metric->decimals));
    if (flm_human_names_unit(metric)) {
        number_text human = flm_human_weight(metric, (double)metric->total);
        flm_put_format(out, " (%s)", human.text);
    }
    if (runs > 1)
        flm_put_format(out, " in %u runs", (unsigned)runs);
}

static void put_metric(flame_output *out, const flame_tree *tree, uint32_t metric)
{
    uint32_t baseline = flm_tree_baseline(tree, metric);
    flm_put_text(out, "  ");
    put_safe(out, tree->metrics[metric].name);
    flm_put_text(out, " (");
    put_safe(out, tree->metrics[metric].unit);
    flm_put_text(out, metric == 0 ? ", default): " : "): ");
    if (baseline != FLAME_NONE) {
        put_total(out, tree, metric, baseline);
        flm_put_text(out, " before, ");
    }
    put_total(out, tree, metric, metric);
    flm_put_text(out, baseline != FLAME_NONE ? " after\n" : "\n");
}

static void put_metadata(flame_output *out, const flame_tree *tree)
{
    const char *heading = "Metadata:\n";
    for (uint32_t i = 0; i < tree->meta_count; i++) {
        if (tree->meta[i].value[0] == '\0')
            continue;
        flm_put_format(out, "%s  ", heading);
        put_safe(out, tree->meta[i].key);
        flm_put_text(out, ": ");
        put_safe(out, tree->meta[i].value);
        flm_put_char(out, '\n');
        heading = "";
    }
}

static flame_status emit_info(void *user, const flame_args *args, const flame_tree *tree,
                              flame_output *out, flame_error *err)
{
    (void)user, (void)args, (void)err;
    stack_census census;
    TRY(flm_count_stacks(tree, &census));
    if (flame_tree_format(tree)) {
        flm_put_text(out, "Format: ");
        put_safe(out, flame_tree_format(tree));
        flm_put_char(out, '\n');
    }
    if (tree->time_ordered)
        flm_put_text(out, "Order: time\n");
    put_count(out, "Stacks: ", census.stacks);
    put_count(out, "Depth: ", census.max_depth);
    put_count(out, "Nodes: ", tree->node_count);
    flm_put_text(out, tree->metric_count > 0 ? "Metrics:\n" : "Metrics: none\n");
    for (uint32_t metric = 0; metric < tree->metric_count; metric++) {
        if (flm_metric_is_plain(&tree->metrics[metric]))
            put_metric(out, tree, metric);
    }
    TRY(flm_info_put_labels(out, tree));
    flm_info_put_time(out, tree);
    put_metadata(out, tree);
    return FLAME_OK;
}

const flame_plugin flm_emit_info = {
    PLUGIN(FLAME_EMITTER, "info",
           "A summary: format, stacks, depth, metrics, labels, time and metadata"),
    .emit = emit_info,
    .needs = FLAME_NEEDS_LABELS | FLAME_NEEDS_TIMES,
};
