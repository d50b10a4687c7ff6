/*
 * A library's plug-ins are declared in files that the command links too: see lib/optional.cmake.
 * A stand-in is such a declaration with hooks that load the library and call the real ones.
 */
#include "optional.h"

#include "console.h"
#include "optional_list.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

enum { MAX_STAND_INS = 16 };

typedef struct library {
    const char *name, *file, *needs, *register_name;
    const flame_plugin *declared;
    void *handle;
    flame_context *plugins; /* the real ones, as the command's own context is in use by then */
    flame_error failure;
} library;

typedef struct stand_in {
    library *home;
    const flame_plugin *declared;
} stand_in;

#define DECLARE(name, ...) extern const flame_plugin flm_##name##_declared[];
OPTIONAL_LIBRARIES(DECLARE)

/* A loaded library belongs to the whole process, and any reading thread may be first to ask. */
static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;
#define DESCRIBE(name, file, needs)                                                                \
    {#name, file, needs, "flame_" #name "_register", .declared = flm_##name##_declared},
static library libraries[] = {OPTIONAL_LIBRARIES(DESCRIBE){0}};
static stand_in stand_ins[MAX_STAND_INS];

static void load(library *self)
{
    flame_status (*add_plugins)(flame_context * ctx, flame_error * err);
    self->handle = dlopen(self->file, RTLD_NOW | RTLD_LOCAL);
    void *symbol = self->handle ? dlsym(self->handle, self->register_name) : NULL;

    memcpy(&add_plugins, &symbol, sizeof symbol);
    if (!symbol)
        error_printf(&self->failure, FLAME_ERR_UNSUPPORTED, "this takes %s and %s: %s", self->file,
                     self->needs, dlerror()); /* NOLINT(concurrency-mt-unsafe): under the lock */
    else if (flame_context_new(NULL, NULL, &self->plugins) != FLAME_OK)
        flame_error_set(&self->failure, FLAME_ERR_MEMORY, NULL);
    else
        add_plugins(self->plugins, &self->failure);
}

static bool is_loaded(library *home, flame_error *err)
{
    pthread_mutex_lock(&loading);
    if (!home->plugins && home->failure.status == FLAME_OK)
        load(home);
    pthread_mutex_unlock(&loading);
    if (home->failure.status != FLAME_OK)
        *err = home->failure;
    return home->failure.status == FLAME_OK;
}

/* NULL, with the reason in `err`, if the library cannot be loaded. */
static const flame_plugin *real_plugin(const stand_in *self, flame_error *err)
{
    const flame_plugin *real = NULL;

    if (is_loaded(self->home, err))
        flame_plugin_find(self->home->plugins, self->declared->role, self->declared->name, &real,
                          err);
    return real;
}

flame_status optional_function(const char *name, const char *function, void *out, flame_error *err)
{
    for (library *home = libraries; home->file; home++) {
        if (strcmp(home->name, name) != 0)
            continue;
        if (!is_loaded(home, err))
            return err->status;
        void *symbol = dlsym(home->handle, function);
        memcpy(out, &symbol, sizeof symbol);
        if (symbol)
            return FLAME_OK;
    }
    return error_printf(err, FLAME_ERR_UNSUPPORTED,
                        "this takes libflamegraph-%s, which this build was made without", name);
}

static int32_t probe_as_declared(void *user, const void *head, size_t len)
{
    const flame_plugin *declared = ((const stand_in *)user)->declared;

    return declared->probe(declared->user, head, len);
}

static flame_status load_and_read(void *user, const flame_args *args, flame_input *in,
                                  flame_tree *into, flame_error *err)
{
    const flame_plugin *real = real_plugin(user, err);

    return real ? real->read(real->user, args, in, into, err) : err->status;
}

static flame_status load_and_transform(void *user, const flame_args *args, const flame_tree *tree,
                                       flame_tree *into, flame_error *err)
{
    const flame_plugin *real = real_plugin(user, err);

    return real ? real->transform(real->user, args, tree, into, err) : err->status;
}

static flame_status register_stand_in(flame_context *ctx, stand_in *self, flame_error *err)
{
    flame_plugin plugin = *self->declared;

    plugin.user = self;
    plugin.probe = plugin.probe ? probe_as_declared : NULL;
    plugin.read = load_and_read;
    plugin.transform = load_and_transform;
    return flame_context_register(ctx, &plugin, err);
}

flame_status optional_register(flame_context *ctx, flame_error *err)
{
    flame_status status = FLAME_OK;
    size_t count = 0;

    for (library *home = libraries; home->file; home++) {
        for (const flame_plugin *each = home->declared; status == FLAME_OK && each->size; each++) {
            if (count == MAX_STAND_INS)
                return flame_error_set(err, FLAME_ERR_LIMIT, "too many optional plug-ins");
            stand_ins[count] = (stand_in){home, each};
            status = register_stand_in(ctx, &stand_ins[count++], err);
        }
    }
    return status;
}
