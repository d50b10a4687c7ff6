/* Between offsets in a module's file and the addresses that its tables have. */
#include "symbols/modules.h"

/* How much of a segment was in the file, as far as the sections of a debug file tell. */
static uint64_t stored_size(const elf_file *file, const GElf_Phdr *segment)
{
    uint64_t size = 0;
    for (elf_section section = {0}; flm_next_section(file, &section);) {
        uint64_t start = section.header.sh_addr - segment->p_vaddr;
        bool is_blank =
            flm_str_contains(section.name, "bss") || flm_str_is(section.name, ".relro_padding");
        if ((section.header.sh_flags & SHF_ALLOC) && start < segment->p_memsz && !is_blank &&
            start + section.header.sh_size > size)
            size = start + section.header.sh_size;
    }
    return size;
}

/*
 * objcopy leaves a debug file's segments neither offsets nor sizes. But a linker puts each at the
 * first offset after the one before that agrees with its address within a page.
 */
static file_segment restore(const elf_file *file, const GElf_Phdr *segment, uint64_t previous_end)
{
    uint64_t gap = segment->p_align ? (segment->p_vaddr - previous_end) % segment->p_align : 0;
    return (file_segment){previous_end + gap, segment->p_vaddr, stored_size(file, segment)};
}

static bool has_lost_offsets(const elf_file *file)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) &&
            segment.p_filesz < segment.p_memsz)
            return !flm_has_code(file);
    }
    return false;
}

flame_status flm_load_segments(module_set *set, code_module *module)
{
    const elf_file *file = module->image ? module->image : module->debug;
    bool restores = file && has_lost_offsets(file);
    GElf_Phdr header;
    file_segment segment = {0};
    module->segments.count = 0;
    for (int i = 0; file && gelf_getphdr(file->elf, i, &header); i++) {
        if (header.p_type != PT_LOAD)
            continue;
        segment = restores ? restore(file, &header, segment.offset + segment.size)
                           : (file_segment){header.p_offset, header.p_vaddr, header.p_filesz};
        TRY(VECTOR_PUSH(set->ctx, &module->segments, segment));
    }
    return FLAME_OK;
}

bool flm_module_address(const code_module *module, uint64_t offset, uint64_t *address)
{
    for (size_t i = 0; i < module->segments.count; i++) {
        const file_segment *segment = &module->segments.items[i];
        if (offset - segment->offset < segment->size) {
            *address = segment->address + (offset - segment->offset);
            return true;
        }
    }
    return false;
}

uint64_t flm_module_offset(const code_module *module, uint64_t distance)
{
    const file_segment *all = module->segments.items;
    for (size_t i = 0; i < module->segments.count; i++) {
        uint64_t within = all[0].address - all[0].offset + distance - all[i].address;
        if (within < all[i].size)
            return all[i].offset + within;
    }
    return distance;
}
