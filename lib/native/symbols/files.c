/*
 * Finding a module's file and its debug file.
 *
 * Paths come from recordings, which are not trusted: only regular files are opened, and one whose
 * build id is not the expected one is closed again. libdwfl is not used, as it would ask servers.
 */
#include "symbols/modules.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <limits.h>
#include <link.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"

static int open_regular(const char *path)
{
    /* Merely opening a device can have effects, so it is looked at first. */
    struct stat info;
    if (stat(path, &info) != 0 || !S_ISREG(info.st_mode))
        return -1;
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

FILE *flm_open_regular(const char *path)
{
    int descriptor = open_regular(path);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "r");
    if (!file && descriptor >= 0)
        close(descriptor);
    return file;
}

void flm_build_id_text(const void *bytes, size_t len, char text[BUILD_ID_SIZE])
{
    text[0] = '\0';
    for (size_t i = 0; i < len && i < BUILD_ID_BYTES; i++)
        snprintf(text + 2 * i, 3, "%02x", ((const uint8_t *)bytes)[i]);
}

static void read_build_id(Elf *elf, char text[BUILD_ID_SIZE])
{
    const void *bytes = NULL;
    ssize_t len = dwelf_elf_gnu_build_id(elf, &bytes);
    flm_build_id_text(bytes, len > 0 ? (size_t)len : 0, text);
}

/* Old versions of perf pad a short id with zeros. */
static bool has_build_id(Elf *elf, const char *expected)
{
    char found[BUILD_ID_SIZE];
    read_build_id(elf, found);
    size_t len = strlen(found);
    return !*expected || (len && strncmp(found, expected, len) == 0 &&
                          expected[len + strspn(expected + len, "0")] == '\0');
}

/* Of several paths, the first that has the right file. */
typedef struct search {
    const char *build_id;      /* or empty */
    const GElf_Word *checksum; /* of the whole file, or NULL */
    Elf *found;
    bool met_other_build;
} search;

static void consider(search *self, Elf *elf)
{
    size_t size = 0;
    const char *bytes = self->checksum ? elf_rawfile(elf, &size) : NULL;
    bool is_elf = elf_kind(elf) == ELF_K_ELF;
    if (is_elf && has_build_id(elf, self->build_id) &&
        (!bytes || crc32_z(0, (const Bytef *)bytes, size) == *self->checksum)) {
        self->found = elf;
        return;
    }
    self->met_other_build |= is_elf;
    elf_end(elf);
}

PRINTF_LIKE(2, 3)
static void try_path(search *self, const char *format, ...)
{
    char path[PATH_MAX];
    va_list values;
    va_start(values, format);
    int len = self->found ? -1 : vsnprintf(path, sizeof path, format, values);
    va_end(values);
    int descriptor = len > 0 && len < PATH_MAX ? open_regular(path) : -1;
    if (descriptor < 0)
        return;
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    elf_cntl(elf, ELF_C_FDDONE);
    close(descriptor);
    consider(self, elf);
}

bool flm_cached_path(const char *build_id, const char *file, char *path, size_t size)
{
    const char *cache = secure_getenv("PERF_BUILDID_DIR"), *home = secure_getenv("HOME");
    return strlen(build_id) > 2 && (cache || home) &&
           snprintf(path, size, "%s%s/.build-id/%.2s/%s/%s", cache ? cache : home,
                    cache ? "" : "/.debug", build_id, build_id + 2, file) < (int)size;
}

static void try_cache(search *self, const char *file)
{
    char path[PATH_MAX];
    if (flm_cached_path(self->build_id, file, path, sizeof path))
        try_path(self, "%s", path);
}

/* What stands before a path: --symfs, or the root of a live process, or nothing. */
static flame_str root_of(const module_set *set, const code_module *module)
{
    flame_str root = flm_str(module->live_path);
    return set->symfs || !flm_take_suffix(&root, module->path) ? flm_str(set->symfs) : root;
}

static void try_by_build_id(const module_set *set, const code_module *module, search *self)
{
    const char *id = self->build_id, *home = secure_getenv("HOME");
    flame_str root = root_of(set, module);
    if (strlen(id) <= 2)
        return;
    for (size_t i = 0; i < set->folders.count; i++)
        try_path(self, "%s/.build-id/%.2s/%s.debug", set->folders.items[i], id, id + 2);
    if (root.len)
        try_path(self, "%.*s" SYSTEM_DEBUG_FOLDER "/.build-id/%.2s/%s.debug", (int)root.len,
                 root.data, id, id + 2);
    try_path(self, SYSTEM_DEBUG_FOLDER "/.build-id/%.2s/%s.debug", id, id + 2);
    try_cache(self, "debug");
    if (home)
        try_path(self, "%s/.cache/debuginfod_client/%s/debuginfo", home, id);
}

static void try_by_link(const module_set *set, const code_module *module, const char *link,
                        search *self)
{
    flame_str path = flm_str(module->path), root = root_of(set, module);
    int folder = (int)(path.len - flm_base_name(path).len);
    static const char *const forms[][2] = {{"", ""}, {"", ".debug/"}, {SYSTEM_DEBUG_FOLDER, ""}};
    for (size_t i = 0; i < set->folders.count; i++)
        try_path(self, "%s/%s", set->folders.items[i], link);
    for (int pass = 0; pass < (root.len && !set->symfs ? 2 : 1); pass++) {
        for (size_t i = 0; i < COUNT_OF(forms); i++)
            try_path(self, "%.*s%s%.*s%s%s", pass ? 0 : (int)root.len, root.data, forms[i][0],
                     folder, path.data, forms[i][1], link);
    }
}

static Elf *find_debug_file(const module_set *set, const code_module *module)
{
    GElf_Word checksum;
    search self = {.build_id = module->build_id};
    const char *link = module->image ? dwelf_elf_gnu_debuglink(module->image, &checksum) : NULL;
    try_by_build_id(set, module, &self);
    self.checksum = *module->build_id ? NULL : &checksum;
    if (link)
        try_by_link(set, module, link, &self);
    return self.found;
}

static flame_status try_own_vdso(const module_set *set, code_module *module, search *self)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    const ElfW(Ehdr) *own = (const void *)getauxval(AT_SYSINFO_EHDR);
    if (self->found || !own || (!*module->build_id && !set->kernel.is_this_release))
        return FLAME_OK;
    module->image_size = (size_t)own->e_shoff + (size_t)own->e_shnum * own->e_shentsize;
    if (!(module->image_copy = flm_alloc(set->ctx, module->image_size, 1)))
        return FLAME_ERR_MEMORY;
    consider(self,
             elf_memory(memcpy(module->image_copy, own, module->image_size), module->image_size));
    return FLAME_OK;
}

static void try_named_file(const module_set *set, const code_module *module, search *self)
{
    flame_str file = flm_base_name(flm_str(module->path));
    if (module->live_path && !set->symfs)
        try_path(self, "%s", module->live_path);
    try_path(self, "%s%s", set->symfs ? set->symfs : "", module->path);
    if (set->symfs)
        try_path(self, "%s/%s", set->symfs, file.data);
    for (size_t i = 0; i < set->folders.count; i++)
        try_path(self, "%s/%s", set->folders.items[i], file.data);
}

flame_status flm_module_open(module_set *set, code_module *module)
{
    if (module->is_looked_for || !set->opens_files || module->kind > MODULE_VDSO)
        return FLAME_OK;
    const char *recorded = flm_modules_expected(set, flm_str(module->path));
    if (recorded && !*module->build_id)
        snprintf(module->build_id, sizeof module->build_id, "%s", recorded);

    search self = {.build_id = module->build_id};
    if (module->kind == MODULE_FILE)
        try_named_file(set, module, &self);
    try_cache(&self, module->kind == MODULE_VDSO ? "vdso" : "elf");
    if (module->kind == MODULE_VDSO)
        TRY(try_own_vdso(set, module, &self));
    module->is_looked_for = true;
    module->image = self.found;
    module->has_other_build = !self.found && self.met_other_build;
    if (self.found)
        read_build_id(self.found, module->build_id);
    if (!flm_find_section(self.found, ".debug_info"))
        module->debug = find_debug_file(set, module);
    return FLAME_OK;
}

Elf *flm_open_supplement(const module_set *set, const code_module *module, Dwarf *dwarf,
                         bool *is_needed)
{
    const char *link;
    const void *bytes;
    char build_id[BUILD_ID_SIZE];
    ssize_t len = dwelf_dwarf_gnu_debugaltlink(dwarf, &link, &bytes);
    if (!(*is_needed = len != 0) || len < 0)
        return NULL;
    flm_build_id_text(bytes, (size_t)len, build_id);
    search self = {.build_id = build_id};
    try_by_build_id(set, module, &self);
    if (link[0] == '/')
        try_path(&self, "%s%s", set->symfs ? set->symfs : "", link);
    else
        try_by_link(set, module, link, &self);
    return self.found;
}

bool flm_is_running_kernel(const char *build_id)
{
    char notes[4096], text[BUILD_ID_SIZE];
    FILE *file = flm_open_regular("/sys/kernel/notes");
    size_t len = file ? fread(notes, 1, sizeof notes, file) : 0;
    if (file)
        fclose(file);
    const uint32_t head[] = {sizeof ELF_NOTE_GNU, BUILD_ID_BYTES, NT_GNU_BUILD_ID};
    const char *note = memmem(notes, len, head, sizeof head);
    size_t skipped = sizeof head + sizeof ELF_NOTE_GNU;
    if (!note || (size_t)(notes + len - note) < skipped + BUILD_ID_BYTES)
        return false;
    flm_build_id_text(note + skipped, BUILD_ID_BYTES, text);
    return strcmp(text, build_id) == 0;
}

Elf_Scn *flm_find_section(Elf *elf, const char *name)
{
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS &&
            flm_str_is(flm_str(elf_strptr(elf, names, header.sh_name)), name))
            return section;
    }
    return NULL;
}

static bool next_segment(const code_module *module, int *index, GElf_Phdr *segment)
{
    while (gelf_getphdr(module->image ? module->image : module->debug, (*index)++, segment)) {
        if (segment->p_type == PT_LOAD)
            return true;
    }
    return false;
}

bool flm_module_address(const code_module *module, uint64_t offset, uint64_t *address)
{
    /* A debug file has lost its offsets. Linkers nearly always make them those in memory. */
    GElf_Phdr segment;
    for (int index = 0; next_segment(module, &index, &segment);) {
        *address = segment.p_vaddr - segment.p_offset + offset;
        if (!module->image || offset - segment.p_offset < segment.p_filesz)
            return true;
    }
    return false;
}

uint64_t flm_module_offset(const code_module *module, uint64_t distance)
{
    GElf_Phdr first, segment;
    if (!module->image || !next_segment(module, &(int){0}, &first))
        return distance;
    uint64_t address = first.p_vaddr - first.p_offset + distance;
    for (int index = 0; next_segment(module, &index, &segment);) {
        if (address - segment.p_vaddr < segment.p_filesz)
            return address - segment.p_vaddr + segment.p_offset;
    }
    return distance;
}
