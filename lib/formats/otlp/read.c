/* OpenTelemetry's profiles: one message of protobuf, several behind their lengths, or JSON. */
#include "formats/otlp/message.h"
#include "plugin/declare.h"
#include "reader_tools/json_document.h"
#include "tree/meta.h"

enum { LENGTH_BYTES = 4, TAG_1 = 1 << 3 | WIRE_BYTES, TAG_2 = 2 << 3 | WIRE_BYTES };

/* Sets of labels may repeat so many of their resources' labels, at 16 bytes each, and one more for
 * each byte of input. */
enum { FREE_SHARED_LABELS = 2 << 20 };

static flame_status set_time_meta(const otlp_reader *self)
{
    flame_tree *tree = self->tree;
    time_range covered = self->covered;
    bool is_stored = self->resource_count == 1 && flm_tree_get_meta(tree, START_KEY);
    if (covered.start > covered.end || is_stored)
        return FLAME_OK;
    TRY(flame_tree_set_meta(tree, START_KEY, flm_format_decimal(covered.start, 0).text));
    return covered.end == covered.start
               ? FLAME_OK
               : flame_tree_set_meta(tree, LENGTH_KEY,
                                     flm_format_decimal(covered.end - covered.start, 0).text);
}

typedef flame_status (*messages_fn)(otlp_reader *self, json_parser *json);

static flame_status read_with(messages_fn read_messages, flame_input *in, json_parser *json,
                              const flame_args *args, flame_tree *tree)
{
    otlp_reader self = {in,
                        tree,
                        args,
                        .label_room = FREE_SHARED_LABELS,
                        .sorter = {in, tree, flm_otlp_place, .user = &self},
                        .covered = NO_TIMES};
    flame_status status = read_messages(&self, json);
    for (int table = 0; table < TABLES; table++)
        VECTOR_FREE(in->ctx, &self.tables[table]);
    VECTOR_FREE(in->ctx, &self.frames);
    VECTOR_FREE(in->ctx, &self.stack);
    VECTOR_FREE(in->ctx, &self.labels);
    VECTOR_FREE(in->ctx, &self.scratch);
    VECTOR_FREE(in->ctx, &self.sorter.waiting);
    flm_arena_free(in->ctx, &self.texts);
    flm_memo_free(&self.known_labels);
    TRY(status);
    TRY(flm_otlp_report_omissions(&self));
    return set_time_meta(&self);
}

/* The Collector writes one document on each line. */
static flame_status read_documents(otlp_reader *self, json_parser *json)
{
    wire_writer encoded = {.ctx = self->in->ctx};
    flame_status status;
    do {
        input_place place = json->place;
        encoded.bytes.count = 0;
        status = flm_otlp_encode_json(json, &encoded);
        if (status == FLAME_OK)
            status = flm_otlp_read_message(self, flm_buffer_str(&encoded.bytes), place);
    } while (status == FLAME_OK && flm_json_next_document(json));
    VECTOR_FREE(encoded.ctx, &encoded.bytes);
    return status == FLAME_OK ? flm_json_status(json) : status;
}

static flame_status read_json(json_parser *json, const flame_args *args, flame_tree *tree)
{
    return read_with(read_documents, json->in, json, args, tree);
}

static const json_sign signs[] = {{"resourceProfiles", NULL}, {"dictionary", "mappingTable"}, {0}};
static const json_format format = {.read_document = read_json, .signs = signs};

static bool is_framed(flame_str head)
{
    return head.len > LENGTH_BYTES && (uint8_t)head.data[0] < '\b';
}

static flame_status read_binary(otlp_reader *self, json_parser *unused)
{
    (void)unused;
    flame_input *in = self->in;
    flame_str bytes;
    TRY(flame_input_peek(in, LENGTH_BYTES + 1, &bytes));
    if (!is_framed(bytes)) {
        TRY(flame_input_peek(in, SIZE_MAX, &bytes));
        return flm_otlp_read_message(self, bytes, (input_place){.offset = 1});
    }
    while (bytes.len) {
        size_t len = 0;
        for (size_t i = 0; i < LENGTH_BYTES && i < bytes.len; i++)
            len = len << 8 | (uint8_t)bytes.data[i];
        TRY(flame_input_peek(in, flm_max_size(len, len + LENGTH_BYTES), &bytes));
        if (bytes.len < LENGTH_BYTES || bytes.len - LENGTH_BYTES < len)
            return flm_input_fail(in, FLAME_ERR_FORMAT, "this message of OTLP is cut short");
        TRY(flm_otlp_read_message(
            self, (flame_str){bytes.data + LENGTH_BYTES, len},
            (input_place){.offset = flm_input_offset(in) + LENGTH_BYTES + 1}));
        flame_input_skip(in, LENGTH_BYTES + len);
        TRY(flame_input_peek(in, LENGTH_BYTES, &bytes));
    }
    return FLAME_OK;
}

/* Takes a field that holds a message, or as much of it as there is. Returns its tag, or 0. */
static uint64_t take_part(wire_reader *from, wire_reader *part)
{
    uint64_t tag, len;
    if (!flm_wire_varint(from, &tag) || tag % 8 != WIRE_BYTES || !flm_wire_varint(from, &len))
        return 0;
    *part = (wire_reader){from->at, len < flm_wire_rest(*from).len ? from->at + len : from->end};
    from->at = part->end;
    return tag;
}

/* pprof opens with the same tags, but has numbers where OTLP has messages within messages. */
static bool is_message(flame_str head)
{
    wire_reader rest = flm_wire_reader(head), part, inner;
    uint64_t tag = take_part(&rest, &part), highest = 0;
    if (tag == TAG_2) {
        bool opens_empty = flm_wire_rest(part).len > 2 && part.at[0] == TAG_1 && part.at[1] == 0;
        while ((tag = take_part(&part, &inner)) && tag / 8 < TABLES)
            highest = tag / 8 > highest ? tag / 8 : highest;
        return !tag && (highest >= STRINGS || (opens_empty && highest && flm_wire_done(rest) &&
                                               head.len >= INPUT_HEAD_BYTES / 2));
    }
    /* Down through the scopes to a profile, past the resource and the scope's name. */
    for (int level = 0; tag == TAG_1 && level < 2; level++) {
        rest = part;
        while ((highest = take_part(&rest, &part)) == TAG_1)
            continue;
        tag = highest == TAG_2 ? TAG_1 : 0;
    }
    return tag == TAG_1;
}

static int32_t probe_otlp(void *user, const void *head, size_t len)
{
    flame_str bytes = {head, len};
    if (is_message(is_framed(bytes) ? flm_str_from(bytes, LENGTH_BYTES) : bytes))
        return 95;
    /* As a reader of binary it is asked about every input, so it looks no further than it must. */
    return len && memchr(head, '{', flm_min_size(len, 1024)) ? flm_json_probe(user, head, len) : 0;
}

static flame_status read_otlp(void *user, const flame_args *args, flame_input *in, flame_tree *into,
                              flame_error *err)
{
    flame_str head;
    TRY(flm_input_head(in, &head));
    if (!is_framed(head) && !is_message(head) && flm_json_judge(user, head) != JSON_NOT_JSON)
        return flm_json_read_format(user, args, in, into, err);
    return read_with(read_binary, in, NULL, args, into);
}

static const flame_option options[] = {
    LIST_OPTION("keep-attribute",
                "Keep this attribute as a label, though it may hold secrets; * may end it"),
};

const flame_plugin flm_read_otlp = {
    PLUGIN(FLAME_READER, "otlp",
           "OpenTelemetry profiles since 1.8: protobuf, JSON, or the Collector's files"),
    .flags = FLAME_PLUGIN_BINARY | FLAME_PLUGIN_CHECKS_DEPTH,
    WITH_OPTIONS(options),
    .user = (void *)&format,
    .probe = probe_otlp,
    .read = read_otlp,
};
