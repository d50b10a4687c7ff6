/* The first line of a sample of `perf script`, with any choice of fields. */
#ifndef FLM_PERF_HEADER_H
#define FLM_PERF_HEADER_H

#include "common/str.h"

/* Where no punctuation tells one number from another, the widths of perf's columns do. */
enum { ADDRESS_WIDTH = 16, PERIOD_WIDTH = 10, TID_WIDTH = 5 };

/* "comm pid/tid [cpu] time: period event: frame". What is absent is empty. */
typedef struct perf_header {
    flame_str comm, pid, tid, time, period, event;
    flame_str frame;  /* the one frame of a sample without a call chain */
    flame_str record; /* "PERF_RECORD_..." and what follows, if this is no sample */
} perf_header;

/* False if the line has no time, which only a header has. */
bool flm_perf_timed_header(flame_str line, perf_header *header);

/* Any other line reads as some header, so the caller must judge the result. */
void flm_perf_untimed_header(flame_str line, perf_header *header);

#endif
