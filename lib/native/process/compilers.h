/* Telling which file a compiler works on. No other argument of a command goes into a profile. */
#ifndef FLM_NATIVE_COMPILERS_H
#define FLM_NATIVE_COMPILERS_H

#include "primitives/str.h"

enum { SOURCE_FILE_SIZE = 128 };

/* If a live process of this name is a compiler, gives its source file, or the end of a long path.
 */
bool flm_find_source_file(int32_t pid, flame_str name, char out[SOURCE_FILE_SIZE]);

#endif
