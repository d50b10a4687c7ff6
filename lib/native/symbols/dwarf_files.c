#include "symbols/dwarf_files.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <unistd.h>

enum { UNIT_HEAD_BYTES = 1024 }; /* enough for a unit's header and root */

/* The rest, such as the locations of variables, is hidden, or libdw would decompress it. */
static void fetch_sections(elf_file *file)
{
    static const char *const small[] = {"abbrev", "addr",     "frame", "line_str",
                                        "ranges", "rnglists", "sup",   "str_offsets"};
    static const char *const large[] = {"info", "line", "str"};
    flm_section_bytes(file, ".gnu_debugaltlink");
    for (elf_section section = {0}; flm_next_section(file, &section);) {
        flame_str name = section.name;
        bool has_z = flm_take_prefix(&name, ".zdebug_");
        if (!has_z && !flm_take_prefix(&name, ".debug_"))
            continue;
        bool is_large = flm_str_is_any(name, large, COUNT_OF(large));
        if (!is_large && !flm_str_is_any(name, small, COUNT_OF(small))) {
            section.header.sh_type = SHT_NOBITS;
            gelf_update_shdr(section.handle, &section.header);
        } else if (section.header.sh_flags & SHF_COMPRESSED) {
            flm_inflate_section(file, section);
        } else if (!is_large || has_z) {
            flm_section_data(file, section.handle);
        }
    }
}

static flame_str unfetched_bytes(const elf_file *file, const char *name)
{
    const Elf_Data *data = elf_getdata(flm_find_section(file, name).handle, NULL);
    return data && data->d_buf ? (flame_str){data->d_buf, data->d_size} : STR("");
}

/* libdw finds a unit by walking over the heads of all before it. */
static void fetch_heads(elf_file *file, Dwarf *dwarf)
{
    flame_str units = unfetched_bytes(file, ".debug_info");
    Dwarf_Off at = 0;
    bool goes_on = flm_elf_holds(file, units.data);
    while (goes_on && at < units.len)
        goes_on = flm_elf_fetch(file, units.data + at, UNIT_HEAD_BYTES) &&
                  dwarf_next_unit(dwarf, at, &at, NULL, NULL, NULL, NULL, NULL, NULL, NULL) == 0;
}

static Dwarf *begin(elf_file *file)
{
    fetch_sections(file);
    Dwarf *dwarf = file->is_incomplete ? NULL : dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    if (dwarf)
        fetch_heads(file, dwarf);
    return dwarf;
}

static bool has_compressed_dwarf(const elf_file *file)
{
    for (elf_section section = {0}; flm_next_section(file, &section);) {
        if (section.header.sh_type != SHT_NOBITS && (section.header.sh_flags & SHF_COMPRESSED) &&
            flm_str_starts(section.name, ".debug_"))
            return true;
    }
    return false;
}

/* .debug_sup has a version and a flag, a path, and a checksum, which the supplement has too. */
static flame_str take_supplement_path(flame_str *section)
{
    enum { PATH_START = 3 };
    if (section->len <= PATH_START)
        return STR("");
    flame_str path = flm_str_from(*section, PATH_START);
    size_t len = strnlen(path.data, path.len);
    if (len == path.len)
        return STR("");
    *section = flm_str_from(path, len);
    return flm_str_prefix(path, len);
}

static flame_status find_standard_supplement(module_set *set, const code_module *module,
                                             dwarf_files *self)
{
    flame_str checksum = flm_section_bytes(self->file, ".debug_sup");
    const char *path = take_supplement_path(&checksum).data;
    TRY(flm_find_supplement(set, module, path, "", &self->supplement_file));
    flame_str theirs = flm_section_bytes(self->supplement_file, ".debug_sup");
    take_supplement_path(&theirs);
    if (self->supplement_file && flm_str_equal(checksum, theirs))
        self->supplement = begin(self->supplement_file);
    return FLAME_OK;
}

static flame_status find_gnu_supplement(module_set *set, const code_module *module,
                                        dwarf_files *self)
{
    const char *path;
    const void *bytes;
    char build_id[BUILD_ID_SIZE];
    ssize_t len = dwelf_dwarf_gnu_debugaltlink(self->dwarf, &path, &bytes);
    if (len <= 0)
        return FLAME_OK;
    flm_build_id_text(bytes, (size_t)len, build_id);
    TRY(flm_find_supplement(set, module, path, build_id, &self->supplement_file));
    if (self->supplement_file)
        self->supplement = begin(self->supplement_file);
    return FLAME_OK;
}

static void give_up(const module_set *set, code_module *module, dwarf_files *self,
                    info_problem problem)
{
    module->info_problem = problem;
    flm_dwarf_close(set->ctx, self);
    *self = (dwarf_files){0};
}

flame_status flm_dwarf_open(module_set *set, code_module *module, dwarf_files *out)
{
    *out = (dwarf_files){.file = flm_dwarf_file(module)};
    if (!out->file)
        return FLAME_OK;
    out->dwarf = begin(out->file);
    if (!out->file->is_incomplete && has_compressed_dwarf(out->file))
        give_up(set, module, out, INFO_STAYS_COMPRESSED);
    if (!out->dwarf)
        return FLAME_OK;
    if (flm_has_section(out->file, ".gnu_debugaltlink"))
        TRY(find_gnu_supplement(set, module, out));
    else if (flm_has_section(out->file, ".debug_sup"))
        TRY(find_standard_supplement(set, module, out));
    else
        return FLAME_OK;
    /* libdw would go looking for a missing one itself, in any kind of file. */
    if (out->supplement)
        dwarf_setalt(out->dwarf, out->supplement);
    else
        give_up(set, module, out, INFO_LACKS_SUPPLEMENT);
    return FLAME_OK;
}

void flm_dwarf_close(const flame_context *ctx, dwarf_files *files)
{
    VECTOR_FREE(ctx, &files->children);
    flm_map_free(ctx, &files->first_children);
    dwarf_end(files->dwarf);
    dwarf_end(files->supplement);
    flm_elf_close(files->supplement_file);
    if (files->has_package)
        close(files->package);
}

static elf_file *holder_of(const dwarf_files *files, const void *at)
{
    return flm_elf_holds(files->supplement_file, at) ? files->supplement_file : files->file;
}

bool flm_fetch_unit(const dwarf_files *files, Dwarf_Die *entry)
{
    elf_file *file = holder_of(files, entry->addr);
    if (!flm_elf_holds(file, entry->addr))
        return true;
    Dwarf_Off within = dwarf_cuoffset(entry), start = dwarf_dieoffset(entry) - within, end;
    return dwarf_next_unit(dwarf_cu_getdwarf(entry->cu), start, &end, NULL, NULL, NULL, NULL, NULL,
                           NULL, NULL) == 0 &&
           flm_elf_fetch(file, (const char *)entry->addr - within, end - start);
}

bool flm_fetch_lines(const dwarf_files *files, Dwarf_Die *root)
{
    Dwarf_Attribute attribute;
    Dwarf_Word start;
    uint32_t len; /* all ones where it is longer still */
    if (dwarf_formudata(dwarf_attr(root, DW_AT_stmt_list, &attribute), &start) != 0)
        return false;
    flame_str tables = unfetched_bytes(files->file, ".debug_line");
    if (!flm_elf_holds(files->file, tables.data))
        return true;
    if (start > tables.len || tables.len - start < sizeof len ||
        !flm_elf_fetch(files->file, tables.data + start, sizeof len))
        return false;
    memcpy(&len, tables.data + start, sizeof len);
    return flm_elf_fetch(files->file, tables.data + start,
                         flm_min_u64(len, tables.len - start) + sizeof len);
}

const char *flm_fetch_text(const dwarf_files *files, Dwarf_Attribute *attribute)
{
    const char *text = dwarf_formstring(attribute);
    return text && flm_elf_fetch_text(holder_of(files, text), text) && *text ? text : NULL;
}
