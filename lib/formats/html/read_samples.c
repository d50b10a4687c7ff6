/* Reading the labels and the samples of a page (see docs/viewer.md). */
#include "formats/html/schema.h"

typedef struct sample_reader {
    payload_part *part;
    flame_tree *tree;
    VECTOR(flame_str) strings;
    label_list labels;
    VECTOR(flame_labels_id) sets;
    VECTOR(wire_reader) weights; /* per metric */
    VECTOR(int64_t) values;
} sample_reader;

static flame_status take_string(sample_reader *r, flame_str *out)
{
    uint64_t index = 0;
    TRY(flm_take_number(r->part, &r->part->rest, UINT32_MAX, &index));
    if (index >= r->strings.count)
        return flm_payload_damaged(r->part->in, "an index is past its table");
    *out = r->strings.items[index];
    return flm_input_work(r->part->in, out->len);
}

static flame_status read_set(sample_reader *r)
{
    size_t count = 0;
    TRY(flm_take_count(r->part, &r->part->rest, &count));
    for (r->labels.count = 0; r->labels.count < count;) {
        flame_label label = {0};
        TRY(take_string(r, &label.key));
        TRY(take_string(r, &label.value));
        TRY(take_string(r, &label.unit));
        TRY(flm_take_number(r->part, &r->part->rest, FLAME_LABEL_NUMBER, &label.flags));
        TRY(VECTOR_PUSH(r->part->in->ctx, &r->labels, label));
    }
    flame_labels_id set;
    TRY(flm_tree_intern_labels(r->tree, r->labels.items, count, &set));
    return VECTOR_PUSH(r->part->in->ctx, &r->sets, set);
}

static flame_status read_labels(sample_reader *r)
{
    size_t count = 0;
    TRY(flm_take_count(r->part, &r->part->rest, &count));
    for (flame_str text; count > 0; count--) {
        TRY(flm_take_text(r->part, &r->part->rest, &text));
        TRY(VECTOR_PUSH(r->part->in->ctx, &r->strings, text));
    }
    TRY(flm_take_count(r->part, &r->part->rest, &count));
    for (; count > 0; count--)
        TRY(read_set(r));
    return FLAME_OK;
}

static flame_status read_rows(sample_reader *r, const flame_node_id *nodes, size_t node_count)
{
    enum { UNTIMED, FIRST_TIME, STEP, IS_COARSE, FIGURES };
    enum { GAPS, DURATIONS, ROWS, SETS, COLUMNS };
    payload_part *part = r->part;
    size_t count = 0, metrics = r->tree->metric_count;
    uint64_t figures[FIGURES], number = 0;
    wire_reader columns[COLUMNS];
    TRY(flm_take_count(part, &part->rest, &count));
    for (size_t i = 0; i < FIGURES; i++)
        TRY(flm_take_number(part, &part->rest, UINT64_MAX, &figures[i]));
    for (size_t i = 0; i < COLUMNS; i++)
        TRY(flm_take_column(part, count, &columns[i]));
    TRY(VECTOR_RESERVE(part->in->ctx, &r->weights, metrics));
    TRY(VECTOR_RESERVE(part->in->ctx, &r->values, metrics));
    for (size_t i = 0; i < metrics; i++)
        TRY(flm_take_column(part, count, &r->weights.items[i]));

    if (figures[IS_COARSE])
        TRY(flm_tree_note_time_step(r->tree, (int64_t)(figures[STEP] & INT64_MAX)));
    uint64_t time = (uint64_t)flm_unzigzag(figures[FIRST_TIME]);
    for (size_t sample = 0; sample < count; sample++) {
        sample_context context;
        flame_node_id node = FLAME_ROOT;
        TRY(flm_take_number(part, &columns[GAPS], UINT64_MAX, &number));
        time += number * figures[STEP];
        context.time = sample < figures[UNTIMED] ? FLAME_NO_TIME : (int64_t)time;
        TRY(flm_take_number(part, &columns[DURATIONS], UINT64_MAX, &number));
        context.duration = (int64_t)(number * figures[STEP] & INT64_MAX);
        TRY(flm_take_id(part, &columns[ROWS], nodes, node_count, &node));
        TRY(flm_take_id(part, &columns[SETS], r->sets.items, r->sets.count, &context.labels));
        for (size_t i = 0; i < metrics; i++)
            TRY(flm_take_weight(part, &r->weights.items[i], &r->values.items[i]));
        TRY(flm_tree_attach_sample(r->tree, node, context, 0, r->values.items, metrics));
        TRY(flm_input_work(part->in, 1));
    }
    return FLAME_OK;
}

flame_status flm_read_payload_samples(payload_part *part, flame_tree *tree,
                                      const flame_node_id *nodes, size_t node_count)
{
    sample_reader r = {.part = part, .tree = tree};
    flame_status status = read_labels(&r);
    if (status == FLAME_OK)
        status = read_rows(&r, nodes, node_count);
    VECTOR_FREE(part->in->ctx, &r.strings);
    VECTOR_FREE(part->in->ctx, &r.labels);
    VECTOR_FREE(part->in->ctx, &r.sets);
    VECTOR_FREE(part->in->ctx, &r.weights);
    VECTOR_FREE(part->in->ctx, &r.values);
    return status;
}
