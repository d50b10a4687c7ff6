/* A tree's samples in batches. The kept samples come first, and then each node's remainder. */
#include "arrow/columns.h"
#include "primitives/str.h"
#include "primitives/unicode.h"

#include <libflame/arrow.h>
#include <libflame/ops.h>

#include <errno.h>

/* A batch ends with the row that takes it past either. */
enum { BATCH_ROWS = 65536, BATCH_TEXT_BYTES = 16 << 20 };

typedef struct sample_stream {
    const flame_context *ctx;
    flame_tree *tree;
    table_columns columns;
    VECTOR(int64_t) remainders; /* for each column of weights, one per node */
    VECTOR(flame_str) names;    /* per frame, in UTF-8 */
    arena mended_names;
    size_t next_row;
    flame_status status;

    size_t text_bytes; /* in this batch */
    VECTOR(flame_frame_id) path;
    byte_buffer text;
} sample_stream;

typedef struct table_row {
    uint32_t sample; /* FLAME_NONE for a remainder */
    flame_node_id node;
    sample_context context;
    flame_frame leaf;
} table_row;

static size_t first_weight_column(const sample_stream *self)
{
    size_t index = 0;
    while (index < self->columns.all.count &&
           self->columns.all.items[index].content != CONTENT_WEIGHT)
        index++;
    return index;
}

/* ---- Cells ---- */

static flame_status add_text(sample_stream *self, arrow_array *array, flame_str text, bool is_valid)
{
    self->text.count = 0;
    if (text.len)
        TRY(flm_append_utf8(self->ctx, &self->text, text));
    self->text_bytes += self->text.count;
    return flm_array_add_text(array, flm_buffer_str(&self->text), is_valid);
}

static flame_status add_stack(sample_stream *self, arrow_array *array, flame_node_id node)
{
    for (; node != FLAME_ROOT; node = self->tree->nodes[node].parent)
        TRY(VECTOR_PUSH(self->ctx, &self->path, self->tree->nodes[node].frame));
    while (self->path.count) {
        flame_str name = self->names.items[self->path.items[--self->path.count]];
        self->text_bytes += name.len + sizeof(int32_t);
        TRY(flm_array_add_text(array->children[0], name, true));
    }
    return flm_array_add_list(array);
}

/* Several values of one key are joined by commas. */
static flame_status add_label(sample_stream *self, arrow_array *array, flame_labels_id set,
                              flame_str key)
{
    bool has_key = false;
    self->text.count = 0;
    for (size_t i = 0; set != FLAME_NO_LABELS && i < flm_label_count(self->tree, set); i++) {
        flame_label label = flm_label(self->tree, set, i);
        if (!flm_str_equal(label.key, key))
            continue;
        if (has_key)
            TRY(VECTOR_PUSH(self->ctx, &self->text, ','));
        TRY(flm_append_utf8(self->ctx, &self->text, label.value));
        has_key = true;
    }
    self->text_bytes += self->text.count;
    return flm_array_add_text(array, flm_buffer_str(&self->text), has_key);
}

static flame_status add_number(arrow_array *array, int64_t value, bool is_valid)
{
    value = is_valid ? value : 0;
    return flm_array_add_fixed(array, &value, sizeof value, is_valid);
}

static int64_t weight_of(const sample_stream *self, const table_row *row, size_t column)
{
    if (row->sample != FLAME_NONE)
        return flm_sample_value(self->tree, row->sample, self->columns.all.items[column].metric);
    size_t position = column - first_weight_column(self);
    return self->remainders.items[position * self->tree->node_count + row->node];
}

static flame_status add_weight(arrow_array *array, int64_t weight, uint32_t decimals)
{
    enum { LOW = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__, HIGH = !LOW };
    int64_t halves[] = {[LOW] = weight, [HIGH] = weight < 0 ? -1 : 0};
    return decimals ? flm_array_add_fixed(array, halves, sizeof halves, true)
                    : add_number(array, weight, true);
}

static flame_status add_cell(sample_stream *self, const table_row *row, size_t index,
                             arrow_array *array)
{
    const table_column *column = &self->columns.all.items[index];
    bool has_time = row->context.time != FLAME_NO_TIME;
    switch (column->content) {
    case CONTENT_STACK:
        return add_stack(self, array, row->node);
    case CONTENT_FUNCTION:
        return add_text(self, array, row->leaf.name, row->node != FLAME_ROOT);
    case CONTENT_MODULE:
        return add_text(self, array, row->leaf.module, row->leaf.module.len > 0);
    case CONTENT_FILE:
        return add_text(self, array, row->leaf.file, row->leaf.file.len > 0);
    case CONTENT_LINE:
        return add_number(array, row->leaf.line, row->leaf.line > 0);
    case CONTENT_TIME:
        return add_number(array, row->context.time, has_time);
    case CONTENT_DURATION:
        return add_number(array, row->context.duration, has_time);
    case CONTENT_WEIGHT:
        return add_weight(array, weight_of(self, row, index),
                          self->tree->metrics[column->metric].decimals);
    default:
        return add_label(self, array, row->context.labels, column->key);
    }
}

/* ---- Batches ---- */

static table_row row_at(const sample_stream *self, size_t index)
{
    const flame_tree *tree = self->tree;
    uint32_t kept = flm_sample_count(tree);
    if (index >= kept)
        return (table_row){
            .sample = FLAME_NONE, .node = (flame_node_id)(index - kept), .context = NO_CONTEXT};
    uint32_t sample = (uint32_t)index;
    return (table_row){.sample = sample,
                       .node = flm_sample_node(tree, sample),
                       .context = flm_sample_context(tree, sample)};
}

static bool has_weight(const sample_stream *self, const table_row *row)
{
    for (size_t i = 0; i < self->columns.all.count; i++) {
        if (self->columns.all.items[i].content == CONTENT_WEIGHT && weight_of(self, row, i))
            return true;
    }
    return false;
}

static flame_status start_column(const sample_stream *self, const table_column *column,
                                 arrow_array *out)
{
    if (column->content != CONTENT_STACK)
        return flm_array_init(
            self->ctx, strcmp(column->field.format, "u") == 0 ? LAYOUT_TEXT : LAYOUT_FIXED, 0, out);
    TRY(flm_array_init(self->ctx, LAYOUT_LIST, 1, out));
    return flm_array_init(self->ctx, LAYOUT_TEXT, 0, out->children[0]);
}

static flame_status fill_batch(sample_stream *self, arrow_array *out)
{
    size_t width = self->columns.all.count;
    size_t end = (size_t)flm_sample_count(self->tree) + self->tree->node_count;
    TRY(flm_array_init(self->ctx, LAYOUT_STRUCT, width, out));
    for (size_t i = 0; i < width; i++)
        TRY(start_column(self, &self->columns.all.items[i], out->children[i]));
    self->text_bytes = 0;
    while (self->next_row < end && out->length < BATCH_ROWS &&
           self->text_bytes < BATCH_TEXT_BYTES) {
        table_row row = row_at(self, self->next_row++);
        if (!has_weight(self, &row))
            continue;
        if (row.node != FLAME_ROOT)
            row.leaf = flm_frame(self->tree, self->tree->nodes[row.node].frame);
        for (size_t i = 0; i < width; i++)
            TRY(add_cell(self, &row, i, out->children[i]));
        out->length++;
    }
    return FLAME_OK;
}

/* ---- The stream ---- */

static int error_number(flame_status status)
{
    if (status == FLAME_OK)
        return 0;
    return status == FLAME_ERR_MEMORY ? ENOMEM : EOVERFLOW;
}

static int get_schema(arrow_stream *stream, arrow_schema *out)
{
    sample_stream *self = stream->private_data;
    flame_status status = flm_columns_schema(self->ctx, &self->columns, out);
    if (status == FLAME_OK)
        return 0;
    if (out->release)
        out->release(out);
    self->status = status;
    return error_number(status);
}

static int get_next(arrow_stream *stream, arrow_array *out)
{
    sample_stream *self = stream->private_data;
    *out = (arrow_array){0};
    if (self->status == FLAME_OK)
        self->status = fill_batch(self, out);
    if (out->release && (self->status != FLAME_OK || out->length == 0))
        out->release(out);
    return error_number(self->status);
}

static const char *get_last_error(arrow_stream *stream)
{
    const sample_stream *self = stream->private_data;
    return flame_status_text(self->status);
}

static void release_stream(arrow_stream *stream)
{
    sample_stream *self = stream->private_data;
    const flame_context *ctx = self->ctx;
    flm_columns_free(ctx, &self->columns);
    flm_arena_free(ctx, &self->mended_names);
    VECTOR_FREE(ctx, &self->remainders);
    VECTOR_FREE(ctx, &self->names);
    VECTOR_FREE(ctx, &self->path);
    VECTOR_FREE(ctx, &self->text);
    flame_tree_free(self->tree);
    flm_free(ctx, self, 1, sizeof *self);
    stream->release = NULL;
}

static flame_status list_names(sample_stream *self)
{
    for (flame_frame_id id = 0; id < flame_tree_stat(self->tree, FLAME_STAT_FRAMES); id++) {
        flame_str name = flm_frame_name(self->tree, id);
        if (!flm_utf8_is_valid(name)) {
            self->text.count = 0;
            TRY(flm_append_utf8(self->ctx, &self->text, name));
            name = flm_buffer_str(&self->text);
            name.data = flm_arena_keep(self->ctx, &self->mended_names, name);
        }
        TRY(name.data ? VECTOR_PUSH(self->ctx, &self->names, name) : FLAME_ERR_MEMORY);
    }
    return FLAME_OK;
}

static flame_status prepare(sample_stream *self, const flame_tree *tree)
{
    TRY(flame_tree_copy(tree, &self->tree, NULL));
    TRY(flm_columns_choose(self->tree, &self->columns));
    for (size_t i = 0; i < self->columns.all.count; i++) {
        const table_column *column = &self->columns.all.items[i];
        size_t start = self->remainders.count;
        if (column->content != CONTENT_WEIGHT)
            continue;
        TRY(VECTOR_RESERVE(self->ctx, &self->remainders, start + self->tree->node_count));
        self->remainders.count += self->tree->node_count;
        TRY(flm_tree_remainders(self->tree, column->metric, self->remainders.items + start));
    }
    return list_names(self);
}

flame_status flame_tree_arrow_stream(const flame_tree *tree, arrow_stream *out, flame_error *err)
{
    if (out)
        *out = (arrow_stream){0};
    if (!tree || !out)
        return flame_error_set(err, FLAME_ERR_ARGUMENT, NULL);
    sample_stream *self = flm_alloc_zeroed(flm_tree_ctx(tree), 1, sizeof *self);
    if (!self)
        return flame_error_set(err, FLAME_ERR_MEMORY, NULL);
    self->ctx = flm_tree_ctx(tree);
    *out = (arrow_stream){get_schema, get_next, get_last_error, release_stream, self};
    flame_status status = prepare(self, tree);
    if (status == FLAME_OK)
        return FLAME_OK;
    release_stream(out);
    return flame_error_set(err, status, NULL);
}
