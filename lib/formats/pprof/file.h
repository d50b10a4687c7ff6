/* A pprof profile held whole, since its parts refer to each other and come in any order. */
#ifndef FLM_PPROF_FILE_H
#define FLM_PPROF_FILE_H

#include "codec/protobuf.h"
#include "formats/pprof/schema.h"
#include "io/input.h"
#include "reader_tools/memo.h"
#include "tree/samples.h"

typedef VECTOR(wire_reader) message_list;

/* Mappings, locations or functions. */
typedef struct entry_table {
    const char *what;
    message_list entries;
    /* Both NULL if the ids simply count up from 1, as most writers' do. */
    uint64_t *ids;
    uint32_t *by_id;
} entry_table;

typedef struct pprof_file {
    flame_input *in;
    wire_reader whole;
    message_list sample_types, samples, strings, comments;
    entry_table mappings, locations, functions;
    uint64_t integers[PROFILE_FIELDS]; /* the profile's own, by field number */
    wire_reader period_type;

    uint64_t extras_version; /* 0 unless we wrote the file */
    message_list extra_metrics, extra_facts;
    uint64_t default_type; /* the index of the one that is metric 0 */
    bool time_ordered;
    bool has_sample_times; /* so the profile's own time does not stand in for them */
} pprof_file;

/* Finds the parts of the input's profile, and consumes nothing. */
flame_status flm_pprof_open(pprof_file *file, flame_input *in);
void flm_pprof_close(pprof_file *file); /* also after a failure to open */

/* The probe: pprof has no magic number, so this walks the fields. */
int32_t flm_pprof_probe(void *user, const void *head, size_t len);

/* The place of what `part` is about to read, for messages. */
static inline input_place flm_pprof_place(const pprof_file *file, wire_reader part)
{
    return (input_place){.offset = (uint64_t)(part.at - file->whole.at) + 1};
}

/* These fail the input, naming the place of `part`. */
flame_status flm_pprof_damaged(const pprof_file *file, wire_reader part, const char *what);
flame_status flm_pprof_string(const pprof_file *file, wire_reader part, uint64_t index,
                              flame_str *out);
flame_status flm_pprof_search(const pprof_file *file, wire_reader part, const entry_table *table,
                              uint64_t id, size_t *index);

__attribute__((always_inline)) static inline flame_status
flm_pprof_integers(const pprof_file *file, wire_reader part, const char *what, uint64_t *values,
                   size_t count)
{
    return flm_wire_integers(&part, values, count) ? FLAME_OK : flm_pprof_damaged(file, part, what);
}

/* The index of the entry that `part` refers to by `id`. */
static inline flame_status flm_pprof_find(const pprof_file *file, wire_reader part,
                                          const entry_table *table, uint64_t id, size_t *index)
{
    if (UNLIKELY(table->ids || id - 1 >= table->entries.count))
        return flm_pprof_search(file, part, table, id, index);
    *index = (size_t)id - 1;
    return FLAME_OK;
}

/* ---- What a pprof profile says about itself: its metrics and metadata ---- */

/* Where one of a sample's values goes. */
typedef struct value_column {
    uint32_t metric;
    int64_t scale; /* to divide it by */
} value_column;

/* Adds the metrics to a tree that has none, the default first. One column per sample type. */
flame_status flm_pprof_read_metrics(const pprof_file *file, flame_tree *tree,
                                    value_column *columns);

flame_status flm_pprof_read_meta(const pprof_file *file, flame_tree *tree);

/* ---- The frames that a pprof profile's locations stand for ---- */

/* Location i has the frames from `starts[i]` up to `starts[i + 1]`, the innermost first. */
typedef struct location_frames {
    VECTOR(uint32_t) starts;
    VECTOR(flame_frame_id) frames;
    VECTOR(bool) dropped; /* per frame of the tree; empty unless the profile drops some */
    size_t most_frames;   /* of any one location */
} location_frames;

/* Interns them all in `tree`. Zero-initialise `out`, and free it whatever the outcome. */
flame_status flm_pprof_read_frames(const pprof_file *file, const flame_args *args, flame_tree *tree,
                                   location_frames *out);
void flm_pprof_free_frames(const flame_context *ctx, location_frames *frames);

/* How far a stack has come, from the root, in applying the profile's drop_frames. */
typedef enum { AT_ROOT_END, PAST_ROOT_END, DROPPING } drop_phase;

/* Whether the next frame of a stack is kept. */
bool flm_pprof_keeps(const location_frames *frames, flame_frame_id frame, drop_phase *phase);

/* ---- Labels ---- */

/* Set `file` and zero the rest. */
typedef struct label_reader {
    const pprof_file *file;
    memo known;
    label_list labels;
    VECTOR(number_text) numbers;
} label_reader;

/* Interns the labels among `fields`, which is a well-formed stretch of a sample. */
flame_status flm_pprof_read_labels(label_reader *r, wire_reader fields, flame_tree *tree,
                                   flame_labels_id *out);
void flm_pprof_free_labels(label_reader *r);

#endif
