/* Writing users' bytes so that they stay text. */
#include "io/output.h"
#include "primitives/unicode.h"

#define BIT(byte) (UINT64_C(1) << (byte) % 64)

/* Printable ASCII that a medium must escape: a mask each for bytes below and from 64. */
static const uint64_t special[][2] = {
    [FLAME_ESCAPE_XML] = {BIT('&') | BIT('<') | BIT('>') | BIT('"') | BIT('\''), 0},
    [FLAME_ESCAPE_JSON] = {BIT('"') | BIT('<'), BIT('\\')},
    [FLAME_ESCAPE_TERMINAL] = {0, 0},
};

static size_t plain_length(flame_str text, int32_t medium)
{
    size_t len = 0;
    for (; len < text.len; len++) {
        unsigned char byte = (unsigned char)text.data[len];
        if (byte < ' ' || byte > '~' || (special[medium][byte / 64] & BIT(byte)))
            break;
    }
    return len;
}

static const char *xml_reference(uint32_t character)
{
    switch (character) {
    case '&':
        return "&amp;";
    case '<':
        return "&lt;";
    case '>':
        return "&gt;";
    case '"':
        return "&quot;";
    case '\'':
        return "&#39;";
    case '\t':
        return "&#9;";
    case '\n':
        return "&#10;";
    case '\r':
        return "&#13;";
    default:
        return NULL;
    }
}

static void put_character(flame_output *out, int32_t medium, uint32_t character)
{
    const char *reference = medium == FLAME_ESCAPE_XML ? xml_reference(character) : NULL;
    if (reference) {
        flm_put_text(out, reference);
    } else if (medium == FLAME_ESCAPE_JSON && (character == '"' || character == '\\')) {
        flm_put_format(out, "\\%c", (char)character);
    } else if (medium == FLAME_ESCAPE_JSON && (character == '<' || flm_is_control(character))) {
        flm_put_format(out, "\\u%04x", (unsigned)character);
    } else {
        char bytes[UTF8_MAX_BYTES];
        uint32_t shown = flm_is_control(character) ? REPLACEMENT_CHARACTER : character;
        flm_put(out, (flame_str){bytes, flm_utf8_encode(shown, bytes)});
    }
}

flame_status flame_output_escaped(flame_output *out, int32_t medium, const char *data, size_t len)
{
    if (!out || (!data && len) || medium < 0 || (size_t)medium >= COUNT_OF(special))
        return FLAME_ERR_ARGUMENT;
    for (flame_str rest = {data, len}; rest.len;) {
        size_t plain = plain_length(rest, medium);
        flm_put(out, flm_str_prefix(rest, plain));
        rest = flm_str_from(rest, plain);
        if (rest.len)
            put_character(out, medium, flm_utf8_next(&rest));
    }
    return out->status;
}
