#include "formats/text/events.h"

event_choice flm_event_choice(const flame_args *args)
{
    return (event_choice){.filter = flm_args_text(args, "event-filter")};
}

void flm_event_choice_free(const flame_context *ctx, event_choice *choice)
{
    VECTOR_FREE(ctx, &choice->first);
}

flame_status flm_event_set_first(const flame_context *ctx, event_choice *choice, flame_str event)
{
    choice->has_first = true;
    return flm_buffer_append(ctx, &choice->first, event.data, event.len);
}

flame_status flm_event_choose(flame_input *in, event_choice *choice, flame_str event, bool *chosen)
{
    if (!choice->has_first)
        TRY(flm_event_set_first(in->ctx, choice, event));

    flame_str first = flm_buffer_str(&choice->first);
    *chosen = choice->filter ? flm_perf_event_passes(event, flm_str(choice->filter))
                             : flm_perf_same_event(event, first);
    choice->met |= *chosen;
    if (*chosen || choice->filter)
        return FLAME_OK;
    return flm_input_warn(in,
                          "the event \"%.*s%s\" is left out, as \"%.*s%s\" came first; "
                          "choose with `event-filter`",
                          EXCERPT(event), EXCERPT(first));
}

flame_status flm_event_check_met(flame_input *in, const event_choice *choice)
{
    if (choice->met || !choice->has_first)
        return FLAME_OK;
    flame_str filter = flm_str(choice->filter), first = flm_buffer_str(&choice->first);
    return flm_input_fail_at(in, (input_place){0}, FLAME_ERR_MISMATCH,
                             "no sample has the event \"%.*s%s\" of `event-filter`; "
                             "the first has \"%.*s%s\"",
                             EXCERPT(filter), EXCERPT(first));
}
