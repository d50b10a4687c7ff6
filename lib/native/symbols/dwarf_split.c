/*
 * Split DWARF: a unit's entries are in a .dwo file, or in a .dwp package of those.
 *
 * Only libdw can join the two halves. It would open whatever the unit names, even a device, map
 * it, and look nowhere else. So the file is found and copied here, and for the length of one call
 * the unit names that copy.
 */
#include "symbols/dwarf_files.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#define FIRST_TO_READ_PACKAGES "0.191"

enum { LINK_SIZE = sizeof "/proc/self/fd/2147483647", COPIED_AT_ONCE = 1 << 30 };

/* A descriptor, or -1. */
static int copy_file(const char *path)
{
    int original = flm_open_descriptor(path);
    if (original < 0)
        return -1;
    int copy = memfd_create("split-dwarf", MFD_CLOEXEC);
    while (sendfile(copy, original, NULL, COPIED_AT_ONCE) > 0)
        continue;
    close(original);
    return copy;
}

/* The copy of a file has a spare page at its end, but a decompressed section has none. */
static bool has_room(const dwarf_files *files, const char *name, size_t size)
{
    if (flm_elf_holds(files->file, name))
        return flm_elf_fetch(files->file, name, size);
    const Elf_Data *texts = elf_getdata(flm_find_section(files->file, ".debug_str").handle, NULL);
    return texts && texts->d_size >= size &&
           (uintptr_t)name - (uintptr_t)texts->d_buf <= texts->d_size - size;
}

static bool join(const dwarf_files *files, Dwarf_Die *root, char *name, int copy, Dwarf_Die *out)
{
    char link[LINK_SIZE], saved[LINK_SIZE];
    size_t size = (size_t)snprintf(link, sizeof link, "/proc/self/fd/%d", copy) + 1;
    if (!has_room(files, name, size))
        return false;
    memcpy(saved, name, size);
    memcpy(name, link, size);
    int failure = dwarf_cu_info(root->cu, NULL, NULL, NULL, out, NULL, NULL, NULL);
    memcpy(name, saved, size);
    return !failure && out->addr;
}

static bool find_file(const module_set *set, const code_module *module, const char *folder,
                      const char *name, char path[PATH_MAX])
{
    struct stat info;
    for (size_t nth = 0; flm_split_file_path(set, module, folder, name, nth, path); nth++) {
        if (stat(path, &info) == 0 && S_ISREG(info.st_mode))
            return true;
    }
    return false;
}

/* libdw maps the package anew for each unit, and all those share one copy. */
static info_problem open_package(module_set *set, const code_module *module, dwarf_files *files)
{
    char name[PATH_MAX], path[PATH_MAX];
    snprintf(name, sizeof name, "%s.dwp", module->path);
    if (!find_file(set, module, "", name, path))
        return INFO_LACKS_SPLIT_FILE;
    if (strverscmp(dwfl_version(NULL), FIRST_TO_READ_PACKAGES) < 0)
        return INFO_IS_IN_PACKAGE;
    files->package = copy_file(path);
    files->has_package = files->package >= 0;
    set->open_packages += files->has_package;
    return INFO_LACKS_SPLIT_FILE;
}

static void limit_packages(module_set *set, dwarf_files *files)
{
    if (set->open_packages <= MOST_OPEN_FILES)
        return;
    close(files->package);
    files->has_package = false;
    set->open_packages--;
}

bool flm_full_unit(module_set *set, code_module *module, dwarf_files *files, Dwarf_Die *root,
                   Dwarf_Die *out)
{
    uint8_t type;
    *out = *root;
    if (dwarf_cu_info(root->cu, NULL, &type, NULL, NULL, NULL, NULL, NULL) != 0 ||
        type != DW_UT_skeleton)
        return flm_fetch_unit(files, root);

    char path[PATH_MAX];
    const char *folder = flm_entry_text(files, root, DW_AT_comp_dir);
    const char *name = flm_entry_text(files, root, DW_AT_dwo_name);
    name = name ? name : flm_entry_text(files, root, DW_AT_GNU_dwo_name);
    if (!name)
        return false;
    info_problem problem = INFO_LACKS_SPLIT_FILE;
    if (!files->has_package)
        problem = open_package(set, module, files);
    bool is_joined = false;
    if (files->has_package) {
        is_joined = join(files, root, (char *)name, files->package, out);
        limit_packages(set, files);
    } else if (find_file(set, module, folder ? folder : ".", name, path)) {
        int copy = copy_file(path);
        is_joined = copy >= 0 && join(files, root, (char *)name, copy, out);
        if (copy >= 0)
            close(copy);
    }
    if (!is_joined)
        module->info_problem = problem;
    return is_joined;
}
