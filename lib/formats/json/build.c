#include "formats/json/parsed.h"
#include "quantities/decimal.h"
#include "reader_tools/weights.h"

static flame_status fail_overflow(const json_tree *source)
{
    return flm_input_fail(source->json->in, FLAME_ERR_OVERFLOW,
                          "the weights add up to more than 64 bits can hold");
}

static decimal weight_at(const json_tree *source, uint32_t list, uint32_t index)
{
    return list == FLAME_NONE ? (decimal){0} : source->weights.items[list + index];
}

static flame_status add_difference(const json_tree *source, flame_node_id node, uint32_t metric,
                                   decimal whole, decimal part)
{
    if (part.value && !flm_decimal_subtract(whole, part, &whole))
        return fail_overflow(source);
    return flm_add_weight(source->json->in, source->tree, node, metric, whole);
}

static flame_status place_node(const json_tree *source, size_t index, flame_node_id *places)
{
    const json_node *node = &source->nodes.items[index];
    places[index] = FLAME_ROOT;
    TRY(flm_input_work(source->json->in, 1));
    if (node->frame == FLAME_NONE)
        return FLAME_OK;
    flame_node_id parent = index ? places[node->parent] : FLAME_ROOT;
    return flm_tree_start_call(source->tree, parent, node->frame, &places[index]);
}

/* ---- Ours ---- */

/* Brings a node's self weights from those of the list `done` up to those of `due`. */
static flame_status catch_up(const json_tree *source, flame_node_id node, uint32_t due,
                             uint32_t done)
{
    for (uint32_t i = 0; due != done && i < source->width; i++)
        TRY(add_difference(source, node, i, weight_at(source, due, i), weight_at(source, done, i)));
    return FLAME_OK;
}

static flame_status build_ours(json_tree *source, flame_node_id *places)
{
    if (source->width && source->width != source->tree->metric_count)
        return flm_json_fail_at(source->json, source->first_list, FLAME_ERR_FORMAT,
                                "expected one weight for each of the %u metrics, found %zu",
                                source->tree->metric_count, source->width);
    /* Once a node is placed, its `self_before` becomes that of its latest child. */
    json_node *nodes = source->nodes.items;
    for (size_t i = 0; i < source->nodes.count; i++) {
        if (i && source->tree->time_ordered) {
            json_node *parent = &nodes[nodes[i].parent];
            TRY(catch_up(source, places[nodes[i].parent], nodes[i].self_before,
                         parent->self_before));
            parent->self_before = nodes[i].self_before;
        }
        nodes[i].self_before = FLAME_NONE;
        TRY(place_node(source, i, places));
    }
    for (size_t i = 0; i < source->nodes.count; i++)
        TRY(catch_up(source, places[i], nodes[i].self, nodes[i].self_before));
    return flm_json_attach_samples(source, places);
}

/* ---- Plain d3-flame-graph ---- */

/*
 * Turns totals into self weights, given zeroed `selves`. A node without a number has just what
 * its children have. `excess` counts the values that are less than their children's.
 */
static flame_status find_selves(const json_tree *source, bool of_deltas, decimal *selves,
                                size_t *excess)
{
    *excess = 0;
    for (size_t i = source->nodes.count; i-- > 0;) {
        const json_node *node = &source->nodes.items[i];
        uint32_t at = of_deltas ? node->delta : node->value;
        decimal below = selves[i];
        decimal total = at == FLAME_NONE ? below : weight_at(source, at, 0);
        if (!flm_decimal_subtract(total, below, &selves[i]))
            return fail_overflow(source);
        if (!of_deltas && selves[i].value < 0 && total.value >= 0) {
            selves[i] = (decimal){0};
            total = below;
            ++*excess;
        }
        if (i && !flm_decimal_add(selves[node->parent], total, &selves[node->parent]))
            return fail_overflow(source);
    }
    return FLAME_OK;
}

static flame_status add_plain_metrics(const json_tree *source)
{
    bool has_values = false, has_deltas = false;
    for (size_t i = 0; i < source->nodes.count; i++) {
        has_values |= source->nodes.items[i].value != FLAME_NONE;
        has_deltas |= source->nodes.items[i].delta != FLAME_NONE;
    }
    if (!has_values)
        return flm_input_fail(source->json->in, FLAME_ERR_FORMAT,
                              "expected d3-flame-graph's JSON, but no node has a \"value\"");
    uint32_t index;
    flame_metric samples = {.name = "samples"};
    TRY(flm_tree_add_metric(source->tree, samples, &index));
    samples.flags = FLAME_METRIC_BASELINE;
    return has_deltas ? flm_tree_add_metric(source->tree, samples, &index) : FLAME_OK;
}

static flame_status build_plain_with(const json_tree *source, flame_node_id *places,
                                     decimal *values, decimal *deltas)
{
    size_t excess, unused;
    TRY(add_plain_metrics(source));
    TRY(find_selves(source, false, values, &excess));
    TRY(find_selves(source, true, deltas, &unused));
    bool holds_selves = excess && weight_at(source, source->nodes.items[0].value, 0).value == 0;
    if (excess && !holds_selves)
        TRY(flm_input_warn(source->json->in,
                           "%zu values are less than their children's, and were raised", excess));

    for (size_t i = 0; i < source->nodes.count; i++) {
        const json_node *node = &source->nodes.items[i];
        decimal value = holds_selves ? weight_at(source, node->value, 0) : values[i];
        decimal delta = holds_selves ? weight_at(source, node->delta, 0) : deltas[i];
        TRY(place_node(source, i, places));
        values[i] = value;
        deltas[i] = delta;
    }
    /* In time order this puts self weight after the children, as d3-flame-graph draws it. */
    for (size_t i = 0; i < source->nodes.count; i++) {
        TRY(flm_add_weight(source->json->in, source->tree, places[i], 0, values[i]));
        if (source->tree->metric_count > 1)
            TRY(add_difference(source, places[i], 1, values[i], deltas[i]));
    }
    return FLAME_OK;
}

static flame_status build_plain(const json_tree *source, flame_node_id *places)
{
    const flame_context *ctx = source->json->in->ctx;
    size_t count = source->nodes.count;
    decimal *selves = flm_alloc_zeroed(ctx, count, 2 * sizeof *selves);
    if (!selves)
        return FLAME_ERR_MEMORY;
    flame_status status = build_plain_with(source, places, selves, selves + count);
    flm_free(ctx, selves, count, 2 * sizeof *selves);
    return status;
}

flame_status flm_json_tree_build(json_tree *source)
{
    const flame_context *ctx = source->json->in->ctx;
    flame_node_id *places = flm_alloc(ctx, source->nodes.count, sizeof *places);
    if (!places)
        return FLAME_ERR_MEMORY;
    flame_status status =
        source->is_ours ? build_ours(source, places) : build_plain(source, places);
    flm_free(ctx, places, source->nodes.count, sizeof *places);
    return status;
}
