/*
 * Sites: the distinct places in code that stacks pass through.
 *
 * Millions of frames hold only thousands of distinct addresses, so all the work on an address is
 * done once, for its site. A small cache leads from a process's address straight to the site. A
 * stack is first a list of sites, which outlive any tree, and becomes frames only as it is added.
 */
#ifndef FLM_NATIVE_SITES_H
#define FLM_NATIVE_SITES_H

#include "process/space.h"
#include "unwind/rules.h"

typedef uint32_t site_id;
typedef VECTOR(site_id) site_list; /* leaf first */

typedef struct code_site {
    unwind_rule rule;
    code_place code;
    Dwarf_Frame *general; /* for RULE_GENERAL */
} code_site;

enum { CACHED_ADDRESSES = 1 << 15 };

typedef struct cached_address {
    uint64_t address;
    uint32_t tag; /* see flm_find_site() */
    site_id site;
} cached_address;

typedef struct site_table {
    module_set *modules;
    bool tells_strays_apart; /* addresses that lie in no mapping */
    VECTOR(code_site) all;
    cached_address *cache;
} site_table;

/* Free it whatever the outcome. */
flame_status flm_sites_init(site_table *self, module_set *modules, bool tells_strays_apart);
void flm_sites_free(site_table *self);

/* Adds a site that no address leads to. */
flame_status flm_add_site(site_table *self, code_place code, site_id *out);

flame_status flm_look_up_site(site_table *self, const address_space *space, uint64_t address,
                              bool is_return, site_id *out);

static inline flame_status flm_find_site(site_table *self, const address_space *space,
                                         uint64_t address, bool is_return, site_id *out)
{
    /* One tag for both keeps a slot at 16 bytes. This runs for every frame. */
    uint32_t tag = 2 * space->version + is_return;
    uint64_t hash = (address + ((uint64_t)tag << 32)) * 0x9E3779B97F4A7C15U;
    cached_address *slot = &self->cache[(hash >> 40) % CACHED_ADDRESSES];
    if (UNLIKELY(slot->address != address || slot->tag != tag)) {
        site_id found;
        TRY(flm_look_up_site(self, space, address, is_return, &found));
        *slot = (cached_address){address, tag, found};
    }
    *out = slot->site;
    return FLAME_OK;
}

static inline bool flm_site_has_code(const site_table *self, site_id site)
{
    return self->all.items[site].code.module->kind != MODULE_NO_CODE;
}

#endif
