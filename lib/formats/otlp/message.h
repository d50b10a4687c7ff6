/*
 * One message of OTLP profiles that is being read. Its dictionary is only indexed, and an entry is
 * decoded when a sample needs it. JSON is first turned into the same bytes.
 */
#ifndef FLM_OTLP_MESSAGE_H
#define FLM_OTLP_MESSAGE_H

#include "codec/json.h"
#include "codec/protobuf.h"
#include "formats/otlp/schema.h"
#include "names/tidy.h"
#include "primitives/arena.h"
#include "reader_tools/memo.h"
#include "reader_tools/sample_sorter.h"

typedef struct otlp_entry {
    wire_reader bytes;
    uint32_t first, count; /* what was made of it; `first` is FLAME_NONE until then */
} otlp_entry;

/* The keys of attributes that were left out for one reason, as far as a message has room. */
typedef struct key_list {
    char text[200];
    bool has_more;
} key_list;

/* How the profile at hand gives the times of its samples. */
typedef struct profile_clock {
    int64_t shift;
    flame_str steps; /* what is left of TIMES_KEY */
    int64_t last;
} profile_clock;

typedef struct otlp_reader {
    flame_input *in;
    flame_tree *tree;
    const flame_args *args;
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
    profile_clock clock;

    bool is_ours;        /* libflame wrote the resource at hand, so its labels were asked for */
    size_t shared_count; /* of that resource's labels */
    size_t label_room;   /* how many more of those the sets of labels may repeat */
    key_list private_keys, crowded_keys;
    bool has_period;
    size_t resource_count;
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

/* Takes an attribute out of the labels from `first` on. Empty if it is not there. */
flame_str flm_otlp_take_text(otlp_reader *self, size_t first, const char *key);

/* Takes one of our own attributes out of the labels from `first` on. 0 if it is not there. */
int64_t flm_otlp_take_own(otlp_reader *self, size_t first, const char *key);

/* For the sorter. */
flame_status flm_otlp_place(void *user, uint64_t stack, flame_node_id *out);

/* ---- omissions.c ---- */

/* Takes the attributes that may hold secrets out of the labels from `first` on. */
void flm_otlp_drop_private(otlp_reader *self, size_t first);

/* Cuts the labels, which are a resource's, down to about `most`. */
void flm_otlp_drop_crowded(otlp_reader *self, size_t most);

flame_status flm_otlp_report_omissions(const otlp_reader *self);

/* ---- scope.c ---- */

bool flm_otlp_is_ours(wire_reader resources);

/* Sets the tree's metadata from a ScopeProfiles that we wrote. */
flame_status flm_otlp_read_meta(otlp_reader *self, wire_reader scopes);

/* ---- samples.c ---- */

/* As flm_otlp_push_attributes(), but without those that may hold secrets. */
flame_status flm_otlp_push_public_attributes(otlp_reader *self, wire_reader indexes);

/* What `known_labels` has for a sample's attributes and link. */
flame_status flm_otlp_find_known(otlp_reader *self, wire_reader sample, uint64_t **out);

flame_status flm_otlp_read_sample(otlp_reader *self, wire_reader bytes, uint32_t metric,
                                  uint32_t decimals);

/* ---- profiles.c ---- */

flame_status flm_otlp_read_message(otlp_reader *self, flame_str bytes, input_place place);

/* ---- json.c ---- */

flame_status flm_otlp_encode_json(json_parser *json, wire_writer *to);

#endif
