/* The symbols of a binary, and names for the stubs through which it calls other libraries. */
#include "symbols/go.h"

#include <inttypes.h>

typedef struct section {
    GElf_Shdr header;
    Elf_Data *data; /* NULL if there is no such section */
} section;

static section read_section(elf_file *file, const char *name)
{
    elf_section found = flm_find_section(file, name);
    return (section){found.header, flm_section_data(file, found.handle)};
}

/* With the texts of their names. */
static section read_symbols(elf_file *file, const char *name)
{
    section self = read_section(file, name);
    if (self.data && !flm_section_data(file, elf_getscn(file->elf, self.header.sh_link)))
        self.data = NULL;
    return self;
}

static flame_status add_table(module_set *set, symbol_table *table, elf_file *from,
                              const char *section_name)
{
    section symbols = read_symbols(from, section_name);
    if (!symbols.data)
        return FLAME_OK;
    Elf *elf = from->elf;
    GElf_Ehdr file;
    GElf_Sym entry;
    GElf_Shdr home = {0};
    size_t home_index = SHN_UNDEF;
    bool is_arm = gelf_getehdr(elf, &file) && file.e_machine == EM_ARM;
    for (int i = 0; gelf_getsym(symbols.data, i, &entry); i++) {
        int type = GELF_ST_TYPE(entry.st_info);
        bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC;
        if (entry.st_shndx == SHN_UNDEF || entry.st_shndx >= SHN_LORESERVE ||
            (!is_function && type != STT_NOTYPE && type != STT_OBJECT))
            continue;
        if (entry.st_shndx != home_index) {
            home_index = entry.st_shndx;
            if (!gelf_getshdr(elf_getscn(elf, home_index), &home))
                home.sh_flags = 0;
        }
        bool is_code =
            from->is_from_memory ? is_function && entry.st_size : home.sh_flags & SHF_EXECINSTR;
        const char *name = is_code ? elf_strptr(elf, symbols.header.sh_link, entry.st_name) : NULL;
        /* "$x" and its like only mark where code and data alternate. */
        if (!name || !*name || (!is_function && (*name == '$' || entry.st_other != STV_DEFAULT)))
            continue;
        uint64_t start = is_arm ? entry.st_value & ~UINT64_C(1) : entry.st_value;
        TRY(flm_add_symbol(
            set, table,
            (table_symbol){name, (uint8_t)GELF_ST_BIND(entry.st_info), entry.st_size > 0}, start,
            entry.st_size ? start + entry.st_size : home.sh_addr + home.sh_size));
    }
    return FLAME_OK;
}

typedef struct stub_finder {
    module_set *set;
    code_module *module;
    section imports, relocations[2];
    id_map by_slot; /* the index of a relocation, doubled, plus that of its section */
} stub_finder;

static flame_status add_stub(stub_finder *self, const GElf_Rela *relocation, uint64_t start,
                             uint64_t size)
{
    GElf_Sym import;
    const char *name = NULL;
    char text[1024];
    if (gelf_getsym(self->imports.data, (int)GELF_R_SYM(relocation->r_info), &import))
        name = elf_strptr(self->module->image->elf, self->imports.header.sh_link, import.st_name);
    if (name && *name) {
        TRY(flm_demangle(self->set, name, &name));
        snprintf(text, sizeof text, "%.1000s@plt", name);
    } else {
        snprintf(text, sizeof text, "*ABS*+0x%" PRIx64 "@plt", (uint64_t)relocation->r_addend);
    }
    name = flm_arena_keep(self->set->ctx, &self->set->texts, flm_str(text));
    return flm_add_symbol(self->set, &self->module->table, (table_symbol){name, STB_GLOBAL, true},
                          start, start + size);
}

/* Each stub jumps through a slot, whose relocation names the function. */
static flame_status add_x86_stubs(stub_finder *self, section stubs)
{
    enum { JUMP_BYTES = 6 };
    size_t size = stubs.header.sh_entsize == 8 ? 8 : 16;
    const char *code = stubs.data ? stubs.data->d_buf : NULL;
    for (size_t at = 0; code && at + size <= stubs.data->d_size; at += size) {
        const char *jump = memmem(code + at, size - JUMP_BYTES + 2, "\xFF\x25", 2);
        int32_t distance;
        GElf_Rela relocation;
        if (!jump)
            continue;
        memcpy(&distance, jump + 2, sizeof distance);
        uint32_t found = flm_map_get(&self->by_slot, stubs.header.sh_addr + JUMP_BYTES +
                                                         (uint64_t)(jump - code + distance));
        if (found != FLAME_NONE &&
            gelf_getrela(self->relocations[found % 2].data, (int)(found / 2), &relocation))
            TRY(add_stub(self, &relocation, stubs.header.sh_addr + at, size));
    }
    return FLAME_OK;
}

static flame_status add_all_x86_stubs(stub_finder *self)
{
    static const char *const names[] = {".plt", ".plt.sec", ".plt.got"};
    GElf_Rela relocation;
    for (uint32_t which = 0; which < 2; which++) {
        for (uint32_t i = 0; gelf_getrela(self->relocations[which].data, (int)i, &relocation);
             i++) {
            if (GELF_R_TYPE(relocation.r_info) != R_X86_64_RELATIVE)
                TRY(flm_map_put(self->set->ctx, &self->by_slot, relocation.r_offset,
                                2 * i + which));
        }
    }
    for (size_t i = 0; i < COUNT_OF(names); i++)
        TRY(add_x86_stubs(self, read_section(self->module->image, names[i])));
    return FLAME_OK;
}

/* The stubs follow a header, in the order of their relocations. */
static flame_status add_arm64_stubs(stub_finder *self)
{
    enum { HEADER_BYTES = 32 };
    GElf_Shdr stubs = flm_find_section(self->module->image, ".plt").header;
    uint64_t count = self->relocations[0].header.sh_size / sizeof(Elf64_Rela);
    if (!count || stubs.sh_size < HEADER_BYTES)
        return FLAME_OK;
    uint64_t size = (stubs.sh_size - HEADER_BYTES) / count == 24 ? 24 : 16;
    GElf_Rela relocation;
    for (uint64_t i = 0; HEADER_BYTES + i * size < stubs.sh_size &&
                         gelf_getrela(self->relocations[0].data, (int)i, &relocation);
         i++)
        TRY(add_stub(self, &relocation, stubs.sh_addr + HEADER_BYTES + i * size, size));
    return FLAME_OK;
}

static flame_status add_stubs(module_set *set, code_module *module)
{
    elf_file *image = module->image;
    GElf_Ehdr file;
    if (!image || !gelf_getehdr(image->elf, &file))
        return FLAME_OK;
    stub_finder self = {set, module, read_symbols(image, ".dynsym"),
                        .relocations = {read_section(image, ".rela.plt")}};
    /* This table may be huge, and serves only for these few stubs. */
    if (flm_has_section(image, ".plt.got"))
        self.relocations[1] = read_section(image, ".rela.dyn");
    flame_status status = file.e_machine == EM_X86_64    ? add_all_x86_stubs(&self)
                          : file.e_machine == EM_AARCH64 ? add_arm64_stubs(&self)
                                                         : FLAME_OK;
    flm_map_free(set->ctx, &self.by_slot);
    return status;
}

/* What a file keeps when it is stripped. */
static flame_status add_remaining_symbols(module_set *set, code_module *module)
{
    if (!module->mini_debug)
        module->mini_debug = flm_open_mini_debug(module->image);
    TRY(add_table(set, &module->table, module->image, ".dynsym"));
    TRY(add_table(set, &module->table, module->mini_debug, ".symtab"));
    return flm_add_go_symbols(set, module);
}

flame_status flm_load_elf_symbols(module_set *set, code_module *module)
{
    symbol_table *table = &module->table;
    table->ranges.count = 0;
    table->symbols.count = 0;
    TRY(add_table(set, table, module->debug, ".symtab"));
    if (!table->symbols.count)
        TRY(add_table(set, table, module->image, ".symtab"));
    if (!table->symbols.count)
        TRY(add_remaining_symbols(set, module));
    TRY(add_stubs(set, module));
    return flm_index_symbols(set, table);
}
