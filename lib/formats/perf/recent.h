/* The headers of recent samples. Most that follow differ from one of them only in some digits. */
#ifndef FLM_PERF_RECENT_H
#define FLM_PERF_RECENT_H

#include "formats/perf/lines.h"
#include "tree/tree.h"

enum { RECENT_HEADER_BITS = 5, RECENT_HEADER_BYTES = 96 };

typedef struct recent_header {
    uint8_t len, time_at, time_len, period_at, period_len;
    uint8_t variant;     /* of its frames' lines */
    flame_frame_id root; /* or FLAME_NONE */
    /* A line matches if each byte is from `least` up to `least + spread`. */
    uint8_t least[RECENT_HEADER_BYTES], spread[RECENT_HEADER_BYTES];
} recent_header;

/* Zero-initialise it. */
typedef struct recent_headers {
    recent_header slots[1 << RECENT_HEADER_BITS];
} recent_headers;

/* A header with the same meaning as `line`, but for its time and period; or NULL. */
const recent_header *flm_recent_find(const recent_headers *recent, flame_str line);

/* Notes the header parsed from `line`, if it is of a usual kind. The caller then fills in `root`
 * and `variant`; else this returns NULL. */
recent_header *flm_recent_add(recent_headers *recent, flame_str line, const perf_header *header,
                              bool ids_matter);

#endif
