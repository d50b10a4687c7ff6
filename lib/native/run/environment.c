#include "run/environment.h"

#include <unistd.h>

flame_status flm_environment_init(launch_environment *self, const flame_context *ctx)
{
    *self = (launch_environment){.ctx = ctx};
    for (size_t i = 0; environ && environ[i]; i++)
        TRY(VECTOR_PUSH(ctx, &self->entries, environ[i]));
    return VECTOR_PUSH(ctx, &self->entries, NULL);
}

void flm_environment_free(launch_environment *self)
{
    VECTOR_FREE(self->ctx, &self->entries);
    flm_arena_free(self->ctx, &self->texts);
}

/* The index of a variable, or else of the NULL. */
static size_t find(const launch_environment *self, const char *name, flame_str *value)
{
    size_t index = 0;
    for (; self->entries.items[index]; index++) {
        *value = flm_str(self->entries.items[index]);
        if (flm_take_prefix(value, name) && flm_take_prefix(value, "="))
            return index;
    }
    *value = STR("");
    return index;
}

/* Without a separator, the old value is dropped. */
static flame_status put(launch_environment *self, const char *name, const char *item,
                        const char *separator)
{
    flame_str rest;
    size_t index = find(self, name, &rest);
    if (!separator || !rest.len) {
        rest = STR("");
        separator = "";
    }
    if (!self->entries.items[index])
        TRY(VECTOR_PUSH(self->ctx, &self->entries, NULL));
    byte_buffer room = {0};
    flame_str entry;
    flame_status status = BUFFER_JOIN(self->ctx, &room, &entry, flm_str(name), STR("="),
                                      flm_str(item), flm_str(separator), rest);
    const char *kept = status == FLAME_OK ? flm_arena_keep(self->ctx, &self->texts, entry) : NULL;
    VECTOR_FREE(self->ctx, &room);
    if (!kept)
        return FLAME_ERR_MEMORY;
    self->entries.items[index] = kept;
    return FLAME_OK;
}

flame_status flm_environment_set(launch_environment *self, const char *name, const char *value)
{
    return put(self, name, value, NULL);
}

flame_status flm_environment_prepend(launch_environment *self, const char *name, const char *item,
                                     const char *separator)
{
    return put(self, name, item, separator);
}
