/* Option tables, and checking what the user gave against them. */
#ifndef FLM_OPTIONS_OPTIONS_H
#define FLM_OPTIONS_OPTIONS_H

#include "options/suggest.h"
#include "plugin/declare.h"
#include "quantities/decimal.h"

#include <libflame/plugin.h>

enum { MAX_OPTION_TABLES = 5 };

/* Borrows both. Look-ups compare strings, so do them once, ahead of any loop. */
struct flame_args {
    flame_opts opts;
    const flame_plugin *tables[MAX_OPTION_TABLES]; /* ends at a NULL; an earlier table's key wins */
    flame_opts implied; /* stand in for the defaults of keys that `opts` lacks; may be NULL */
};

/* Checks every key and value, and that nothing required is missing. */
flame_status flm_args_check(const flame_args *args, flame_error *err);

/* Parts of that check: that each key has a value, that nothing required is missing, and the
 * error for an unknown key. */
flame_status flm_args_check_required(const flame_args *args, flame_error *err);
flame_status flm_refuse_key(const char *owner, const suggestion *search, flame_error *err);
flame_status flm_opts_check_pairs(flame_opts opts, flame_error *err);

/* A plug-in's own options, without inherited ones; NULL past the end or if there is none. */
const flame_option *flm_own_option(const flame_plugin *plugin, size_t index);
const flame_option *flm_find_own_option(const flame_plugin *plugin, const char *key);

/* Finds an option in any of the tables, or lists them all; NULL if there is none. */
const flame_option *flm_args_option(const flame_args *args, const char *key);
const flame_option *flm_args_option_at(const flame_args *args, size_t index);

/* The key of a pair, less the "?" that marks it as optional. */
static inline const char *flm_bare_key(const char *key)
{
    return key + (key[0] == '?');
}

/* A size or count as the host can hold it. */
size_t flm_args_size(const flame_args *args, const char *key);

/* Whether the user set `key`, as opposed to its default holding. */
bool flm_args_given(const flame_args *args, const char *key);

static inline bool flm_args_bool(const flame_args *args, const char *key)
{
    return flame_args_int(args, key) != 0;
}

static inline const char *flm_args_text(const flame_args *args, const char *key)
{
    return flame_args_string(args, key, 0);
}

/* ---- Parsing the value of one option by its type ---- */

/* A bool is 0 or 1, a choice its index and a string 0. OPTION says what was expected instead. */
flame_status flm_option_parse(const flame_option *option, const char *text, decimal *out,
                              flame_error *err);

#endif
