/* The tables of a pprof profile that is being written. Ids follow first use, never the tree's. */
#ifndef FLM_PPROF_TABLES_H
#define FLM_PPROF_TABLES_H

#include "codec/protobuf.h"
#include "formats/pprof/schema.h"
#include "io/output.h"
#include "tree/samples.h"

/* Numbers distinct keys of three integers, from 1. */
typedef struct table_key {
    uint32_t parts[3];
} table_key;

typedef struct key_table {
    id_index index;
    VECTOR(table_key) keys;
} key_table;

/* Frames that are one location: a call, and the calls that were inlined into it. Those of a single
 * frame have its id, and longer ones the numbers after the frames. */
typedef uint32_t chain_id;

/* A failure of any call sticks in `wire.status`. */
typedef struct pprof_writer {
    const flame_tree *tree;
    flame_output *out;
    wire_writer wire;
    heap heap;
    bool has_plain_names, has_sample_times;

    wire_writer strings; /* the string table, encoded */
    uint64_t string_count;
    uint64_t *string_indexes; /* per string of the tree; 0 until used */

    uint64_t *label_indexes; /* the same for the strings of labels */

    key_table chains, functions, mappings;
    uint32_t program_mapping;      /* see flm_pprof_find_program() */
    VECTOR(uint32_t) location_ids; /* per chain; 0 until used */
    VECTOR(chain_id) locations;
} pprof_writer;

flame_status flm_pprof_writer_init(pprof_writer *writer, const flame_tree *tree, flame_output *out);
void flm_pprof_writer_free(pprof_writer *writer); /* also after a failed init */

/* Passes what has been encoded on to the output. No message may be open. */
void flm_pprof_flush(pprof_writer *writer);

/* Adds a string to the table, and returns its index. */
uint64_t flm_pprof_add_string(pprof_writer *writer, flame_str text);

/* The chain that `callee` makes with that of its caller, or on its own. */
chain_id flm_pprof_chain(pprof_writer *writer, chain_id caller, flame_frame_id callee);

uint32_t flm_pprof_location_id(pprof_writer *writer, chain_id chain);

/* Writes a sample's labels. */
void flm_pprof_put_labels(pprof_writer *writer, flame_labels_id set);

/* ---- Mappings ---- */

/* Metadata: the path of the main binary. */
#define PROGRAM_KEY "program"

/* Of the locations in one mapping. */
typedef struct mapping_use {
    size_t locations;
    uint64_t highest;
    bool lacks_symbols;
} mapping_use;

/* The id of the main binary's mapping: 0 if that is unknown, and one past the last if no location
 * is in it. `uses` is by id. */
uint32_t flm_pprof_find_program(const pprof_writer *writer, const mapping_use *uses);

/* ---- Samples ---- */

/* How the values of one sample type come about. */
typedef struct sample_type {
    uint32_t metric;
    const char *unit;
    int64_t scale;   /* what stored values are multiplied by */
    int64_t divisor; /* above 1 where no known unit fits, and it is written as "unit/divisor" */
} sample_type;

flame_status flm_pprof_put_samples(pprof_writer *writer, const sample_type *types,
                                   flame_error *err);

/* Writes the locations that were used, their functions and mappings, and the strings. */
void flm_pprof_put_tables(pprof_writer *writer);

#endif
