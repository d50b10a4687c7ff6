/* Python's objects, read from outside. An address may hold anything; what is not found is 0. */
#ifndef FLM_NATIVE_PYTHON_OBJECTS_H
#define FLM_NATIVE_PYTHON_OBJECTS_H

#include "layout.h"
#include "snapshot.h"

enum { PY_WORD = 8 };

typedef enum { PY_CODE, PY_MODULE, PY_BYTES, PY_STR, PY_DICT, PY_KINDS } object_kind;

typedef struct python_heap {
    python_layout layout;
    snapshot memory;
    uint64_t types[PY_KINDS]; /* the last type that was found to be of each kind */
} python_heap;

bool flm_py_is(python_heap *heap, uint64_t object, object_kind kind);

/* Asks for the start of a str or bytes, which is all of most. */
void flm_py_want_text(python_heap *heap, uint64_t object);

/* These replace what `out` holds; a str becomes UTF-8. */
bool flm_py_str(python_heap *heap, uint64_t object, byte_buffer *out);
bool flm_py_bytes(python_heap *heap, uint64_t object, byte_buffer *out);

/* A number that changes when a dict gets another key. */
uint64_t flm_py_dict_stamp(python_heap *heap, uint64_t dict);

/* `key` is ASCII, and shorter than 32 bytes. */
uint64_t flm_py_item(python_heap *heap, uint64_t dict, const char *key);
uint64_t flm_py_attribute(python_heap *heap, uint64_t instance, const char *key);

/* For a dict whose keys are addresses, as ints. */
uint64_t flm_py_item_by_number(python_heap *heap, uint64_t dict, uint64_t key);

#endif
