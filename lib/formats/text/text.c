#include "formats/text/text.h"

flame_status flm_read_number(flame_input *in, flame_str text, decimal *out)
{
    flame_status status = flm_decimal_parse(text, out);
    if (status == FLAME_OK)
        return status;
    if (status == FLAME_ERR_OVERFLOW)
        return flm_input_fail(in, status, "%.*s%s does not fit in 64 bits", EXCERPT(text));
    return flm_input_fail(in, status,
                          "expected a number such as 1234.5, with no comma or other separator, "
                          "not \"%.*s%s\"",
                          EXCERPT(text));
}

flame_str flm_probed_text(const void *head, size_t len)
{
    enum { STRAY_NULS = 4 };
    flame_str text = {head, len}, rest = text, part;
    for (int nuls = 0; flm_str_split(&rest, '\0', &part); nuls++) {
        if (nuls > STRAY_NULS)
            return STR("");
    }
    return text;
}
