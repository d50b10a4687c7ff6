/* The list of built-ins. */
#include "builtins.inc"

#include "plugins.h"

#define DECLARE(name) extern const flame_plugin name;
BUILTINS(DECLARE)

#define POINT_TO(name) &(name),
static const flame_plugin *const builtins[] = {BUILTINS(POINT_TO)};

const flame_plugin *flm_builtin(size_t index)
{
    return index < COUNT_OF(builtins) ? builtins[index] : NULL;
}
