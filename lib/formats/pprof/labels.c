#include "formats/pprof/labels.h"

#include "base/decimal.h"

enum { KEYS_LISTED = 12 };

static flame_status add_test(label_rules *rules, const char *option, flame_error *err)
{
    flame_str text = flm_str(option);
    size_t equals = flm_str_find(text, "=");
    if (equals == NOT_FOUND || equals == 0)
        return flm_error(err, FLAME_ERR_OPTION,
                         "--label takes KEY=VALUE or KEY!=VALUE, not \"%.*s%s\"", EXCERPT(text));
    label_test test = {.excludes = text.data[equals - 1] == '!'};
    test.key = flm_str_prefix(text, equals - test.excludes);
    test.value = flm_str_from(text, equals + 1);
    return VECTOR_PUSH(rules->file->in->ctx, &rules->tests, test);
}

flame_status flm_labels_init(label_rules *rules, const pprof_file *file, const flame_args *args,
                             flame_error *err)
{
    *rules = (label_rules){.file = file};
    const char *value = NULL;
    for (size_t i = 0; (value = flame_args_string(args, "label", i)) != NULL; i++)
        TRY(add_test(rules, value, err));
    for (size_t i = 0; (value = flame_args_string(args, "group-by", i)) != NULL; i++)
        TRY(VECTOR_PUSH(file->in->ctx, &rules->groups, (label_group){.key = flm_str(value)}));
    return FLAME_OK;
}

void flm_labels_free(label_rules *rules)
{
    const flame_context *ctx = rules->file->in->ctx;
    VECTOR_FREE(ctx, &rules->tests);
    VECTOR_FREE(ctx, &rules->groups);
    VECTOR_FREE(ctx, &rules->labels);
    VECTOR_FREE(ctx, &rules->keys);
    VECTOR_FREE(ctx, &rules->text);
}

static flame_status note_key(label_rules *rules, flame_str key)
{
    for (size_t i = 0; i < rules->tests.count; i++)
        rules->tests.items[i].key_seen |= flm_str_equal(rules->tests.items[i].key, key);
    for (size_t i = 0; i < rules->groups.count; i++)
        rules->groups.items[i].key_seen |= flm_str_equal(rules->groups.items[i].key, key);
    for (size_t i = 0; i < rules->keys.count; i++) {
        if (flm_str_equal(rules->keys.items[i], key))
            return FLAME_OK;
    }
    return rules->keys.count < KEYS_LISTED ? VECTOR_PUSH(rules->file->in->ctx, &rules->keys, key)
                                           : FLAME_OK;
}

static flame_status read_label(label_rules *rules, wire_reader part)
{
    const pprof_file *file = rules->file;
    uint64_t fields[LABEL_FIELDS];
    TRY(flm_pprof_integers(file, part, "label", fields, LABEL_FIELDS));
    sample_label label = {.number = (int64_t)fields[LABEL_NUMBER]};
    TRY(flm_pprof_string(file, part, fields[LABEL_KEY], &label.key));
    TRY(flm_pprof_string(file, part, fields[LABEL_TEXT], &label.text));
    TRY(flm_pprof_string(file, part, fields[LABEL_UNIT], &label.unit));
    TRY(note_key(rules, label.key));
    return VECTOR_PUSH(file->in->ctx, &rules->labels, label);
}

static flame_status append(label_rules *rules, flame_str text)
{
    flame_input *in = rules->file->in;
    if (rules->text.count + text.len > in->settings.max_line)
        return flm_input_fail(in, FLAME_ERR_LIMIT,
                              "labels of more than %zu bytes; raise --max-line",
                              in->settings.max_line);
    return flm_buffer_append(in->ctx, &rules->text, text.data, text.len);
}

/* Its text, or its number and any unit. */
static flame_status append_value(label_rules *rules, const sample_label *label)
{
    if (label->text.len)
        return append(rules, label->text);
    number_text number = flm_format_decimal(label->number, 0);
    TRY(append(rules, (flame_str){number.text, number.len}));
    if (label->unit.len)
        TRY(append(rules, STR(" ")));
    return append(rules, label->unit);
}

/* A number matches with its unit or without. */
static bool has_value(const sample_label *label, flame_str value)
{
    if (label->text.len)
        return flm_str_equal(label->text, value);
    number_text number = flm_format_decimal(label->number, 0);
    if (!flm_str_starts(value, number.text))
        return false;
    flame_str unit = flm_str_trim_left(flm_str_from(value, number.len));
    return unit.len == 0 || flm_str_equal(unit, label->unit);
}

static bool matches(const label_rules *rules, const label_test *test)
{
    for (size_t i = 0; i < rules->labels.count; i++) {
        const sample_label *label = &rules->labels.items[i];
        if (flm_str_equal(label->key, test->key) && has_value(label, test->value))
            return true;
    }
    return false;
}

/* Values that are asked for under one key are alternatives. */
static bool holds(const label_rules *rules, const label_test *test)
{
    if (test->excludes)
        return !matches(rules, test);
    for (size_t i = 0; i < rules->tests.count; i++) {
        const label_test *other = &rules->tests.items[i];
        if (!other->excludes && flm_str_equal(other->key, test->key) && matches(rules, other))
            return true;
    }
    return false;
}

flame_status flm_labels_test(label_rules *rules, wire_reader sample, bool *passes)
{
    rules->labels.count = 0;
    wire_field field;
    while (flm_wire_next(&sample, &field) == WIRE_FIELD) {
        if (field.number == SAMPLE_LABEL)
            TRY(read_label(rules, field.bytes));
    }
    *passes = true;
    for (size_t i = 0; i < rules->tests.count && *passes; i++)
        *passes = holds(rules, &rules->tests.items[i]);
    rules->any_passed |= *passes;
    return FLAME_OK;
}

flame_status flm_labels_frame(label_rules *rules, size_t group, flame_tree *tree,
                              flame_frame_id *out)
{
    flame_str key = rules->groups.items[group].key;
    rules->text.count = 0;
    for (size_t i = 0; i < rules->labels.count; i++) {
        if (!flm_str_equal(rules->labels.items[i].key, key))
            continue;
        if (rules->text.count)
            TRY(append(rules, STR(",")));
        TRY(append_value(rules, &rules->labels.items[i]));
    }
    if (rules->text.count == 0) {
        TRY(append(rules, STR("[no ")));
        TRY(append(rules, key));
        TRY(append(rules, STR("]")));
    }
    flame_frame frame = {
        .name = flm_buffer_str(&rules->text), .module = key, .kind = FLAME_KIND_LABEL};
    return flm_tree_intern(tree, &frame, out);
}

static flame_status warn_of_key(label_rules *rules, flame_str key)
{
    rules->text.count = 0;
    for (size_t i = 0; i < rules->keys.count; i++) {
        flame_str known = rules->keys.items[i];
        TRY(append(rules, i ? STR(", ") : STR("")));
        TRY(append(rules, flm_str_prefix(known, flm_min_size(known.len, EXCERPT_BYTES))));
    }
    flame_str keys = rules->keys.count ? flm_buffer_str(&rules->text) : STR("none");
    return flm_input_notice(rules->file->in,
                            "no sample has the label \"%.*s%s\"; the profile's labels: %.*s",
                            EXCERPT(key), (int)keys.len, keys.data);
}

flame_status flm_labels_finish(label_rules *rules)
{
    for (size_t i = 0; i < rules->tests.count; i++) {
        if (!rules->tests.items[i].key_seen)
            TRY(warn_of_key(rules, rules->tests.items[i].key));
    }
    for (size_t i = 0; i < rules->groups.count; i++) {
        if (!rules->groups.items[i].key_seen)
            TRY(warn_of_key(rules, rules->groups.items[i].key));
    }
    if (rules->tests.count && !rules->any_passed)
        return flm_input_notice(rules->file->in,
                                "no sample passes --label; --group-by KEY shows the "
                                "values that a label has");
    return FLAME_OK;
}
