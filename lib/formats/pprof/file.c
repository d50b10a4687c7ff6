#include "formats/pprof/file.h"

#include "primitives/sort.h"

#include <inttypes.h>

flame_status flm_pprof_damaged(const pprof_file *file, wire_reader part, const char *what)
{
    return flm_input_fail_at(file->in, flm_pprof_place(file, part), FLAME_ERR_FORMAT,
                             "this is not a well-formed pprof %s", what);
}

flame_status flm_pprof_string(const pprof_file *file, wire_reader part, uint64_t index,
                              flame_str *out)
{
    bool exists = index < file->strings.count;
    *out = exists ? flm_wire_rest(file->strings.items[index]) : STR("");
    if (exists || index == 0)
        return FLAME_OK;
    return flm_input_fail_at(file->in, flm_pprof_place(file, part), FLAME_ERR_FORMAT,
                             "string %" PRIu64 " is out of range, as the table has %zu; is the "
                             "file cut short?",
                             index, file->strings.count);
}

/* ---- Ids ---- */

flame_status flm_pprof_search(const pprof_file *file, wire_reader part, const entry_table *table,
                              uint64_t id, size_t *index)
{
    size_t low = 0;
    size_t high = table->ids ? table->entries.count : 0;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        *index = table->by_id[middle];
        if (table->ids[*index] == id)
            return FLAME_OK;
        if (table->ids[*index] < id)
            low = middle + 1;
        else
            high = middle;
    }
    return flm_input_fail_at(file->in, flm_pprof_place(file, part), FLAME_ERR_FORMAT,
                             "no %s has the id %" PRIu64, table->what, id);
}

/* 0 if there is none. Damage is reported when the entry is read in full. */
static inline uint64_t entry_id(wire_reader entry)
{
    uint64_t id = 0;
    if (LIKELY(flm_wire_take_integer(&entry, ENTRY_ID, &id)))
        return id;
    wire_field field;
    while (flm_wire_next(&entry, &field) == WIRE_FIELD) {
        if (field.number == ENTRY_ID && field.type == WIRE_VARINT)
            return field.value;
    }
    return 0;
}

static int compare_ids(const void *user, uint32_t a, uint32_t b)
{
    const uint64_t *ids = user;
    return COMPARE(ids[a], ids[b]);
}

static flame_status index_table(const pprof_file *file, entry_table *table)
{
    const wire_reader *entries = table->entries.items;
    size_t count = table->entries.count;
    size_t in_order = 0;
    while (in_order < count && entry_id(entries[in_order]) == in_order + 1)
        in_order++;
    if (in_order == count)
        return FLAME_OK;

    table->ids = flm_alloc(file->in->ctx, count, sizeof *table->ids);
    table->by_id = flm_alloc(file->in->ctx, count, sizeof *table->by_id);
    if (!table->ids || !table->by_id || count >= FLAME_NONE)
        return FLAME_ERR_MEMORY;
    for (uint32_t i = 0; i < count; i++) {
        table->ids[i] = entry_id(entries[i]);
        table->by_id[i] = i;
    }
    TRY(flm_sort_ids(file->in->ctx, table->by_id, count, compare_ids, table->ids));
    for (size_t i = 1; i < count; i++) {
        uint32_t entry = table->by_id[i];
        if (table->ids[entry] == table->ids[table->by_id[i - 1]])
            return flm_input_fail_at(file->in, flm_pprof_place(file, entries[entry]),
                                     FLAME_ERR_FORMAT, "a second %s has the id %" PRIu64,
                                     table->what, table->ids[entry]);
    }
    return FLAME_OK;
}

static void free_table(const flame_context *ctx, entry_table *table)
{
    flm_free(ctx, table->ids, table->entries.count, sizeof *table->ids);
    flm_free(ctx, table->by_id, table->entries.count, sizeof *table->by_id);
    VECTOR_FREE(ctx, &table->entries);
}

/* ---- The profile's own fields ---- */

static bool has_proper_type(const wire_field *field)
{
    if (field->number <= PROFILE_STRING || field->number == PROFILE_PERIOD_TYPE)
        return field->type == WIRE_BYTES;
    if (field->number == PROFILE_COMMENT && field->type == WIRE_BYTES)
        return true;
    return field->number >= PROFILE_FIELDS || field->type == WIRE_VARINT;
}

/* Parts may take as little as two bytes of input, so "max-input" bounds their lists too. */
static inline flame_status list_part(const pprof_file *file, message_list *list, wire_reader part)
{
    if (UNLIKELY(list->count >= file->in->settings.max_input / sizeof part))
        return flm_input_fail_at(file->in, flm_pprof_place(file, part), FLAME_ERR_LIMIT,
                                 "the profile has too many parts to hold; raise `max-input`");
    return VECTOR_PUSH(file->in->ctx, list, part);
}

static flame_status note_extras(pprof_file *file, wire_reader extras)
{
    wire_field field;
    while (flm_wire_next(&extras, &field) == WIRE_FIELD) {
        if (field.number == EXTRAS_VERSION && field.type == WIRE_VARINT)
            file->extras_version = field.value;
        else if (field.number == EXTRAS_TIME_ORDERED && field.type == WIRE_VARINT)
            file->time_ordered = field.value != 0;
        else if (field.number == EXTRAS_SAMPLE_TIMES && field.type == WIRE_VARINT)
            file->has_sample_times = field.value != 0;
        else if (field.number == EXTRAS_DEFAULT_TYPE && field.type == WIRE_VARINT)
            file->default_type = field.value;
        else if (field.number == EXTRAS_METRIC)
            TRY(list_part(file, &file->extra_metrics, field.bytes));
        else if (field.number == EXTRAS_FACT)
            TRY(list_part(file, &file->extra_facts, field.bytes));
    }
    if (!flm_wire_done(extras) || file->extras_version == 0)
        return flm_pprof_damaged(file, extras, "extension");
    if (file->extras_version > CURRENT_EXTRAS_VERSION)
        return flm_input_fail(file->in, FLAME_ERR_UNSUPPORTED,
                              "this profile has extras of version %" PRIu64
                              ", which need a newer libflame",
                              file->extras_version);
    return FLAME_OK;
}

static flame_status note_fields(pprof_file *file)
{
    message_list *const lists[PROFILE_FIELDS] = {
        [PROFILE_SAMPLE_TYPE] = &file->sample_types,
        [PROFILE_SAMPLE] = &file->samples,
        [PROFILE_MAPPING] = &file->mappings.entries,
        [PROFILE_LOCATION] = &file->locations.entries,
        [PROFILE_FUNCTION] = &file->functions.entries,
        [PROFILE_STRING] = &file->strings,
        [PROFILE_COMMENT] = &file->comments,
    };
    wire_reader rest = file->whole;
    while (!flm_wire_done(rest)) {
        wire_reader place = rest;
        wire_field field;
        wire_step step = flm_wire_next(&rest, &field);
        if (step == WIRE_CUT_SHORT)
            return flm_input_fail_at(file->in, flm_pprof_place(file, place), FLAME_ERR_FORMAT,
                                     "the pprof profile is cut short in this field");
        if (step != WIRE_FIELD || !has_proper_type(&field))
            return flm_pprof_damaged(file, place, "field");

        if (field.number < PROFILE_FIELDS && lists[field.number])
            TRY(list_part(file, lists[field.number], field.bytes));
        else if (field.number == PROFILE_PERIOD_TYPE)
            file->period_type = field.bytes;
        else if (field.number < PROFILE_FIELDS)
            file->integers[field.number] = field.value;
        else if (field.number == PROFILE_EXTRAS && field.type == WIRE_BYTES)
            TRY(note_extras(file, field.bytes));
    }
    return FLAME_OK;
}

flame_status flm_pprof_open(pprof_file *file, flame_input *in)
{
    *file = (pprof_file){
        .in = in,
        .mappings.what = "mapping",
        .locations.what = "location",
        .functions.what = "function",
    };
    flame_str bytes;
    TRY(flame_input_peek(in, SIZE_MAX, &bytes));
    file->whole = flm_wire_reader(bytes);
    file->period_type = (wire_reader){file->whole.at, file->whole.at};
    TRY(note_fields(file));
    if (file->strings.count == 0)
        return flm_input_fail_at(in, (input_place){.offset = bytes.len}, FLAME_ERR_FORMAT,
                                 "the pprof profile has no string table; is it cut short?");
    if (!flm_wire_done(file->strings.items[0]))
        return flm_pprof_damaged(file, file->strings.items[0], "string table");
    TRY(index_table(file, &file->mappings));
    TRY(index_table(file, &file->locations));
    return index_table(file, &file->functions);
}

void flm_pprof_close(pprof_file *file)
{
    const flame_context *ctx = file->in->ctx;
    VECTOR_FREE(ctx, &file->sample_types);
    VECTOR_FREE(ctx, &file->samples);
    VECTOR_FREE(ctx, &file->strings);
    VECTOR_FREE(ctx, &file->comments);
    VECTOR_FREE(ctx, &file->extra_metrics);
    VECTOR_FREE(ctx, &file->extra_facts);
    free_table(ctx, &file->mappings);
    free_table(ctx, &file->locations);
    free_table(ctx, &file->functions);
}

/* ---- Detection ---- */

/* Messages open with the tag of a low field, and a profile's strings with an empty one. Text has
 * neither a NUL nor a backspace, which is the tag of a first field that is a number. */
static bool is_evidence(const wire_field *field)
{
    if (field->number == PROFILE_STRING)
        return field->value == 0;
    wire_reader content = field->bytes;
    wire_field inner;
    bool is_binary = false;
    if (field->number > PROFILE_STRING && field->number != PROFILE_PERIOD_TYPE)
        return false;
    for (const uint8_t *at = content.at; at < content.end && !is_binary; at++)
        is_binary = *at <= '\b';
    while (is_binary && flm_wire_next(&content, &inner) == WIRE_FIELD)
        continue;
    return is_binary && flm_wire_done(content);
}

int32_t flm_pprof_probe(void *user, const void *head, size_t len)
{
    enum { ENOUGH = 8, SURE_BID = 90, LIKELY_BID = 60 };
    (void)user;
    wire_reader rest = flm_wire_reader((flame_str){head, len});
    wire_field field;
    wire_step step = WIRE_END;
    size_t fields = 0;
    size_t evidence = 0;
    while (evidence < ENOUGH && (step = flm_wire_next(&rest, &field)) == WIRE_FIELD) {
        bool is_known = field.number < PROFILE_FIELDS || field.number == PROFILE_EXTRAS;
        if (!has_proper_type(&field) || (!is_known && evidence < 2))
            return 0;
        fields++;
        evidence += is_evidence(&field);
    }
    if (evidence == ENOUGH)
        return SURE_BID;
    /* Strings alone may fill the head, and a file may be small or cut short. */
    return step != WIRE_MALFORMED && evidence > 0 && fields > 1 ? LIKELY_BID : 0;
}
