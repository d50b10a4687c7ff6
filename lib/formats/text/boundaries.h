/*
 * Where line formats may be cut, to be read on several threads. Given a block that starts where a
 * record does, each returns the offset just after the last record that is surely whole, or 0.
 */
#ifndef FLM_TEXT_BOUNDARIES_H
#define FLM_TEXT_BOUNDARIES_H

#include "common/macros.h"

size_t flm_perf_last_boundary(flame_str text);
size_t flm_dtrace_last_boundary(flame_str text);
size_t flm_bcc_last_boundary(flame_str text);
size_t flm_stap_last_boundary(flame_str text);

#endif
