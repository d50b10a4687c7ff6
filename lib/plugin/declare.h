/* Short forms for declaring a plug-in and its options. */
#ifndef FLM_PLUGIN_DECLARE_H
#define FLM_PLUGIN_DECLARE_H

#include "primitives/macros.h"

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

/* The store rounds times to it, and the series has a row for each. */
#define STEP_OPTION                                                                                \
    STRING_OPTION("step", NULL,                                                                    \
                  "The step of time, such as 10s or 1h; by default one that fits the range")

/* The opening fields of a plug-in's initialiser, and the two that give it a table. */
#define PLUGIN(role_, name_, help_)                                                                \
    .size = sizeof(flame_plugin), .role = (role_), .name = (name_), .help = (help_)
#define WITH_OPTIONS(table) .options = (table), .option_count = COUNT_OF(table)

#endif
