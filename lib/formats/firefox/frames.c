/* The frames of a thread: a processed profile has tables for them, and a raw one only a string. */
#include "formats/firefox/profile.h"
#include "names/unsymbolized.h"
#include "primitives/words.h"

#include <inttypes.h>

flame_status flm_firefox_check_index(thread_tables tables, int64_t index, size_t count,
                                     const char *what)
{
    if (index >= 0 && (uint64_t)index < count)
        return FLAME_OK;
    return flm_json_fail_at(tables.profile->json, tables.thread->place, FLAME_ERR_FORMAT,
                            "this thread refers to %s %" PRId64 ", but there are %zu", what,
                            index == NO_CELL ? -1 : index, count);
}

static const table_owner *owner_of_strings(thread_tables tables)
{
    return tables.thread->strings.count ? tables.thread : &tables.profile->shared;
}

static flame_str string_at(thread_tables tables, int64_t index)
{
    const table_owner *owner = owner_of_strings(tables);
    return index >= 0 && (uint64_t)index < owner->strings.count ? owner->strings.items[index]
                                                                : STR("");
}

static uint32_t position(int64_t value)
{
    return value > 0 && value < UINT32_MAX ? (uint32_t)value : 0;
}

static const library_list *libraries_of(thread_tables tables)
{
    if (tables.thread->libraries.count)
        return &tables.thread->libraries;
    if (tables.profile->shared.libraries.count)
        return &tables.profile->shared.libraries;
    return &tables.profile->processes.items[tables.thread->home].libraries;
}

static uint32_t kind_of_module(flame_str module)
{
    if (flm_str_starts(module, "[kernel"))
        return FLAME_KIND_KERNEL;
    return module.len ? FLAME_KIND_NATIVE : FLAME_KIND_UNKNOWN;
}

static bool is_address(flame_str name)
{
    return flm_take_prefix(&name, "0x") && flm_all_hex(name);
}

static flame_status name_by_address(thread_tables tables, library home, int64_t address,
                                    byte_buffer *scratch, flame_frame *frame)
{
    frame->address = (uint64_t)address;
    frame->build_id = home.build_id;
    TRY(flm_name_unsymbolized(tables.profile->json->in->ctx, home.path, frame->address, scratch));
    frame->name = flm_buffer_str(scratch);
    return FLAME_OK;
}

/* ---- Processed ---- */

static library library_of(thread_tables tables, int64_t frame, int64_t function)
{
    const library_list *libraries = libraries_of(tables);
    int64_t index = flm_firefox_cell(tables, FRAME_LIBRARY, frame);
    if (index < 0)
        index = flm_firefox_cell(tables, RESOURCE_LIBRARY,
                                 flm_firefox_cell(tables, FUNCTION_RESOURCE, function));
    return index >= 0 && (uint64_t)index < libraries->count
               ? libraries->items[index]
               : (library){.path = STR(""), .build_id = STR("")};
}

static flame_str file_of(thread_tables tables, int64_t function)
{
    int64_t file = flm_firefox_cell(tables, FUNCTION_FILE, function);
    if (file < 0)
        file = flm_firefox_cell(tables, SOURCE_FILE,
                                flm_firefox_cell(tables, FUNCTION_SOURCE, function));
    return string_at(tables, file);
}

static flame_status describe_processed(thread_tables tables, int64_t row, byte_buffer *scratch,
                                       flame_frame *frame)
{
    int64_t function = flm_firefox_cell(tables, FRAME_FUNCTION, row);
    int64_t name = flm_firefox_cell(tables, FUNCTION_NAME, function);
    size_t functions = flm_firefox_owner(tables, FUNCTION_NAME)->columns[FUNCTION_NAME].count;
    TRY(flm_firefox_check_index(tables, function, functions, "function"));
    TRY(flm_firefox_check_index(tables, name, owner_of_strings(tables)->strings.count, "string"));
    library home = library_of(tables, row, function);
    bool is_script = flm_firefox_cell(tables, FUNCTION_IS_JS, function) > 0;
    frame->name = string_at(tables, name);
    frame->module = home.path;
    frame->file = file_of(tables, function);
    frame->start_line = position(flm_firefox_cell(tables, FUNCTION_LINE, function));
    frame->flags = flm_firefox_cell(tables, FRAME_INLINE_DEPTH, row) > 0 ? FLAME_FRAME_INLINED : 0;
    frame->kind = is_script ? FLAME_KIND_JIT : kind_of_module(home.path);
    int64_t address = flm_firefox_cell(tables, FRAME_ADDRESS, row);
    if (home.path.len && address >= 0 && is_address(frame->name))
        return name_by_address(tables, home, address, scratch, frame);
    return FLAME_OK;
}

/* ---- Raw ---- */

/* An address in no library that has a name stays as it is. */
static flame_status describe_address(thread_tables tables, byte_buffer *scratch, flame_frame *frame)
{
    const library_list *libraries = libraries_of(tables);
    int64_t address = (int64_t)flm_hex_value(flm_str_from(frame->name, strlen("0x")));
    TRY(flm_input_work(tables.profile->json->in, libraries->count));
    for (size_t i = 0; i < libraries->count; i++) {
        library home = libraries->items[i];
        int64_t relative;
        if (home.start < 0 || address < home.start || address >= home.end || !home.path.len ||
            home.offset < 0 || __builtin_add_overflow(address - home.start, home.offset, &relative))
            continue;
        frame->module = home.path;
        frame->kind = kind_of_module(home.path);
        return name_by_address(tables, home, relative, scratch, frame);
    }
    return FLAME_OK;
}

/* "url:line:column" or "url:line". False, with the frame unchanged, if it is neither. */
static bool take_script_place(flame_str place, flame_frame *frame)
{
    uint32_t last, before_last;
    flame_str rest = flm_split_place(place, &last);
    flame_str file = flm_split_place(rest, &before_last);
    bool has_url = flm_str_contains(file, "/") || flm_str_is(file, "self-hosted");
    if (rest.len == place.len || (file.len == rest.len && !has_url))
        return false;
    frame->file = file;
    frame->start_line = file.len < rest.len ? before_last : last;
    frame->kind = FLAME_KIND_JIT;
    return true;
}

/* "name (in library) + 12", "name (url:line:column)[source]", or any other text as a label. */
static void describe_text(flame_frame *frame)
{
    flame_str text = frame->name, place;
    flm_take_digits(&text, " + ");
    if (flm_take_suffix(&text, "]") && flm_take_digits(&text, "[").len == 0)
        return;
    if (!flm_take_group(&text, "()", &place) || text.len == 0)
        return;
    if (flm_take_prefix(&place, "in ")) {
        frame->name = text;
        frame->module = place;
        frame->kind = kind_of_module(place);
    } else if (take_script_place(place, frame)) {
        frame->name = text;
    }
}

static flame_status describe_raw(thread_tables tables, int64_t row, byte_buffer *scratch,
                                 flame_frame *frame)
{
    int64_t location = flm_firefox_cell(tables, FRAME_LOCATION, row);
    TRY(flm_firefox_check_index(tables, location, owner_of_strings(tables)->strings.count,
                                "string"));
    frame->name = string_at(tables, location);
    if (is_address(frame->name))
        return describe_address(tables, scratch, frame);
    describe_text(frame);
    return FLAME_OK;
}

flame_status flm_firefox_frame(thread_tables tables, int64_t row, byte_buffer *scratch,
                               flame_frame *out)
{
    *out = (flame_frame){.line = position(flm_firefox_cell(tables, FRAME_LINE, row)),
                         .column = position(flm_firefox_cell(tables, FRAME_COLUMN, row))};
    scratch->count = 0;
    bool is_raw = flm_firefox_owner(tables, FRAME_LOCATION)->columns[FRAME_LOCATION].count > 0;
    TRY(is_raw ? describe_raw(tables, row, scratch, out)
               : describe_processed(tables, row, scratch, out));
    return flm_input_work(tables.profile->json->in,
                          out->name.len + out->module.len + out->file.len);
}
