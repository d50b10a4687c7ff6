#include "formats/info/samples.h"

#include "draw/human.h"
#include "primitives/sort.h"

#include <math.h>

enum { LISTED_VALUES = 5, SHOWN_BYTES = 60, SPARK_COLUMNS = 60 };

typedef struct weighed_label {
    flame_label label;
    stored_label ids;
    double weight;
} weighed_label;

typedef struct label_census {
    double *set_weights;
    VECTOR(weighed_label) labels;
    VECTOR(uint32_t) order;
} label_census;

static int compare_texts(string_id a, string_id b, flame_str first, flame_str second)
{
    return a == b ? 0 : flm_str_compare(first, second);
}

static int compare_labels(const void *user, uint32_t a, uint32_t b)
{
    const weighed_label *x = (const weighed_label *)user + a, *y = (const weighed_label *)user + b;
    int order = compare_texts(x->ids.key, y->ids.key, x->label.key, y->label.key);
    order =
        order ? order : compare_texts(x->ids.value, y->ids.value, x->label.value, y->label.value);
    return order ? order : compare_texts(x->ids.unit, y->ids.unit, x->label.unit, y->label.unit);
}

static int compare_weights(const void *user, uint32_t a, uint32_t b)
{
    const weighed_label *labels = user;
    return COMPARE(labels[b].weight, labels[a].weight);
}

/* Leaves one of each label in `order`, with its whole weight. */
static flame_status weigh_labels(const flame_tree *tree, label_census *census)
{
    const flame_context *ctx = flm_tree_ctx(tree);
    for (uint32_t sample = 0; sample < flm_sample_count(tree); sample++)
        census->set_weights[flm_sample_context(tree, sample).labels] +=
            (double)flm_magnitude(flm_sample_value(tree, sample, 0));
    for (flame_labels_id set = 0; set < flm_label_set_count(tree); set++) {
        for (size_t i = 0; census->set_weights[set] > 0 && i < flm_label_count(tree, set); i++) {
            TRY(VECTOR_PUSH(ctx, &census->order, (uint32_t)census->labels.count));
            TRY(VECTOR_PUSH(ctx, &census->labels,
                            (weighed_label){flm_label(tree, set, i), flm_stored_label(tree, set, i),
                                            census->set_weights[set]}));
        }
    }
    uint32_t *order = census->order.items;
    TRY(flm_sort_ids(ctx, order, census->order.count, compare_labels, census->labels.items));
    size_t kept = 0;
    for (size_t i = 0; i < census->order.count; i++) {
        if (kept && compare_labels(census->labels.items, order[kept - 1], order[i]) == 0)
            census->labels.items[order[kept - 1]].weight += census->labels.items[order[i]].weight;
        else
            order[kept++] = order[i];
    }
    census->order.count = kept;
    return FLAME_OK;
}

static void put_short(flame_output *out, flame_str text)
{
    size_t len = flm_min_size(text.len, SHOWN_BYTES);
    while (len < text.len && len > 0 && (text.data[len] & 0xC0) == 0x80)
        len--;
    flm_put_escaped(out, FLAME_ESCAPE_TERMINAL, flm_str_prefix(text, len));
    flm_put_text(out, len < text.len ? "..." : "");
}

static void put_key(flame_output *out, const weighed_label *labels, const uint32_t *order,
                    size_t count, double whole)
{
    flm_put_text(out, "  ");
    put_short(out, labels[order[0]].label.key);
    for (size_t i = 0; i < count && i < LISTED_VALUES; i++) {
        const weighed_label *each = &labels[order[i]];
        flm_put_text(out, i ? ", " : ": ");
        put_short(out, each->label.value);
        flm_put_text(out, each->label.unit.len ? " " : "");
        put_short(out, each->label.unit);
        flm_put_format(out, " (%s)", flm_human_share(each->weight / whole, 1, "%").text);
    }
    if (count > LISTED_VALUES)
        flm_put_format(out, " and %s more",
                       flm_format_grouped((int64_t)(count - LISTED_VALUES), 0).text);
    flm_put_char(out, '\n');
}

static flame_status put_keys(flame_output *out, const flame_tree *tree, label_census *census)
{
    TRY(weigh_labels(tree, census));
    const weighed_label *labels = census->labels.items;
    uint32_t *order = census->order.items;
    flm_put_text(out, census->order.count ? "Labels:\n" : "");
    for (size_t first = 0, end = 0; first < census->order.count; first = end) {
        while (end < census->order.count &&
               labels[order[end]].ids.key == labels[order[first]].ids.key)
            end++;
        TRY(flm_sort_ids(out->ctx, order + first, end - first, compare_weights, labels));
        put_key(out, labels, order + first, end - first, (double)tree->metrics[0].magnitude);
    }
    return FLAME_OK;
}

flame_status flm_info_put_labels(flame_output *out, const flame_tree *tree)
{
    if (flm_sample_count(tree) == 0)
        return FLAME_OK;
    label_census census = {
        .set_weights = flm_alloc_zeroed(out->ctx, flm_label_set_count(tree), sizeof(double))};
    flame_status status = census.set_weights ? put_keys(out, tree, &census) : FLAME_ERR_MEMORY;
    flm_free(out->ctx, census.set_weights, flm_label_set_count(tree), sizeof(double));
    VECTOR_FREE(out->ctx, &census.labels);
    VECTOR_FREE(out->ctx, &census.order);
    return status;
}

/* The columns are cut as a selection would cut them, so their sums do not depend on any order. */
static void weigh_columns(const flame_tree *tree, time_range whole, uint64_t width,
                          uint64_t *columns)
{
    for (uint32_t sample = 0; sample < flm_sample_count(tree); sample++) {
        time_range own = flm_context_range(flm_sample_context(tree, sample));
        if (flm_range_is_empty(own))
            continue;
        uint64_t start = (uint64_t)own.start - (uint64_t)whole.start,
                 end = (uint64_t)own.end - (uint64_t)whole.start;
        double weight = (double)flm_magnitude(flm_sample_value(tree, sample, 0));
        for (uint64_t at = start / width, given = 0; at <= (end - 1) / width; at++) {
            double reached = fmin((double)(at + 1) * (double)width, (double)end) - (double)start;
            uint64_t due = (uint64_t)llround(fmin(
                weight * (start / width == (end - 1) / width ? 1 : reached / (double)(end - start)),
                9e18));
            columns[at] += due > given ? due - given : 0;
            given = due;
        }
    }
}

/* Whether all that is known is when the whole profile was taken. */
static bool is_one_span(const flame_tree *tree)
{
    bool is_one = flm_tree_has_spread_times(tree);
    for (uint32_t sample = 0; is_one && sample < flm_sample_count(tree); sample++) {
        time_range own = flm_context_range(flm_sample_context(tree, sample));
        is_one = own.start == tree->samples->range.start && own.end == tree->samples->range.end;
    }
    return is_one;
}

void flm_info_put_time(flame_output *out, const flame_tree *tree)
{
    static const char *const bars[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    time_range whole = flm_tree_time_range(tree);
    if (flm_sample_count(tree) == 0 || flm_range_is_empty(tree->samples->range))
        return;
    uint64_t length = (uint64_t)whole.end - (uint64_t)whole.start;
    flm_put_format(out, "Time: 0s..%s", flm_format_duration(length).text);
    if (flm_is_clock_time(whole.start))
        flm_put_format(out, ", from %s", flm_format_clock(whole.start).text);
    if (flm_tree_time_step(tree) > 1)
        flm_put_format(out, ", in steps of %s",
                       flm_format_duration((uint64_t)flm_tree_time_step(tree)).text);
    if (is_one_span(tree)) {
        flm_put_text(out, ", with no time for each sample\n");
        return;
    }
    flm_put_char(out, '\n');
    if (length < SPARK_COLUMNS * SPARK_COLUMNS)
        return;

    uint64_t columns[SPARK_COLUMNS] = {0}, width = (length - 1) / SPARK_COLUMNS + 1;
    size_t peak = 0;
    weigh_columns(tree, whole, width, columns);
    for (size_t at = 0; at < SPARK_COLUMNS; at++)
        peak = columns[at] > columns[peak] ? at : peak;
    flm_put_text(out, "  ");
    for (size_t at = 0; at < SPARK_COLUMNS; at++)
        flm_put_text(out,
                     bars[(size_t)ceil((double)columns[at] / fmax((double)columns[peak], 1) * 8)]);
    flm_put_format(out, "\n  The busiest of these %d columns is %s..%s.\n", SPARK_COLUMNS,
                   flm_format_duration(peak * width).text,
                   flm_format_duration((peak + 1) * width).text);
}
