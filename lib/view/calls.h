/* Who calls a function, and whom it calls. Functions are entries of a table. */
#ifndef FLM_VIEW_CALLS_H
#define FLM_VIEW_CALLS_H

#include "view/table.h"

/* The calls between a function and one neighbour. A recursive stack counts once. */
typedef struct call_link {
    uint32_t subject, neighbour;
    bool is_callee;
    uint32_t end; /* the row after the latest outermost such call */
    int64_t total, base_total;
} call_link;

/* Zero-initialise it. It can be filled again and again. */
typedef struct call_links {
    VECTOR(call_link) links;
    VECTOR(uint32_t) order; /* by subject; callers first; heaviest first */
} call_links;

/* `is_subject` has a flag for each function, and the view leaves nothing out. */
flame_status flm_find_calls(const flame_view *view, const flame_table *table,
                            const bool *is_subject, call_links *out);
void flm_call_links_free(const flame_context *ctx, call_links *self);

static inline const call_link *flm_call_link(const call_links *self, size_t rank)
{
    return &self->links.items[self->order.items[rank]];
}

#endif
