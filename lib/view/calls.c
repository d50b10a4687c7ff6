#include "view/calls.h"

#include "primitives/id_map.h"
#include "primitives/sort.h"

typedef struct call_search {
    const flame_context *ctx;
    call_links *found;
    id_map known[2]; /* of callers and of callees, from a pair of functions to their link */
} call_search;

static flame_status add_call(call_search *self, call_link link, const flame_view *view,
                             uint32_t index)
{
    call_links *found = self->found;
    id_map *known = &self->known[link.is_callee];
    uint64_t pair = (uint64_t)link.subject << 32 | link.neighbour;
    uint32_t id = flm_map_get(known, pair);
    if (id == FLAME_NONE) {
        id = (uint32_t)found->links.count;
        TRY(VECTOR_PUSH(self->ctx, &found->links, link));
        TRY(VECTOR_PUSH(self->ctx, &found->order, id));
        TRY(flm_map_put(self->ctx, known, pair, id));
    }
    call_link *sum = &found->links.items[id];
    if (index >= sum->end) {
        flame_row row = flm_view_row(view, index);
        sum->total += row.total;
        sum->base_total += row.base_total;
        sum->end = row.end;
    }
    return FLAME_OK;
}

/* Rows come in order, so that a call within an equal one is known as such. */
static flame_status add_calls(call_search *self, const flame_view *view,
                              const uint32_t *function_of, const bool *is_subject)
{
    for (uint32_t index = 1; index < view->count; index++) {
        const view_entry *entry = &view->entries[index];
        if (entry->depth == 1)
            continue;
        uint32_t callee = function_of[flm_view_frame(view, index)];
        uint32_t caller = function_of[flm_view_frame(view, entry->parent)];
        if (is_subject[callee])
            TRY(add_call(self, (call_link){callee, caller, .is_callee = false}, view, index));
        if (is_subject[caller])
            TRY(add_call(self, (call_link){caller, callee, .is_callee = true}, view, index));
    }
    return FLAME_OK;
}

static uint64_t size_of(const call_link *link)
{
    return flm_magnitude(link->total) + flm_magnitude(link->base_total);
}

static int compare_links(const void *user, uint32_t first, uint32_t second)
{
    const call_link *a = (const call_link *)user + first;
    const call_link *b = (const call_link *)user + second;
    int order = COMPARE(a->subject, b->subject);
    order = order ? order : COMPARE(a->is_callee, b->is_callee);
    order = order ? order : COMPARE(size_of(b), size_of(a));
    return order ? order : COMPARE(a->neighbour, b->neighbour);
}

flame_status flm_find_calls(const flame_view *view, const flame_table *table,
                            const bool *is_subject, call_links *out)
{
    call_search search = {.ctx = table->ctx, .found = out};
    out->links.count = 0;
    out->order.count = 0;
    flame_status status = add_calls(&search, view, table->function_of, is_subject);
    flm_map_free(table->ctx, &search.known[0]);
    flm_map_free(table->ctx, &search.known[1]);
    TRY(status);
    return flm_sort_ids(table->ctx, out->order.items, out->order.count, compare_links,
                        out->links.items);
}

void flm_call_links_free(const flame_context *ctx, call_links *self)
{
    VECTOR_FREE(ctx, &self->links);
    VECTOR_FREE(ctx, &self->order);
}
