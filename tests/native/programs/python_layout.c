/* Built with one Python's headers, it prints each offset that the reader has wrong. Its input is
 * the start of that Python's _PyRuntime. */
#if __has_include(<Python.h>)
#define Py_BUILD_CORE 1
#include <Python.h>
#include <frameobject.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_object.h>
#include <internal/pycore_runtime.h>
#if PY_MINOR_VERSION >= 11
#include <internal/pycore_dict.h>
#include <internal/pycore_frame.h>
#endif
#if PY_MINOR_VERSION >= 10
#include <internal/pycore_moduleobject.h>
#endif
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe.h>
#endif

#include "../../../lib/native/runtimes/python/layout.c" /* NOLINT(bugprone-suspicious-include) */

static python_layout ours;

static void compare(const char *name, size_t found, size_t expected)
{
    if (found != expected)
        printf("%s is %zu, not %zu\n", name, expected, found);
}

#define EQUAL(field, value) compare(#field, ours.field, (size_t)(value))
#define CHECK(field, type, member) EQUAL(field, offsetof(type, member))

static void check_threads(void)
{
    CHECK(runtime_interpreters, _PyRuntimeState, interpreters.head);
    CHECK(interp_next, PyInterpreterState, next);
    CHECK(gil_holder, struct _gil_runtime_state, last_holder);
    CHECK(gil_locked, struct _gil_runtime_state, locked);
    CHECK(state_next, PyThreadState, next);
    CHECK(state_interp, PyThreadState, interp);
    CHECK(state_pthread, PyThreadState, thread_id);
#if PY_MINOR_VERSION < 11
    CHECK(interp_threads, PyInterpreterState, tstate_head);
    CHECK(interp_threads_made, PyInterpreterState, tstate_next_unique_id);
    CHECK(state_frame, PyThreadState, frame);
#else
    CHECK(interp_threads, PyInterpreterState, threads.head);
    CHECK(interp_threads_made, PyInterpreterState, threads.next_unique_id);
    CHECK(state_tid, PyThreadState, native_thread_id);
#endif
#if PY_MINOR_VERSION < 12
    CHECK(runtime_gil, _PyRuntimeState, ceval.gil);
    CHECK(interp_modules, PyInterpreterState, modules);
#else
    CHECK(interp_gil, PyInterpreterState, ceval.gil);
    CHECK(interp_modules, PyInterpreterState, imports.modules);
#endif
#if PY_MINOR_VERSION >= 13
    CHECK(state_frame, PyThreadState, current_frame);
#elif PY_MINOR_VERSION >= 11
    CHECK(state_frame, PyThreadState, cframe);
    CHECK(cframe_frame, _PyCFrame, current_frame);
    CHECK(cframe_previous, _PyCFrame, previous);
#endif
#ifdef Py_GIL_DISABLED
    EQUAL(is_free_threaded, true);
    compare("the GIL's switch", 0, offsetof(struct _gil_runtime_state, enabled));
#endif
}

static void check_frames(void)
{
    CHECK(code_file, PyCodeObject, co_filename);
    CHECK(code_first_line, PyCodeObject, co_firstlineno);
#if PY_MINOR_VERSION < 10
    CHECK(code_lines, PyCodeObject, co_lnotab);
#else
    CHECK(code_lines, PyCodeObject, co_linetable);
#endif
#if PY_MINOR_VERSION < 11
    CHECK(code_name, PyCodeObject, co_name);
    CHECK(frame_previous, PyFrameObject, f_back);
    CHECK(frame_code, PyFrameObject, f_code);
    CHECK(frame_globals, PyFrameObject, f_globals);
    CHECK(frame_instruction, PyFrameObject, f_lasti);
#else
    CHECK(code_name, PyCodeObject, co_qualname);
    CHECK(code_bytecode, PyCodeObject, co_code_adaptive);
    CHECK(frame_previous, _PyInterpreterFrame, previous);
    CHECK(frame_globals, _PyInterpreterFrame, f_globals);
    CHECK(frame_owner, _PyInterpreterFrame, owner);
#endif
#if PY_MINOR_VERSION >= 13
    CHECK(frame_code, _PyInterpreterFrame, f_executable);
    CHECK(frame_instruction, _PyInterpreterFrame, instr_ptr);
#elif PY_MINOR_VERSION >= 11
    CHECK(frame_code, _PyInterpreterFrame, f_code);
    CHECK(frame_instruction, _PyInterpreterFrame, prev_instr);
#endif
#if defined(Py_GIL_DISABLED) && PY_MINOR_VERSION >= 14
    CHECK(frame_copy, _PyInterpreterFrame, tlbc_index);
    CHECK(code_copies, PyCodeObject, co_tlbc);
#endif
}

static void check_objects(void)
{
    CHECK(object_type, PyObject, ob_type);
    CHECK(object_size, PyVarObject, ob_size);
    CHECK(type_name, PyTypeObject, tp_name);
    CHECK(type_flags, PyTypeObject, tp_flags);
    CHECK(type_basic_size, PyTypeObject, tp_basicsize);
    CHECK(type_dict_offset, PyTypeObject, tp_dictoffset);
    CHECK(str_length, PyASCIIObject, length);
    CHECK(str_state, PyASCIIObject, state);
    EQUAL(str_ascii_data, sizeof(PyASCIIObject));
    EQUAL(str_compact_data, sizeof(PyCompactUnicodeObject));
    CHECK(bytes_data, PyBytesObject, ob_sval);
    CHECK(dict_keys, PyDictObject, ma_keys);
    CHECK(dict_values, PyDictObject, ma_values);

    PyASCIIObject text = {.state = {.kind = 1, .compact = 1, .ascii = 1}};
    uint32_t bits;
    memcpy(&bits, &text.state, sizeof bits);
    compare("a string's state", 0x19U << ours.str_kind_bit, bits);
#if PY_MINOR_VERSION >= 10
    CHECK(module_dict, PyModuleObject, md_dict);
#endif
#if PY_MINOR_VERSION >= 11
    CHECK(type_shared_keys, PyHeapTypeObject, ht_cached_keys);
    CHECK(values_items, PyDictValues, values);
    CHECK(keys_count, PyDictKeysObject, dk_nentries);
    CHECK(keys_indices, PyDictKeysObject, dk_indices);
#endif
#ifdef MANAGED_DICT_OFFSET
    EQUAL(managed_dict, -(MANAGED_DICT_OFFSET));
#endif
}

int main(void)
{
    uint64_t published[PUBLISHED_WORDS];
    if (fread(published, sizeof published, 1, stdin) != 1 ||
        !flm_python_layout(PY_VERSION_HEX, published, &ours))
        return 1;
    check_threads();
    check_frames();
    check_objects();
    puts("checked");
    return 0;
}
#else
int main(void)
{
    return 1;
}
#endif
