/* The optional libraries. Each is loaded only when needed, as what it links is slow to start. */
#ifndef CLI_OPTIONAL_H
#define CLI_OPTIONAL_H

#include <libflame/flame.h>

/* Adds a stand-in for each of their plug-ins, which loads its library when it has work to do. */
flame_status optional_register(flame_context *ctx, flame_error *err);

/* Loads the library called `name`, and stores a pointer to one of its functions at `out`. */
flame_status optional_function(const char *name, const char *function, void *out, flame_error *err);

#endif
