/* Exact decimal numbers, read and written without the locale. */
#ifndef FLM_QUANTITIES_DECIMAL_H
#define FLM_QUANTITIES_DECIMAL_H

#include "primitives/macros.h"

/* value / 10^decimals. */
typedef struct decimal {
    int64_t value;
    uint32_t decimals; /* at most FLAME_MAX_DECIMALS; parsing drops trailing zeros */
    bool rounded;      /* digits were lost in parsing */
} decimal;

/* Parses the whole of `text`: sign, digits, fraction, exponent. FORMAT or OVERFLOW on failure. */
flame_status flm_decimal_parse(flame_str text, decimal *out);

/* The stored value with another number of decimals, rounded half away from zero. False if it
 * does not fit. */
bool flm_decimal_rescale(decimal number, uint32_t decimals, int64_t *out);

double flm_decimal_to_double(decimal number);

/* 10^exponent, up to 18. */
int64_t flm_power_of_ten(uint32_t exponent);

/* A number as text, also ended by a NUL. */
typedef struct number_text {
    char text[48];
    size_t len;
} number_text;

/* "1234.5", with no trailing zeros; grouped, "1,234.5". */
number_text flm_format_decimal(int64_t value, uint32_t decimals);
number_text flm_format_grouped(int64_t value, uint32_t decimals);

/* As "%.*f" in the C locale, for up to 9 places, but never "-0". Huge values are clamped. */
number_text flm_format_fixed(double value, uint32_t places);

/* The same number without trailing zeros. */
static inline decimal flm_decimal_shortest(decimal number)
{
    for (; number.decimals && number.value % 10 == 0; number.decimals--)
        number.value /= 10;
    return number;
}

static inline bool flm_decimal_add(decimal a, decimal b, decimal *sum)
{
    uint32_t most = a.decimals > b.decimals ? a.decimals : b.decimals;
    for (uint32_t decimals = most + 1; decimals-- > 0;) {
        int64_t first, second, value;
        if (flm_decimal_rescale(a, decimals, &first) && flm_decimal_rescale(b, decimals, &second) &&
            !__builtin_add_overflow(first, second, &value) && value != INT64_MIN) {
            bool rounded = a.rounded || b.rounded || decimals < most;
            *sum = flm_decimal_shortest((decimal){value, decimals, rounded});
            return true;
        }
    }
    return false;
}

static inline bool flm_decimal_subtract(decimal a, decimal b, decimal *difference)
{
    b.value = -b.value;
    return flm_decimal_add(a, b, difference);
}

#endif
