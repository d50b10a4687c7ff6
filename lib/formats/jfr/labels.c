/* The labels of an event: its thread, its kind, and the state or class that it tells of. */
#include "plugin/labels.h"

#include "formats/jfr/reader.h"
#include "names/java.h"
#include "primitives/hash.h"

typedef struct event_thread {
    number_text id;
    bool is_virtual;
} event_thread;

/* Puts the name in `text`. A virtual thread has only Java's id, and mostly no name. */
static flame_status read_thread(const jfr_chunk *chunk, const jfr_constant *constant,
                                byte_buffer *text, event_thread *out)
{
    uint64_t values[ROLES];
    const jfr_type *type = flm_jfr_open(chunk, constant, values);
    uint64_t id = values[ROLE_OS_THREAD] ? values[ROLE_OS_THREAD] : values[ROLE_JAVA_THREAD];
    if (id)
        out->id = flm_format_decimal((int64_t)id, 0);
    out->is_virtual = id && !values[ROLE_OS_THREAD];
    TRY(flm_jfr_append_text(chunk, type, values, ROLE_JAVA_NAME, text));
    if (!text->count)
        TRY(flm_jfr_append_text(chunk, type, values, ROLE_OS_NAME, text));
    if (text->count || !out->is_virtual)
        return FLAME_OK;
    flame_str name;
    return BUFFER_JOIN(chunk->in->ctx, text, &name, STR("VirtualThread[#"), flm_str(out->id.text),
                       STR("]"));
}

static flame_status intern_labels(jfr_reader *self, uint32_t index, const uint64_t *values,
                                  field_role class_role, flame_labels_id *out)
{
    const jfr_chunk *chunk = &self->chunk;
    const jfr_type *type = &chunk->types.items[index];
    const jfr_constant *constant = flm_jfr_constant(chunk, type, values, flm_jfr_thread_role(type));
    byte_buffer *text = &self->stacks.text;
    event_thread thread = {0};
    text->count = 0;
    if (constant)
        TRY(read_thread(chunk, constant, text, &thread));
    size_t name_end = text->count;
    TRY(flm_jfr_append_text(chunk, type, values, ROLE_STATE, text));
    size_t state_end = text->count;
    TRY(flm_jfr_append_text(chunk, type, values, class_role, text));
    flm_tidy_java_class(text, state_end);

    flame_str all = flm_buffer_str(text);
    flame_str state = flm_str_from(flm_str_prefix(all, state_end), name_end);
    flm_take_prefix(&state, "STATE_");
    return INTERN_LABELS(self->stacks.tree, out, {"thread", flm_str_prefix(all, name_end)},
                         {"tid", {thread.id.text, thread.id.len}},
                         {"virtual", thread.is_virtual ? STR("true") : STR("")}, {"state", state},
                         {"class", flm_str_from(all, state_end)},
                         {"event", self->uses.items[index].name});
}

flame_status flm_jfr_find_labels(jfr_reader *self, uint32_t type, const uint64_t *values,
                                 flame_labels_id *out)
{
    const jfr_type *fields = &self->chunk.types.items[type];
    field_role class_role = ROLE_OBJECT_CLASS;
    while (class_role < ROLE_PARKED_CLASS && !fields->by_role[class_role])
        class_role++;
    const uint64_t parts[] = {type, values[flm_jfr_thread_role(fields)], values[ROLE_STATE],
                              values[class_role]};
    uint64_t key = flm_hash(parts, sizeof parts, 0);
    *out = flm_map_get(&self->labels, key);
    if (*out != FLAME_NONE)
        return FLAME_OK;
    TRY(intern_labels(self, type, values, class_role, out));
    return flm_map_put(self->chunk.in->ctx, &self->labels, key, *out);
}
