#include "arrow/arrays.h"

#include "primitives/str.h"
#include "primitives/unicode.h"

enum { NULLABLE = 2 };
enum { VALIDITY, VALUES, OFFSETS = VALUES, TEXT, MOST_BUFFERS };

/* What one struct owns. */
typedef struct holdings {
    const flame_context *ctx;
    byte_buffer buffers[MOST_BUFFERS];
    const void *addresses[MOST_BUFFERS];
    size_t child_count, child_size;
    char *children;
    void **child_addresses;
} holdings;

static void free_holdings(holdings *self)
{
    for (size_t i = 0; i < MOST_BUFFERS; i++)
        VECTOR_FREE(self->ctx, &self->buffers[i]);
    flm_free(self->ctx, self->children, self->child_count, self->child_size);
    flm_free(self->ctx, (void *)self->child_addresses, self->child_count, sizeof(void *));
    flm_free(self->ctx, self, 1, sizeof *self);
}

static holdings *new_holdings(const flame_context *ctx, size_t child_count, size_t child_size)
{
    holdings *self = flm_alloc(ctx, 1, sizeof *self);
    if (!self)
        return NULL;
    *self = (holdings){.ctx = ctx, .child_count = child_count, .child_size = child_size};
    self->children = flm_alloc_zeroed(ctx, child_count, child_size);
    self->child_addresses = (void **)flm_alloc(ctx, child_count, sizeof(void *));
    if (!self->children || !self->child_addresses) {
        free_holdings(self);
        return NULL;
    }
    for (size_t i = 0; i < child_count; i++)
        self->child_addresses[i] = self->children + i * child_size;
    return self;
}

static flame_status append(holdings *self, size_t which, const void *data, size_t len)
{
    byte_buffer *buffer = &self->buffers[which];
    TRY(VECTOR_RESERVE(self->ctx, buffer, buffer->count + len + 1)); /* never a NULL address */
    if (len)
        memcpy(buffer->items + buffer->count, data, len);
    buffer->count += len;
    self->addresses[which] = buffer->items;
    return FLAME_OK;
}

static flame_status append_size(holdings *self, size_t which, size_t size)
{
    int32_t narrow = (int32_t)size;
    return size <= INT32_MAX ? append(self, which, &narrow, sizeof narrow) : FLAME_ERR_LIMIT;
}

flame_status flm_append_utf8(const flame_context *ctx, byte_buffer *to, flame_str text)
{
    if (flm_utf8_is_valid(text))
        return flm_buffer_append(ctx, to, text.data, text.len);
    while (text.len) {
        char bytes[UTF8_MAX_BYTES];
        size_t len = flm_utf8_encode(flm_utf8_next(&text), bytes);
        TRY(flm_buffer_append(ctx, to, bytes, len));
    }
    return FLAME_OK;
}

/* ---- Schemas ---- */

enum { FORMAT, NAME, METADATA };

static void release_schema(arrow_schema *self)
{
    for (int64_t i = 0; i < self->n_children; i++) {
        if (self->children[i]->release)
            self->children[i]->release(self->children[i]);
    }
    free_holdings(self->private_data);
    self->release = NULL;
}

static flame_status append_unit(holdings *self, const char *unit)
{
    const flame_str pair[] = {STR("unit"), flm_str(unit)};
    TRY(append_size(self, METADATA, 1));
    for (size_t i = 0; i < COUNT_OF(pair); i++) {
        TRY(append_size(self, METADATA, pair[i].len));
        TRY(append(self, METADATA, pair[i].data, pair[i].len));
    }
    return FLAME_OK;
}

flame_status flm_schema_init(const flame_context *ctx, arrow_field field, size_t children,
                             arrow_schema *out)
{
    holdings *own = new_holdings(ctx, children, sizeof *out);
    *out = (arrow_schema){0};
    if (!own)
        return FLAME_ERR_MEMORY;
    *out = (arrow_schema){.flags = NULLABLE,
                          .n_children = (int64_t)children,
                          .children = (arrow_schema **)own->child_addresses,
                          .release = release_schema,
                          .private_data = own};
    TRY(append(own, FORMAT, field.format, strlen(field.format) + 1));
    TRY(append(own, NAME, field.name, strlen(field.name) + 1));
    if (field.unit)
        TRY(append_unit(own, field.unit));
    out->format = own->addresses[FORMAT];
    out->name = own->addresses[NAME];
    out->metadata = own->addresses[METADATA];
    return FLAME_OK;
}

/* ---- Arrays ---- */

static void release_array(arrow_array *self)
{
    for (int64_t i = 0; i < self->n_children; i++) {
        if (self->children[i]->release)
            self->children[i]->release(self->children[i]);
    }
    free_holdings(self->private_data);
    self->release = NULL;
}

flame_status flm_array_init(const flame_context *ctx, array_layout layout, size_t children,
                            arrow_array *out)
{
    holdings *own = new_holdings(ctx, children, sizeof *out);
    *out = (arrow_array){0};
    if (!own)
        return FLAME_ERR_MEMORY;
    *out = (arrow_array){.n_buffers = layout,
                         .n_children = (int64_t)children,
                         .buffers = own->addresses,
                         .children = (arrow_array **)own->child_addresses,
                         .release = release_array,
                         .private_data = own};
    if (layout == LAYOUT_TEXT)
        TRY(append(own, TEXT, NULL, 0));
    bool has_offsets = layout == LAYOUT_TEXT || (layout == LAYOUT_LIST && children);
    return has_offsets ? append_size(own, OFFSETS, 0) : FLAME_OK;
}

static flame_status end_cell(arrow_array *array, bool is_valid)
{
    holdings *own = array->private_data;
    size_t cell = (size_t)array->length;
    if (cell % 8 == 0)
        TRY(append(own, VALIDITY, "", 1));
    ((uint8_t *)own->buffers[VALIDITY].items)[cell / 8] |= (uint8_t)(is_valid << cell % 8);
    array->null_count += !is_valid;
    array->length++;
    return FLAME_OK;
}

flame_status flm_array_add_fixed(arrow_array *array, const void *value, size_t size, bool is_valid)
{
    TRY(append(array->private_data, VALUES, value, size));
    return end_cell(array, is_valid);
}

flame_status flm_array_add_text(arrow_array *array, flame_str utf8, bool is_valid)
{
    holdings *own = array->private_data;
    TRY(append(own, TEXT, utf8.data, utf8.len));
    TRY(append_size(own, OFFSETS, own->buffers[TEXT].count));
    return end_cell(array, is_valid);
}

flame_status flm_array_add_list(arrow_array *array)
{
    TRY(append_size(array->private_data, OFFSETS, (size_t)array->children[0]->length));
    return end_cell(array, true);
}
