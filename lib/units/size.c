#include "units/size.h"

#include "primitives/str.h"

#include <libflame/plugin.h>

bool flm_parse_size(flame_str text, int64_t *out)
{
    static const char prefixes[] = "kmgt";
    text = flm_str_trim(text);
    if (!flm_take_suffix(&text, "iB"))
        flm_take_suffix(&text, "B");
    /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it is within the text */
    const char *prefix = text.len ? strchr(prefixes, text.data[text.len - 1] | 0x20) : NULL;
    int64_t unit = prefix ? INT64_C(1) << 10 * (prefix - prefixes + 1) : 1;
    text.len -= prefix != NULL;
    text = flm_str_trim(text);

    uint32_t decimals;
    if (flame_decimal_parse(text.data, text.len, out, &decimals) != FLAME_OK || *out < 0 ||
        __builtin_mul_overflow(*out, unit, out))
        return false;
    for (; decimals; decimals--)
        *out /= 10;
    return true;
}
