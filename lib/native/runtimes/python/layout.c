/* tests/native/programs/python_layout.c checks these numbers against each version's headers. */
#include "layout.h"

#include <stddef.h>
#include <string.h>

enum { WORD = 8, FIRST_TO_PUBLISH = 13, VERSIONS_THAT_PUBLISH = 3 };

typedef struct field_row {
    size_t field;
    uint16_t by_version[FIRST_TO_PUBLISH - OLDEST_PYTHON];
    uint8_t published_at[VERSIONS_THAT_PUBLISH]; /* the index of a word, or 0 */
} field_row;

#define AT(name) offsetof(python_layout, name)

/* The offsets in 3.9 to 3.12, and where 3.13 to 3.15 publish theirs. */
static const field_row rows[] = {
    {AT(runtime_interpreters), {32, 32, 40, 40}, {5, 5, 5}},
    {AT(runtime_gil), {352, 352, 360, 0}, {0}},
    {AT(interp_next), {0, 0, 0, 0}, {8, 8, 8}},
    {AT(interp_threads), {8, 8, 16, 72}, {9, 9, 9}},
    {AT(interp_threads_made), {3496, 3448, 8, 64}, {0}},
    {AT(interp_modules), {856, 856, 888, 944}, {11, 12, 12}},
    {AT(interp_gil), {0, 0, 0, 384}, {14, 15, 15}},
    {AT(gil_holder), {8, 8, 8, 8}, {18, 19, 19}},
    {AT(gil_locked), {16, 16, 16, 16}, {17, 18, 18}},
    {AT(state_next), {8, 8, 8, 8}, {21, 24, 24}},
    {AT(state_interp), {16, 16, 16, 16}, {22, 25, 25}},
    {AT(state_frame), {24, 24, 56, 56}, {23, 26, 26}},
    {AT(state_pthread), {176, 176, 152, 136}, {24, 27, 30}},
    {AT(state_tid), {0, 0, 160, 144}, {25, 28, 31}},
    {AT(cframe_frame), {0, 0, 8, 0}, {0}},
    {AT(cframe_previous), {0, 0, 16, 8}, {0}},
    {AT(frame_previous), {24, 24, 48, 8}, {29, 32, 40}},
    {AT(frame_code), {32, 32, 32, 0}, {30, 33, 41}},
    {AT(frame_globals), {48, 48, 8, 24}, {0}},
    {AT(frame_instruction), {104, 96, 56, 56}, {31, 34, 42}},
    {AT(frame_owner), {0, 0, 69, 70}, {33, 36, 44}},
    {AT(frame_copy), {0}, {0, 38, 46}},
    {AT(code_file), {104, 104, 112, 112}, {35, 40, 48}},
    {AT(code_name), {112, 112, 128, 128}, {37, 42, 50}},
    {AT(code_lines), {120, 120, 136, 136}, {38, 43, 51}},
    {AT(code_first_line), {40, 40, 72, 68}, {39, 44, 52}},
    {AT(code_bytecode), {0, 0, 184, 192}, {43, 48, 56}},
    {AT(code_copies), {0}, {0, 49, 57}},
    {AT(object_type), {8, 8, 8, 8}, {45, 51, 59}},
    {AT(type_name), {24, 24, 24, 24}, {47, 53, 61}},
    {AT(type_flags), {168, 168, 168, 168}, {49, 55, 63}},
    {AT(type_shared_keys), {0, 0, 872, 880}, {0, 0, 67}},
    {AT(dict_keys), {32, 32, 32, 32}, {57, 67, 79}},
    {AT(dict_values), {40, 40, 40, 40}, {58, 68, 80}},
    {AT(object_size), {16, 16, 16, 16}, {65, 75, 87}},
    {AT(bytes_data), {32, 32, 32, 32}, {66, 76, 88}},
    {AT(str_state), {32, 32, 32, 32}, {68, 78, 90}},
    {AT(str_length), {16, 16, 16, 16}, {69, 79, 91}},
    {AT(str_ascii_data), {48, 48, 48, 40}, {70, 80, 92}},
};

/* These lie at a fixed distance from a field that is known by now. */
static void derive(python_layout *layout)
{
    uint32_t minor = layout->minor;
    layout->module_dict = layout->object_type + WORD;
    layout->type_basic_size = layout->type_name + WORD;
    layout->type_dict_offset = layout->type_flags + 15 * WORD;
    layout->str_compact_data = layout->str_ascii_data + (minor < 12 ? 3U : 2U) * WORD;
    layout->str_kind_bit = layout->is_free_threaded && minor >= 14 ? 8 : 2;
    layout->keys_count = minor < 11 ? 32 : 24;
    layout->keys_indices = layout->keys_count + WORD;
    if (minor >= 11)
        layout->managed_dict = (layout->is_free_threaded ? 1U : 3U) * WORD;
    if (minor < FIRST_TO_PUBLISH)
        return;
    layout->interp_threads_made = layout->interp_threads - WORD;
    layout->frame_globals = layout->frame_previous + 2 * WORD;
    layout->values_items = WORD;
    if (!layout->type_shared_keys)
        layout->type_shared_keys = layout->type_flags + 89 * WORD;
}

static bool take_published(const uint64_t published[PUBLISHED_WORDS], python_layout *out)
{
    enum { FREE_THREADED_AT = 2, LARGEST_OFFSET = 1 << 20 };
    if (memcmp(published, "xdebugpy", WORD) != 0)
        return false;
    out->is_free_threaded = published[FREE_THREADED_AT];
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        size_t index = rows[i].published_at[out->minor - FIRST_TO_PUBLISH];
        uint32_t offset = index ? (uint32_t)published[index] : 0;
        if (offset > LARGEST_OFFSET)
            return false;
        memcpy((char *)out + rows[i].field, &offset, sizeof offset);
    }
    /* They count from the interpreter that owns the GIL, which others may share. */
    uint32_t own_gil = (uint32_t)published[out->minor == 13 ? 15 : 16];
    out->gil_holder -= own_gil;
    out->gil_locked -= own_gil;
    /* Had the published words moved, these last ones would not fit together. */
    return out->str_length == out->object_type + WORD && out->object_size == out->str_length;
}

bool flm_python_layout(uint32_t version, const uint64_t published[PUBLISHED_WORDS],
                       python_layout *out)
{
    enum { RELEASE_CANDIDATE = 0xC }; /* until then the structs still change */
    *out = (python_layout){.minor = version >> 16 & 0xFF};
    if (version >> 24 != 3 || out->minor < OLDEST_PYTHON || out->minor > NEWEST_PYTHON ||
        (version >> 4 & 0xF) < RELEASE_CANDIDATE)
        return false;
    if (out->minor >= FIRST_TO_PUBLISH && !take_published(published, out))
        return false;
    for (size_t i = 0; out->minor < FIRST_TO_PUBLISH && i < sizeof rows / sizeof *rows; i++) {
        uint32_t offset = rows[i].by_version[out->minor - OLDEST_PYTHON];
        memcpy((char *)out + rows[i].field, &offset, sizeof offset);
    }
    derive(out);
    return true;
}
