#include "formats/pprof/file.h"
#include "quantities/decimal.h"

/* Far more than any writer uses, and few enough that searching metrics by name stays quick. */
enum { MAX_SAMPLE_TYPES = 4096 };

/* Two strings of the profile, each ended by a NUL. */
typedef struct text_pair {
    byte_buffer first, second;
} text_pair;

static flame_status append_string(const pprof_file *file, wire_reader part, uint64_t index,
                                  byte_buffer *text)
{
    flame_str string;
    TRY(flm_pprof_string(file, part, index, &string));
    if (text->count + string.len > file->in->settings.max_line)
        return flm_input_fail_at(file->in, flm_pprof_place(file, part), FLAME_ERR_LIMIT,
                                 "a text of more than %zu bytes; raise `max-line`",
                                 file->in->settings.max_line);
    return flm_buffer_append(file->in->ctx, text, string.data, string.len);
}

static flame_status copy_string(const pprof_file *file, wire_reader part, uint64_t index,
                                byte_buffer *text)
{
    text->count = 0;
    TRY(append_string(file, part, index, text));
    return flm_buffer_append(file->in->ctx, text, "", 1);
}

/* Reads a message of `count` integers, of which the first two fields are strings. */
static flame_status read_pair(const pprof_file *file, wire_reader part, const char *what,
                              uint64_t *fields, size_t count, text_pair *pair)
{
    TRY(flm_pprof_integers(file, part, what, fields, count));
    TRY(copy_string(file, part, fields[1], &pair->first));
    return copy_string(file, part, fields[2], &pair->second);
}

static void free_pair(const pprof_file *file, text_pair *pair)
{
    VECTOR_FREE(file->in->ctx, &pair->first);
    VECTOR_FREE(file->in->ctx, &pair->second);
}

/* ---- Metrics ---- */

static flame_status add_own_metric(const pprof_file *file, wire_reader part, flame_tree *tree,
                                   text_pair *pair, value_column *column)
{
    uint64_t fields[EXTRA_METRIC_FIELDS];
    TRY(read_pair(file, part, "metric", fields, EXTRA_METRIC_FIELDS, pair));
    if (fields[EXTRA_METRIC_DECIMALS] > FLAME_MAX_DECIMALS ||
        fields[EXTRA_METRIC_FLAGS] > FLAME_METRIC_BASELINE ||
        fields[EXTRA_METRIC_RUN] > UINT32_MAX || (int64_t)fields[EXTRA_METRIC_SCALE] < 1)
        return flm_pprof_damaged(file, part, "metric");

    flame_metric metric = {
        .name = pair->first.items,
        .unit = pair->second.items,
        .decimals = (uint32_t)fields[EXTRA_METRIC_DECIMALS],
        .flags = (uint32_t)fields[EXTRA_METRIC_FLAGS],
        .run = (uint32_t)fields[EXTRA_METRIC_RUN],
    };
    uint32_t expected = tree->metric_count;
    column->scale = (int64_t)fields[EXTRA_METRIC_SCALE];
    flame_status status = flm_tree_add_metric(tree, metric, &column->metric);
    if (status == FLAME_ERR_MISMATCH || status == FLAME_ERR_ARGUMENT ||
        (status == FLAME_OK && column->metric != expected))
        return flm_pprof_damaged(file, part, "metric");
    return status;
}

static flame_status add_sample_type(const pprof_file *file, size_t index, flame_tree *tree,
                                    text_pair *pair, value_column *column)
{
    const flame_context *ctx = file->in->ctx;
    uint64_t fields[VALUE_TYPE_FIELDS];
    TRY(read_pair(file, file->sample_types.items[index], "sample type", fields, VALUE_TYPE_FIELDS,
                  pair));
    byte_buffer *name = &pair->first;
    if (!name->items[0]) {
        name->count = 0;
        TRY(flm_buffer_append(ctx, name, "samples", sizeof "samples"));
    }
    /* Types may share a name, as in cpu/count and cpu/nanoseconds, but metrics may not. */
    while (flm_tree_find_metric(tree, name->items, 0, 0) != FLAME_NONE) {
        number_text position = flm_format_decimal((int64_t)index + 1, 0);
        name->count = strlen(name->items);
        TRY(flm_buffer_append(ctx, name, "-", 1));
        TRY(flm_buffer_append(ctx, name, position.text, position.len + 1));
    }
    const char *unit = pair->second.items;
    column->scale = 1;
    return flm_tree_add_metric(
        tree, (flame_metric){.name = name->items, .unit = unit[0] ? unit : NULL}, &column->metric);
}

/* The type that the profile names, or else its last. */
static flame_status find_default_type(const pprof_file *file, size_t *found)
{
    flame_str wanted;
    TRY(flm_pprof_string(file, file->whole, file->integers[PROFILE_DEFAULT_TYPE], &wanted));
    for (*found = 0; *found + 1 < file->sample_types.count; ++*found) {
        wire_reader type = file->sample_types.items[*found];
        uint64_t fields[VALUE_TYPE_FIELDS];
        flame_str name;
        TRY(flm_pprof_integers(file, type, "sample type", fields, VALUE_TYPE_FIELDS));
        TRY(flm_pprof_string(file, type, fields[VALUE_TYPE_NAME], &name));
        if (wanted.len && flm_str_equal(name, wanted))
            break;
    }
    return FLAME_OK;
}

static flame_status add_metrics(const pprof_file *file, flame_tree *tree, text_pair *pair,
                                value_column *columns)
{
    size_t count = file->sample_types.count;
    if (count > MAX_SAMPLE_TYPES && !file->extras_version)
        return flm_input_fail(file->in, FLAME_ERR_FORMAT, "more than %d sample types",
                              MAX_SAMPLE_TYPES);
    if (file->extras_version && file->extra_metrics.count != count)
        return flm_input_fail(file->in, FLAME_ERR_FORMAT,
                              "the profile has %zu sample types, but its extras describe %zu",
                              count, file->extra_metrics.count);
    size_t first = file->default_type < count ? (size_t)file->default_type : 0;
    if (!file->extras_version)
        TRY(find_default_type(file, &first));
    for (size_t metric = 0; metric < count; metric++) {
        size_t i = flm_pprof_place_of(metric, first);
        TRY(file->extras_version
                ? add_own_metric(file, file->extra_metrics.items[i], tree, pair, &columns[i])
                : add_sample_type(file, i, tree, pair, &columns[i]));
    }
    return FLAME_OK;
}

flame_status flm_pprof_read_metrics(const pprof_file *file, flame_tree *tree, value_column *columns)
{
    text_pair pair = {0};
    flame_status status = add_metrics(file, tree, &pair, columns);
    free_pair(file, &pair);
    return status;
}

/* ---- Metadata ---- */

static flame_status set_text(flame_tree *tree, const char *key, const byte_buffer *text)
{
    return text->items[0] ? flame_tree_set_meta(tree, key, text->items) : FLAME_OK;
}

static flame_status set_number(flame_tree *tree, const char *key, uint64_t value)
{
    number_text number = flm_format_decimal((int64_t)value, 0);
    return value ? flame_tree_set_meta(tree, key, number.text) : FLAME_OK;
}

/* Joins the comments, one a line. */
static flame_status set_comments(const pprof_file *file, flame_tree *tree, byte_buffer *text)
{
    text->count = 0;
    for (size_t i = 0; i < file->comments.count; i++) {
        wire_reader indexes = file->comments.items[i];
        uint64_t index = 0;
        while (flm_wire_varint(&indexes, &index)) {
            if (text->count)
                TRY(flm_buffer_append(file->in->ctx, text, "\n", 1));
            TRY(append_string(file, file->comments.items[i], index, text));
        }
        if (!flm_wire_done(indexes))
            return flm_pprof_damaged(file, indexes, "comment");
    }
    TRY(flm_buffer_append(file->in->ctx, text, "", 1));
    return set_text(tree, "comment", text);
}

static flame_status set_known_facts(const pprof_file *file, flame_tree *tree, text_pair *pair)
{
    TRY(set_number(tree, "start-ns", file->integers[PROFILE_TIME]));
    TRY(set_number(tree, "duration-ns", file->integers[PROFILE_DURATION]));
    TRY(set_number(tree, "period", file->integers[PROFILE_PERIOD]));
    size_t default_place = 0;
    TRY(find_default_type(file, &default_place));
    TRY(set_number(tree, DEFAULT_PLACE_KEY, default_place));

    uint64_t fields[VALUE_TYPE_FIELDS];
    TRY(read_pair(file, file->period_type, "period type", fields, VALUE_TYPE_FIELDS, pair));
    TRY(set_text(tree, "period-type", &pair->first));
    TRY(set_text(tree, "period-unit", &pair->second));

    TRY(copy_string(file, file->whole, file->integers[PROFILE_DOC_URL], &pair->first));
    TRY(set_text(tree, "doc-url", &pair->first));
    return set_comments(file, tree, &pair->first);
}

static flame_status set_own_facts(const pprof_file *file, flame_tree *tree, text_pair *pair)
{
    for (size_t i = 0; i < file->extra_facts.count; i++) {
        wire_reader part = file->extra_facts.items[i];
        uint64_t fields[FACT_FIELDS];
        TRY(read_pair(file, part, "fact", fields, FACT_FIELDS, pair));
        flame_status status = flame_tree_set_meta(tree, pair->first.items, pair->second.items);
        if (status != FLAME_OK)
            return status == FLAME_ERR_ARGUMENT ? flm_pprof_damaged(file, part, "fact") : status;
    }
    return FLAME_OK;
}

flame_status flm_pprof_read_meta(const pprof_file *file, flame_tree *tree)
{
    text_pair pair = {0};
    flame_status status = file->extras_version ? set_own_facts(file, tree, &pair)
                                               : set_known_facts(file, tree, &pair);
    free_pair(file, &pair);
    return status;
}
