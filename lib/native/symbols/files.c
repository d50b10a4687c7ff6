/* Where a module's file and its debug files are looked for, and in which order. */
#include "process/maps.h"
#include "process/procfs.h"
#include "symbols/go.h"
#include "symbols/search.h"

#include <elfutils/libdwelf.h>
#include <inttypes.h>
#include <link.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/auxv.h>

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"

enum { ROOT_SIZE = sizeof "/proc/-2147483648/root" };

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
        flm_try_path(self, "%s", path);
}

/* Earlier downloads serve without the option too. */
static void try_download(search *self, const char *file)
{
    const char *own = secure_getenv("DEBUGINFOD_CACHE_PATH"), *home = secure_getenv("HOME");
    const char *caches = secure_getenv("XDG_CACHE_HOME"), *id = self->build_id;
    if (!*id)
        return;
    if (own)
        flm_try_path(self, "%s/%s/%s", own, id, file);
    if (caches)
        flm_try_path(self, "%s/debuginfod_client/%s/%s", caches, id, file);
    if (home)
        flm_try_path(self, "%s/.cache/debuginfod_client/%s/%s", home, id, file);
}

/* What stands before a path: "symfs", or the root of a live process, or nothing. */
static const char *root_of(const module_set *set, const code_module *module, char room[ROOT_SIZE])
{
    if (set->symfs || !module->holder.pid)
        return set->symfs ? set->symfs : "";
    snprintf(room, ROOT_SIZE, "/proc/%" PRId32 "/root", flm_living_thread(module->holder.pid));
    return room;
}

static int folder_len(const char *path)
{
    return (int)(flm_str_find_last((flame_str){path, strlen(path)}, '/') + 1);
}

/* ---- Debug files ---- */

static flame_status try_by_build_id(search *self, const char *root)
{
    const module_set *set = self->set;
    const char *id = self->build_id;
    if (strlen(id) <= 2)
        return FLAME_OK;
    for (size_t i = 0; i < set->folders.count; i++)
        flm_try_path(self, "%s/.build-id/%.2s/%s.debug", set->folders.items[i], id, id + 2);
    if (*root)
        flm_try_path(self, "%s" SYSTEM_DEBUG_FOLDER "/.build-id/%.2s/%s.debug", root, id, id + 2);
    flm_try_path(self, SYSTEM_DEBUG_FOLDER "/.build-id/%.2s/%s.debug", id, id + 2);
    try_cache(self, "debug");
    try_download(self, "debuginfo");
    return flm_try_folders(self);
}

static void try_by_link(search *self, const char *root, const char *path, const char *link)
{
    static const char *const forms[][2] = {{"", ""}, {"", ".debug/"}, {SYSTEM_DEBUG_FOLDER, ""}};
    const module_set *set = self->set;
    const char *const roots[] = {root, ""};
    size_t root_count = *root && !set->symfs ? 2 : 1;
    for (size_t i = 0; i < set->folders.count; i++)
        flm_try_path(self, "%s/%s", set->folders.items[i], link);
    for (size_t pass = 0; pass < root_count; pass++) {
        for (size_t i = 0; i < COUNT_OF(forms); i++)
            flm_try_path(self, "%s%s%.*s%s%s", roots[pass], forms[i][0], folder_len(path), path,
                         forms[i][1], link);
    }
}

static flame_status try_debug_files(search *self, const code_module *module)
{
    char room[ROOT_SIZE];
    const char *root = root_of(self->set, module, room);
    GElf_Word checksum;
    const char *link = flm_section_bytes(module->image, ".gnu_debuglink").len
                           ? dwelf_elf_gnu_debuglink(module->image->elf, &checksum)
                           : NULL;
    self->checksum = &checksum;
    if (link)
        try_by_link(self, root, module->path, link);
    self->checksum = NULL;
    return try_by_build_id(self, root);
}

static flame_status find_debug_file(module_set *set, code_module *module)
{
    search self = {set, WANTS_DWARF, .build_id = module->build_id};
    TRY(try_debug_files(&self, module));
    self.goal = WANTS_SYMBOLS;
    flm_try_servers(&self, module);
    if (!self.found && !flm_has_section(module->image, ".symtab"))
        TRY(try_debug_files(&self, module));
    module->debug = self.found;
    return FLAME_OK;
}

flame_status flm_find_supplement(module_set *set, const code_module *module, const char *link,
                                 const char *build_id, elf_file **out)
{
    char room[ROOT_SIZE], resolved[PATH_MAX];
    const char *root = root_of(set, module, room), *owner = flm_dwarf_file(module)->path;
    search self = {set, WANTS_DWARF, .build_id = build_id};
    if (link[0] == '/') {
        flm_try_path(&self, "%s%s", root, link);
        flm_try_path(&self, "%s%s", set->symfs ? set->symfs : "", link);
    } else {
        /* It counts from the debug file, and that is often found through a symbolic link. */
        if (realpath(owner, resolved))
            flm_try_path(&self, "%.*s%s", folder_len(resolved), resolved, link);
        flm_try_path(&self, "%.*s%s", folder_len(owner), owner, link);
    }
    try_by_link(&self, root, module->path, flm_base_name(flm_str(link)).data);
    flame_status status = try_by_build_id(&self, root);
    flm_try_servers(&self, module);
    *out = self.found;
    return status;
}

PRINTF_LIKE(2, 3)
static bool spell_path(char path[PATH_MAX], const char *format, ...)
{
    va_list values;
    va_start(values, format);
    if (vsnprintf(path, PATH_MAX, format, values) >= PATH_MAX)
        *path = '\0';
    va_end(values);
    return true;
}

bool flm_split_file_path(const module_set *set, const code_module *module, const char *folder,
                         const char *name, size_t nth, char path[PATH_MAX])
{
    enum { AS_BUILT, IN_ROOT, BELOW_OWNER, BESIDE_OWNER, BESIDE_MODULE, IN_DEBUG_DIR };
    char room[ROOT_SIZE];
    const char *owner = flm_dwarf_file(module)->path, *file = flm_base_name(flm_str(name)).data;
    folder = name[0] == '/' ? "" : folder;
    switch (nth) {
    case AS_BUILT:
        return spell_path(path, "%s/%s", folder, name);
    case IN_ROOT:
        return spell_path(path, "%s/%s/%s", root_of(set, module, room), folder, name);
    case BELOW_OWNER:
        return spell_path(path, "%.*s%s", folder_len(owner), owner, name);
    case BESIDE_OWNER:
        return spell_path(path, "%.*s%s", folder_len(owner), owner, file);
    case BESIDE_MODULE:
        return spell_path(path, "%.*s%s", folder_len(module->path), module->path, file);
    default:
        return nth - IN_DEBUG_DIR < set->folders.count &&
               spell_path(path, "%s/%s", set->folders.items[nth - IN_DEBUG_DIR], file);
    }
}

/* ---- The module's own file ---- */

static void try_own_vdso(search *self)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    const ElfW(Ehdr) *own = (const void *)getauxval(AT_SYSINFO_EHDR);
    if (self->found || !own || (!*self->build_id && !self->set->kernel.is_this_release))
        return;
    elf_file *copy = flm_elf_blank((size_t)own->e_shoff + (size_t)own->e_shnum * own->e_shentsize);
    if (!copy)
        return;
    memcpy(copy->bytes, own, copy->size);
    flm_consider(self, flm_elf_begin(copy));
}

/* A 32-bit process has another vdso than ours. */
static void try_vdso(search *self, const code_module *module)
{
    bool is_like_ours =
        !module->holder.end || (module->holder.end > UINT32_MAX) == (sizeof self > 4);
    if (is_like_ours) {
        try_own_vdso(self);
        return;
    }
    elf_file *copy = !self->found && module->holder.pid
                         ? flm_elf_blank((size_t)(module->holder.end - module->holder.start))
                         : NULL;
    if (!copy)
        return;
    flm_read_memory(flm_living_thread(module->holder.pid), module->holder.start, copy->bytes,
                    copy->size);
    flm_consider(self, flm_elf_begin(copy));
}

static void try_named_file(search *self, const code_module *module)
{
    char room[ROOT_SIZE];
    const module_set *set = self->set;
    const char *file = flm_base_name(flm_str(module->path)).data;
    if (module->has_left_path && !*module->build_id)
        return;
    /* Our own path comes first, since it still leads to the file once the process has ended. */
    if (!set->symfs && (*self->build_id || self->version))
        flm_try_path(self, "%s", module->path);
    flm_try_path(self, "%s%s", root_of(set, module, room), module->path);
    if (set->symfs)
        flm_try_path(self, "%s/%s", set->symfs, file);
    for (size_t i = 0; i < set->folders.count; i++)
        flm_try_path(self, "%s/%s", set->folders.items[i], file);
}

static search image_search(module_set *set, const code_module *module)
{
    return (search){set, WANTS_CODE, .build_id = module->build_id,
                    .version = module->version.inode ? &module->version : NULL,
                    .found = module->image};
}

void flm_module_secure(module_set *set, code_module *module)
{
    search self = image_search(set, module);
    flm_try_mapped_file(&self, module);
    module->image = self.found;
}

static flame_status find_image(module_set *set, code_module *module)
{
    search self = image_search(set, module);
    if (module->kind == MODULE_VDSO) {
        try_cache(&self, "vdso");
        try_vdso(&self, module);
    } else {
        try_named_file(&self, module);
        flm_try_mapped_file(&self, module);
        try_cache(&self, "elf");
        try_download(&self, "executable");
        TRY(flm_try_folders(&self));
        flm_try_servers(&self, module);
    }
    module->image = self.found;
    module->has_other_build = !self.found && self.met_other_build;
    return FLAME_OK;
}

flame_status flm_module_open(module_set *set, code_module *module)
{
    if (module->is_looked_for || !set->opens_files || module->kind > MODULE_VDSO)
        return FLAME_OK;
    const char *recorded = flm_modules_expected(set, flm_str(module->path));
    if (recorded && !*module->build_id)
        snprintf(module->build_id, sizeof module->build_id, "%s", recorded);

    TRY(find_image(set, module));
    if (module->image)
        memcpy(module->build_id, module->image->build_id, sizeof module->build_id);
    if (!flm_has_dwarf(module->image) && !module->debug)
        TRY(find_debug_file(set, module));
    TRY(flm_load_segments(set, module));
    TRY(flm_load_go_table(set, module));
    module->is_looked_for = true;
    return FLAME_OK;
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
