/*
 * .gopclntab has a header, a sorted index of functions, a record for each, and lists of values that
 * change along a function's code: its frame's size, its file and line, and its inlined call.
 */
#include "symbols/go.h"

#define MAGIC_1_18 0xFFFFFFF0U
#define MAGIC_1_20 0xFFFFFFF1U

/* The header's words, which follow its first eight bytes. */
enum { FUNCTION_COUNT, FILE_COUNT, TEXT_START, NAMES, UNITS, FILES, VALUES, INDEX, HEADER_WORDS };

/* A function's record, and an inlined call's, in fields of four bytes. */
enum {
    ENTRY,
    NAME,
    FRAME_SIZES = 4,
    FILE_NUMBERS,
    LINES,
    LIST_COUNT,
    UNIT,
    START_LINE,
    FLAGS,
    LISTS
};
enum { CALL_NAME = 1, CALL_SITE, CALL_START_LINE, CALL_FIELDS };
enum { FIELD_BYTES = 4, INLINED_LIST = 2, INLINED_DATA = 3, DEEPEST_INLINING = 256 };

/* The words of the runtime's description of a module. The last few vary with the release. */
enum { MODULE_TEXT = 22, MODULE_RODATA_FIRST = 37, MODULE_RODATA_LAST = 44 };

typedef struct go_table {
    elf_file *file;
    flame_str bytes; /* fetched as they are read */
    uint64_t header[HEADER_WORDS];
    uint8_t instruction_bytes, word_bytes;
    bool has_start_lines;
    uint64_t function_data; /* the address that a function's data count from, or 0 */
} go_table;

/* What lies outside `bytes` reads as 0. */
static uint64_t number_at(const go_table *table, flame_str bytes, uint64_t offset, size_t size)
{
    uint64_t value = 0;
    if (offset < bytes.len && size <= bytes.len - offset &&
        flm_elf_fetch(table->file, bytes.data + offset, size))
        memcpy(&value, bytes.data + offset, size);
    return value;
}

static uint32_t field(const go_table *table, uint64_t record, uint64_t index)
{
    return (uint32_t)number_at(table, table->bytes, record + FIELD_BYTES * index, FIELD_BYTES);
}

static const char *text_at(const go_table *table, uint64_t offset)
{
    const char *text = offset < table->bytes.len ? table->bytes.data + offset : NULL;
    return text && flm_elf_fetch_text(table->file, text) && *text ? text : NULL;
}

/* From an address to the end of the file. */
static flame_str bytes_from(const code_module *module, uint64_t address)
{
    flame_str all = {module->image->bytes, module->image->size};
    for (size_t i = 0; i < module->segments.count; i++) {
        const file_segment *segment = &module->segments.items[i];
        uint64_t offset = segment->offset + (address - segment->address);
        if (address - segment->address < segment->size && offset < all.len)
            return flm_str_from(all, (size_t)offset);
    }
    return STR("");
}

/* ---- Finding the tables ---- */

static bool read_header(go_table *table, flame_str bytes)
{
    uint64_t start = number_at(table, bytes, 0, sizeof start);
    uint32_t magic = (uint32_t)start;
    table->bytes = bytes;
    table->instruction_bytes = (uint8_t)(start >> 48);
    table->word_bytes = (uint8_t)(start >> 56);
    table->has_start_lines = magic == MAGIC_1_20;
    if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || (uint16_t)(start >> 32) ||
        (table->word_bytes != 4 && table->word_bytes != 8))
        return false;
    for (size_t i = 0; i < HEADER_WORDS; i++)
        table->header[i] =
            number_at(table, bytes, sizeof start + i * table->word_bytes, table->word_bytes);
    return table->header[INDEX] < bytes.len &&
           table->header[FUNCTION_COUNT] < (bytes.len - table->header[INDEX]) / FIELD_BYTES / 2;
}

/* A foreign linker may merge the table into another section. Returns its address, or 0. */
static uint64_t find_table(go_table *table, const code_module *module)
{
    static const char *const names[] = {".gopclntab", ".data.rel.ro.gopclntab", ".data.rel.ro"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        GElf_Shdr section = flm_find_section(table->file, names[i]).header;
        flame_str bytes = bytes_from(module, section.sh_addr);
        bytes.len = flm_min_size(section.sh_size, bytes.len);
        for (size_t at = 0; at < bytes.len; at += FIELD_BYTES) {
            if (read_header(table, flm_str_from(bytes, at)))
                return section.sh_addr + at;
        }
    }
    return 0;
}

static uint64_t word_of(const go_table *table, flame_str bytes, size_t index)
{
    return number_at(table, bytes, index * table->word_bytes, table->word_bytes);
}

/* The description starts with the addresses of the table and of its names. */
static flame_str find_description(const go_table *table, uint64_t address)
{
    flame_str bytes = flm_section_bytes(table->file, ".go.module");
    if (!bytes.len)
        bytes = flm_section_bytes(table->file, ".noptrdata");
    for (size_t i = 0; i < bytes.len / table->word_bytes; i++) {
        if (word_of(table, bytes, i) == address &&
            word_of(table, bytes, i + 1) == address + table->header[NAMES])
            return flm_str_from(bytes, i * table->word_bytes);
    }
    return STR("");
}

static void read_description(go_table *table, flame_str description)
{
    GElf_Shdr constants = flm_find_section(table->file, ".rodata").header;
    if (!table->header[TEXT_START])
        table->header[TEXT_START] = word_of(table, description, MODULE_TEXT);
    /* The address of the functions' data follows that of the constants, and that of the types. */
    for (size_t i = MODULE_RODATA_FIRST + 2; table->has_start_lines && i <= MODULE_RODATA_LAST;
         i++) {
        if (!table->function_data && word_of(table, description, i) == constants.sh_addr)
            table->function_data = word_of(table, description, i + 1);
    }
}

flame_status flm_load_go_table(module_set *set, code_module *module)
{
    go_table table = {.file = module->image};
    if (module->go_table || !flm_has_section(module->image, ".go.buildinfo"))
        return FLAME_OK;
    uint64_t address = find_table(&table, module);
    if (address)
        read_description(&table, find_description(&table, address));
    if (!address || !table.header[TEXT_START])
        return FLAME_OK;
    module->go_table = flm_alloc(set->ctx, 1, sizeof table);
    if (!module->go_table)
        return FLAME_ERR_MEMORY;
    *module->go_table = table;
    return FLAME_OK;
}

void flm_go_table_free(const flame_context *ctx, go_table *table)
{
    flm_free(ctx, table, 1, sizeof *table);
}

/* ---- Functions ---- */

/* The index has one more entry than functions, for the end of the last. */
static uint64_t start_of(const go_table *table, uint64_t function)
{
    return table->header[TEXT_START] + field(table, table->header[INDEX], 2 * function);
}

static uint64_t record_of(const go_table *table, uint64_t function)
{
    return table->header[INDEX] + field(table, table->header[INDEX], 2 * function + 1);
}

static const char *name_at(const go_table *table, uint32_t offset)
{
    return text_at(table, table->header[NAMES] + offset);
}

flame_status flm_add_go_symbols(module_set *set, code_module *module)
{
    const go_table *table = module->go_table;
    for (uint64_t i = 0; table && i < table->header[FUNCTION_COUNT]; i++) {
        const char *name = name_at(table, field(table, record_of(table, i), NAME));
        if (name)
            TRY(flm_add_symbol(set, &module->table, (table_symbol){name, STB_GLOBAL, true},
                               start_of(table, i), start_of(table, i + 1)));
    }
    return FLAME_OK;
}

typedef struct go_place {
    const go_table *table;
    uint64_t record, distance; /* from the function's start */
} go_place;

static bool find_place(const go_table *table, uint64_t address, go_place *out)
{
    if (!table)
        return false;
    uint64_t low = 0, high = table->header[FUNCTION_COUNT];
    if (address < start_of(table, low) || address >= start_of(table, high))
        return false;
    while (high - low > 1) {
        uint64_t middle = low + (high - low) / 2;
        if (start_of(table, middle) <= address)
            low = middle;
        else
            high = middle;
    }
    *out = (go_place){table, record_of(table, low), address - start_of(table, low)};
    return true;
}

static uint32_t take_varint(const go_table *table, uint64_t *offset)
{
    uint32_t value = 0, byte = 0x80;
    for (int shift = 0; shift < 32 && (byte & 0x80); shift += 7) {
        byte = (uint32_t)number_at(table, table->bytes, *offset, 1);
        value |= (byte & 0x7F) << shift;
        ++*offset;
    }
    return value;
}

/* A list has pairs: a change of the value, and for how many instructions it holds. -1 if none. */
static int32_t value_at(go_place place, uint32_t list_field)
{
    const go_table *table = place.table;
    uint32_t list = field(table, place.record, list_field), value = UINT32_MAX;
    uint64_t first = table->header[VALUES] + list, end = 0;
    for (uint64_t offset = first; list;) {
        bool is_first = offset == first;
        uint32_t change = take_varint(table, &offset);
        if (!change && !is_first)
            break;
        value += change & 1 ? ~(change >> 1) : change >> 1;
        end += (uint64_t)take_varint(table, &offset) * table->instruction_bytes;
        if (place.distance < end)
            return (int32_t)value;
    }
    return -1;
}

bool flm_go_frame_size(const code_module *module, uint64_t address, int32_t *size)
{
    go_place place;
    *size = find_place(module->go_table, address, &place) ? value_at(place, FRAME_SIZES) : -1;
    return *size >= 0;
}

static source_call locate(go_place place, uint32_t name, uint32_t start_line)
{
    const go_table *table = place.table;
    source_call call = {.name = name_at(table, name), .start_line = start_line};
    int32_t number = value_at(place, FILE_NUMBERS), line = value_at(place, LINES);
    if (number < 0 || line < 0)
        return call;
    uint64_t index = (uint64_t)field(table, place.record, UNIT) + (uint32_t)number;
    call.file = text_at(table, table->header[FILES] + field(table, table->header[UNITS], index));
    call.line = (uint32_t)line;
    return call;
}

static flame_str inlined_calls_of(const code_module *module, go_place place)
{
    const go_table *table = place.table;
    uint32_t lists = field(table, place.record, LIST_COUNT);
    uint32_t data_count = field(table, place.record, FLAGS) >> 24;
    uint32_t offset = field(table, place.record, (uint64_t)LISTS + lists + INLINED_DATA);
    if (!table->function_data || lists <= INLINED_LIST || data_count <= INLINED_DATA ||
        offset == UINT32_MAX)
        return STR("");
    return bytes_from(module, table->function_data + offset);
}

flame_status flm_go_calls(module_set *set, const code_module *module, uint64_t address,
                          call_list *out)
{
    const go_table *table = module->go_table;
    go_place place;
    if (!find_place(table, address, &place))
        return FLAME_OK;
    flame_str inlined = inlined_calls_of(module, place);
    while (inlined.len && out->count < DEEPEST_INLINING) {
        int32_t index = value_at(place, LISTS + INLINED_LIST);
        if (index < 0)
            break;
        uint32_t call[CALL_FIELDS];
        for (size_t i = 0; i < CALL_FIELDS; i++)
            call[i] = (uint32_t)number_at(
                table, inlined, sizeof call * (uint32_t)index + FIELD_BYTES * i, FIELD_BYTES);
        TRY(VECTOR_PUSH(set->ctx, out, locate(place, call[CALL_NAME], call[CALL_START_LINE])));
        place.distance = call[CALL_SITE];
    }
    uint32_t start_line = table->has_start_lines ? field(table, place.record, START_LINE) : 0;
    source_call function = locate(place, field(table, place.record, NAME), start_line);
    if (!set->is_live) /* perf shows the symbol, such as "runtime.memmove.abi0" */
        function.name = NULL;
    return VECTOR_PUSH(set->ctx, out, function);
}
