/* Finding what a misspelt word was meant to be. */
#ifndef FLM_OPTIONS_SUGGEST_H
#define FLM_OPTIONS_SUGGEST_H

#include "primitives/macros.h"

/* Start with {.word = ...}, and offer every candidate. `best` stays NULL if none is close. */
typedef struct suggestion {
    const char *word;
    const char *best;
    size_t distance;
} suggestion;

void flm_suggest(suggestion *search, const char *candidate);

#endif
