/* Telling the interpreter's plumbing from what a Python programmer wants to see, by names. */
#ifndef FLM_NATIVE_PYTHON_PLUMBING_H
#define FLM_NATIVE_PYTHON_PLUMBING_H

#include "primitives/str.h"

/* These take a path. */
bool flm_is_python_binary(flame_str path);
bool flm_is_c_library(flame_str path);

/* A symbol without what compilers add, such as ".cold". It may be NULL. */
flame_str flm_plain_symbol(const char *symbol);

/* These take a plain symbol of the interpreter's binary, or an empty one. */
bool flm_py_is_evaluator(flame_str symbol);
bool flm_py_is_collector(flame_str symbol);
bool flm_py_is_phase(flame_str symbol); /* of the interpreter's life, such as its start */
bool flm_py_is_builtin(flame_str symbol, flame_str caller);

/* For a program that has the interpreter linked in among its own code. */
bool flm_py_may_be_hosts(flame_str symbol);

#endif
