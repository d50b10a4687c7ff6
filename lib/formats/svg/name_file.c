#include "formats/svg/graph.h"
#include "io/input.h"
#include "primitives/sort.h"

enum { MAX_LINE_BYTES = 64 << 20 };

static name_entry entry_of(const name_file *file, uint32_t index)
{
    const name_span *span = &file->spans.items[index];
    const char *name = flm_buffer_str(&file->text).data + span->start;
    return (name_entry){{name, span->name_len}, {name + span->name_len, span->value_len}};
}

name_entry flm_name_file_at(const name_file *file, size_t rank)
{
    return entry_of(file, file->order.items[rank]);
}

flame_status flm_name_file_add(const flame_context *ctx, name_file *file, name_entry entry)
{
    name_span span = {file->text.count, entry.name.len, entry.value.len};
    TRY(flm_buffer_append(ctx, &file->text, entry.name.data, entry.name.len));
    TRY(flm_buffer_append(ctx, &file->text, entry.value.data, entry.value.len));
    return VECTOR_PUSH(ctx, &file->spans, span);
}

static int compare_names(const void *user, uint32_t a, uint32_t b)
{
    return flm_str_compare(entry_of(user, a).name, entry_of(user, b).name);
}

flame_status flm_name_file_sort(const flame_context *ctx, name_file *file)
{
    size_t count = file->spans.count;
    TRY(VECTOR_RESERVE(ctx, &file->order, count));
    uint32_t *order = file->order.items;
    for (size_t i = 0; i < count; i++)
        order[i] = (uint32_t)i;
    file->order.count = 0;
    TRY(flm_sort_ids(ctx, order, count, compare_names, file));
    for (size_t i = 0; i < count; i++) {
        if (i + 1 == count || compare_names(file, order[i], order[i + 1]) != 0)
            order[file->order.count++] = order[i];
    }
    return FLAME_OK;
}

flame_str flm_name_file_find(const name_file *file, flame_str name)
{
    for (size_t low = 0, high = file->order.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        name_entry entry = flm_name_file_at(file, middle);
        int order = flm_str_compare(name, entry.name);
        if (order == 0)
            return entry.value;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return (flame_str){0};
}

static flame_status read_lines(flame_input *in, name_file *file, split_line_fn split,
                               const char *expected)
{
    for (flame_str line; flm_input_line(in, &line);) {
        name_entry entry;
        if (flm_str_trim(line).len == 0)
            continue;
        if (!split(line, &entry.name, &entry.value))
            return flm_input_fail(in, FLAME_ERR_FORMAT, "expected %s, not \"%.*s%s\"", expected,
                                  EXCERPT(line));
        TRY(flm_name_file_add(in->ctx, file, entry));
    }
    TRY(in->status);
    return flm_name_file_sort(in->ctx, file);
}

flame_status flm_name_file_load(const flame_context *ctx, name_file *file, const char *path,
                                split_line_fn split, const char *expected, flame_error *err)
{
    flame_source source = {.size = sizeof source, .path = path};
    input_settings settings = {.max_line = MAX_LINE_BYTES, .max_input = MAX_LINE_BYTES};
    flame_input *in = NULL;
    TRY(flm_input_open(ctx, &source, settings, err, &in));
    flame_status status = read_lines(in, file, split, expected);
    flm_input_close(in);
    return status;
}

void flm_name_file_free(const flame_context *ctx, name_file *file)
{
    VECTOR_FREE(ctx, &file->text);
    VECTOR_FREE(ctx, &file->spans);
    VECTOR_FREE(ctx, &file->order);
}
