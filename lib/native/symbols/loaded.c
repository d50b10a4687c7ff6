/*
 * Rebuilding a binary from a process's memory, for a user who cannot open its file any more.
 *
 * Memory has the build id, the exported symbols and the call-frame information, but no table of
 * sections. One is made up for those parts, so that the result reads like a stripped file.
 */
#include "process/procfs.h"
#include "symbols/search.h"

#include <link.h>

enum { MOST_SEGMENTS = 32, MOST_SECTIONS = 16, NAMES_BYTES = 256, LARGEST_IMAGE = 1 << 30 };

typedef struct rebuilding {
    ElfW(Ehdr) header;
    ElfW(Phdr) segments[MOST_SEGMENTS];
    uint64_t bias;       /* from the file's addresses to the process's */
    size_t loaded_bytes; /* the table of sections and their names follow these */
    elf_file *file;
    size_t section_count, names_len;
} rebuilding;

static const ElfW(Phdr) * segment_at(const rebuilding *self, uint64_t address)
{
    for (size_t i = 0; i < self->header.e_phnum; i++) {
        const ElfW(Phdr) *segment = &self->segments[i];
        if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
            return segment;
    }
    return NULL;
}

static ElfW(Shdr) * sections_of(const rebuilding *self)
{
    return (void *)(self->file->bytes + self->loaded_bytes);
}

static char *names_of(const rebuilding *self)
{
    return (char *)(sections_of(self) + MOST_SECTIONS);
}

static void add_header(rebuilding *self, const char *name, ElfW(Shdr) header)
{
    size_t size = strlen(name) + 1;
    if (self->section_count == MOST_SECTIONS || size > NAMES_BYTES - self->names_len)
        return;
    header.sh_name = (uint32_t)self->names_len;
    memcpy(names_of(self) + self->names_len, name, size);
    self->names_len += size;
    sections_of(self)[self->section_count++] = header;
}

/* It is cut off at the end of its segment. Returns its bytes. */
static flame_str add_section(rebuilding *self, const char *name, ElfW(Shdr) header)
{
    const ElfW(Phdr) *segment = segment_at(self, header.sh_addr);
    if (!segment)
        return STR("");
    size_t skipped = header.sh_addr - segment->p_vaddr;
    header.sh_offset = segment->p_offset + skipped;
    header.sh_size = flm_min_size(header.sh_size, segment->p_filesz - skipped);
    add_header(self, name, header);
    return (flame_str){self->file->bytes + header.sh_offset, header.sh_size};
}

static ElfW(Shdr) describe(uint32_t type, uint64_t address, uint64_t size)
{
    return (ElfW(Shdr)){.sh_type = type, .sh_addr = (uintptr_t)address, .sh_size = (size_t)size};
}

/* The loader of glibc has turned the addresses in this table into the process's. */
static uint64_t dynamic_value(const rebuilding *self, flame_str table, int64_t tag)
{
    ElfW(Dyn) entry;
    for (size_t at = 0; table.len - at >= sizeof entry; at += sizeof entry) {
        memcpy(&entry, table.data + at, sizeof entry);
        if (entry.d_tag == tag)
            return entry.d_un.d_val - (entry.d_un.d_val >= self->bias ? self->bias : 0);
    }
    return 0;
}

/* Nothing gives the size of the symbols, but linkers put another table right after them. */
static void add_symbols(rebuilding *self, flame_str table)
{
    static const int64_t followers[] = {DT_STRTAB,  DT_GNU_HASH, DT_HASH,
                                        DT_VERNEED, DT_VERDEF,   DT_VERSYM};
    uint64_t start = dynamic_value(self, table, DT_SYMTAB), size = 0;
    for (size_t i = 0; i < COUNT_OF(followers); i++) {
        uint64_t next = dynamic_value(self, table, followers[i]);
        if (next > start && (!size || next - start < size))
            size = next - start;
    }
    ElfW(Shdr) symbols = describe(SHT_DYNSYM, start, size - size % sizeof(ElfW(Sym)));
    symbols.sh_link = (uint32_t)self->section_count;
    add_section(self, ".dynstr",
                describe(SHT_STRTAB, dynamic_value(self, table, DT_STRTAB),
                         dynamic_value(self, table, DT_STRSZ)));
    add_section(self, ".dynsym", symbols);
}

/* The index begins with four bytes of version and encodings, and the distance to the frames. */
static void add_frames(rebuilding *self, const ElfW(Phdr) * segment)
{
    int32_t head[2];
    flame_str index = add_section(self, ".eh_frame_hdr",
                                  describe(SHT_PROGBITS, segment->p_vaddr, segment->p_filesz));
    if (index.len < sizeof head)
        return;
    memcpy(head, index.data, sizeof head);
    uint64_t address = segment->p_vaddr + sizeof *head + (uint64_t)(int64_t)head[1];
    add_section(self, ".eh_frame", describe(SHT_PROGBITS, address, SIZE_MAX));
}

static void add_sections(rebuilding *self)
{
    add_header(self, "", (ElfW(Shdr)){0});
    add_header(self, ".shstrtab",
               (ElfW(Shdr)){.sh_type = SHT_STRTAB,
                            .sh_offset = (size_t)(names_of(self) - self->file->bytes),
                            .sh_size = NAMES_BYTES});
    for (size_t i = 0; i < self->header.e_phnum; i++) {
        const ElfW(Phdr) *segment = &self->segments[i];
        ElfW(Shdr) whole = describe(SHT_DYNAMIC, segment->p_vaddr, segment->p_filesz);
        if (segment->p_type == PT_DYNAMIC) {
            add_symbols(self, add_section(self, ".dynamic", whole));
        } else if (segment->p_type == PT_GNU_EH_FRAME) {
            add_frames(self, segment);
        } else if (segment->p_type == PT_NOTE) {
            whole.sh_type = SHT_NOTE;
            whole.sh_addralign = segment->p_align;
            add_section(self, ".note", whole);
        }
    }
    self->header.e_shoff = self->loaded_bytes;
    self->header.e_shentsize = sizeof(ElfW(Shdr));
    self->header.e_shnum = (uint16_t)self->section_count;
    self->header.e_shstrndx = 1;
    memcpy(self->file->bytes, &self->header, sizeof self->header);
}

static bool read_headers(rebuilding *self, int32_t tid, uint64_t base)
{
    const ElfW(Ehdr) *header = &self->header;
    if (flm_read_memory(tid, base, &self->header, sizeof *header) < sizeof *header ||
        memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_phentsize != sizeof(ElfW(Phdr)) || header->e_phnum > MOST_SEGMENTS)
        return false;
    flm_read_memory(tid, base + header->e_phoff, self->segments,
                    header->e_phnum * sizeof(ElfW(Phdr)));
    for (size_t i = header->e_phnum; i-- > 0;) {
        const ElfW(Phdr) *segment = &self->segments[i];
        if (segment->p_type != PT_LOAD)
            continue;
        if (segment->p_offset > LARGEST_IMAGE || segment->p_filesz > LARGEST_IMAGE)
            return false;
        self->bias = base + segment->p_offset - segment->p_vaddr; /* the first's, in the end */
        size_t end = (segment->p_offset + segment->p_filesz) / sizeof *header + 1;
        self->loaded_bytes = flm_max_size(self->loaded_bytes, end * sizeof *header);
    }
    return self->loaded_bytes > 0;
}

elf_file *flm_loaded_image(int32_t tid, uint64_t base)
{
    rebuilding self = {0};
    if (!read_headers(&self, tid, base))
        return NULL;
    self.file = flm_elf_blank(self.loaded_bytes + MOST_SECTIONS * sizeof(ElfW(Shdr)) + NAMES_BYTES);
    if (!self.file)
        return NULL;
    for (size_t i = 0; i < self.header.e_phnum; i++) {
        const ElfW(Phdr) *segment = &self.segments[i];
        if (segment->p_type == PT_LOAD)
            flm_read_memory(tid, self.bias + segment->p_vaddr, self.file->bytes + segment->p_offset,
                            segment->p_filesz);
    }
    add_sections(&self);
    self.file->is_from_memory = true;
    return flm_elf_begin(self.file);
}
