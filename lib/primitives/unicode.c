#include "primitives/unicode.h"

#include "primitives/str.h"

/* The length of the well-formed character at the start of `text`, or 0. */
static size_t decode(flame_str text, uint32_t *character)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text.data;
    if (bytes[0] < 0x80) {
        *character = bytes[0];
        return 1;
    }
    size_t len = bytes[0] >= 0xF0 ? 4 : bytes[0] >= 0xE0 ? 3 : 2;
    if (bytes[0] < 0xC0 || bytes[0] > 0xF4 || len > text.len)
        return 0;

    uint32_t value = bytes[0] & (0x7FU >> len);
    for (size_t i = 1; i < len; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        value = value << 6 | (bytes[i] & 0x3FU);
    }
    if (value < smallest[len] || value > 0x10FFFF || (value >= 0xD800 && value <= 0xDFFF))
        return 0;
    *character = value;
    return len;
}

uint32_t flm_utf8_next(flame_str *rest)
{
    uint32_t character = (unsigned char)rest->data[0];
    *rest = flm_str_from(*rest, flm_max_size(decode(*rest, &character), 1));
    return character;
}

size_t flm_utf8_encode(uint32_t character, char out[UTF8_MAX_BYTES])
{
    static const uint32_t lead[] = {0, 0, 0xC0, 0xE0, 0xF0};
    size_t len = character < 0x80 ? 1 : character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
    for (size_t i = len - 1; i > 0; i--, character >>= 6)
        out[i] = (char)(0x80 | (character & 0x3F));
    out[0] = (char)(lead[len] | character);
    return len;
}

bool flm_utf8_is_valid(flame_str text)
{
    while (text.len) {
        uint32_t character;
        size_t len = decode(text, &character);
        if (len == 0)
            return false;
        text = flm_str_from(text, len);
    }
    return true;
}

bool flm_is_control(uint32_t character)
{
    bool is_c0_or_c1 = character < 0x20 || (character >= 0x7F && character < 0xA0);
    bool breaks_or_reorders = (character >= 0x2028 && character <= 0x202E) ||
                              (character >= 0x2066 && character <= 0x2069);
    return is_c0_or_c1 || breaks_or_reorders || character == 0xFFFE || character == 0xFFFF;
}
