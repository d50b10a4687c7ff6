#include "runtimes/jvm/layout.h"

#include <errno.h>

/* HotSpot has under a thousand rows in a table, and no struct of ours is near this size. */
enum { MOST_ROWS = 8192, LARGEST_ROW = 128, LARGEST_STRUCT = 4096, LONGEST_NAME = 64 };

typedef struct wanted_field {
    const char *type;
    const char *name; /* empty for the size of the type */
    size_t place;     /* in vm_layout */
    bool is_needed;   /* under this name, or another that has the same place */
} wanted_field;

#define NEEDED(member) offsetof(vm_layout, member), true
#define OPTIONAL(member) offsetof(vm_layout, member), false

static const wanted_field wanted[] = {
    {"Abstract_VM_Version", "_vm_major_version", NEEDED(statics.version)},
    {"CodeCache", "_heaps", OPTIONAL(statics.heaps)},
    {"CodeCache", "_heap", OPTIONAL(statics.only_heap)},
    {"AbstractInterpreter", "_code", NEEDED(statics.interpreter)},
    {"StubRoutines", "_call_stub_return_address", NEEDED(statics.call_stub_return)},
    {"PerfMemory", "_start", OPTIONAL(statics.counters_start)},
    {"PerfMemory", "_top", OPTIONAL(statics.counters_end)},
    {"GrowableArrayBase", "_len", NEEDED(array.length)},
    {"GenericGrowableArray", "_len", NEEDED(array.length)},
    {"GrowableArray<int>", "_data", NEEDED(array.items)},
    {"CodeHeap", "_memory", NEEDED(heap.memory)},
    {"CodeHeap", "_segmap", NEEDED(heap.segment_map)},
    {"CodeHeap", "_log2_segment_size", NEEDED(heap.segment_shift)},
    {"VirtualSpace", "_low", NEEDED(heap.low)},
    {"VirtualSpace", "_low_boundary", NEEDED(heap.low_limit)},
    {"VirtualSpace", "_high_boundary", NEEDED(heap.high_limit)},
    {"HeapBlock", "", NEEDED(block.size)},
    {"HeapBlock::Header", "_used", NEEDED(block.is_used)},
    {"StubQueue", "_stub_buffer", NEEDED(interpreter.start)},
    {"StubQueue", "_buffer_limit", NEEDED(interpreter.length)},
    {"CodeBlob", "_name", NEEDED(blob.name)},
    {"CodeBlob", "_size", NEEDED(blob.size)},
    {"CodeBlob", "_frame_size", NEEDED(blob.frame_words)},
    {"CodeBlob", "_frame_complete_offset", NEEDED(blob.frame_complete)},
    {"CodeBlob", "_code_begin", OPTIONAL(blob.code_address)},
    {"CodeBlob", "_code_offset", OPTIONAL(blob.code_offset)},
    {"CodeBlob", "_data_offset", NEEDED(blob.data_offset)},
    {"CodeBlob", "_mutable_data", OPTIONAL(blob.mutable_data)},
    {"CodeBlob", "_mutable_data_size", OPTIONAL(blob.mutable_size)},
    {"CodeBlob", "_relocation_size", OPTIONAL(blob.relocation_size)},
    {"nmethod", "_method", NEEDED(compiled.method)},
    {"CompiledMethod", "_method", NEEDED(compiled.method)},
    {"nmethod", "_compile_id", NEEDED(compiled.compile_id)},
    {"nmethod", "_stub_offset", NEEDED(compiled.stubs)},
    {"nmethod", "_orig_pc_offset", NEEDED(compiled.original_pc)},
    {"nmethod", "_metadata_offset", OPTIONAL(compiled.metadata)},
    {"nmethod", "_scopes_pcs_offset", NEEDED(compiled.places)},
    {"nmethod", "_dependencies_offset", OPTIONAL(compiled.dependencies)},
    {"CompiledMethod", "_scopes_data_begin", OPTIONAL(compiled.scopes_address)},
    {"nmethod", "_scopes_data_offset", OPTIONAL(compiled.scopes_offset)},
    {"nmethod", "_immutable_data", OPTIONAL(compiled.immutable_data)},
    {"nmethod", "_immutable_data_size", OPTIONAL(compiled.immutable_size)},
    {"PcDesc", "", NEEDED(place.size)},
    {"PcDesc", "_pc_offset", NEEDED(place.pc)},
    {"PcDesc", "_scope_decode_offset", NEEDED(place.scope)},
    {"Method", "_constMethod", NEEDED(method.body)},
    {"ConstMethod", "", NEEDED(body.size)},
    {"ConstMethod", "_constants", NEEDED(body.pool)},
    {"ConstMethod", "_constMethod_size", NEEDED(body.words)},
    {"ConstMethod", "_flags", NEEDED(body.flags)},
    {"ConstMethod", "_flags._flags", NEEDED(body.flags)},
    {"ConstMethod", "_code_size", NEEDED(body.code_size)},
    {"ConstMethod", "_name_index", NEEDED(body.name)},
    {"ConstantPool", "", NEEDED(pool.size)},
    {"ConstantPool", "_pool_holder", NEEDED(pool.holder)},
    {"ConstantPool", "_source_file_name_index", OPTIONAL(pool.file)},
    {"InstanceKlass", "_source_file_name_index", OPTIONAL(klass.file)},
    {"Klass", "_name", NEEDED(klass.name)},
    {"Symbol", "_length", NEEDED(symbol.length)},
    {"Symbol", "_body", NEEDED(symbol.text)},
};

/* ---- The exported variables ---- */

enum {
    FIELDS,
    FIELD_STRIDE,
    FIELD_OWNER,
    FIELD_NAME,
    FIELD_TYPE,
    FIELD_OFFSET,
    FIELD_ADDRESS,
    TYPES,
    TYPE_STRIDE,
    TYPE_NAME,
    TYPE_SIZE,
    EXPORTS
};

static const char *const export_names[EXPORTS] = {
    [FIELDS] = "Structs",
    [FIELD_STRIDE] = "StructEntryArrayStride",
    [FIELD_OWNER] = "StructEntryTypeNameOffset",
    [FIELD_NAME] = "StructEntryFieldNameOffset",
    [FIELD_TYPE] = "StructEntryTypeStringOffset",
    [FIELD_OFFSET] = "StructEntryOffsetOffset",
    [FIELD_ADDRESS] = "StructEntryAddressOffset",
    [TYPES] = "Types",
    [TYPE_STRIDE] = "TypeEntryArrayStride",
    [TYPE_NAME] = "TypeEntryTypeNameOffset",
    [TYPE_SIZE] = "TypeEntrySizeOffset",
};

typedef struct table_reader {
    int32_t pid;
    uint64_t exports[EXPORTS];
    vm_layout *layout;
} table_reader;

/* Their addresses in the file. Those that it lacks stay 0. */
static void find_exports(elf_file *image, uint64_t addresses[EXPORTS])
{
    elf_section table = flm_find_section(image, ".dynsym");
    Elf_Data *symbols = flm_section_data(image, table.handle);
    if (!symbols || !flm_section_data(image, elf_getscn(image->elf, table.header.sh_link)))
        return;
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(symbols, i, &symbol); i++) {
        flame_str name = flm_str(elf_strptr(image->elf, table.header.sh_link, symbol.st_name));
        if (!flm_take_prefix(&name, "gHotSpotVM"))
            continue;
        for (size_t k = 0; k < EXPORTS; k++) {
            if (flm_str_is(name, export_names[k]))
                addresses[k] = symbol.st_value;
        }
    }
}

static layout_outcome read_exports(table_reader *self, const mapped_range *library)
{
    /* A mapping may begin and end with a part of another segment. */
    uint64_t middle = (library->end - library->start) / 2;
    uint64_t middle_in_file;
    if (!flm_module_address(library->module, library->offset + middle, &middle_in_file))
        return LAYOUT_IS_UNKNOWN;
    uint64_t bias = library->start + middle - middle_in_file;
    uint64_t addresses[EXPORTS] = {0};
    find_exports(library->module->image, addresses);
    for (size_t i = 0; i < EXPORTS; i++) {
        if (!addresses[i])
            return LAYOUT_IS_UNKNOWN;
        errno = 0;
        self->exports[i] = flm_jvm_peek_word(self->pid, bias + addresses[i]);
        if (errno == EFAULT)
            return LAYOUT_IS_NOT_THERE;
        if (errno)
            return errno == ESRCH ? LAYOUT_IS_GONE : LAYOUT_IS_FORBIDDEN;
    }
    return LAYOUT_IS_READ;
}

/* ---- The tables ---- */

static uint64_t cell(const table_reader *self, flame_str row, int column)
{
    return flm_jvm_field(row, (vm_field){self->exports[column], sizeof(uint64_t)});
}

static flame_str text_cell(const table_reader *self, flame_str row, int column,
                           char room[LONGEST_NAME])
{
    return flm_jvm_peek_text(self->pid, cell(self, row, column), room, LONGEST_NAME);
}

static uint8_t bytes_of(flame_str type)
{
    static const char *const halves[] = {"u2", "int16_t", "uint16_t", "unsigned short"};
    static const char *const wholes[] = {"u4", "int", "int32_t", "uint32_t", "uint"};
    if (flm_str_is(type, "bool"))
        return sizeof(bool);
    if (flm_str_is_any(type, halves, COUNT_OF(halves)))
        return sizeof(uint16_t);
    return flm_str_is_any(type, wholes, COUNT_OF(wholes)) ? sizeof(uint32_t) : sizeof(uint64_t);
}

static vm_field *place_of(vm_layout *layout, const wanted_field *field)
{
    return (vm_field *)(void *)((char *)layout + field->place);
}

/* NULL if it is of no interest. */
static vm_field *find_place(vm_layout *layout, flame_str type, flame_str name)
{
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        if (flm_str_is(type, wanted[i].type) && flm_str_is(name, wanted[i].name))
            return place_of(layout, &wanted[i]);
    }
    return NULL;
}

static void take_field(const table_reader *self, flame_str row, flame_str owner)
{
    char room[LONGEST_NAME];
    flame_str name = text_cell(self, row, FIELD_NAME, room);
    vm_field *field = name.len ? find_place(self->layout, owner, name) : NULL;
    uint64_t offset = cell(self, row, FIELD_OFFSET);
    if (!field || offset > LARGEST_STRUCT)
        return;
    uint64_t address = cell(self, row, FIELD_ADDRESS);
    field->offset = address ? address : offset;
    field->bytes = bytes_of(text_cell(self, row, FIELD_TYPE, room));
}

static void take_size(const table_reader *self, flame_str row, flame_str type)
{
    vm_field *field = find_place(self->layout, type, STR(""));
    uint64_t size = cell(self, row, TYPE_SIZE);
    if (field && size && size <= LARGEST_STRUCT)
        *field = (vm_field){size, sizeof size};
}

/* Returns how many rows it has. */
static size_t read_table(const table_reader *self, int table, int stride, int type_column,
                         void (*take)(const table_reader *self, flame_str row, flame_str type))
{
    char bytes[LARGEST_ROW];
    char room[LONGEST_NAME];
    size_t row_bytes = flm_min_size(self->exports[stride], sizeof bytes);
    size_t count = 0;
    for (; count < MOST_ROWS; count++) {
        uint64_t address = self->exports[table] + count * row_bytes;
        flame_str row = {bytes, flm_read_memory(self->pid, address, bytes, row_bytes)};
        flame_str type = text_cell(self, row, type_column, room);
        if (!type.len)
            break;
        take(self, row, type);
    }
    return count;
}

static bool is_complete(vm_layout *layout)
{
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        if (wanted[i].is_needed && !place_of(layout, &wanted[i])->bytes)
            return false;
    }
    return (layout->statics.heaps.bytes || layout->statics.only_heap.bytes) &&
           (layout->blob.code_address.bytes || layout->blob.code_offset.bytes);
}

layout_outcome flm_jvm_read_layout(int32_t pid, const mapped_range *library, vm_layout *out)
{
    *out = (vm_layout){0};
    table_reader self = {.pid = pid, .layout = out};
    layout_outcome outcome = read_exports(&self, library);
    if (outcome != LAYOUT_IS_READ)
        return outcome;
    /* The strides are set as the library starts, after the tables have been filled in. */
    if (!read_table(&self, FIELDS, FIELD_STRIDE, FIELD_OWNER, take_field) ||
        !read_table(&self, TYPES, TYPE_STRIDE, TYPE_NAME, take_size))
        return LAYOUT_IS_NOT_THERE;
    if (is_complete(out))
        return LAYOUT_IS_READ;
    return flm_jvm_peek_word(pid, self.exports[TYPES]) ? LAYOUT_IS_UNKNOWN : LAYOUT_IS_GONE;
}
