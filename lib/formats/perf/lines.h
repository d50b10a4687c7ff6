/* The lines that `perf script` prints, with any choice of fields. */
#ifndef FLM_PERF_LINES_H
#define FLM_PERF_LINES_H

#include "names/perf.h"
#include "primitives/str.h"

/* Where no punctuation tells one number from another, the widths of perf's columns do. */
enum { ADDRESS_WIDTH = 16, PERIOD_WIDTH = 10, TID_WIDTH = 5 };

/* "comm pid/tid [cpu] time: period event: frame". What is absent is empty. */
typedef struct perf_header {
    flame_str comm, pid, tid, cpu, time, period, event;
    flame_str frame;  /* the one frame of a sample without a call chain */
    flame_str record; /* "PERF_RECORD_..." or "DEFERRED" and what follows, if this is no sample */
} perf_header;

/* False if the line has no time, which only a header has. */
bool flm_perf_timed_header(flame_str line, perf_header *header);

/* Any other line reads as some header, so the caller must judge the result. */
void flm_perf_untimed_header(flame_str line, perf_header *header);

/* Cuts phys_addr and the page sizes off the end of a frame or a line. */
flame_str flm_perf_before_memory_fields(flame_str text);

/* What tells the headers of an input from its other lines. */
typedef enum {
    PERF_LAYOUT_NONE,     /* it shows no sample */
    PERF_LAYOUT_BARE,     /* there are no headers, only frames */
    PERF_LAYOUT_PLAIN,    /* headers have the fields of the first */
    PERF_LAYOUT_ANCHORED, /* headers have a time, or a thread and an event */
} perf_layout_kind;

typedef struct perf_layout {
    perf_layout_kind kind;
    unsigned fields;        /* of the first header, in a plain layout */
    bool lacks_tids;        /* the first header has a comm but no thread id */
    bool has_times;         /* a header has one */
    bool has_frames;        /* a frame was seen */
    bool has_modules;       /* the first frame has one */
    bool has_chains;        /* the first frame has a line of its own, among those of its callers */
    bool has_perf_comments; /* as --header prints them */
} perf_layout;

/* Works out the layout from the first bytes of an input. */
perf_layout flm_perf_survey(flame_str head);

typedef enum {
    PERF_LINE_BLANK,
    PERF_LINE_HEADER,
    PERF_LINE_FRAME,
    PERF_LINE_SOURCE, /* the position of the frame above, from -F +srcline */
    PERF_LINE_REMARK, /* a comment, or a field that has no bearing on stacks */
    PERF_LINE_UNKNOWN,
} perf_line_kind;

/* Fills `header` if the line is one. */
perf_line_kind flm_perf_classify(const perf_layout *layout, flame_str line, perf_header *header);

perf_frame flm_perf_frame(flame_str text);

/* The reader's `boundary` hook. */
size_t flm_perf_boundary(void *user, const void *text, size_t len);

#endif
