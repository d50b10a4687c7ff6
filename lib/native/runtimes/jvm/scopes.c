/*
 * The methods that were inlined at an address of a compiled method.
 *
 * The compiler describes only calls and safepoints, unless it is told otherwise. Any other address
 * counts as the next one that it did describe.
 */
#include "runtimes/jvm/hotspot.h"

enum { NO_SCOPE = 0, DEEPEST_INLINING = 128 };

/* The first place at or after an address. Empty if there is none. */
static flame_str next_place(const hotspot *vm, const code_blob *blob, uint64_t address)
{
    const vm_layout *layout = &vm->layout;
    flame_str places = flm_buffer_str(&blob->places);
    size_t size = (size_t)layout->place.size.offset;
    int64_t offset = (int64_t)(address - blob->code_start);
    size_t low = 0;
    size_t high = places.len / size;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if ((int32_t)flm_jvm_field(flm_str_from(places, middle * size), layout->place.pc) < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return flm_str_from(places, low * size);
}

uint64_t flm_jvm_next_described(const hotspot *vm, const code_blob *blob, uint64_t address)
{
    flame_str place = next_place(vm, blob, address);
    return place.len ? blob->code_start + flm_jvm_field(place, vm->layout.place.pc) : 0;
}

typedef struct scope {
    uint32_t offset, caller;
    uint32_t method;   /* counted from 1 */
    uint32_t bytecode; /* the same; 0 is the method's entry */
} scope;

static bool read_scope(const hotspot *vm, const code_blob *blob, uint64_t offset, scope *out)
{
    if (offset == NO_SCOPE || offset >= blob->scopes.count)
        return false;
    flame_str packed = flm_str_from(flm_buffer_str(&blob->scopes), (size_t)offset);
    out->offset = (uint32_t)offset;
    return flm_jvm_take_number(vm, &packed, &out->caller) &&
           flm_jvm_take_number(vm, &packed, &out->method) &&
           flm_jvm_take_number(vm, &packed, &out->bytecode);
}

/* FLAME_NONE if its method cannot be told. */
static site_id site_of(hotspot *vm, code_blob *blob, scope at)
{
    site_id site = flm_map_get(&blob->scope_sites, at.offset);
    /* The methods of code that is gone may have been unloaded with it. */
    if (site != FLAME_NONE || !flm_jvm_is_confirmed(vm, blob->sighting))
        return site;
    flame_str methods = flm_buffer_str(&blob->scope_methods);
    if (!at.method || at.method > flm_word_count(methods))
        return FLAME_NONE;
    uint64_t address = flm_word_at(methods, at.method - 1);
    bool is_inlined = at.caller != NO_SCOPE;
    java_method *method =
        is_inlined || address == blob->method ? flm_jvm_method(vm, address) : NULL;
    if (!method)
        return FLAME_NONE;
    site =
        flm_jvm_method_site(vm, method, at.bytecode - 1, is_inlined ? RUNS_INLINED : RUNS_COMPILED);
    flm_jvm_ok(vm, flm_map_put(vm->ctx, &blob->scope_sites, at.offset, site));
    return site;
}

flame_status flm_jvm_push_scopes(hotspot *vm, code_blob *blob, uint64_t address)
{
    site_list *stack = &vm->to->unwinder.stack;
    size_t first = stack->count;
    bool shows_inlined = vm->to->names.namer.shows_inlined;
    scope at = {0};
    uint64_t offset = flm_jvm_field(next_place(vm, blob, address), vm->layout.place.scope);
    for (int depth = 0; depth < DEEPEST_INLINING && read_scope(vm, blob, offset, &at); depth++) {
        offset = at.caller;
        if (at.caller != NO_SCOPE && !shows_inlined)
            continue;
        site_id site = site_of(vm, blob, at);
        if (site == FLAME_NONE) {
            stack->count = first; /* its callees would hang from the wrong caller */
            continue;
        }
        TRY(VECTOR_PUSH(vm->ctx, stack, site));
        if (at.caller == NO_SCOPE)
            return FLAME_OK;
    }
    stack->count = first;
    return VECTOR_PUSH(vm->ctx, stack, blob->site);
}
