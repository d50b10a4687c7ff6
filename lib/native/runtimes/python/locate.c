/* All is read from the file, since the loader may be only halfway through mapping it. */
#include "locate.h"

#include "plugin/messages.h"

#include <gelf.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#define NATIVE_ONLY "so only its native frames are shown"

/* Even a stripped build exports these. Those that came with 3.9 and 3.10 tell the two apart. */
typedef enum { IS_PYTHON, RUNTIME, VERSION, SINCE_3_9, SINCE_3_10, SYMBOLS } symbol_index;
static const char *const symbol_names[SYMBOLS] = {"Py_GetVersion", "_PyRuntime", "Py_Version",
                                                  "PyFrame_GetCode", "Py_NewRef"};

static Elf_Data *section_of_type(Elf *elf, uint32_t type, GElf_Shdr *header)
{
    Elf_Scn *section = elf_nextscn(elf, NULL);
    while (section && (!gelf_getshdr(section, header) || header->sh_type != type))
        section = elf_nextscn(elf, section);
    return section ? elf_getdata(section, NULL) : NULL;
}

/* No sample is taken while we look, and a large program has megabytes of names. Its hash table
 * holds the hash of each export, but for the lowest bit. */
static bool may_export(Elf *elf, const char *name)
{
    GElf_Shdr header;
    const Elf_Data *table = section_of_type(elf, SHT_GNU_HASH, &header);
    if (!table || !table->d_buf)
        return true;
    const uint32_t *words = table->d_buf;
    uint32_t wanted = (uint32_t)elf_gnu_hash(name) | 1;
    for (size_t i = 0; i < table->d_size / sizeof *words; i++) {
        if ((words[i] | 1) == wanted)
            return true;
    }
    return false;
}

static void find_symbols(Elf *elf, uint64_t addresses[SYMBOLS])
{
    if (!may_export(elf, symbol_names[IS_PYTHON]))
        return;
    GElf_Shdr header;
    Elf_Data *data = section_of_type(elf, SHT_DYNSYM, &header);
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
        bool is_of_python = name && name[name[0] == '_'] == 'P';
        if (!is_of_python || symbol.st_shndx == SHN_UNDEF)
            continue;
        for (size_t k = 0; k < SYMBOLS; k++) {
            if (strcmp(name, symbol_names[k]) == 0)
                addresses[k] = symbol.st_value;
        }
    }
}

/* Leaves `out` as it is where the file holds no such bytes. */
static void read_initial(Elf *elf, FILE *file, uint64_t address, void *out, size_t len)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        uint64_t distance = address - segment.p_vaddr;
        if (segment.p_type == PT_LOAD && distance < segment.p_filesz &&
            pread(fileno(file), out, len, (off_t)(segment.p_offset + distance)) > 0)
            return;
    }
}

/* What to add to the file's own addresses. */
static bool find_shift(Elf *elf, const mapped_file *mapping, uint64_t *shift)
{
    GElf_Phdr segment;
    uint64_t mapped_end = mapping->offset + (mapping->end - mapping->start);
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X) ||
            segment.p_offset >= mapped_end ||
            segment.p_offset + segment.p_filesz <= mapping->offset)
            continue;
        *shift = (mapping->start - mapping->offset) - (segment.p_vaddr - segment.p_offset);
        return true;
    }
    return false;
}

static uint32_t version_of(Elf *elf, FILE *file, const uint64_t symbols[SYMBOLS])
{
    const uint32_t final_3_9 = 0x030900F0, final_3_10 = 0x030A00F0;
    uint32_t version = 0;
    if (symbols[VERSION])
        read_initial(elf, file, symbols[VERSION], &version, sizeof version);
    else if (symbols[SINCE_3_9])
        version = symbols[SINCE_3_10] ? final_3_10 : final_3_9;
    return version;
}

static bool read_binary(Elf *elf, FILE *file, const mapped_file *mapping, python_process *out,
                        flame_error *note)
{
    uint64_t symbols[SYMBOLS] = {0};
    uint64_t shift;
    find_symbols(elf, symbols);
    if (!symbols[IS_PYTHON] || !find_shift(elf, mapping, &shift))
        return false;
    uint64_t published[PUBLISHED_WORDS] = {0};
    read_initial(elf, file, symbols[RUNTIME], published, sizeof published);
    uint32_t version = version_of(elf, file, symbols);
    out->runtime = symbols[RUNTIME] + shift;
    if (gelf_getclass(elf) != ELFCLASS64)
        flm_errorf(note, FLAME_OK, "this Python is a 32-bit build, " NATIVE_ONLY);
    else if (!version)
        flm_errorf(note, FLAME_OK, "this Python is older than 3.%d, " NATIVE_ONLY, OLDEST_PYTHON);
    else if (!symbols[RUNTIME] || !flm_python_layout(version, published, &out->layout))
        flm_errorf(note, FLAME_OK,
                   "this build of Python %" PRIu32 ".%" PRIu32 " is not known, " NATIVE_ONLY
                   "; the releases of 3.%d to 3.%d are",
                   version >> 24, version >> 16 & 0xFF, OLDEST_PYTHON, NEWEST_PYTHON);
    else
        return true;
    return false;
}

static FILE *open_regular(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && S_ISREG(info.st_mode) ? fopen(path, "re") : NULL;
}

static FILE *open_mapped(int32_t pid, const mapped_file *mapping, bool is_program)
{
    char path[PATH_MAX + 64];
    int len = (int)flm_min_size(mapping->path.len, PATH_MAX);
    if (is_program)
        snprintf(path, sizeof path, "/proc/%" PRId32 "/exe", pid);
    else if (flm_str_ends(mapping->path, DELETED))
        snprintf(path, sizeof path, "/proc/%" PRId32 "/map_files/%" PRIx64 "-%" PRIx64, pid,
                 mapping->start, mapping->end);
    else
        snprintf(path, sizeof path, "/proc/%" PRId32 "/root%.*s", pid, len, mapping->path.data);
    FILE *file = open_regular(path);
    if (file)
        return file;
    /* After a chroot, paths are spelled from our root. */
    snprintf(path, sizeof path, "%.*s", len, mapping->path.data);
    return open_regular(path);
}

static bool look_in(int32_t pid, const mapped_file *mapping, flame_str program, python_process *out,
                    flame_error *note)
{
    flame_str name = flm_base_name(mapping->path);
    bool is_program = flm_str_equal(mapping->path, program);
    bool is_library = flm_str_starts(name, "libpython");
    if (!is_program && !is_library && !flm_str_starts(name, "python"))
        return false;
    FILE *file = open_mapped(pid, mapping, is_program);
    if (!file) {
        if (is_library && flm_str_ends(name, DELETED))
            flm_errorf(note, FLAME_OK,
                       "this Python's library was replaced after it started, " NATIVE_ONLY
                       "; restart the program, or record as root");
        return false;
    }
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fileno(file), ELF_C_READ, NULL);
    bool is_found = elf && read_binary(elf, file, mapping, out, note);
    elf_end(elf);
    fclose(file);
    return is_found;
}

/* In the struct that a pthread_t points to. */
static uint32_t pthread_tid_offset(const mapped_file *code, size_t count)
{
#ifdef __aarch64__
    enum { IN_GLIBC = 208, IN_MUSL = 32 };
#else
    enum { IN_GLIBC = 720, IN_MUSL = 48 };
#endif
    for (size_t i = 0; i < count; i++) {
        if (flm_str_starts(flm_base_name(code[i].path), "ld-musl"))
            return IN_MUSL;
    }
    return IN_GLIBC;
}

bool flm_locate_python(int32_t pid, const mapped_file *code, size_t count, python_process *out,
                       flame_error *note)
{
    char link[32], target[PATH_MAX];
    pid = flm_living_thread(pid);
    snprintf(link, sizeof link, "/proc/%" PRId32 "/exe", pid);
    ssize_t len = readlink(link, target, sizeof target);
    if (len <= 0)
        return false;
    out->pthread_tid = pthread_tid_offset(code, count);
    for (size_t i = 0; i < count; i++) {
        if (look_in(pid, &code[i], (flame_str){target, (size_t)len}, out, note))
            return true;
    }
    return false;
}
