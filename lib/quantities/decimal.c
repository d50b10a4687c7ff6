#include "quantities/decimal.h"

#include "primitives/str.h"

#include <libflame/plugin.h>

enum { MAX_POWER = 18, MAX_EXPONENT = 100000 };

int64_t flm_power_of_ten(uint32_t exponent)
{
    int64_t power = 1;
    while (exponent--)
        power *= 10;
    return power;
}

/* digits * 10^exponent, to which further digits that did not fit may belong. */
typedef struct scientific {
    uint64_t digits;
    int64_t exponent;
    int first_lost; /* -1 if none */
    bool inexact;
} scientific;

static void lose_digit(scientific *number)
{
    number->inexact |= number->digits % 10 != 0;
    number->first_lost = (int)(number->digits % 10);
    number->digits /= 10;
    number->exponent++;
}

static size_t take_digits(flame_str *rest, bool is_fraction, scientific *number)
{
    size_t count = 0;
    for (; count < rest->len && flm_is_digit(rest->data[count]); count++) {
        uint64_t digit = (uint64_t)(rest->data[count] - '0');
        if (number->first_lost < 0 && number->digits <= (INT64_MAX - digit) / 10) {
            number->digits = number->digits * 10 + digit;
            number->exponent -= is_fraction;
        } else {
            if (number->first_lost < 0)
                number->first_lost = (int)digit;
            number->inexact |= digit != 0;
            number->exponent += !is_fraction;
        }
    }
    *rest = flm_str_from(*rest, count);
    return count;
}

static bool take_byte(flame_str *rest, char byte)
{
    if (rest->len == 0 || rest->data[0] != byte)
        return false;
    *rest = flm_str_from(*rest, 1);
    return true;
}

static bool take_minus_or_plus(flame_str *rest)
{
    return !take_byte(rest, '+') && take_byte(rest, '-');
}

static bool take_exponent(flame_str *rest, scientific *number)
{
    if (!take_byte(rest, 'e') && !take_byte(rest, 'E'))
        return true;
    bool negative = take_minus_or_plus(rest);
    scientific power = {.first_lost = -1};
    if (take_digits(rest, false, &power) == 0)
        return false;
    int64_t exponent = power.digits > MAX_EXPONENT ? MAX_EXPONENT : (int64_t)power.digits;
    number->exponent += negative ? -exponent : exponent;
    return true;
}

static flame_status to_decimal(scientific number, bool negative, decimal *out)
{
    while (number.exponent < -(int64_t)FLAME_MAX_DECIMALS &&
           (number.digits || number.first_lost > 0))
        lose_digit(&number);
    if (number.first_lost >= 5 && number.digits++ == INT64_MAX)
        return FLAME_ERR_OVERFLOW;
    if (number.digits == 0)
        number.exponent = 0;
    for (; number.exponent > 0; number.exponent--) {
        if (number.digits > INT64_MAX / 10 || number.first_lost >= 0)
            return FLAME_ERR_OVERFLOW;
        number.digits *= 10;
    }
    while (number.exponent < 0 && number.digits % 10 == 0)
        lose_digit(&number);

    int64_t value = (int64_t)number.digits;
    *out = (decimal){negative ? -value : value, (uint32_t)-number.exponent, number.inexact};
    return FLAME_OK;
}

static bool parse_small_integer(flame_str text, decimal *out)
{
    if (text.len == 0 || text.len > MAX_POWER)
        return false;
    int64_t value = 0;
    for (size_t i = 0; i < text.len; i++) {
        if (!flm_is_digit(text.data[i]))
            return false;
        value = value * 10 + (text.data[i] - '0');
    }
    *out = (decimal){.value = value};
    return true;
}

flame_status flm_decimal_parse(flame_str text, decimal *out)
{
    if (parse_small_integer(text, out))
        return FLAME_OK;

    scientific number = {.first_lost = -1};
    bool negative = take_minus_or_plus(&text);
    size_t digit_count = take_digits(&text, false, &number);
    if (take_byte(&text, '.'))
        digit_count += take_digits(&text, true, &number);
    if (digit_count == 0 || !take_exponent(&text, &number) || text.len)
        return FLAME_ERR_FORMAT;
    return to_decimal(number, negative, out);
}

flame_status flame_decimal_parse(const char *text, size_t len, int64_t *value, uint32_t *decimals)
{
    if (!text || !value || !decimals)
        return FLAME_ERR_ARGUMENT;
    decimal number;
    TRY(flm_decimal_parse((flame_str){text, len}, &number));
    *value = number.value;
    *decimals = number.decimals;
    return FLAME_OK;
}

bool flm_decimal_rescale(decimal number, uint32_t decimals, int64_t *out)
{
    if (decimals >= number.decimals) {
        int64_t factor = flm_power_of_ten(decimals - number.decimals);
        return !__builtin_mul_overflow(number.value, factor, out);
    }
    int64_t divisor = flm_power_of_ten(number.decimals - decimals);
    int64_t remainder = number.value % divisor;
    *out = number.value / divisor + remainder * 2 / divisor;
    return true;
}

double flm_decimal_to_double(decimal number)
{
    return (double)number.value / (double)flm_power_of_ten(number.decimals);
}

static number_text format(int64_t value, uint32_t decimals, bool grouped)
{
    number_text number;
    char reversed[sizeof number.text];
    size_t len = 0;
    uint64_t rest = flm_magnitude(value);
    for (uint32_t place = 0; place < decimals; place++, rest /= 10)
        reversed[len++] = (char)('0' + rest % 10);
    if (decimals)
        reversed[len++] = '.';
    for (uint32_t place = 0; place == 0 || rest; place++, rest /= 10) {
        if (grouped && place && place % 3 == 0)
            reversed[len++] = ',';
        reversed[len++] = (char)('0' + rest % 10);
    }
    if (value < 0)
        reversed[len++] = '-';

    for (number.len = 0; number.len < len; number.len++)
        number.text[number.len] = reversed[len - 1 - number.len];
    number.text[len] = '\0';
    return number;
}

static number_text format_shortest(int64_t value, uint32_t decimals, bool grouped)
{
    for (; decimals && value % 10 == 0; decimals--)
        value /= 10;
    return format(value, decimals, grouped);
}

number_text flm_format_decimal(int64_t value, uint32_t decimals)
{
    return format_shortest(value, decimals, false);
}

number_text flm_format_grouped(int64_t value, uint32_t decimals)
{
    return format_shortest(value, decimals, true);
}

/* What rounding took from a * b, by Dekker's split; musl's and older fma() are slow. */
static double product_error(double a, double b, double product)
{
    const double splitter = 134217729.0; /* 2^27 + 1 */
    double a_high = a * splitter - (a * splitter - a);
    double b_high = b * splitter - (b * splitter - b);
    double a_low = a - a_high;
    double b_low = b - b_high;
    return a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low;
}

number_text flm_format_fixed(double value, uint32_t places)
{
    double size = value < 0 ? -value : value;
    double power = (double)flm_power_of_ten(places);
    double scaled = size * power;
    int64_t digits = value == value ? INT64_MAX : 0;
    if (scaled < 0x1p63) {
        digits = (int64_t)scaled;
        double above_half = scaled - (double)digits - 0.5;
        /* Round as printf does: by the exact value, and to even only on a true tie. */
        if (above_half == 0)
            above_half = product_error(size, power, scaled);
        digits += above_half > 0 || (above_half == 0 && digits % 2);
    }
    return format(value < 0 ? -digits : digits, places, false);
}
