#include "symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    PAGE_BYTES = 4096,
    SMALL_FILE_BYTES = 512 * 1024, /* as quick to read whole as to keep open */
};

int flm_open_descriptor(const char *path)
{
    /* Merely opening a device can have effects, so it is looked at first. */
    struct stat info;
    if (stat(path, &info) != 0 || !S_ISREG(info.st_mode))
        return -1;
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

FILE *flm_open_regular(const char *path)
{
    int descriptor = flm_open_descriptor(path);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "r");
    if (!file && descriptor >= 0)
        close(descriptor);
    return file;
}

uint64_t flm_file_time(struct timespec time)
{
    return time.tv_sec < 0 ? 0 : (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

void flm_build_id_text(const void *bytes, size_t len, char text[BUILD_ID_SIZE])
{
    text[0] = '\0';
    for (size_t i = 0; i < len && i < BUILD_ID_BYTES; i++)
        snprintf(text + 2 * i, 3, "%02x", ((const uint8_t *)bytes)[i]);
}

/* ---- Pages ---- */

static size_t pages_for(size_t size)
{
    return (size + PAGE_BYTES - 1) / PAGE_BYTES;
}

/* One mapping holds the struct, a flag for each page, the bytes, and a spare page. */
static size_t room_before_bytes(size_t size)
{
    return PAGE_BYTES * pages_for(sizeof(elf_file) + pages_for(size));
}

static size_t room_for(size_t size)
{
    return room_before_bytes(size) + size + PAGE_BYTES;
}

static void let_go(elf_file *file)
{
    for (size_t i = 0; file->pool && i < MOST_OPEN_FILES; i++) {
        if (file->pool->holders[i] == file)
            file->pool->holders[i] = NULL;
    }
    if (file->descriptor >= 0)
        close(file->descriptor);
    file->descriptor = -1;
}

static void join_pool(elf_file *file)
{
    elf_file **slot = &file->pool->holders[file->pool->next++ % MOST_OPEN_FILES];
    if (*slot)
        let_go(*slot);
    *slot = file;
}

static bool is_unchanged(const elf_file *file)
{
    struct stat now;
    return fstat(file->descriptor, &now) == 0 && now.st_ino == file->as_opened.st_ino &&
           now.st_size == file->as_opened.st_size &&
           flm_file_time(now.st_mtim) == flm_file_time(file->as_opened.st_mtim);
}

static bool read_pages(elf_file *file, size_t first, size_t end)
{
    if (file->descriptor < 0 && file->pool && !file->is_incomplete) {
        file->descriptor = flm_open_descriptor(file->path);
        join_pool(file);
    }
    size_t start = first * PAGE_BYTES, stop = flm_min_size(end * PAGE_BYTES, file->size);
    size_t at = start;
    while (at < stop) {
        ssize_t got = pread(file->descriptor, file->bytes + at, stop - at, (off_t)at);
        if (got > 0)
            at += (size_t)got;
        else if (got == 0 || errno != EINTR)
            break;
    }
    if (at == stop && is_unchanged(file)) {
        memset(file->has_page + first, true, end - first);
        return true;
    }
    memset(file->bytes + start, 0, at - start);
    file->is_incomplete = true;
    let_go(file);
    return false;
}

static bool fetch_range(elf_file *file, uint64_t offset, uint64_t len)
{
    if (!file->has_page || offset >= file->size)
        return true;
    size_t end = len < file->size - offset ? (size_t)(offset + len) : file->size;
    size_t end_page = pages_for(end);
    for (size_t page = (size_t)offset / PAGE_BYTES; page < end_page; page++) {
        size_t first = page;
        while (page < end_page && !file->has_page[page])
            page++;
        if (page > first && !read_pages(file, first, page))
            return false;
    }
    return true;
}

bool flm_elf_fetch(elf_file *file, const void *start, uint64_t len)
{
    return !flm_elf_holds(file, start) ||
           fetch_range(file, (uint64_t)((const char *)start - file->bytes), len);
}

bool flm_elf_fetch_text(elf_file *file, const char *text)
{
    while (flm_elf_holds(file, text)) {
        size_t rest_of_page = PAGE_BYTES - (size_t)(text - file->bytes) % PAGE_BYTES;
        if (!flm_elf_fetch(file, text, rest_of_page))
            return false;
        if (memchr(text, '\0', rest_of_page))
            break;
        text += rest_of_page;
    }
    return true;
}

/* ---- Opening and closing ---- */

elf_file *flm_elf_blank(size_t size)
{
    if (size < sizeof(Elf64_Ehdr) || size > SIZE_MAX / 2)
        return NULL;
    elf_file *file = mmap(NULL, room_for(size), PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (file == MAP_FAILED)
        return NULL;
    madvise(file, room_for(size), MADV_NOHUGEPAGE); /* or each fetched page would take 2 MB */
    file->bytes = (char *)file + room_before_bytes(size);
    file->size = size;
    file->descriptor = -1;
    return file;
}

void flm_elf_close(elf_file *file)
{
    if (!file)
        return;
    elf_end(file->elf);
    flm_free_inflated(file);
    let_go(file);
    munmap(file, room_for(file->size));
}

/* libelf reads the table of sections as it begins, and converts a foreign file's parts at once. */
static bool fetch_section_table(elf_file *file)
{
    const Elf64_Ehdr *wide = (const void *)file->bytes;
    const Elf32_Ehdr *narrow = (const void *)file->bytes;
    bool is_wide = wide->e_ident[EI_CLASS] == ELFCLASS64;
    bool is_foreign =
        (wide->e_ident[EI_DATA] == ELFDATA2LSB) != (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
    uint64_t offset = is_wide ? wide->e_shoff : narrow->e_shoff;
    uint64_t count = is_wide ? wide->e_shnum : narrow->e_shnum;
    uint64_t segments = is_wide ? wide->e_phoff : narrow->e_phoff;
    uint64_t segment_count = is_wide ? wide->e_phnum : narrow->e_phnum;
    if (is_foreign)
        return fetch_range(file, 0, file->size);
    return fetch_range(file, segments, segment_count * sizeof(Elf64_Phdr)) &&
           fetch_range(file, offset, count ? count * sizeof(Elf64_Shdr) : file->size);
}

static void read_build_id(elf_file *file)
{
    size_t names;
    if (elf_getshdrstrndx(file->elf, &names) == 0)
        flm_section_data(file, elf_getscn(file->elf, names));
    for (elf_section section = {0}; flm_next_section(file, &section);) {
        if (section.header.sh_type == SHT_NOTE)
            flm_section_data(file, section.handle);
    }
    const void *bytes = NULL;
    ssize_t len = dwelf_elf_gnu_build_id(file->elf, &bytes);
    flm_build_id_text(bytes, len > 0 ? (size_t)len : 0, file->build_id);
}

elf_file *flm_elf_begin(elf_file *file)
{
    if (fetch_range(file, 0, sizeof(Elf64_Ehdr)) && memcmp(file->bytes, ELFMAG, SELFMAG) == 0 &&
        fetch_section_table(file))
        file->elf = elf_memory(file->bytes, file->size);
    if (elf_kind(file->elf) != ELF_K_ELF) {
        flm_elf_close(file);
        return NULL;
    }
    read_build_id(file);
    return file;
}

elf_file *flm_elf_open(const char *path)
{
    struct stat info;
    int descriptor = flm_open_descriptor(path);
    if (descriptor < 0)
        return NULL;
    elf_file *file = fstat(descriptor, &info) == 0 ? flm_elf_blank((size_t)info.st_size) : NULL;
    if (!file) {
        close(descriptor);
        return NULL;
    }
    snprintf(file->path, sizeof file->path, "%s", path);
    file->as_opened = info;
    file->descriptor = descriptor;
    file->has_page = (bool *)(file + 1);
    return flm_elf_begin(file);
}

void flm_elf_keep(elf_file *file, open_files *pool)
{
    if (!file->has_page)
        return;
    if (file->size <= SMALL_FILE_BYTES && fetch_range(file, 0, file->size)) {
        file->has_page = NULL;
        let_go(file);
        return;
    }
    file->pool = pool;
    join_pool(file);
}

/* ---- Sections ---- */

bool flm_next_section(const elf_file *file, elf_section *section)
{
    size_t names;
    if (!file || elf_getshdrstrndx(file->elf, &names) != 0)
        return false;
    section->handle = elf_nextscn(file->elf, section->handle);
    if (!gelf_getshdr(section->handle, &section->header))
        return false;
    section->name = flm_str(elf_strptr(file->elf, names, section->header.sh_name));
    return true;
}

elf_section flm_find_section(const elf_file *file, const char *name)
{
    for (elf_section section = {0}; flm_next_section(file, &section);) {
        if (section.header.sh_type != SHT_NOBITS && flm_str_is(section.name, name))
            return section;
    }
    return (elf_section){0};
}

Elf_Data *flm_section_data(elf_file *file, Elf_Scn *section)
{
    GElf_Shdr header;
    if (!file || !gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS ||
        !fetch_range(file, header.sh_offset, header.sh_size))
        return NULL;
    return elf_getdata(section, NULL);
}

flame_str flm_section_bytes(elf_file *file, const char *name)
{
    const Elf_Data *data = flm_section_data(file, flm_find_section(file, name).handle);
    return data && data->d_buf ? (flame_str){data->d_buf, data->d_size} : STR("");
}

bool flm_has_code(const elf_file *file)
{
    for (elf_section section = {0}; flm_next_section(file, &section);) {
        if ((section.header.sh_flags & SHF_EXECINSTR) && section.header.sh_size)
            return section.header.sh_type != SHT_NOBITS;
    }
    return file != NULL;
}

bool flm_has_dwarf(const elf_file *file)
{
    return flm_has_section(file, ".debug_info") || flm_has_section(file, ".zdebug_info");
}
