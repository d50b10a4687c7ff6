/* The XML companion library, which is loaded only when needed: it brings in libxml2 and ICU. */
#ifndef CLI_OPTIONAL_H
#define CLI_OPTIONAL_H

#include <libflame/flame.h>

/* Adds stand-ins for its readers, which load it once an input looks like theirs. */
flame_status companion_register_lazily(flame_context *ctx, flame_error *err);

/* Loads it now, so that its readers can be listed. The stand-ins stay if it is absent. */
void companion_register_now(flame_context *ctx);

#endif
