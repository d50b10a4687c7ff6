/* The environment of a program that is about to be started: ours, with a few changes. */
#ifndef FLM_NATIVE_ENVIRONMENT_H
#define FLM_NATIVE_ENVIRONMENT_H

#include "primitives/arena.h"
#include "primitives/str.h"

typedef struct launch_environment {
    const flame_context *ctx;
    VECTOR(const char *) entries; /* "NAME=value", and last a NULL */
    arena texts;
} launch_environment;

/* Free it whatever the outcome. */
flame_status flm_environment_init(launch_environment *self, const flame_context *ctx);
void flm_environment_free(launch_environment *self);

flame_status flm_environment_set(launch_environment *self, const char *name, const char *value);

/* Puts an item at the front of a variable that is a list. */
flame_status flm_environment_prepend(launch_environment *self, const char *name, const char *item,
                                     const char *separator);

#endif
