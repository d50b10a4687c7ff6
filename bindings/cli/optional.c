#include "optional.h"

#include "console.h"

#ifdef COMPANION_SONAME

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

typedef struct stand_in {
    const char *name;
    const char *root_element;
} stand_in;

static const stand_in stand_ins[] = {{"svg", "<svg"}, {"xctrace", "<trace-query-result"}};

/* A loaded library belongs to the whole process, and any reading thread may be first to ask. */
static struct {
    pthread_once_t once;
    flame_status (*enrol)(flame_context *ctx, flame_error *err);
    flame_context *readers; /* holds the real ones, as the command's context is in use by then */
    flame_error failure;
} companion = {.once = PTHREAD_ONCE_INIT};

static void load(void)
{
    void *library = dlopen(COMPANION_SONAME, RTLD_NOW | RTLD_LOCAL);
    void *symbol = library ? dlsym(library, "flame_xml_register") : NULL;

    if (!symbol) {
        error_printf(&companion.failure, FLAME_ERR_UNSUPPORTED,
                     "reading XML takes " COMPANION_SONAME " and libxml2: %s",
                     dlerror()); /* NOLINT(concurrency-mt-unsafe): this runs once */
        return;
    }
    memcpy(&companion.enrol, &symbol, sizeof symbol);
    if (flame_context_new(NULL, NULL, &companion.readers) != FLAME_OK)
        flame_error_set(&companion.failure, FLAME_ERR_MEMORY, "out of memory");
    else
        companion.enrol(companion.readers, &companion.failure);
}

static bool is_available(void)
{
    pthread_once(&companion.once, load);
    return companion.failure.status == FLAME_OK;
}

static const flame_plugin *real_reader(const stand_in *self)
{
    const flame_plugin *reader = NULL;

    if (is_available())
        flame_plugin_find(companion.readers, FLAME_READER, self->name, &reader, NULL);
    return reader;
}

static int32_t probe_for(void *user, const void *head, size_t len)
{
    const stand_in *self = user;
    bool opens_with_tag = len > 0 && *(const char *)head == '<';
    bool has_root = len > 0 && memmem(head, len, self->root_element, strlen(self->root_element));

    if (!opens_with_tag && !has_root)
        return 0;
    const flame_plugin *reader = real_reader(self);
    if (reader)
        return reader->probe(reader->user, head, len);
    /* Claim what is surely XML all the same, to say what is missing. */
    return has_root && memmem(head, len, "<?xml", strlen("<?xml")) == head ? 100 : 0;
}

static flame_status read_for(void *user, const flame_args *args, flame_input *in, flame_tree *into,
                             flame_error *err)
{
    const flame_plugin *reader = real_reader(user);

    if (!reader)
        return flame_input_fail(in, FLAME_ERR_UNSUPPORTED, companion.failure.message);
    return reader->read(reader->user, args, in, into, err);
}

flame_status companion_register_lazily(flame_context *ctx, flame_error *err)
{
    flame_status status = FLAME_OK;

    for (size_t i = 0; status == FLAME_OK && i < COUNT_OF(stand_ins); i++) {
        flame_plugin reader = {
            .size = sizeof reader,
            .role = FLAME_READER,
            .name = stand_ins[i].name,
            .help = "Not available: " COMPANION_SONAME " or libxml2 is missing",
            .user = (void *)&stand_ins[i],
            .probe = probe_for,
            .read = read_for,
        };
        status = flame_context_register(ctx, &reader, err);
    }
    return status;
}

void companion_register_now(flame_context *ctx)
{
    if (is_available())
        companion.enrol(ctx, NULL);
}

#else

flame_status companion_register_lazily(flame_context *ctx, flame_error *err)
{
    (void)ctx;
    (void)err;
    return FLAME_OK;
}

void companion_register_now(flame_context *ctx)
{
    (void)ctx;
}

#endif
