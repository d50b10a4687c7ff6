/*
 * Inlined calls, files and lines, from DWARF.
 *
 * libdw searches a unit anew for each address. Here a unit is walked once, at the first address in
 * it, into a table of the ranges of its functions and inlined calls.
 */
#include "symbols/dwarf_files.h"
#include "symbols/go.h"

#include <dwarf.h>

typedef struct scope {
    Dwarf_Off entry;
    uint32_t caller; /* the scope that it is inlined into, or FLAME_NONE */
} scope;

typedef struct unit {
    Dwarf_Die root;
    Dwarf_Die full_root; /* the same, or its half in a .dwo file */
    bool has_looked_for_entries, has_entries;
    bool has_looked_for_lines, has_lines;
    VECTOR(scope) scopes;
    range_table ranges;
    bool is_indexed;
} unit;

typedef struct open_entry {
    Dwarf_Die entry;
    uint32_t scope;
} open_entry;

struct debug_info {
    dwarf_files files;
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
    flm_dwarf_close(ctx, &info->files);
    flm_free(ctx, info, 1, sizeof *info);
}

static flame_status open_info(module_set *set, code_module *module)
{
    TRY(flm_module_open(set, module));
    struct debug_info *info = flm_alloc_zeroed(set->ctx, 1, sizeof *info);
    if (!info)
        return FLAME_ERR_MEMORY;
    flame_status status = flm_dwarf_open(set, module, &info->files);
    if (status == FLAME_OK && info->files.dwarf)
        module->info = info;
    else
        flm_debug_info_free(set->ctx, info);
    module->has_tried_info = status == FLAME_OK;
    return status;
}

flame_status flm_module_dwarf(module_set *set, code_module *module, Dwarf **out)
{
    if (!module->has_tried_info)
        TRY(open_info(set, module));
    *out = module->info ? module->info->files.dwarf : NULL;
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
         dwarf_get_units(info->files.dwarf, at, &at, NULL, NULL, &root, NULL) == 0;) {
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
    for (bool goes_on = self->has_entries && dwarf_child(&self->full_root, &at.entry) == 0;
         goes_on;) {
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

static bool is_in_c(const dwarf_files *files, unit *self)
{
    enum { LANG_C17 = 0x2C };
    uint32_t language = flm_entry_number(files, &self->full_root, DW_AT_language);
    return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
           language == DW_LANG_C11 || language == LANG_C17 || language == DW_LANG_Mips_Assembler;
}

/* Outside C, the plain name of a function lacks the namespaces that its symbol has. */
static flame_status name_of(module_set *set, dwarf_files *files, unit *self, Dwarf_Die *entry,
                            bool is_inlined, const char **out)
{
    const char *linked = flm_entry_text(files, entry, DW_AT_linkage_name);
    *out = linked ? linked : flm_entry_text(files, entry, DW_AT_MIPS_linkage_name);
    if (*out && !set->is_live)
        return FLAME_OK;
    if (!is_in_c(files, self))
        return *out || !is_inlined ? FLAME_OK : flm_qualified_name(set, files, entry, out);
    /* perf shows the name for the linker, such as "__GI___libc_free". */
    const char *written = flm_entry_text(files, entry, DW_AT_name);
    if (written && !flm_str_starts(flm_str(*out), "_Z"))
        *out = written;
    return FLAME_OK;
}

static const char *calling_file(const dwarf_files *files, unit *self, Dwarf_Die *entry)
{
    Dwarf_Files *names;
    if (dwarf_getsrcfiles(&self->root, &names, NULL) != 0)
        return NULL;
    return dwarf_filesrc(names, flm_entry_number(files, entry, DW_AT_call_file), NULL, NULL);
}

static source_call locate(const dwarf_files *files, unit *self, uint64_t address)
{
    /* libdw reads the folder too, so it is fetched before the lines are looked at. */
    source_call call = {.folder = flm_entry_text(files, &self->root, DW_AT_comp_dir)};
    if (!self->has_looked_for_lines)
        self->has_lines = flm_fetch_lines(files, &self->root);
    self->has_looked_for_lines = true;
    Dwarf_Line *line = self->has_lines ? dwarf_getsrc_die(&self->root, address) : NULL;
    int number = 0;
    if (line && dwarf_lineno(line, &number) == 0)
        call.file = dwarf_linesrc(line, NULL, NULL);
    call.line = (uint32_t)number;
    return call;
}

static flame_status list_calls(module_set *set, dwarf_files *files, unit *self, uint64_t address,
                               bool wants_lines, call_list *out)
{
    source_call call = wants_lines ? locate(files, self, address) : (source_call){0};
    const address_range *innermost = flm_ranges_find(&self->ranges, address);
    if (!innermost)
        return call.file ? VECTOR_PUSH(set->ctx, out, call) : FLAME_OK;
    Dwarf *dwarf = dwarf_cu_getdwarf(self->full_root.cu);
    Dwarf_Die entry;
    wants_lines &= self->has_lines;
    for (uint32_t at = innermost->item;
         at != FLAME_NONE && dwarf_offdie(dwarf, self->scopes.items[at].entry, &entry);) {
        at = self->scopes.items[at].caller;
        TRY(name_of(set, files, self, &entry, at != FLAME_NONE, &call.name));
        call.start_line = wants_lines ? flm_entry_number(files, &entry, DW_AT_decl_line) : 0;
        TRY(VECTOR_PUSH(set->ctx, out, call));
        if (wants_lines && at != FLAME_NONE) {
            call.file = calling_file(files, self, &entry);
            call.line = flm_entry_number(files, &entry, DW_AT_call_line);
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
    TRY(flm_module_open(set, module));
    if (!flm_module_address(module, offset, &address))
        return FLAME_OK;
    /* Go's own tables say the same as its DWARF, and need no decompressing. */
    TRY(flm_go_calls(set, module, address, out));
    if (out->count)
        return FLAME_OK;
    TRY(flm_module_dwarf(set, module, &dwarf));
    if (!dwarf)
        return FLAME_OK;
    struct debug_info *info = module->info;
    if (!info->is_indexed)
        TRY(index_units(set->ctx, info));
    const address_range *found = flm_ranges_find(&info->ranges, address);
    if (!found)
        return FLAME_OK;
    unit *home = &info->units.items[found->item];
    if (!home->has_looked_for_entries)
        home->has_entries = flm_full_unit(set, module, &info->files, &home->root, &home->full_root);
    home->has_looked_for_entries = true;
    if (!home->is_indexed)
        TRY(index_scopes(set->ctx, info, home));
    return list_calls(set, &info->files, home, address, wants_lines, out);
}
