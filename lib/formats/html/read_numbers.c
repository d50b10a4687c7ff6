/* Taking the numbers and texts of a payload, none of which is trusted. */
#include "formats/html/schema.h"

flame_status flm_payload_damaged(flame_input *in, const char *cause)
{
    return flm_input_fail(in, FLAME_ERR_FORMAT, "the page's payload is damaged: %s", cause);
}

flame_status flm_take_number(const payload_part *part, wire_reader *from, uint64_t limit,
                             uint64_t *out)
{
    if (!flm_wire_varint(from, out))
        return flm_payload_damaged(part->in, "it ends too soon");
    return *out <= limit ? FLAME_OK : flm_payload_damaged(part->in, "a number is out of range");
}

flame_status flm_take_uint32(const payload_part *part, wire_reader *from, uint32_t *out)
{
    uint64_t value = 0;
    TRY(flm_take_number(part, from, UINT32_MAX, &value));
    *out = (uint32_t)value;
    return FLAME_OK;
}

flame_status flm_take_count(const payload_part *part, wire_reader *from, size_t *out)
{
    uint32_t count = 0;
    TRY(flm_take_uint32(part, from, &count));
    *out = count;
    return count <= flm_wire_rest(part->rest).len
               ? FLAME_OK
               : flm_payload_damaged(part->in, "it ends too soon");
}

flame_status flm_take_id(const payload_part *part, wire_reader *from, const uint32_t *ids,
                         size_t count, uint32_t *out)
{
    uint32_t index = 0;
    TRY(flm_take_uint32(part, from, &index));
    if (index >= count)
        return flm_payload_damaged(part->in, "an index is past its table");
    *out = ids[index];
    return FLAME_OK;
}

flame_status flm_take_column(payload_part *part, size_t count, wire_reader *column)
{
    *column = part->rest;
    for (uint64_t value; count > 0; count--)
        TRY(flm_take_number(part, &part->rest, UINT64_MAX, &value));
    return FLAME_OK;
}

flame_status flm_take_text(payload_part *part, wire_reader *lengths, flame_str *out)
{
    size_t len = 0;
    TRY(flm_take_count(part, lengths, &len));
    *out = flm_str_prefix(flm_wire_rest(part->rest), len);
    part->rest.at += len;
    return FLAME_OK;
}

flame_status flm_take_weight(const payload_part *part, wire_reader *from, int64_t *out)
{
    uint64_t code = 0;
    TRY(flm_take_number(part, from, UINT64_MAX, &code));
    *out = flm_unzigzag(code);
    return FLAME_OK;
}
