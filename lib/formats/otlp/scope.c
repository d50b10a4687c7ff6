/* The scope of profiles that libflame wrote, which holds the tree's metadata. */
#include "formats/otlp/message.h"

/* The first field of a number; empty if there is none. */
static wire_reader find_field(wire_reader message, uint32_t number)
{
    FOR_EACH_FIELD(field, message)
    {
        if (field.number == number && field.type == WIRE_BYTES)
            return field.bytes;
    }
    return (wire_reader){message.end, message.end};
}

bool flm_otlp_is_ours(wire_reader resources)
{
    wire_reader scope = find_field(find_field(resources, RESOURCES_SCOPES), SCOPES_SCOPE);
    return flm_str_is(flm_wire_rest(find_field(scope, SCOPE_NAME)), OWN_SCOPE);
}

static flame_status set_entry(otlp_reader *self, flame_label entry)
{
    flame_str both;
    if (!flm_take_prefix(&entry.key, META_PREFIX))
        return FLAME_OK;
    TRY(BUFFER_JOIN(self->in->ctx, &self->scratch, &both, entry.key, STR("\0"), entry.value,
                    STR("\0")));
    return flame_tree_set_meta(self->tree, both.data, both.data + entry.key.len + 1);
}

flame_status flm_otlp_read_meta(otlp_reader *self, wire_reader scopes)
{
    size_t first = self->labels.count;
    wire_reader scope = find_field(scopes, SCOPES_SCOPE);
    FOR_EACH_FIELD(pair, scope)
    {
        if (pair.number == SCOPE_ATTRIBUTES)
            TRY(flm_otlp_push_pair(self, pair.bytes, false));
    }
    for (size_t i = first; i < self->labels.count; i++)
        TRY(set_entry(self, self->labels.items[i]));
    self->labels.count = first;
    return FLAME_OK;
}
