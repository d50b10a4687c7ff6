/* Advice that is given only if it concerns a real share of the stacks. */
#ifndef FLM_NATIVE_ADVICE_H
#define FLM_NATIVE_ADVICE_H

#include "remarks.h"

typedef struct advice_tally {
    struct {
        const char *text;
        uint64_t stacks;
    } items[MOST_REMARKS];
    uint64_t stacks;
} advice_tally;

/* Counts one stack for a text, which is a constant. */
static inline void flm_advise(advice_tally *self, const char *text)
{
    for (size_t i = 0; i < COUNT_OF(self->items); i++) {
        if (!self->items[i].text || self->items[i].text == text) {
            self->items[i].text = text;
            self->items[i].stacks++;
            return;
        }
    }
}

static inline void flm_remark_on_advice(const advice_tally *self, remark_list *out)
{
    const double least_percent = 10;
    const uint64_t least_stacks = 5;
    for (size_t i = 0; i < COUNT_OF(self->items); i++) {
        uint64_t stacks = self->items[i].stacks;
        if (stacks >= least_stacks && flm_percent(stacks, self->stacks) >= least_percent)
            flame_error_set(flm_next_remark(out), FLAME_OK, self->items[i].text);
    }
}

#endif
