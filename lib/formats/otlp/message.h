/*
 * One message of OTLP profiles that is being read. Its dictionary is only indexed, and an entry is
 * decoded when a sample needs it. JSON is first turned into the same bytes.
 */
#ifndef FLM_OTLP_MESSAGE_H
#define FLM_OTLP_MESSAGE_H

#include "codec/json.h"
#include "codec/protobuf.h"
#include "common/arena.h"
#include "common/names.h"
#include "formats/otlp/schema.h"
#include "reading/memo.h"
#include "reading/sample_sorter.h"

typedef struct otlp_entry {
    wire_reader bytes;
    uint32_t first, count; /* what was made of it; `first` is FLAME_NONE until then */
} otlp_entry;

typedef struct otlp_reader {
    flame_input *in;
    flame_tree *tree;
    const uint8_t *start; /* of the message */
    input_place place;    /* of that; if it has a line, the message was JSON */
    VECTOR(otlp_entry) tables[TABLES];
    bool has_old_samples; /* those of 1.8 and 1.9 */

    frame_list frames, stack; /* of all locations so far; of one stack */
    label_list labels;        /* the resource's, then the profile's, then a sample's */
    arena texts;
    memo known_labels;
    byte_buffer scratch;
    sample_sorter sorter;
    time_range covered;
} otlp_reader;

#define FOR_EACH_FIELD(field, from)                                                                \
    for (wire_field field; flm_wire_next(&(from), &(field)) == WIRE_FIELD;)

/* ---- dictionary.c ---- */

PRINTF_LIKE(3, 4)
flame_status flm_otlp_fail(const otlp_reader *self, wire_reader at, const char *format, ...);

/* Call it after the fields of a message, to learn whether they were all whole. */
flame_status flm_otlp_finish(const otlp_reader *self, wire_reader rest);

flame_status flm_otlp_index(otlp_reader *self, wire_reader dictionary);

/* `at` is what refers to it. */
flame_status flm_otlp_entry(otlp_reader *self, int table, uint64_t index, wire_reader at,
                            otlp_entry **out);
flame_status flm_otlp_string(otlp_reader *self, uint64_t index, wire_reader at, flame_str *out);

/* Appends to `labels` the attribute that is a pair, or those that a field lists by index. */
flame_status flm_otlp_push_pair(otlp_reader *self, wire_reader pair, bool is_in_table);
flame_status flm_otlp_push_attributes(otlp_reader *self, wire_reader indexes);

/* Takes one of our own attributes out of the labels from `first` on. 0 if it is not there. */
int64_t flm_otlp_take_own(otlp_reader *self, size_t first, const char *key);

/* For the sorter. */
flame_status flm_otlp_place(void *user, uint64_t stack, flame_node_id *out);

/* ---- profiles.c ---- */

flame_status flm_otlp_read_message(otlp_reader *self, flame_str bytes, input_place place);

/* ---- json.c ---- */

flame_status flm_otlp_encode_json(json_parser *json, wire_writer *to);

#endif
