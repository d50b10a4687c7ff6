/* A stripped file still describes the frames of each function, and so tells where each starts. */
#include "symbols/modules.h"

#include <dwarf.h>

/* Compilers give a function's start in one way: in four bytes that count from themselves. */
static bool has_usual_encoding(const Dwarf_CIE *common)
{
    flame_str letters = flm_str(common->augmentation);
    return flm_str_starts(letters, "z") && flm_str_contains(letters, "R") &&
           common->augmentation_data && common->augmentation_data_size &&
           common->augmentation_data[common->augmentation_data_size - 1] ==
               (DW_EH_PE_pcrel | DW_EH_PE_sdata4);
}

static flame_status list_functions(const flame_context *ctx, elf_file *image, range_table *out)
{
    elf_section section = flm_find_section(image, ".eh_frame");
    Elf_Data *data = flm_section_data(image, section.handle);
    const unsigned char *ident = (const unsigned char *)image->bytes;
    Dwarf_CFI_Entry entry, common;
    Dwarf_Off at = 0, unused;
    out->count = 0;
    while (data && dwarf_next_cfi(ident, data, true, at, &at, &entry) == 0) {
        int32_t place[2]; /* the distance to the function, and its size */
        if (dwarf_cfi_cie_p(&entry) || entry.fde.end - entry.fde.start < (ptrdiff_t)sizeof place ||
            dwarf_next_cfi(ident, data, true, entry.fde.CIE_pointer, &unused, &common) != 0 ||
            !dwarf_cfi_cie_p(&common) || !has_usual_encoding(&common.cie))
            continue;
        memcpy(place, entry.fde.start, sizeof place);
        uint64_t start = section.header.sh_addr +
                         (uint64_t)(entry.fde.start - (const uint8_t *)data->d_buf + place[0]);
        TRY(VECTOR_PUSH(ctx, out,
                        (address_range){start, start + (uint32_t)place[1], 0, FLAME_NONE}));
    }
    TRY(flm_ranges_sort(ctx, out));
    flm_ranges_link(out);
    return FLAME_OK;
}

flame_status flm_function_start(module_set *set, code_place place, uint64_t *start)
{
    code_module *module = place.module;
    uint64_t address;
    *start = 0;
    if (!module->image || !flm_module_address(module, place.offset - place.is_return, &address))
        return FLAME_OK;
    if (!module->has_tried_functions)
        TRY(list_functions(set->ctx, module->image, &module->functions));
    module->has_tried_functions = true;
    const address_range *found = flm_ranges_find(&module->functions, address);
    *start = found ? found->start : 0;
    return FLAME_OK;
}
