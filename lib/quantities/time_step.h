/* The steps to which times are rounded where they cannot all be kept. */
#ifndef FLM_QUANTITIES_TIME_STEP_H
#define FLM_QUANTITIES_TIME_STEP_H

#include <stdint.h>

/* In nanoseconds, about 30 years. A step that is not longer has a next one. */
#define COARSEST_STEP 1000000000000000000

/* The step after `step`, starting from 1. It is a multiple of that, so rounding twice is as good as
 * rounding once. Up to a day, it divides the next of a second, minute, hour and day. */
int64_t flm_next_time_step(int64_t step);

/* How far a time lies past the last multiple of `step`. */
static inline int64_t flm_past_step(int64_t time, int64_t step)
{
    int64_t rest = time % step;
    return rest < 0 ? rest + step : rest;
}

#endif
