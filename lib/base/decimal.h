/* Exact decimal numbers, read and written without the locale. */
#ifndef FLM_BASE_DECIMAL_H
#define FLM_BASE_DECIMAL_H

#include "common/macros.h"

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

#endif
