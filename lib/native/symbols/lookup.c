/* From an offset to its symbol, in any kind of module. */
#include "symbols/jit/jit.h"
#include "symbols/modules.h"

#include <elf.h>

/* A crafted file may give one address any number of symbols. */
enum { MOST_RIVALS = 256 };

flame_status flm_add_symbol(module_set *set, symbol_table *table, table_symbol named,
                            uint64_t start, uint64_t end)
{
    TRY(named.name ? VECTOR_PUSH(set->ctx, &table->symbols, named) : FLAME_ERR_MEMORY);
    return VECTOR_PUSH(set->ctx, &table->ranges,
                       (address_range){start, end, (uint32_t)table->symbols.count - 1, FLAME_NONE});
}

flame_status flm_index_symbols(module_set *set, symbol_table *table)
{
    TRY(flm_ranges_sort(set->ctx, &table->ranges));
    /* A symbol without a size ends at the next. */
    address_range *ranges = table->ranges.items;
    uint64_t next = UINT64_MAX;
    for (size_t i = table->ranges.count; i-- > 0;) {
        if (i + 1 < table->ranges.count && ranges[i + 1].start > ranges[i].start)
            next = ranges[i + 1].start;
        if (ranges[i].end > next && !table->symbols.items[ranges[i].item].has_size)
            ranges[i].end = next;
    }
    flm_ranges_link(&table->ranges);
    table->is_loaded = true;
    return FLAME_OK;
}

/* Without a version, as in "fopen@@GLIBC_2.2.5". */
static size_t plain_len(const char *name)
{
    return strcspn(name, "@");
}

/* Of two names for one address, the one that a programmer would write: "free", not "__libc_free".
 */
static bool is_plainer_name(const table_symbol *a, const table_symbol *b)
{
    size_t lead = strspn(a->name, "_"), other_lead = strspn(b->name, "_");
    if (lead != other_lead)
        return lead < other_lead;
    if ((a->binding == STB_LOCAL) != (b->binding == STB_LOCAL))
        return b->binding == STB_LOCAL;
    if (plain_len(a->name) != plain_len(b->name))
        return plain_len(a->name) < plain_len(b->name);
    return strcmp(a->name, b->name) < 0;
}

/* Of two names for one address, the one that perf shows. */
static bool is_better_name(module_set *set, const table_symbol *a, const table_symbol *b)
{
    if (a->binding != b->binding && (a->binding == STB_WEAK || b->binding == STB_WEAK))
        return b->binding == STB_WEAK;
    if (a->binding != b->binding && (a->binding == STB_GLOBAL || b->binding == STB_GLOBAL))
        return a->binding == STB_GLOBAL;
    const char *first, *second;
    flm_demangle(set, a->name, &first); /* without memory they stay as they are */
    flm_demangle(set, b->name, &second);
    size_t lead = strspn(first, "_"), other_lead = strspn(second, "_");
    return lead != other_lead ? lead < other_lead : strlen(first) >= strlen(second);
}

/* `rival` starts no later than `best`. */
static bool wins(module_set *set, const symbol_table *table, module_kind kind,
                 const address_range *rival, const address_range *best)
{
    const table_symbol *a = &table->symbols.items[rival->item],
                       *b = &table->symbols.items[best->item];
    if (a->has_size != b->has_size) /* a label within a function */
        return a->has_size;
    if (rival->start != best->start)
        return false;
    return set->is_live && kind == MODULE_FILE ? is_plainer_name(a, b) : is_better_name(set, a, b);
}

static const table_symbol *find_at(module_set *set, const symbol_table *table, module_kind kind,
                                   uint64_t address)
{
    if (!table->is_loaded || !table->symbols.items)
        return NULL;
    const address_range *best = flm_ranges_find(&table->ranges, address);
    const address_range *rival = kind == MODULE_KERNEL ? NULL : best;
    for (int i = 0; rival && i < MOST_RIVALS; i++) {
        rival = flm_ranges_next(&table->ranges, rival, address);
        best = rival && wins(set, table, kind, rival, best) ? rival : best;
    }
    return best ? &table->symbols.items[best->item] : NULL;
}

/* No call comes before the code that a signal handler returns to, and a label has no end. */
static const char *find(module_set *set, const symbol_table *table, module_kind kind,
                        uint64_t address, bool is_return)
{
    const table_symbol *found = find_at(set, table, kind, address - is_return);
    const table_symbol *next =
        is_return && (!found || !found->has_size) ? find_at(set, table, kind, address) : NULL;
    return next && (!found || !next->has_size) ? next->name : found ? found->name : NULL;
}

flame_status flm_place_symbol(module_set *set, code_place place, const char **name)
{
    code_module *module = place.module;
    uint64_t offset = place.offset;
    *name = module->kind == MODULE_FUNCTION ? module->path : NULL;
    if (!set->opens_files || module->kind >= MODULE_FUNCTION)
        return FLAME_OK;
    if (module->kind == MODULE_KERNEL) {
        if (!set->kernel.table.is_loaded)
            TRY(flm_load_kernel_symbols(set));
        /* A kernel's modules do not move with it from one boot to the next. */
        if (!set->kernel.shift || flm_str_starts(flm_str(module->path), "[kernel"))
            *name = find(set, &set->kernel.table, MODULE_KERNEL, offset + set->kernel.shift,
                         place.is_return);
    } else if (module->kind == MODULE_JIT) {
        jit_answer answer;
        TRY(flm_jit_find(set, place, JIT_LATEST, &answer));
        *name = answer.call.name;
    } else {
        TRY(flm_module_open(set, module));
        if (!module->table.is_loaded)
            TRY(flm_load_elf_symbols(set, module));
        if (flm_module_address(module, offset, &offset))
            *name = find(set, &module->table, module->kind, offset, place.is_return);
    }
    /* Even a stripped program has names for its stubs. */
    module->unnamed.has_names |= *name && !flm_str_ends(flm_str(*name), "@plt");
    return FLAME_OK;
}
