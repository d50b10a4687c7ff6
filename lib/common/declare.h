/* Short forms for declaring a plug-in and its options. */
#ifndef FLM_COMMON_DECLARE_H
#define FLM_COMMON_DECLARE_H

#include "common/macros.h"

#include <libflame/plugin.h>

#define OPTION(type, key, fallback, allowed, flags, help)                                          \
    {                                                                                              \
        sizeof(flame_option), (key), (help), (fallback), (allowed), FLAME_OPTION_##type, (flags)   \
    }
#define BOOL_OPTION(key, help) OPTION(BOOL, key, "false", NULL, 0, help)
#define STRING_OPTION(key, fallback, help) OPTION(STRING, key, fallback, NULL, 0, help)
#define INT_OPTION(key, fallback, range, help) OPTION(INT, key, fallback, range, 0, help)
#define REAL_OPTION(key, fallback, range, help) OPTION(REAL, key, fallback, range, 0, help)
#define SIZE_OPTION(key, fallback, range, help) OPTION(SIZE, key, fallback, range, 0, help)
#define CHOICE_OPTION(key, fallback, choices, help) OPTION(CHOICE, key, fallback, choices, 0, help)
#define LIST_OPTION(key, help) OPTION(LIST, key, NULL, NULL, 0, help)

/* The opening fields of a plug-in's initialiser, and the two that give it a table. */
#define PLUGIN(role_, name_, help_)                                                                \
    .size = sizeof(flame_plugin), .role = (role_), .name = (name_), .help = (help_)
#define WITH_OPTIONS(table) .options = (table), .option_count = COUNT_OF(table)

#endif
