#include "arrow/columns.h"

#include "primitives/sort.h"
#include "primitives/str.h"
#include "primitives/unicode.h"

#include <stdio.h>
#include <strings.h>

enum { MOST_COLUMNS = 4096 };

/* SQL does not tell capitals from small letters. */
static bool is_taken(const table_columns *self, const char *name)
{
    for (size_t i = 0; i < self->all.count; i++) {
        if (strcasecmp(self->all.items[i].field.name, name) == 0)
            return true;
    }
    return false;
}

/* Underscores are appended to a name until it is free. */
static flame_status add_column(const flame_context *ctx, table_columns *self, const char *prefix,
                               flame_str name, table_column column)
{
    byte_buffer *text = &self->name;
    text->count = 0;
    TRY(flm_append_utf8(ctx, text, flm_str(prefix)));
    TRY(flm_append_utf8(ctx, text, (flame_str){name.data, strnlen(name.data, name.len)}));
    TRY(VECTOR_PUSH(ctx, text, '\0'));
    while (is_taken(self, text->items)) {
        text->items[text->count - 1] = '_';
        TRY(VECTOR_PUSH(ctx, text, '\0'));
    }
    column.field.name = flm_arena_keep(ctx, &self->text, flm_buffer_str(text));
    column.field.format = flm_arena_keep(ctx, &self->text, flm_str(column.field.format));
    if (!column.field.name || !column.field.format)
        return FLAME_ERR_MEMORY;
    return self->all.count < MOST_COLUMNS ? VECTOR_PUSH(ctx, &self->all, column) : FLAME_ERR_LIMIT;
}

static flame_status add_own(const flame_context *ctx, table_columns *self, column_content content,
                            const char *name, const char *format)
{
    return add_column(ctx, self, "", flm_str(name),
                      (table_column){.content = content, .field = {.format = format}});
}

/* Repeated runs are left out: their sums are there. */
static flame_status add_weights(const flame_tree *tree, table_columns *self)
{
    for (uint32_t index = 0; index < tree->metric_count; index++) {
        const tree_metric *metric = &tree->metrics[index];
        char decimal_format[sizeof "d:19,4294967295"];
        snprintf(decimal_format, sizeof decimal_format, "d:19,%u", metric->decimals);
        table_column column = {.content = CONTENT_WEIGHT,
                               .field = {.format = metric->decimals ? decimal_format : "l"},
                               .metric = index};
        if (flm_utf8_is_valid(flm_str(metric->unit)))
            column.field.unit = metric->unit;
        if (!metric->run)
            TRY(add_column(flm_tree_ctx(tree), self,
                           metric->flags & FLAME_METRIC_BASELINE ? "base_" : "",
                           flm_str(metric->name), column));
    }
    return FLAME_OK;
}

typedef struct key_list {
    VECTOR(flame_str) keys;
    VECTOR(uint32_t) order;
} key_list;

static int compare_keys(const void *user, uint32_t a, uint32_t b)
{
    const flame_str *keys = user;
    return flm_str_compare(keys[a], keys[b]);
}

static flame_status note_key(const flame_context *ctx, key_list *list, flame_str key)
{
    for (size_t i = 0; i < list->keys.count; i++) {
        if (flm_str_equal(list->keys.items[i], key))
            return FLAME_OK;
    }
    TRY(VECTOR_PUSH(ctx, &list->order, (uint32_t)list->keys.count));
    return list->keys.count < MOST_COLUMNS ? VECTOR_PUSH(ctx, &list->keys, key) : FLAME_ERR_LIMIT;
}

static flame_status add_labels(const flame_tree *tree, table_columns *self, key_list *list)
{
    const flame_context *ctx = flm_tree_ctx(tree);
    for (flame_labels_id set = 1; set < flm_label_set_count(tree); set++) {
        for (size_t i = 0; i < flm_label_count(tree, set); i++)
            TRY(note_key(ctx, list, flm_label(tree, set, i).key));
    }
    TRY(flm_sort_ids(ctx, list->order.items, list->order.count, compare_keys, list->keys.items));
    for (size_t i = 0; i < list->order.count; i++) {
        flame_str key = list->keys.items[list->order.items[i]];
        TRY(add_column(
            ctx, self, "", key,
            (table_column){.content = CONTENT_LABEL, .field = {.format = "u"}, .key = key}));
    }
    return FLAME_OK;
}

flame_status flm_columns_choose(const flame_tree *tree, table_columns *out)
{
    const flame_context *ctx = flm_tree_ctx(tree);
    time_range times = flm_tree_time_range(tree);
    TRY(add_own(ctx, out, CONTENT_STACK, "stack", "+l"));
    TRY(add_own(ctx, out, CONTENT_FUNCTION, "function", "u"));
    TRY(add_own(ctx, out, CONTENT_MODULE, "module", "u"));
    TRY(add_own(ctx, out, CONTENT_FILE, "file", "u"));
    TRY(add_own(ctx, out, CONTENT_LINE, "line", "l"));
    if (!flm_range_is_empty(times)) {
        TRY(add_own(ctx, out, CONTENT_TIME, "time",
                    flm_is_clock_time(times.start) ? "tsn:UTC" : "tDn"));
        TRY(add_own(ctx, out, CONTENT_DURATION, "duration", "tDn"));
    }
    TRY(add_weights(tree, out));
    key_list list = {0};
    flame_status status = add_labels(tree, out, &list);
    VECTOR_FREE(ctx, &list.keys);
    VECTOR_FREE(ctx, &list.order);
    return status;
}

void flm_columns_free(const flame_context *ctx, table_columns *self)
{
    VECTOR_FREE(ctx, &self->all);
    VECTOR_FREE(ctx, &self->name);
    flm_arena_free(ctx, &self->text);
}

flame_status flm_columns_schema(const flame_context *ctx, const table_columns *self,
                                arrow_schema *out)
{
    TRY(flm_schema_init(ctx, (arrow_field){.format = "+s", .name = ""}, self->all.count, out));
    for (size_t i = 0; i < self->all.count; i++) {
        bool is_list = self->all.items[i].content == CONTENT_STACK;
        arrow_schema *child = out->children[i];
        TRY(flm_schema_init(ctx, self->all.items[i].field, is_list, child));
        if (is_list)
            TRY(flm_schema_init(ctx, (arrow_field){.format = "u", .name = "item"}, 0,
                                child->children[0]));
    }
    return FLAME_OK;
}
