/* The labels of pprof's samples. */
#include "formats/pprof/file.h"

static flame_status read_label(label_reader *r, wire_reader part, number_text *number)
{
    const pprof_file *file = r->file;
    uint64_t fields[LABEL_FIELDS];
    flame_label label = {0};
    TRY(flm_pprof_integers(file, part, "label", fields, LABEL_FIELDS));
    TRY(flm_pprof_string(file, part, fields[LABEL_KEY], &label.key));
    TRY(flm_pprof_string(file, part, fields[LABEL_TEXT], &label.value));
    TRY(flm_pprof_string(file, part, fields[LABEL_UNIT], &label.unit));
    if (!fields[LABEL_TEXT]) {
        *number = flm_format_decimal((int64_t)fields[LABEL_NUMBER], 0);
        label.value = (flame_str){number->text, number->len};
        label.flags = FLAME_LABEL_NUMBER;
    }
    TRY(flm_input_work(file->in, label.key.len + label.value.len));
    return VECTOR_PUSH(file->in->ctx, &r->labels, label);
}

static flame_status read_set(label_reader *r, wire_reader fields, flame_tree *tree,
                             flame_labels_id *out)
{
    wire_field field;
    size_t count = 0;
    for (wire_reader rest = fields; flm_wire_next(&rest, &field) == WIRE_FIELD;)
        count++;
    TRY(VECTOR_RESERVE(r->file->in->ctx, &r->numbers, count));
    r->labels.count = 0;
    while (flm_wire_next(&fields, &field) == WIRE_FIELD) {
        if (field.number == SAMPLE_LABEL)
            TRY(read_label(r, field.bytes, &r->numbers.items[r->labels.count]));
    }
    return flm_tree_intern_labels(tree, r->labels.items, r->labels.count, out);
}

flame_status flm_pprof_read_labels(label_reader *r, wire_reader fields, flame_tree *tree,
                                   flame_labels_id *out)
{
    uint64_t *known;
    TRY(flm_memo_slot(r->file->in, &r->known, flm_wire_rest(fields), &known));
    if (*known == MEMO_EMPTY) {
        TRY(read_set(r, fields, tree, out));
        *known = *out;
    }
    *out = (flame_labels_id)*known;
    return FLAME_OK;
}

void flm_pprof_free_labels(label_reader *r)
{
    flm_memo_free(&r->known);
    VECTOR_FREE(r->file->in->ctx, &r->labels);
    VECTOR_FREE(r->file->in->ctx, &r->numbers);
}
