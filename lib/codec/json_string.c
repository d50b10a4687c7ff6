#include "codec/json.h"
#include "primitives/unicode.h"

enum { UNIT_ESCAPE_BYTES = 6, HIGH_SURROGATE = 0xD800, LOW_SURROGATE = 0xDC00 };

/* Reads "\uXXXX" at the start of `text`. */
static bool read_unit(flame_str text, uint32_t *unit)
{
    if (text.len < UNIT_ESCAPE_BYTES || !flm_str_starts(text, "\\u"))
        return false;
    *unit = 0;
    for (size_t i = 2; i < UNIT_ESCAPE_BYTES; i++) {
        if (!flm_is_hex(text.data[i]))
            return false;
        *unit = *unit * 16 + flm_hex_digit(text.data[i]);
    }
    return true;
}

static bool is_surrogate(uint32_t unit, uint32_t half)
{
    return (unit & ~0x3FFU) == half;
}

/* Takes the escape that `rest` starts with. */
static bool take_escape(flame_str *rest, uint32_t *character)
{
    static const char letters[] = "\"\\/bfnrt";
    static const char meanings[] = "\"\\/\b\f\n\r\t";

    const char *letter = rest->len > 1 ? memchr(letters, rest->data[1], sizeof letters - 1) : NULL;
    if (letter) {
        *character = (unsigned char)meanings[letter - letters];
        *rest = flm_str_from(*rest, 2);
        return true;
    }
    if (!read_unit(*rest, character))
        return false;
    *rest = flm_str_from(*rest, UNIT_ESCAPE_BYTES);

    uint32_t low;
    bool is_high = is_surrogate(*character, HIGH_SURROGATE);
    if (is_high && read_unit(*rest, &low) && is_surrogate(low, LOW_SURROGATE)) {
        *character = 0x10000 + ((*character - HIGH_SURROGATE) << 10) + (low - LOW_SURROGATE);
        *rest = flm_str_from(*rest, UNIT_ESCAPE_BYTES);
    } else if (is_high || is_surrogate(*character, LOW_SURROGATE)) {
        *character = REPLACEMENT_CHARACTER;
    }
    return true;
}

const char *flm_json_unescape(flame_str text, char *out, size_t *len)
{
    *len = 0;
    while (text.len) {
        uint32_t character;
        if (text.data[0] != '\\') {
            out[(*len)++] = text.data[0];
            text = flm_str_from(text, 1);
        } else if (take_escape(&text, &character)) {
            *len += flm_utf8_encode(character, out + *len);
        } else {
            return text.data;
        }
    }
    return NULL;
}
