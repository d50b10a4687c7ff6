/* What the readers share apart from parsing: messages, limits and arrays. */
#include "document.h"

flame_status flm_xml_check_depth(const xml_document *doc, size_t depth, const char *things)
{
    unsigned long long limit = (unsigned long long)flame_args_int(doc->args, "max-depth");
    if (depth <= limit)
        return FLAME_OK;
    return flm_failf(doc->in, FLAME_ERR_LIMIT, "more than %llu %s; raise `max-depth`", limit,
                     things);
}

static flame_status grow(const xml_document *doc, xml_array *array, uint64_t needed)
{
    uint64_t limit = (uint64_t)flame_args_int(doc->args, "max-input");
    if (needed > limit)
        return flm_failf(doc->in, FLAME_ERR_LIMIT,
                         "more than %llu bytes would have to be held; raise `max-input`",
                         (unsigned long long)limit);

    uint64_t bytes = needed < limit / 2 ? 2 * needed : limit;
    if (bytes > SIZE_MAX)
        return FLAME_ERR_MEMORY;
    void *items =
        flame_realloc(flame_input_context(doc->in), array->items, array->bytes, (size_t)bytes);
    if (!items)
        return FLAME_ERR_MEMORY;
    array->items = items;
    array->bytes = (size_t)bytes;
    return FLAME_OK;
}

flame_status flm_xml_append(const xml_document *doc, xml_array *array, const void *items,
                            size_t count, size_t size)
{
    if (count == 0)
        return FLAME_OK;
    uint64_t needed = ((uint64_t)array->count + count) * size;
    if (needed > array->bytes)
        TRY(grow(doc, array, needed));
    memcpy((char *)array->items + array->count * size, items, count * size);
    array->count += count;
    return FLAME_OK;
}

void flm_xml_release(const xml_document *doc, xml_array *array)
{
    if (array->items)
        flame_realloc(flame_input_context(doc->in), array->items, array->bytes, 0);
}
