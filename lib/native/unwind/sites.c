#include "unwind/sites.h"

#include <stdlib.h>

flame_status flm_sites_init(site_table *self, module_set *modules, bool tells_strays_apart)
{
    *self = (site_table){.modules = modules, .tells_strays_apart = tells_strays_apart};
    self->cache = flm_alloc_zeroed(modules->ctx, CACHED_ADDRESSES, sizeof *self->cache);
    return self->cache ? FLAME_OK : FLAME_ERR_MEMORY;
}

void flm_sites_free(site_table *self)
{
    if (!self->modules)
        return;
    for (size_t i = 0; i < self->all.count; i++)
        free(self->all.items[i].general);
    VECTOR_FREE(self->modules->ctx, &self->all);
    flm_free(self->modules->ctx, self->cache, CACHED_ADDRESSES, sizeof *self->cache);
}

flame_status flm_add_site(site_table *self, code_place code, site_id *out)
{
    *out = (site_id)self->all.count;
    return VECTOR_PUSH(self->modules->ctx, &self->all, (code_site){.code = code});
}

flame_status flm_look_up_site(site_table *self, const address_space *space, uint64_t address,
                              bool is_return, site_id *out)
{
    code_place code = flm_space_find(self->modules, space, address);
    code.is_return = is_return;
    /* A broken chain can hold any number, and all of those that are not shown look alike. */
    if (code.module->kind == MODULE_NO_CODE && !self->tells_strays_apart) {
        bool is_in_kernel = address >> 48 == 0xFFFF;
        code.offset = is_in_kernel ? UINT64_MAX : 0;
    }
    id_map *known = &code.module->places[is_return];
    *out = flm_map_get(known, code.offset);
    if (*out != FLAME_NONE)
        return FLAME_OK;
    TRY(flm_add_site(self, code, out));
    return flm_map_put(self->modules->ctx, known, code.offset, *out);
}
