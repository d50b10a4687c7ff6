/* Reading one event of a recording that has several, whose weights would not add up. */
#ifndef FLM_TEXT_EVENTS_H
#define FLM_TEXT_EVENTS_H

#include "io/input.h"
#include "names/perf.h"
#include "options/options.h"

typedef struct event_choice {
    const char *filter; /* the option's value, or NULL */
    bool met;           /* the chosen event has come up */
    byte_buffer first;  /* the first event of all */
    bool has_first;
} event_choice;

event_choice flm_event_choice(const flame_args *args);
void flm_event_choice_free(const flame_context *ctx, event_choice *choice);

flame_status flm_event_set_first(const flame_context *ctx, event_choice *choice, flame_str event);

/* Tells whether `event` is the chosen one. Leaving one out unasked gives a warning. */
flame_status flm_event_choose(flame_input *in, event_choice *choice, flame_str event, bool *chosen);

/* At the end of the input: fails it if there were events, but none that the filter names. */
flame_status flm_event_check_met(flame_input *in, const event_choice *choice);

#endif
