/* The transform that gives light subtrees to "[other]". */
#include "api/error.h"
#include "ops/reshape.h"
#include "primitives/sort.h"
#include "quantities/decimal.h"
#include "view/view.h"

/* The root and one "[other]". */
enum { MIN_NODES = 2 };

typedef struct pruning {
    const char *metric; /* the name of the one metric that counts, or NULL for all */
    double min_share;
    uint64_t max_nodes;
} pruning;

/* What decides, per row of a lossless view, whose order settles ties without regard to ids. */
typedef struct ranking {
    const flame_tree *tree;
    flame_view *view;
    uint32_t *groups; /* equal for rows that are weighed together */
    uint64_t *sums;
    double *shares;
    uint32_t *order;    /* rows, heaviest first, and so parents before children */
    uint32_t *left_out; /* how many children have not been kept */
} ranking;

static flame_frame_id frame_of_row(const ranking *ranks, size_t row)
{
    return ranks->tree->nodes[flm_view_node(ranks->view, row)].frame;
}

/* Groups the rows that a picture shows as one, by letting a tree of function ids merge them. */
static flame_status group_rows(ranking *ranks, const flame_frame_id *functions)
{
    flame_tree *merged = NULL;
    tree_settings settings = {.time_ordered = ranks->tree->time_ordered};
    flame_status status = flm_tree_new(flm_tree_ctx(ranks->tree), settings, &merged);
    for (size_t row = 1; status == FLAME_OK && row < ranks->view->count; row++)
        status = flm_tree_descend(merged, ranks->groups[ranks->view->entries[row].parent],
                                  functions[frame_of_row(ranks, row)], &ranks->groups[row]);
    flame_tree_free(merged);
    return status;
}

/* A function that is spread over many lines or addresses has the share of them all. */
static flame_status group_by_function(ranking *ranks)
{
    const flame_tree *tree = ranks->tree;
    flame_frame_id *functions = flm_alloc(flm_tree_ctx(tree), tree->frame_count, sizeof *functions);
    flame_status status = functions ? flm_group_by_name(tree, false, functions) : FLAME_ERR_MEMORY;
    bool distinct = true;
    for (flame_frame_id frame = 0; status == FLAME_OK && frame < tree->frame_count; frame++)
        distinct &= functions[frame] == frame;
    if (status == FLAME_OK && !distinct)
        status = group_rows(ranks, functions);
    flm_free(flm_tree_ctx(tree), functions, tree->frame_count, sizeof *functions);
    return status;
}

/* Raises each row's share to the one it has in a column, by magnitudes. */
static void weigh(ranking *ranks, uint32_t column)
{
    size_t count = ranks->view->count;
    uint64_t *totals = ranks->sums;
    uint64_t *group_totals = ranks->sums + count;
    memset(ranks->sums, 0, 2 * count * sizeof *ranks->sums);
    for (size_t row = count; row-- > 0;) {
        const view_entry *entry = &ranks->view->entries[row];
        totals[row] += flm_magnitude(flm_tree_self(ranks->tree, entry->node, column));
        group_totals[ranks->groups[row]] += totals[row];
        if (row > 0)
            totals[entry->parent] += totals[row];
    }
    for (size_t row = 0; row < count && totals[0] != 0; row++) {
        double share = (double)group_totals[ranks->groups[row]] / (double)totals[0];
        if (share > ranks->shares[row])
            ranks->shares[row] = share;
    }
}

static int compare_shares(const void *user, uint32_t a, uint32_t b)
{
    const double *shares = user;
    return COMPARE(shares[b], shares[a]);
}

static flame_status rank_rows(ranking *ranks, const pruning *limits)
{
    const flame_tree *tree = ranks->tree;
    size_t count = ranks->view->count;
    for (uint32_t row = 0; row < count; row++) {
        ranks->groups[row] = ranks->order[row] = row;
        if (row > 0)
            ranks->left_out[ranks->view->entries[row].parent]++;
    }
    if (limits->min_share > 0)
        TRY(group_by_function(ranks));
    for (uint32_t column = 0; column < tree->metric_count; column++) {
        const tree_metric *metric = &tree->metrics[column];
        if (metric->run == 0 && (!limits->metric || strcmp(metric->name, limits->metric) == 0))
            weigh(ranks, column);
    }
    if (count <= limits->max_nodes)
        return FLAME_OK;
    return flm_sort_ids(flm_tree_ctx(tree), ranks->order, count, compare_shares, ranks->shares);
}

/* The most nodes that keeping a row adds: itself, and "[other]" nodes below and beside it. */
static uint64_t cost_of_keeping(const ranking *ranks, uint32_t row)
{
    uint64_t cost = ranks->left_out[row] > 0 ? 2 : 1;
    if (ranks->left_out[ranks->view->entries[row].parent] == 1)
        return cost - 1;
    return ranks->tree->time_ordered ? cost + 1 : cost; /* it may split an "[other]" in two */
}

static void keep_heaviest(ranking *ranks, const pruning *limits, uint8_t *fates)
{
    const flame_view *view = ranks->view;
    bool all_fit = view->count <= limits->max_nodes;
    uint64_t nodes = MIN_NODES;
    memset(fates + 1, FATE_DROP, ranks->tree->node_count - 1);
    for (size_t rank = 1; rank < view->count; rank++) {
        uint32_t row = ranks->order[rank];
        uint32_t parent = view->entries[row].parent;
        uint8_t *fate = &fates[flm_view_node(view, row)];
        uint64_t cost = all_fit ? 0 : cost_of_keeping(ranks, row);
        /* By name, as folded text keeps no kinds. */
        bool is_other =
            flm_str_is(flm_frame_name(ranks->tree, frame_of_row(ranks, row)), "[other]");

        if (fates[flm_view_node(view, parent)] != FATE_KEEP) {
            *fate = FATE_SPLICE;
        } else if (is_other || ranks->shares[row] < limits->min_share ||
                   nodes + cost > limits->max_nodes) {
            *fate = FATE_OTHER;
        } else {
            *fate = FATE_KEEP;
            nodes += cost;
            ranks->left_out[parent]--;
        }
    }
}

static flame_status decide(const void *user, const flame_tree *tree, uint8_t *fates)
{
    const flame_context *ctx = flm_tree_ctx(tree);
    ranking ranks = {.tree = tree};
    TRY(flm_view_new(tree, (view_request){.lossless = true}, &ranks.view, NULL));
    size_t count = ranks.view->count;
    ranks.groups = flm_alloc(ctx, count, sizeof *ranks.groups);
    ranks.sums = flm_alloc(ctx, count, 2 * sizeof *ranks.sums);
    ranks.shares = flm_alloc_zeroed(ctx, count, sizeof *ranks.shares);
    ranks.order = flm_alloc(ctx, count, sizeof *ranks.order);
    ranks.left_out = flm_alloc_zeroed(ctx, count, sizeof *ranks.left_out);

    flame_status status = FLAME_ERR_MEMORY;
    if (ranks.groups && ranks.sums && ranks.shares && ranks.order && ranks.left_out)
        status = rank_rows(&ranks, user);
    if (status == FLAME_OK)
        keep_heaviest(&ranks, user, fates);

    flm_free(ctx, ranks.groups, count, sizeof *ranks.groups);
    flm_free(ctx, ranks.sums, count, 2 * sizeof *ranks.sums);
    flm_free(ctx, ranks.shares, count, sizeof *ranks.shares);
    flm_free(ctx, ranks.order, count, sizeof *ranks.order);
    flm_free(ctx, ranks.left_out, count, sizeof *ranks.left_out);
    flame_view_free(ranks.view);
    return status;
}

static bool parse_limit(flame_str text, pruning *limits)
{
    bool is_share = flm_str_ends(text, "%");
    decimal number = {0};
    if (flm_decimal_parse(flm_str_prefix(text, text.len - is_share), &number) != FLAME_OK)
        return false;
    if (is_share) {
        /* One division, as for the shares, so that exactly 1% is not under 1%. */
        limits->min_share = (double)number.value / (double)flm_power_of_ten(number.decimals + 2);
        return limits->min_share >= 0 && limits->min_share <= 1;
    }
    limits->max_nodes = (uint64_t)number.value;
    return number.decimals == 0 && number.value >= MIN_NODES;
}

static flame_status read_limits(const flame_args *args, pruning *limits, flame_error *err)
{
    *limits = (pruning){.max_nodes = UINT64_MAX};
    flame_str text = flm_str(flm_args_text(args, "keep"));
    if (!parse_limit(text, limits))
        return flm_error(err, FLAME_ERR_OPTION,
                         "`prune` takes a share from 0%% to 100%%, or a number of nodes from %d "
                         "on, not \"%.*s%s\"",
                         MIN_NODES, EXCERPT(text));
    return FLAME_OK;
}

static flame_status prepare(void *user, const flame_context *ctx, const flame_args *args,
                            uint64_t *needs, flame_error *err)
{
    (void)user, (void)ctx, (void)needs;
    return read_limits(args, &(pruning){0}, err);
}

static flame_status prune(void *user, const flame_args *args, const flame_tree *tree,
                          flame_tree *into, flame_error *err)
{
    (void)user;
    pruning limits;
    TRY(read_limits(args, &limits, err));
    TRY(flm_chosen_metric_name(args, tree, &limits.metric, err));

    /* A tree that has run into its budget must come out with room for new stacks. */
    size_t half = flm_max_size(tree->node_count / 2, MIN_NODES);
    if (tree->folded_paths > 0 && limits.max_nodes > half)
        limits.max_nodes = half;
    return flm_reshape(tree, into, decide, &limits);
}

static const flame_option options[] = {
    OPTION(STRING, "keep", NULL, NULL, FLAME_OPTION_REQUIRED,
           "The least share to keep, as in 1%, or the most nodes, as in 500"),
    METRIC_OPTION,
};

const flame_plugin flm_transform_prune = {
    PLUGIN(FLAME_TRANSFORM, "prune", "Give the lightest subtrees to [other], keeping totals"),
    WITH_OPTIONS(options),
    .transform = prune,
    .prepare = prepare,
};
