/* Sums of decimals. Decimals that do not fit are rounded off; false if the whole part does not. */
#ifndef FLM_BASE_DECIMAL_SUM_H
#define FLM_BASE_DECIMAL_SUM_H

#include "base/decimal.h"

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
