/* MiniDebugInfo: the section .gnu_debugdata holds a file of symbols, compressed by xz. */
#include "symbols/modules.h"

#include <lzma.h>

enum {
    LARGEST_RATIO = 64, /* symbols shrink to a tenth or so; room that is not used costs nothing */
    SMALLEST_ROOM = 16 << 20,
    DECODER_MEMORY = 128 << 20,
};

elf_file *flm_open_mini_debug(elf_file *image)
{
    flame_str packed = flm_section_bytes(image, ".gnu_debugdata");
    elf_file *file = packed.len ? flm_elf_blank(SMALLEST_ROOM + LARGEST_RATIO * packed.len) : NULL;
    if (!file)
        return NULL;
    uint64_t memory = DECODER_MEMORY;
    size_t taken = 0, written = 0;
    if (lzma_stream_buffer_decode(&memory, 0, NULL, (const uint8_t *)packed.data, &taken,
                                  packed.len, (uint8_t *)file->bytes, &written,
                                  file->size) == LZMA_OK)
        return flm_elf_begin(file);
    flm_elf_close(file);
    return NULL;
}
