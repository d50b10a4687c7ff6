/*
 * Compressed sections, as distributions ship their debug files. libelf would inflate them with
 * zlib, which then takes most of a large program's time, and knows zstd only from 0.189 on.
 */
#include "symbols/elf_file.h"

#include <libdeflate.h>
#include <sys/mman.h>
#include <zstd.h>

enum { COMPRESSED_BY_ZSTD = 2, SPARE_BYTES = 4096 };

/* A mapping of its own. Zeros follow the bytes, so that a last text has an end. */
struct inflated_section {
    struct inflated_section *next;
    size_t room;
    char bytes[];
};

static bool inflate_into(char *out, size_t size, uint32_t method, flame_str packed)
{
    if (method == COMPRESSED_BY_ZSTD)
        return ZSTD_decompress(out, size, packed.data, packed.len) == size;
    struct libdeflate_decompressor *inflater =
        method == ELFCOMPRESS_ZLIB ? libdeflate_alloc_decompressor() : NULL;
    bool is_whole = inflater && libdeflate_zlib_decompress(inflater, packed.data, packed.len, out,
                                                           size, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return is_whole;
}

static char *add_room(elf_file *file, uint64_t size)
{
    if (size > SIZE_MAX / 2)
        return NULL;
    size_t room = sizeof(struct inflated_section) + (size_t)size + SPARE_BYTES;
    struct inflated_section *added =
        mmap(NULL, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (added == MAP_FAILED)
        return NULL;
    madvise(added, room, MADV_HUGEPAGE);
    added->next = file->inflated;
    added->room = room;
    file->inflated = added;
    return added->bytes;
}

void flm_inflate_section(elf_file *file, elf_section section)
{
    GElf_Chdr header;
    Elf_Data *data = flm_section_data(file, section.handle);
    Elf_Data *raw = data ? elf_rawdata(section.handle, NULL) : NULL;
    if (!raw || !gelf_getchdr(section.handle, &header))
        return;
    flame_str packed = flm_str_from((flame_str){raw->d_buf, raw->d_size},
                                    gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT));
    char *bytes = add_room(file, header.ch_size);
    if (!bytes || !inflate_into(bytes, (size_t)header.ch_size, header.ch_type, packed))
        return;
    /* Which of the two libdw reads depends on its version. */
    data->d_buf = raw->d_buf = bytes;
    data->d_size = raw->d_size = (size_t)header.ch_size;
    data->d_type = raw->d_type = ELF_T_BYTE;
    section.header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
    gelf_update_shdr(section.handle, &section.header);
}

void flm_free_inflated(elf_file *file)
{
    while (file->inflated) {
        struct inflated_section *first = file->inflated;
        file->inflated = first->next;
        munmap(first, first->room);
    }
}
