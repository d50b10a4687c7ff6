#include "options/options.h"

#include "api/error.h"
#include "options/suggest.h"
#include "primitives/str.h"

const flame_option *flm_own_option(const flame_plugin *plugin, size_t index)
{
    if (index >= plugin->option_count)
        return NULL;
    return (const void *)((const char *)plugin->options + index * plugin->options[0].size);
}

const flame_option *flm_find_own_option(const flame_plugin *plugin, const char *key)
{
    const flame_option *option;
    for (size_t i = 0; (option = flm_own_option(plugin, i)); i++) {
        if (strcmp(option->key, key) == 0)
            break;
    }
    return option;
}

const flame_option *flm_args_option_at(const flame_args *args, size_t index)
{
    for (size_t i = 0; i < MAX_OPTION_TABLES && args->tables[i]; i++) {
        if (index < args->tables[i]->option_count)
            return flm_own_option(args->tables[i], index);
        index -= args->tables[i]->option_count;
    }
    return NULL;
}

const flame_option *flm_args_option(const flame_args *args, const char *key)
{
    const flame_option *option = NULL;
    for (size_t i = 0; !option && i < MAX_OPTION_TABLES && args->tables[i]; i++)
        option = flm_find_own_option(args->tables[i], key);
    return option;
}

flame_status flm_opts_check_pairs(flame_opts opts, flame_error *err)
{
    for (flame_opts pair = opts; pair && pair[0]; pair += 2) {
        if (!pair[1])
            return flm_error(err, FLAME_ERR_OPTION, "`%s` needs a value", flm_bare_key(pair[0]));
    }
    return FLAME_OK;
}

flame_status flm_refuse_key(const char *owner, const suggestion *search, flame_error *err)
{
    if (search->best)
        return flm_error(err, FLAME_ERR_OPTION, "%s has no option `%s`; did you mean `%s`?", owner,
                         search->word, search->best);
    return flm_error(err, FLAME_ERR_OPTION, "%s has no option `%s`", owner, search->word);
}

static flame_status refuse_key(const flame_args *args, const char *key, flame_error *err)
{
    suggestion search = {.word = key};
    const flame_option *option;
    for (size_t i = 0; (option = flm_args_option_at(args, i)); i++)
        flm_suggest(&search, option->key);
    return flm_refuse_key(args->tables[0]->name, &search, err);
}

flame_status flm_args_check(const flame_args *args, flame_error *err)
{
    TRY(flm_opts_check_pairs(args->opts, err));
    const flame_option *option;
    for (flame_opts pair = args->opts; pair && pair[0]; pair += 2) {
        decimal value;
        if ((option = flm_args_option(args, flm_bare_key(pair[0]))))
            TRY(flm_option_parse(option, pair[1], &value, err));
        else if (pair[0][0] != '?')
            return refuse_key(args, pair[0], err);
    }
    return flm_args_check_required(args, err);
}

flame_status flm_args_check_required(const flame_args *args, flame_error *err)
{
    const flame_option *option;
    for (size_t i = 0; (option = flm_args_option_at(args, i)); i++) {
        if ((option->flags & FLAME_OPTION_REQUIRED) && !flm_args_given(args, option->key))
            return flm_error(err, FLAME_ERR_OPTION, "%s needs the option \"%s\"",
                             args->tables[0]->name, option->key);
    }
    return FLAME_OK;
}

/* The `nth` value given for a key, or with SIZE_MAX the last. */
static const char *value_among(flame_opts opts, const char *key, size_t nth)
{
    const char *last = NULL;
    size_t seen = 0;
    for (flame_opts pair = opts; pair && pair[0]; pair += 2) {
        if (strcmp(flm_bare_key(pair[0]), key) != 0)
            continue;
        if (seen++ == nth)
            return pair[1];
        last = pair[1];
    }
    return nth == SIZE_MAX ? last : NULL;
}

static const char *given_value(const flame_args *args, const char *key, size_t nth)
{
    const char *value = value_among(args->opts, key, nth);
    return value ? value : value_among(args->implied, key, nth);
}

bool flm_args_given(const flame_args *args, const char *key)
{
    return flm_args_option(args, key) && given_value(args, key, 0);
}

const char *flame_args_string(const flame_args *args, const char *key, size_t nth)
{
    const flame_option *option = args && key ? flm_args_option(args, key) : NULL;
    if (!option)
        return NULL;
    bool is_list = option->type == FLAME_OPTION_LIST;
    if (nth > 0)
        return is_list && nth != SIZE_MAX ? given_value(args, key, nth) : NULL;
    const char *value = given_value(args, key, is_list ? 0 : SIZE_MAX);
    return value ? value : option->fallback;
}

static decimal number_of(const flame_args *args, const char *key)
{
    decimal number;
    const char *text = flame_args_string(args, key, 0);
    if (text && flm_option_parse(flm_args_option(args, key), text, &number, NULL) == FLAME_OK)
        return number;
    return (decimal){0};
}

int64_t flame_args_int(const flame_args *args, const char *key)
{
    decimal number = number_of(args, key);
    return number.value / flm_power_of_ten(number.decimals);
}

double flame_args_real(const flame_args *args, const char *key)
{
    return flm_decimal_to_double(number_of(args, key));
}

size_t flm_args_size(const flame_args *args, const char *key)
{
    int64_t value = flame_args_int(args, key);
    return (uint64_t)value > PTRDIFF_MAX ? PTRDIFF_MAX : (size_t)value;
}
