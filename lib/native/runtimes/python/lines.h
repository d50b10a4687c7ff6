/* From an instruction to its line, by a code object's table. */
#ifndef FLM_NATIVE_PYTHON_LINES_H
#define FLM_NATIVE_PYTHON_LINES_H

#include "primitives/str.h"

/* `offset` is in bytes of bytecode. 0 if the instruction has no line. */
uint32_t flm_python_line(uint32_t minor, flame_str table, uint32_t first_line, uint64_t offset);

#endif
