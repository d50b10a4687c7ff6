/* The names of Java's classes. */
#ifndef FLM_NAMES_JAVA_H
#define FLM_NAMES_JAVA_H

#include "primitives/memory.h"

/* Spells the class at `start` with dots, and without the numbers that differ from run to run. */
void flm_tidy_java_class(byte_buffer *text, size_t start);

#endif
