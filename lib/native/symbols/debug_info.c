/*
 * Inlined calls, files and lines, from DWARF.
 *
 * libdw searches a unit anew for each address. Here a unit is walked once, at the first address in
 * it, into a table of the ranges of its functions and inlined calls.
 */
#include "symbols/modules.h"

#include <dwarf.h>

typedef struct scope {
    Dwarf_Off entry;
    uint32_t caller; /* the scope that it is inlined into, or FLAME_NONE */
} scope;

typedef struct unit {
    Dwarf_Die root;
    VECTOR(scope) scopes;
    range_table ranges;
    bool is_indexed;
} unit;

typedef struct open_entry {
    Dwarf_Die entry;
    uint32_t scope;
} open_entry;

struct debug_info {
    Dwarf *dwarf, *supplement;
    Elf *supplement_file;
    VECTOR(unit) units;
    range_table ranges;
    bool is_indexed;
    VECTOR(open_entry) path; /* of the walk */
};

void flm_debug_info_free(const flame_context *ctx, struct debug_info *info)
{
    if (!info)
        return;
    for (size_t i = 0; i < info->units.count; i++) {
        VECTOR_FREE(ctx, &info->units.items[i].scopes);
        VECTOR_FREE(ctx, &info->units.items[i].ranges);
    }
    VECTOR_FREE(ctx, &info->units);
    VECTOR_FREE(ctx, &info->ranges);
    VECTOR_FREE(ctx, &info->path);
    dwarf_end(info->dwarf);
    dwarf_end(info->supplement);
    elf_end(info->supplement_file);
    flm_free(ctx, info, 1, sizeof *info);
}

static flame_status open_info(module_set *set, code_module *module)
{
    TRY(flm_module_open(set, module));
    struct debug_info *info = flm_alloc_zeroed(set->ctx, 1, sizeof *info);
    if (!info)
        return FLAME_ERR_MEMORY;
    Elf *elf = module->debug ? module->debug : module->image;
    bool needs_supplement = false;
    if (elf && (info->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL)))
        info->supplement_file = flm_open_supplement(set, module, info->dwarf, &needs_supplement);
    if (info->supplement_file &&
        (info->supplement = dwarf_begin_elf(info->supplement_file, DWARF_C_READ, NULL)))
        dwarf_setalt(info->dwarf, info->supplement);
    /* libdw would go looking for a missing one itself, in any kind of file. */
    if (info->dwarf && (info->supplement || !needs_supplement))
        module->info = info;
    else
        flm_debug_info_free(set->ctx, info);
    module->has_tried_info = true;
    return FLAME_OK;
}

flame_status flm_module_dwarf(module_set *set, code_module *module, Dwarf **out)
{
    if (!module->has_tried_info)
        TRY(open_info(set, module));
    *out = module->info ? module->info->dwarf : NULL;
    return FLAME_OK;
}

static flame_status add_ranges(const flame_context *ctx, range_table *table, Dwarf_Die *entry,
                               size_t item)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(entry, at, &base, &start, &end)) > 0;) {
        if (start > 1 && start < end) /* the linker leaves 0 or 1 for code that it dropped */
            TRY(VECTOR_PUSH(ctx, table, (address_range){start, end, (uint32_t)item, FLAME_NONE}));
    }
    return FLAME_OK;
}

static flame_status index_units(const flame_context *ctx, struct debug_info *info)
{
    Dwarf_Die root;
    info->units.count = info->ranges.count = 0;
    for (Dwarf_CU *at = NULL;
         dwarf_get_units(info->dwarf, at, &at, NULL, NULL, &root, NULL) == 0;) {
        TRY(add_ranges(ctx, &info->ranges, &root, info->units.count));
        TRY(VECTOR_PUSH(ctx, &info->units, (unit){.root = root}));
    }
    TRY(flm_ranges_sort(ctx, &info->ranges));
    flm_ranges_link(&info->ranges);
    info->is_indexed = true;
    return FLAME_OK;
}

/* Adds an entry if it is code. `*inner` is the scope of its children, if they are worth a look. */
static flame_status visit(const flame_context *ctx, unit *self, open_entry *at, uint32_t *inner,
                          bool *has_code)
{
    int tag = dwarf_tag(&at->entry);
    *inner = at->scope;
    *has_code = tag == DW_TAG_namespace || tag == DW_TAG_lexical_block || tag == DW_TAG_module ||
                tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
                tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type;
    if (tag != DW_TAG_subprogram && tag != DW_TAG_inlined_subroutine)
        return FLAME_OK;
    size_t before = self->ranges.count;
    TRY(add_ranges(ctx, &self->ranges, &at->entry, self->scopes.count));
    *has_code = tag == DW_TAG_subprogram || self->ranges.count > before;
    *inner = self->ranges.count > before ? (uint32_t)self->scopes.count : FLAME_NONE;
    if (*inner == FLAME_NONE)
        return FLAME_OK;
    if (tag == DW_TAG_inlined_subroutine && at->scope == FLAME_NONE) { /* in dropped code */
        self->ranges.count = before;
        *has_code = false;
        return FLAME_OK;
    }
    return VECTOR_PUSH(
        ctx, &self->scopes,
        (scope){dwarf_dieoffset(&at->entry), tag == DW_TAG_subprogram ? FLAME_NONE : at->scope});
}

static flame_status index_scopes(const flame_context *ctx, struct debug_info *info, unit *self)
{
    open_entry at = {.scope = FLAME_NONE}, child;
    info->path.count = self->ranges.count = self->scopes.count = 0;
    for (bool goes_on = dwarf_child(&self->root, &at.entry) == 0; goes_on;) {
        bool has_code;
        TRY(visit(ctx, self, &at, &child.scope, &has_code));
        if (has_code && dwarf_child(&at.entry, &child.entry) == 0) {
            TRY(VECTOR_PUSH(ctx, &info->path, at));
            at = child;
            continue;
        }
        while (!(goes_on = dwarf_siblingof(&at.entry, &at.entry) == 0) && info->path.count)
            at = info->path.items[--info->path.count];
    }
    TRY(flm_ranges_sort(ctx, &self->ranges));
    flm_ranges_link(&self->ranges);
    self->is_indexed = true;
    return FLAME_OK;
}

static const char *text_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

static uint32_t number_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    return dwarf_formudata(dwarf_attr_integrate(entry, name, &attribute), &value) == 0
               ? (uint32_t)value
               : 0;
}

/* Outside C, the plain name of a function lacks the namespaces that its symbol has. */
static const char *name_of(unit *self, Dwarf_Die *entry, bool is_inlined)
{
    const char *name = text_of(entry, DW_AT_linkage_name);
    name = name ? name : text_of(entry, DW_AT_MIPS_linkage_name);
    uint32_t language = number_of(&self->root, DW_AT_language);
    bool is_plain = language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
                    language == DW_LANG_C11 || language == DW_LANG_Mips_Assembler;
    return name || !(is_inlined || is_plain) ? name : text_of(entry, DW_AT_name);
}

static const char *calling_file(unit *self, Dwarf_Die *entry)
{
    Dwarf_Files *files;
    return dwarf_getsrcfiles(&self->root, &files, NULL) == 0
               ? dwarf_filesrc(files, number_of(entry, DW_AT_call_file), NULL, NULL)
               : NULL;
}

static flame_status list_calls(const flame_context *ctx, Dwarf *dwarf, unit *self, uint64_t address,
                               bool wants_lines, call_list *out)
{
    source_call call = {.folder = wants_lines ? text_of(&self->root, DW_AT_comp_dir) : NULL};
    Dwarf_Line *line = wants_lines ? dwarf_getsrc_die(&self->root, address) : NULL;
    int number = 0;
    if (line && dwarf_lineno(line, &number) == 0)
        call.file = dwarf_linesrc(line, NULL, NULL);
    call.line = (uint32_t)number;

    const address_range *innermost = flm_ranges_find(&self->ranges, address);
    if (!innermost)
        return call.file ? VECTOR_PUSH(ctx, out, call) : FLAME_OK;
    Dwarf_Die entry;
    for (uint32_t at = innermost->item;
         at != FLAME_NONE && dwarf_offdie(dwarf, self->scopes.items[at].entry, &entry);) {
        at = self->scopes.items[at].caller;
        call.name = name_of(self, &entry, at != FLAME_NONE);
        call.start_line = wants_lines ? number_of(&entry, DW_AT_decl_line) : 0;
        TRY(VECTOR_PUSH(ctx, out, call));
        if (wants_lines && at != FLAME_NONE) {
            call.file = calling_file(self, &entry);
            call.line = number_of(&entry, DW_AT_call_line);
        }
    }
    return FLAME_OK;
}

flame_status flm_module_calls(module_set *set, code_module *module, uint64_t offset,
                              bool wants_lines, call_list *out)
{
    Dwarf *dwarf;
    uint64_t address;
    out->count = 0;
    TRY(flm_module_dwarf(set, module, &dwarf));
    if (!dwarf || !flm_module_address(module, offset, &address))
        return FLAME_OK;
    struct debug_info *info = module->info;
    if (!info->is_indexed)
        TRY(index_units(set->ctx, info));
    const address_range *found = flm_ranges_find(&info->ranges, address);
    if (!found)
        return FLAME_OK;
    unit *home = &info->units.items[found->item];
    if (!home->is_indexed)
        TRY(index_scopes(set->ctx, info, home));
    return list_calls(set->ctx, dwarf, home, address, wants_lines, out);
}
