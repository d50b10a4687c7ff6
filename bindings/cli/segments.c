#include "segments.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool read_at(int file, uint64_t offset, void *into, size_t size)
{
    return offset <= INT64_MAX && pread(file, into, size, (off_t)offset) == (ssize_t)size;
}

static bool read_program_header(int file, bool is_wide, uint64_t offset, Elf64_Phdr *out)
{
    Elf32_Phdr narrow;

    if (is_wide)
        return read_at(file, offset, out, sizeof *out);
    if (!read_at(file, offset, &narrow, sizeof narrow))
        return false;
    *out = (Elf64_Phdr){.p_type = narrow.p_type,
                        .p_flags = narrow.p_flags,
                        .p_offset = narrow.p_offset,
                        .p_filesz = narrow.p_filesz,
                        .p_vaddr = narrow.p_vaddr};
    return true;
}

static void read_code_segments(int file, segments *out)
{
    union {
        Elf32_Ehdr narrow;
        Elf64_Ehdr wide;
    } header;
    Elf64_Phdr part;

    if (!read_at(file, 0, &header, sizeof header) ||
        memcmp(header.wide.e_ident, ELFMAG, SELFMAG) != 0)
        return;

    bool is_wide = header.wide.e_ident[EI_CLASS] == ELFCLASS64;
    uint64_t first = is_wide ? header.wide.e_phoff : header.narrow.e_phoff;
    uint64_t stride = is_wide ? header.wide.e_phentsize : header.narrow.e_phentsize;
    uint64_t count = is_wide ? header.wide.e_phnum : header.narrow.e_phnum;

    for (uint64_t i = 0; i < count && out->count < MAX_SEGMENTS; i++) {
        if (!read_program_header(file, is_wide, first + i * stride, &part))
            return;
        if (part.p_type == PT_LOAD && (part.p_flags & PF_X))
            out->items[out->count++] = (segment){part.p_offset, part.p_filesz, part.p_vaddr};
    }
}

bool segments_read(const char *path, segments *out)
{
    struct stat info;

    /* The path comes from a profile, and opening a device or a FIFO may have effects. */
    out->count = 0;
    if (stat(path, &info) != 0 || !S_ISREG(info.st_mode))
        return false;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    read_code_segments(file, out);
    close(file);
    return out->count > 0;
}

uint64_t segments_address(const segments *self, uint64_t offset)
{
    for (size_t i = 0; i < self->count; i++)
        if (offset - self->items[i].offset < self->items[i].size)
            return offset - self->items[i].offset + self->items[i].address;
    return offset;
}
