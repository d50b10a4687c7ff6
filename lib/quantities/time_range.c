#include "quantities/time_range.h"

#include "api/error.h"
#include "primitives/str.h"
#include "units/duration.h"

#include <libflame/tree.h>

#include <math.h>
#include <stdio.h>
#include <time.h>

enum { SECOND = 1000000000, MINUTE_SECONDS = 60, FIRST_YEAR = 1900 };

static size_t count_digits(flame_str text, const char *others)
{
    size_t len = 0;
    while (len < text.len && (flm_is_digit(text.data[len]) || strchr(others, text.data[len])))
        len++;
    return len;
}

/* Takes just `digits` digits, up to `most`, and then any one of `separators` if there are some. */
static bool take_field(flame_str *text, size_t digits, int most, const char *separators, int *out)
{
    if (count_digits(*text, "") < digits)
        return false;
    *out = 0;
    for (size_t i = 0; i < digits; i++)
        *out = *out * 10 + (text->data[i] - '0');
    *text = flm_str_from(*text, digits);
    if (*separators && (!text->len || !strchr(separators, text->data[0])))
        return false;
    *text = flm_str_from(*text, *separators != '\0');
    return *out <= most;
}

static bool parse_zone(flame_str text, int *seconds_east)
{
    int hours = 0, minutes = 0, sign = flm_str_starts(text, "-") ? -1 : 1;
    bool is_good = flm_str_equal_in_any_case(text, STR("Z")) ||
                   ((flm_take_prefix(&text, "+") || flm_take_prefix(&text, "-")) &&
                    take_field(&text, 2, 23, ":", &hours) &&
                    take_field(&text, 2, 59, "", &minutes) && !text.len);
    *seconds_east = sign * (hours * MINUTE_SECONDS + minutes) * MINUTE_SECONDS;
    return is_good;
}

bool flm_parse_clock(flame_str text, int64_t *out)
{
    struct tm date = {0};
    if (!take_field(&text, 4, 9999, "-", &date.tm_year) ||
        !take_field(&text, 2, 12, "-", &date.tm_mon) ||
        !take_field(&text, 2, 31, "Tt ", &date.tm_mday) ||
        !take_field(&text, 2, 23, ":", &date.tm_hour) ||
        !take_field(&text, 2, 59, ":", &date.tm_min))
        return false;
    size_t len = count_digits(text, ".");
    decimal seconds;
    int east, month = --date.tm_mon;
    date.tm_year -= FIRST_YEAR;
    int64_t minute = timegm(&date), within;
    return date.tm_mon == month &&
           flm_decimal_parse(flm_str_prefix(text, len), &seconds) == FLAME_OK &&
           flm_decimal_rescale(seconds, FLAME_MAX_DECIMALS, &within) &&
           within / SECOND <= MINUTE_SECONDS && parse_zone(flm_str_from(text, len), &east) &&
           !__builtin_mul_overflow(minute - east, SECOND, out) &&
           !__builtin_add_overflow(*out, within, out);
}

static bool parse_amount(flame_str text, time_bound *out)
{
    out->kind = flm_take_prefix(&text, "-") ? BOUND_BEFORE_END : BOUND_AFTER_START;
    if (out->kind == BOUND_BEFORE_END || !flm_take_suffix(&text, "%"))
        return flm_parse_duration(text, 0, &out->value);
    out->kind = BOUND_SHARE;
    text = flm_str_trim(text);
    decimal number;
    return count_digits(text, ".") == text.len && flm_decimal_parse(text, &number) == FLAME_OK &&
           flm_decimal_rescale(number, FLAME_MAX_DECIMALS, &out->value) &&
           out->value <= 100LL * SECOND;
}

static bool parse_bound(flame_str text, time_bound *out)
{
    text = flm_str_trim(text);
    *out = (time_bound){text.len ? BOUND_CLOCK : BOUND_OPEN, 0};
    return !text.len || flm_parse_clock(text, &out->value) || parse_amount(text, out);
}

flame_status flm_time_parse(const char *option, flame_str text, time_request *out, flame_error *err)
{
    size_t dots = flm_str_find(text, "..");
    if (dots == NOT_FOUND || !parse_bound(flm_str_prefix(text, dots), &out->from) ||
        !parse_bound(flm_str_from(text, dots + 2), &out->to))
        return flm_error(err, FLAME_ERR_OPTION,
                         "`%s` takes FROM..TO, as in 4s..4.2s, ..500ms, 90%%.., -5min.. or "
                         "2026-03-01T09:30:00Z.., not \"%.*s%s\"",
                         option, EXCERPT(text));
    int64_t direction = out->from.kind == BOUND_BEFORE_END ? -1 : 1;
    if (out->from.kind == out->to.kind && out->from.kind != BOUND_OPEN &&
        direction * out->from.value >= direction * out->to.value)
        return flm_error(err, FLAME_ERR_OPTION, "`%s=%.*s%s` does not end after it starts", option,
                         EXCERPT(text));
    return FLAME_OK;
}

static int64_t resolve(time_bound bound, time_range whole, int64_t open)
{
    uint64_t length = (uint64_t)whole.end - (uint64_t)whole.start;
    double part = (double)length * ((double)bound.value / (100.0 * SECOND));
    int64_t time;
    switch (bound.kind) {
    case BOUND_AFTER_START:
        return __builtin_add_overflow(whole.start, bound.value, &time) ? INT64_MAX : time;
    case BOUND_BEFORE_END:
        return __builtin_sub_overflow(whole.end, bound.value, &time) ? INT64_MIN : time;
    case BOUND_SHARE:
        return part >= (double)length ? whole.end
                                      : (int64_t)((uint64_t)whole.start + (uint64_t)round(part));
    case BOUND_CLOCK:
        return bound.value;
    default:
        return open;
    }
}

time_range flm_time_resolve(time_request request, time_range whole)
{
    return (time_range){resolve(request.from, whole, INT64_MIN),
                        resolve(request.to, whole, INT64_MAX)};
}

number_text flm_format_clock(int64_t time)
{
    number_text out = {0};
    struct tm date = {0};
    gmtime_r(&(time_t){(time_t)(time / SECOND)}, &date);
    number_text fraction = flm_format_decimal(time % SECOND, FLAME_MAX_DECIMALS);
    out.len = strftime(out.text, sizeof out.text, "%Y-%m-%dT%H:%M:%S", &date);
    out.len += (size_t)snprintf(out.text + out.len, sizeof out.text - out.len, "%.10sZ",
                                fraction.text + 1);
    return out;
}

number_text flm_format_duration(uint64_t nanoseconds)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    uint32_t unit = 0;
    while (unit + 1 < COUNT_OF(units) && nanoseconds >= (uint64_t)flm_power_of_ten(3 * (unit + 1)))
        unit++;
    number_text out =
        flm_format_fixed((double)nanoseconds / (double)flm_power_of_ten(3 * unit), unit ? 3 : 0);
    while (unit && out.text[out.len - 1] == '0')
        out.len--;
    out.len -= out.text[out.len - 1] == '.';
    out.len += (size_t)snprintf(out.text + out.len, sizeof out.text - out.len, "%s", units[unit]);
    return out;
}
