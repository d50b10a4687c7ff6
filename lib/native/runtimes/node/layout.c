/* Node.js exports a constant for each offset and type in V8, as "v8dbg_class_Script__name__Object".
 */
#include "runtimes/node/v8.h"

#include <stddef.h>

typedef struct constant {
    const char *prefix; /* what follows is the field's type, whose spelling changes */
    size_t offset;
    bool is_needed;
} constant;

#define NEEDED(field, prefix)                                                                      \
    {                                                                                              \
        "v8dbg_" prefix, offsetof(v8_layout, field), true                                          \
    }
#define OPTIONAL(field, prefix)                                                                    \
    {                                                                                              \
        "v8dbg_" prefix, offsetof(v8_layout, field), false                                         \
    }

static const constant constants[] = {
    {"_ZN2v88internal7Version6major_E", offsetof(v8_layout, major), true},
    {"_ZN2v88internal7Version6minor_E", offsetof(v8_layout, minor), false},
    NEEDED(tagged_size, "TaggedSize"),
    NEEDED(map_type, "class_Map__instance_type__"),
    NEEDED(frame_context, "off_fp_context"),
    NEEDED(frame_function, "off_fp_function"),
    NEEDED(frame_bytecode, "off_fp_bytecode_array"),
    OPTIONAL(regexp_frame, "frametype_IrregexpFrame"),
    OPTIONAL(wasm_frame, "frametype_WasmFrame"),
    NEEDED(function_shared, "class_JSFunction__shared__"),
    NEEDED(function_context, "class_JSFunction__context__"),
    NEEDED(shared_name, "class_SharedFunctionInfo__name_or_scope_info__"),
    NEEDED(shared_script, "class_SharedFunctionInfo__script__"),
    NEEDED(shared_script, "class_SharedFunctionInfo__script_or_debug_info__"),
    NEEDED(script_name, "class_Script__name__"),
    NEEDED(script_source, "class_Script__source__"),
    NEEDED(scope_locals_index, "scopeinfo_idx_ncontextlocals"),
    NEEDED(scope_variables_index, "scopeinfo_idx_first_vars"),
    OPTIONAL(stream_start, "class_InstructionStream__instruction_start__"),
    OPTIONAL(code_size, "class_Code__instruction_size__"),
    OPTIONAL(code_deopt, "class_Code__deoptimization_data__"),
    OPTIONAL(code_positions, "class_Code__source_position_table__"),
    OPTIONAL(deopt_shared_index, "DeoptimizationDataSharedFunctionInfoIndex"),
    OPTIONAL(deopt_shared_index, "DeoptimizationDataWrappedSharedFunctionInfoIndex"),
    OPTIONAL(deopt_serial_index, "DeoptimizationDataOptimizationIdIndex"),
    OPTIONAL(deopt_literals_index, "DeoptimizationDataLiteralArrayIndex"),
    OPTIONAL(deopt_inlining_index, "DeoptimizationDataInliningPositionsIndex"),
    NEEDED(shared_type, "type_SharedFunctionInfo__"),
    OPTIONAL(wrapper_type, "type_SharedFunctionInfoWrapper__"),
    NEEDED(script_type, "type_Script__"),
    NEEDED(scope_type, "type_ScopeInfo__"),
    OPTIONAL(debug_info_type, "type_DebugInfo__"),
    OPTIONAL(stream_type, "type_InstructionStream__"),
    OPTIONAL(code_type, "type_Code__"),
    OPTIONAL(array_type, "type_FixedArray__"),
    OPTIONAL(protected_array_type, "type_ProtectedFixedArray__"),
};

static int32_t *field_of(v8_layout *layout, const constant *wanted)
{
    return (int32_t *)(void *)((char *)layout + wanted->offset);
}

static bool is_named(flame_str symbol, const constant *wanted)
{
    bool has_type = flm_str_ends(flm_str(wanted->prefix), "__");
    return has_type ? flm_str_starts(symbol, wanted->prefix) : flm_str_is(symbol, wanted->prefix);
}

static int32_t value_of(elf_file *file, const GElf_Sym *symbol)
{
    GElf_Shdr home;
    int32_t value = 0;
    if (!gelf_getshdr(elf_getscn(file->elf, symbol->st_shndx), &home) || home.sh_type == SHT_NOBITS)
        return 0;
    uint64_t offset = symbol->st_value - home.sh_addr + home.sh_offset;
    if (offset < file->size - sizeof value &&
        flm_elf_fetch(file, file->bytes + offset, sizeof value))
        memcpy(&value, file->bytes + offset, sizeof value);
    return value;
}

static void read_constants(elf_file *file, v8_layout *out)
{
    elf_section section = flm_find_section(file, ".dynsym");
    Elf_Data *symbols = flm_section_data(file, section.handle);
    if (!symbols || !flm_section_data(file, elf_getscn(file->elf, section.header.sh_link)))
        return;
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(symbols, i, &symbol); i++) {
        if (GELF_ST_TYPE(symbol.st_info) != STT_OBJECT || symbol.st_size != sizeof(int32_t))
            continue;
        const char *name = elf_strptr(file->elf, section.header.sh_link, symbol.st_name);
        for (size_t k = 0; name && k < COUNT_OF(constants); k++) {
            if (is_named(flm_str(name), &constants[k]))
                *field_of(out, &constants[k]) = value_of(file, &symbol);
        }
    }
}

/* Nothing publishes the format, and a wrong guess would put time under the wrong function. */
static position_format position_format_of(const v8_layout *layout)
{
    if (layout->major < 13 || (layout->major == 13 && layout->minor <= 6))
        return POSITIONS_SIGNED;
    return layout->major == 14 && layout->minor == 6 ? POSITIONS_FLAGGED : POSITIONS_UNKNOWN;
}

bool flm_node_layout(elf_file *file, v8_layout *out)
{
    enum { OLDEST_V8 = 10 };
    /* Node.js 20 does not publish the first, nor do later versions the other two. */
    *out =
        (v8_layout){.code_size = 7 * V8_WORD, .code_deopt = V8_WORD, .code_positions = 2 * V8_WORD};
    read_constants(file, out);
    for (size_t i = 0; i < COUNT_OF(constants); i++) {
        if (constants[i].is_needed && !*field_of(out, &constants[i]))
            return false;
    }
    out->positions = position_format_of(out);
    return out->major >= OLDEST_V8 && out->tagged_size == V8_WORD;
}
