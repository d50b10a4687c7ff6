#include "units/duration.h"

#include "primitives/str.h"
#include "units/units.h"

#include <libflame/plugin.h>

#include <stdio.h>

static int64_t nanoseconds_in(flame_str unit)
{
    char name[16] = "";
    if (flm_str_is(unit, "d"))
        return 24 * flm_unit("hour").factor;
    if (flm_str_is(unit, "m"))
        unit = STR("min");
    if (flm_str_is(unit, "h"))
        unit = STR("hour");
    memcpy(name, unit.data, unit.len < sizeof name ? unit.len : 0);
    unit_info known = flm_unit(name);
    return known.dimension == DIMENSION_TIME ? known.factor : 0;
}

bool flm_parse_duration(flame_str text, int64_t bare_unit, int64_t *out)
{
    size_t len = 0;
    while (len < text.len && (flm_is_digit(text.data[len]) || text.data[len] == '.'))
        len++;
    int64_t value;
    uint32_t decimals;
    if (flame_decimal_parse(text.data, len, &value, &decimals) != FLAME_OK)
        return false;
    flame_str unit = flm_str_trim(flm_str_from(text, len));
    int64_t factor = unit.len ? nanoseconds_in(unit) : bare_unit;
    if (!factor && (unit.len || value))
        return false;
    int64_t scale = 1;
    for (uint32_t i = 0; i < decimals; i++)
        scale *= 10;
    double fraction = (double)(value % scale) * (double)factor / (double)scale;
    return !__builtin_mul_overflow(value / scale, factor, out) &&
           !__builtin_add_overflow(*out, (int64_t)(fraction + 0.5), out);
}

flame_status flm_parse_step(const char *text, int64_t *out, flame_error *err)
{
    *out = 0;
    if (!text || (flm_parse_duration(flm_str(text), 0, out) && *out > 0))
        return FLAME_OK;
    char message[sizeof err->message];
    snprintf(message, sizeof message, "`step` takes a time such as 100ms, 10s or 1h, not \"%.40s\"",
             text);
    return flame_error_set(err, FLAME_ERR_OPTION, message);
}
