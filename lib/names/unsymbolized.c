#include "names/unsymbolized.h"

#include "primitives/words.h"

#include <inttypes.h>
#include <stdio.h>

/* No file's name is longer, and a made-up one must not cost time for each of its addresses. */
enum { LONGEST_FILE_NAME = 255 };

static flame_str file_of(flame_str module)
{
    return flm_base_name(
        flm_str_from(module, module.len - flm_min_size(module.len, LONGEST_FILE_NAME)));
}

flame_status flm_name_unsymbolized(const flame_context *ctx, flame_str module, uint64_t address,
                                   byte_buffer *name)
{
    flame_str file = file_of(module);
    char number[sizeof "0xffffffffffffffff"] = "[unknown]";
    name->count = 0;
    if (!file.len && address)
        snprintf(number, sizeof number, "0x%" PRIx64, address);
    if (!file.len)
        return flm_buffer_append(ctx, name, number, strlen(number));
    size_t brackets = file.data[0] != '[';
    TRY(flm_buffer_append(ctx, name, "[", brackets));
    TRY(flm_buffer_append(ctx, name, file.data, file.len));
    return flm_buffer_append(ctx, name, "]", brackets);
}

bool flm_is_named_after_module(flame_str name, flame_str module)
{
    flame_str file = file_of(module);
    return file.len &&
           (file.data[0] == '[' || (flm_take_prefix(&name, "[") && flm_take_suffix(&name, "]"))) &&
           flm_str_equal(name, file);
}

flame_status flm_name_by_start(const flame_context *ctx, flame_str module, uint64_t start,
                               byte_buffer *name)
{
    char end[sizeof "+0xffffffffffffffff]"];
    snprintf(end, sizeof end, "+0x%" PRIx64 "]", start);
    return BUFFER_JOIN(ctx, name, &(flame_str){0}, STR("["), file_of(module), flm_str(end));
}

bool flm_is_named_by_start(flame_str name)
{
    return flm_take_prefix(&name, "[") && flm_take_suffix(&name, "]") &&
           flm_take_hex_digits(&name, "+0x").len;
}
