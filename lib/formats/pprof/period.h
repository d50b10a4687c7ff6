/* When a profile was taken and how often it sampled, for the header of a pprof profile. */
#ifndef FLM_PPROF_PERIOD_H
#define FLM_PPROF_PERIOD_H

#include "tree/tree.h"

/* What is not known is 0. */
typedef struct profile_times {
    int64_t start, duration;
    int64_t period;      /* as the metadata gives it */
    int64_t mean_weight; /* of the samples that fell at an instant, in the default metric */
    bool is_of_samples;  /* all weight has just this start and duration, and no time of its own */
} profile_times;

/* Takes them from the metadata, and else from the samples. */
profile_times flm_pprof_times(const flame_tree *tree);

#endif
