/* Where each version of CPython keeps what a sample needs. All are 64-bit builds. */
#ifndef FLM_NATIVE_PYTHON_LAYOUT_H
#define FLM_NATIVE_PYTHON_LAYOUT_H

#include <stdbool.h>
#include <stdint.h>

enum { OLDEST_PYTHON = 9, NEWEST_PYTHON = 15 }; /* minor versions */

/* Offsets in bytes, each in the struct that starts its name. What a version lacks is 0. */
typedef struct python_layout {
    uint32_t minor;
    bool is_free_threaded;
    uint32_t runtime_interpreters, runtime_gil;
    uint32_t interp_next, interp_threads, interp_threads_made, interp_modules, interp_gil;
    uint32_t gil_holder, gil_locked;
    uint32_t state_next, state_interp, state_pthread, state_tid;
    uint32_t state_frame; /* in 3.11 and 3.12 it leads to a cframe */
    uint32_t cframe_frame, cframe_previous;
    uint32_t frame_previous, frame_code, frame_globals, frame_instruction, frame_owner;
    uint32_t code_name, code_file, code_lines, code_first_line, code_bytecode;
    uint32_t frame_copy, code_copies; /* without a GIL, each thread runs a copy of the bytecode */
    uint32_t object_type, object_size;
    uint32_t type_name, type_flags, type_basic_size, type_dict_offset, type_shared_keys;
    uint32_t str_length, str_state, str_ascii_data, str_compact_data;
    uint32_t str_kind_bit; /* in the state, where the bits "compact" and "ascii" follow it */
    uint32_t bytes_data, module_dict, dict_keys, dict_values, values_items;
    uint32_t keys_count, keys_indices;
    uint32_t managed_dict; /* before the object */
} python_layout;

/* How many words at the start of _PyRuntime hold the offsets that 3.13 and later publish. */
enum { PUBLISHED_WORDS = 96 };

/* `version` is as PY_VERSION_HEX. False for one that is not known. */
bool flm_python_layout(uint32_t version, const uint64_t published[PUBLISHED_WORDS],
                       python_layout *out);

#endif
