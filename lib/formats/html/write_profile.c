/* The first part of the payload: all of the tree, as columns of varints. */
#include "formats/html/payload.h"
#include "formats/html/schema.h"
#include "primitives/sort.h"
#include "tree/meta.h"

flame_status flm_numbering_init(const flame_context *ctx, numbering *list, uint32_t id_count)
{
    list->id_count = id_count;
    list->ids = flm_alloc(ctx, id_count, sizeof *list->ids);
    list->numbers = flm_alloc(ctx, id_count, sizeof *list->numbers);
    if (!list->ids || !list->numbers)
        return FLAME_ERR_MEMORY;
    memset(list->numbers, 0xFF, id_count * sizeof *list->numbers);
    return FLAME_OK;
}

void flm_numbering_free(const flame_context *ctx, numbering *list)
{
    flm_free(ctx, list->ids, list->id_count, sizeof *list->ids);
    flm_free(ctx, list->numbers, list->id_count, sizeof *list->numbers);
}

uint32_t flm_numbering_add(numbering *list, uint32_t id)
{
    if (list->numbers[id] == FLAME_NONE) {
        list->numbers[id] = list->count;
        list->ids[list->count++] = id;
    }
    return list->numbers[id];
}

/* For loops over all rows, whose nodes lie scattered in memory. */
static inline flame_node_id node_of_row(const flame_view *view, size_t row)
{
    enum { ROWS_AHEAD = 64 };
    if (row + ROWS_AHEAD < view->count)
        __builtin_prefetch(&view->tree->nodes[flm_view_node(view, row + ROWS_AHEAD)]);
    return flm_view_node(view, row);
}

static inline flame_frame_id frame_of_row(const html_payload *payload, size_t row)
{
    return payload->tree->nodes[node_of_row(payload->view, row)].frame;
}

static int by_most_uses(const void *user, uint32_t a, uint32_t b)
{
    const uint32_t *uses = user;
    return COMPARE(uses[b], uses[a]);
}

/* Ties keep the order of the view, so that the numbers do not depend on ids. */
static flame_status rank_frames(html_payload *payload)
{
    const flame_context *ctx = flm_tree_ctx(payload->tree);
    numbering *frames = &payload->frames;
    uint32_t *uses = flm_alloc_zeroed(ctx, frames->id_count, sizeof *uses);
    if (!uses)
        return FLAME_ERR_MEMORY;
    for (size_t row = 1; row < payload->view->count; row++) {
        flame_frame_id frame = frame_of_row(payload, row);
        if (uses[frame]++ == 0)
            flm_numbering_add(frames, frame);
    }
    flame_status status = flm_sort_ids(ctx, frames->ids, frames->count, by_most_uses, uses);
    flm_free(ctx, uses, frames->id_count, sizeof *uses);
    TRY(status);
    for (uint32_t number = 0; number < frames->count; number++)
        frames->numbers[frames->ids[number]] = number;
    return FLAME_OK;
}

static uint64_t field_of(const html_payload *payload, uint32_t number, frame_field field)
{
    const tree_frame *frame = &payload->tree->frames[payload->frames.ids[number]];
    const uint64_t values[FRAME_FIELDS] = {
        [FRAME_NAME] = frame->name,       [FRAME_MODULE] = frame->module,
        [FRAME_FILE] = frame->file,       [FRAME_BUILD_ID] = frame->build_id,
        [FRAME_ADDRESS] = frame->address, [FRAME_LINE] = frame->line,
        [FRAME_COLUMN] = frame->column,   [FRAME_KIND] = frame->kind,
        [FRAME_FLAGS] = frame->flags,
    };
    return values[field];
}

flame_status flm_payload_init(html_payload *payload, const flame_tree *tree, view_request asked,
                              flame_error *err)
{
    const flame_context *ctx = flm_tree_ctx(tree);
    *payload = (html_payload){.tree = tree};
    TRY(flm_tree_choose_metric(tree, asked.metric, &payload->shown, err));
    /* The viewer sorts for itself, but the view refuses a time order that the tree lacks. */
    view_request whole = {.sort = asked.sort == SORT_TIME ? SORT_TIME : SORT_AUTO,
                          .lossless = true};
    TRY(flm_view_new(tree, whole, &payload->view, err));
    TRY(flm_numbering_init(ctx, &payload->frames, tree->frame_count));
    TRY(flm_numbering_init(ctx, &payload->strings, tree->strings.count));
    TRY(rank_frames(payload));

    flm_numbering_add(&payload->strings, EMPTY_STRING);
    for (frame_field field = 0; field < FRAME_STRING_FIELDS; field++) {
        for (uint32_t number = 0; number < payload->frames.count; number++)
            flm_numbering_add(&payload->strings, (string_id)field_of(payload, number, field));
    }
    return FLAME_OK;
}

void flm_payload_free(html_payload *payload)
{
    flm_numbering_free(flm_tree_ctx(payload->tree), &payload->frames);
    flm_numbering_free(flm_tree_ctx(payload->tree), &payload->strings);
    flame_view_free(payload->view);
}

static void put_meta_and_metrics(const flame_tree *tree, flame_output *out)
{
    size_t count = 0;
    for (meta_walk meta = {.tree = tree}; flm_meta_to_store(&meta);)
        count++;
    flm_put_varint(out, count);
    for (meta_walk meta = {.tree = tree}; flm_meta_to_store(&meta);) {
        flm_put_counted(out, flm_str(meta.entry.key));
        flm_put_counted(out, flm_str(meta.entry.value));
    }
    flm_put_varint(out, tree->metric_count);
    for (uint32_t i = 0; i < tree->metric_count; i++) {
        const tree_metric *metric = &tree->metrics[i];
        flm_put_counted(out, flm_str(metric->name));
        flm_put_counted(out, flm_str(metric->unit));
        flm_put_varint(out, metric->decimals);
        flm_put_varint(out, metric->flags);
        flm_put_varint(out, metric->run);
    }
}

static void put_strings(const html_payload *payload, flame_output *out)
{
    const numbering *strings = &payload->strings;
    flm_put_varint(out, strings->count);
    for (uint32_t i = 0; i < strings->count; i++)
        flm_put_varint(out, flm_tree_string(payload->tree, strings->ids[i]).len);
    for (uint32_t i = 0; i < strings->count; i++)
        flm_put(out, flm_tree_string(payload->tree, strings->ids[i]));
}

static void put_frames(const html_payload *payload, flame_output *out)
{
    flm_put_varint(out, payload->frames.count);
    for (frame_field field = 0; field < FRAME_FIELDS; field++) {
        for (uint32_t number = 0; number < payload->frames.count; number++) {
            uint64_t value = field_of(payload, number, field);
            flm_put_varint(out,
                           field < FRAME_STRING_FIELDS ? payload->strings.numbers[value] : value);
        }
    }
}

static void put_shape(const html_payload *payload, flame_output *out)
{
    const flame_view *view = payload->view;
    flm_put_varint(out, view->count);
    for (size_t row = 1; row < view->count; row++)
        flm_put_varint(out, payload->frames.numbers[frame_of_row(payload, row)]);
    for (size_t row = 0; row < view->count; row++) {
        size_t children = 0;
        for (size_t at = row + 1; at < view->entries[row].end; at = view->entries[at].end)
            children++;
        flm_put_varint(out, children);
    }
}

static void put_weights(const html_payload *payload, uint32_t metric, flame_output *out)
{
    const flame_tree *tree = payload->tree;
    const flame_view *view = payload->view;
    for (size_t row = 0; row < view->count; row++)
        flm_put_varint(out, flm_zigzag(flm_tree_self(tree, node_of_row(view, row), metric)));
    for (size_t row = 1; tree->time_ordered && row < view->count; row++) {
        int64_t ahead = tree->metrics[metric].self_before[flm_view_node(view, row)];
        flm_put_varint(out, flm_zigzag(ahead));
    }
}

void flm_payload_put_profile(const html_payload *payload, flame_output *out)
{
    const flame_tree *tree = payload->tree;
    flm_put(out, STR(PAYLOAD_MAGIC));
    flm_put_varint(out, PAYLOAD_VERSION);
    flm_put_varint(out, tree->time_ordered);
    put_meta_and_metrics(tree, out);
    put_strings(payload, out);
    put_frames(payload, out);
    put_shape(payload, out);
    for (uint32_t metric = 0; metric < tree->metric_count; metric++)
        put_weights(payload, metric, out);
}
