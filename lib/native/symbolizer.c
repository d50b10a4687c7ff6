/* The public symbolizer: one process's mappings, kept up to date. */
#include "clock.h"
#include "plugin/messages.h"
#include "plugins.h"
#include "process/space.h"

#include <libflame/native.h>

#include <errno.h>
#include <inttypes.h>
#include <link.h>
#include <unistd.h>

struct flame_symbolizer {
    module_set modules;
    frame_namer namer;
    address_space space;
    frame_list frames;
    int32_t pid;
    uint64_t next_look, loads; /* when to read the mappings again; and what the loader had done */
};

static int count_loads(struct dl_phdr_info *info, size_t size, void *loads)
{
    (void)size;
    *(uint64_t *)loads = info->dlpi_adds + info->dlpi_subs;
    return 1;
}

/*
 * Another process does not say when it loads a library, so its mappings are read again as often as
 * takes a tenth of the time. What was unloaded stays until something else takes its place, as
 * samples from it may still be waiting.
 */
static flame_status refresh(flame_symbolizer *self)
{
    enum { REST = 10 };
    uint64_t loads = 0, start = flm_nanoseconds(CLOCK_MONOTONIC);
    if (self->pid == FLAME_THIS_PROCESS)
        dl_iterate_phdr(count_loads, &loads);
    if (self->pid == FLAME_GIVEN_MAPPINGS || (start < self->next_look && loads == self->loads))
        return FLAME_OK;
    uint64_t spent = flm_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    TRY(flm_space_read(&self->modules, &self->space, self->pid ? self->pid : getpid()));
    self->loads = loads;
    self->next_look = start + REST * (flm_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - spent);
    return FLAME_OK;
}

static flame_status configure(void *user, const flame_context *ctx, const flame_args *args,
                              uint64_t *unused, flame_error *err)
{
    (void)unused;
    flame_symbolizer *self = user;
    TRY(flm_modules_init(&self->modules, ctx, args));
    self->namer = flm_namer(&self->modules, args);
    self->modules.is_live = self->modules.kernel.is_this_release = self->pid >= 0;
    if (self->pid >= 0)
        TRY(flm_space_map_kernel(&self->modules, &self->space));
    flame_status status = refresh(self);
    if (status != FLAME_ERR_IO)
        return status;
    int code = errno;
    flm_errorf(err, status, "cannot read /proc/%" PRId32 "/maps: %s", self->pid,
               code == ENOENT ? "there is no such process" : "that takes its owner, or root");
    err->os_error = code;
    return status;
}

flame_status flame_symbolizer_new(const flame_context *ctx, int32_t pid, flame_opts opts,
                                  flame_symbolizer **out, flame_error *err)
{
    if (out)
        *out = NULL;
    if (!out || pid < FLAME_GIVEN_MAPPINGS)
        return flame_error_set(err, FLAME_ERR_ARGUMENT, NULL);
    flame_symbolizer *self = flm_alloc(ctx, 1, sizeof *self);
    if (!self)
        return flame_error_set(err, FLAME_ERR_MEMORY, NULL);
    *self = (flame_symbolizer){.modules.ctx = ctx, .pid = pid};
    flame_status status = flm_native_configure(ctx, NATIVE_SYMBOLIZER, opts, configure, self, err);
    if (status == FLAME_OK)
        *out = self;
    else
        flame_symbolizer_free(self);
    return status;
}

void flame_symbolizer_free(flame_symbolizer *symbolizer)
{
    if (!symbolizer)
        return;
    const flame_context *ctx = symbolizer->modules.ctx;
    flm_namer_free(&symbolizer->namer);
    VECTOR_FREE(ctx, &symbolizer->space.mappings);
    VECTOR_FREE(ctx, &symbolizer->frames);
    flm_modules_free(&symbolizer->modules);
    flm_free(ctx, symbolizer, 1, sizeof *symbolizer);
}

flame_status flame_symbolizer_map(flame_symbolizer *symbolizer, const flame_mapping *mapping)
{
    if (!symbolizer || !mapping || mapping->size < sizeof *mapping || !mapping->path ||
        mapping->start >= mapping->end)
        return FLAME_ERR_ARGUMENT;
    mapped_file file = {mapping->start, mapping->end, mapping->offset,
                        .path = flm_str(mapping->path), .build_id = flm_str(mapping->build_id)};
    return flm_space_map(&symbolizer->modules, &symbolizer->space, &file);
}

static flame_status name_address(flame_symbolizer *self, uint64_t address, bool is_return)
{
    flame_status status = refresh(self);
    TRY(status == FLAME_ERR_IO ? FLAME_OK : status); /* the process has ended */
    code_place place = flm_space_find(&self->modules, &self->space, address);
    place.is_return = is_return;
    bool is_named;
    TRY(flm_name_place(&self->namer, place, false, &self->frames, &is_named));
    if (!is_named)
        flm_count_unnamed(&self->modules, place.module, !is_return);
    flm_weigh_unnamed(&self->modules, 1);
    return FLAME_OK;
}

int32_t flame_symbolize(void *symbolizer, flame_tree *tree, uint64_t address, int32_t role,
                        flame_frame_id *frames, size_t capacity, size_t *count)
{
    flame_symbolizer *self = symbolizer;
    if (!self || !tree || !frames || !capacity || !count)
        return FLAME_ERR_ARGUMENT;
    if (role == FLAME_ADDRESS_TAG) {
        char name[sizeof "0xffffffffffffffff"];
        snprintf(name, sizeof name, "0x%" PRIx64, address);
        *count = 1;
        return flame_tree_intern(
            tree, &(flame_frame){sizeof(flame_frame), flm_str(name), .kind = FLAME_KIND_THREAD},
            frames);
    }
    self->frames.count = 0;
    flm_namer_use(&self->namer, tree);
    flame_status status = name_address(self, address, role == FLAME_ADDRESS_RETURN);
    flm_namer_use(&self->namer, NULL);
    *count = status == FLAME_OK ? flm_outermost_first(&self->frames, frames, capacity) : 0;
    return status;
}

const char *flame_symbolizer_remark(flame_symbolizer *symbolizer)
{
    return symbolizer ? flm_unnamed_remark(&symbolizer->modules, "addresses") : NULL;
}
