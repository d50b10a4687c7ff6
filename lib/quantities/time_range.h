/* Stretches of time, and the text in which users give them. */
#ifndef FLM_QUANTITIES_TIME_RANGE_H
#define FLM_QUANTITIES_TIME_RANGE_H

#include "quantities/decimal.h"

/* In nanoseconds, with `start` inside and `end` outside. */
typedef struct time_range {
    int64_t start, end;
} time_range;

#define NO_TIMES ((time_range){INT64_MAX, INT64_MIN})
#define ALL_TIMES ((time_range){INT64_MIN, INT64_MAX})

static inline bool flm_range_is_empty(time_range range)
{
    return range.start >= range.end;
}

static inline time_range flm_range_around(time_range a, time_range b)
{
    return (time_range){a.start < b.start ? a.start : b.start, a.end > b.end ? a.end : b.end};
}

/* No machine has been up since before 2001, so such a time must count from 1970. */
static inline bool flm_is_clock_time(int64_t time)
{
    return time >= 978307200000000000;
}

typedef struct time_bound {
    enum { BOUND_OPEN, BOUND_AFTER_START, BOUND_BEFORE_END, BOUND_SHARE, BOUND_CLOCK } kind;
    int64_t value; /* nanoseconds, or for a share billionths of a percent */
} time_bound;

typedef struct time_request {
    time_bound from, to;
} time_request;

/* Parses a time as RFC 3339 has it. */
bool flm_parse_clock(flame_str text, int64_t *out);

/* Parses FROM..TO. `option` names it in messages. */
flame_status flm_time_parse(const char *option, flame_str text, time_request *out,
                            flame_error *err);

static inline bool flm_time_has_bound(time_request request, unsigned kind)
{
    return request.from.kind == kind || request.to.kind == kind;
}

static inline bool flm_time_is_relative(time_request time)
{
    return flm_time_has_bound(time, BOUND_AFTER_START) ||
           flm_time_has_bound(time, BOUND_BEFORE_END) || flm_time_has_bound(time, BOUND_SHARE);
}

/* What a request means for a profile that covers `whole`. */
time_range flm_time_resolve(time_request request, time_range whole);

/* As RFC 3339 in UTC, and as "4.2s" or "150ms". flm_time_parse() takes both. */
number_text flm_format_clock(int64_t time);
number_text flm_format_duration(uint64_t nanoseconds);

#endif
