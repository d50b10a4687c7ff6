#include "api/error.h"
#include "options/options.h"
#include "primitives/str.h"
#include "units/size.h"

static bool parse_choice(const char *choices, flame_str text, decimal *out)
{
    flame_str rest = flm_str(choices);
    *out = (decimal){0};
    for (flame_str choice; flm_str_split(&rest, '|', &choice); out->value++) {
        if (flm_str_equal(choice, text))
            return true;
    }
    return false;
}

static bool parse_bool(flame_str text, decimal *out)
{
    bool known = parse_choice("false|true|no|yes|off|on|0|1", text, out);
    out->value %= 2;
    return known;
}

static bool parse_size(flame_str text, decimal *out)
{
    *out = (decimal){0};
    return flm_parse_size(text, &out->value);
}

static bool parse_number(uint32_t type, flame_str text, decimal *out)
{
    if (type == FLAME_OPTION_SIZE)
        return parse_size(text, out);
    return flm_decimal_parse(text, out) == FLAME_OK &&
           (type == FLAME_OPTION_REAL || (out->decimals == 0 && !out->rounded));
}

static flame_status check_range(const flame_option *option, const char *text, decimal number,
                                flame_error *err)
{
    flame_str range = flm_str(option->allowed);
    size_t dots = flm_str_find(range, "..");
    if (dots == NOT_FOUND)
        return FLAME_OK;

    flame_str bounds[] = {flm_str_prefix(range, dots), flm_str_from(range, dots + 2)};
    for (size_t is_upper = 0; is_upper < COUNT_OF(bounds); is_upper++) {
        decimal bound;
        if (!parse_number(option->type, bounds[is_upper], &bound))
            continue;
        double beyond = flm_decimal_to_double(number) - flm_decimal_to_double(bound);
        if (is_upper ? beyond > 0 : beyond < 0)
            return flm_error(err, FLAME_ERR_OPTION, "`%s` must be at %s %.*s%s, not %s",
                             option->key, is_upper ? "most" : "least", EXCERPT(bounds[is_upper]),
                             text);
    }
    return FLAME_OK;
}

flame_status flm_option_parse(const flame_option *option, const char *text, decimal *out,
                              flame_error *err)
{
    const char *expected;
    *out = (decimal){0};
    switch (option->type) {
    case FLAME_OPTION_BOOL:
        if (parse_bool(flm_str(text), out))
            return FLAME_OK;
        expected = "true or false";
        break;
    case FLAME_OPTION_CHOICE:
        if (parse_choice(option->allowed, flm_str(text), out))
            return FLAME_OK;
        expected = option->allowed;
        break;
    case FLAME_OPTION_INT:
    case FLAME_OPTION_REAL:
    case FLAME_OPTION_SIZE:
        if (parse_number(option->type, flm_str_trim(flm_str(text)), out))
            return check_range(option, text, *out, err);
        expected = option->type == FLAME_OPTION_INT    ? "a whole number"
                   : option->type == FLAME_OPTION_REAL ? "a number such as 0.5"
                                                       : "a size such as 4096 or 64M";
        break;
    default:
        return FLAME_OK;
    }
    return flm_error(err, FLAME_ERR_OPTION, "`%s` takes %s, not \"%.*s%s\"", option->key, expected,
                     EXCERPT(flm_str(text)));
}
