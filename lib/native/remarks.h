/* What makes a profile less than whole, gathered from all who know of something. */
#ifndef FLM_NATIVE_REMARKS_H
#define FLM_NATIVE_REMARKS_H

#include "plugin/messages.h"

enum { MOST_REMARKS = 12 };

typedef struct remark_list {
    flame_error items[MOST_REMARKS];
    size_t count;
} remark_list;

/* Where to put one more, as with flm_errorf(). NULL, which that accepts, if the list is full. */
static inline flame_error *flm_next_remark(remark_list *list)
{
    return list->count < MOST_REMARKS ? &list->items[list->count++] : NULL;
}

static inline double flm_percent(uint64_t part, uint64_t whole)
{
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

#endif
