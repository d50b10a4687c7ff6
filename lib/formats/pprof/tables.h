/* The tables of a pprof profile that is being written. Ids follow first use, never the tree's. */
#ifndef FLM_PPROF_TABLES_H
#define FLM_PPROF_TABLES_H

#include "codec/protobuf.h"
#include "formats/pprof/schema.h"
#include "io/output.h"
#include "tree/tree.h"

/* Numbers the distinct pairs of strings, from 1. */
typedef struct pair_table {
    id_index index;
    VECTOR(uint64_t) pairs;
} pair_table;

/* A failure of any call sticks in `wire.status`. */
typedef struct pprof_writer {
    const flame_tree *tree;
    flame_output *out;
    wire_writer wire;
    heap heap;

    wire_writer strings; /* the string table, encoded */
    uint64_t string_count;
    uint64_t *string_indexes; /* per string of the tree; 0 until used */

    uint32_t *location_ids; /* per frame; 0 until used */
    VECTOR(flame_frame_id) locations;
    pair_table functions, mappings;
} pprof_writer;

flame_status flm_pprof_writer_init(pprof_writer *writer, const flame_tree *tree, flame_output *out);
void flm_pprof_writer_free(pprof_writer *writer); /* also after a failed init */

/* Passes what has been encoded on to the output. No message may be open. */
void flm_pprof_flush(pprof_writer *writer);

/* Adds a string to the table, and returns its index. */
uint64_t flm_pprof_add_string(pprof_writer *writer, flame_str text);

uint32_t flm_pprof_location_id(pprof_writer *writer, flame_frame_id frame);

/* Writes the locations that were used, their functions and mappings, and the strings. */
void flm_pprof_put_tables(pprof_writer *writer);

#endif
