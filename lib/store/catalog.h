/*
 * A catalog numbers the stacks of one source on one day. It only grows: each add that brings new
 * stacks appends a chunk of strings, frames and nodes.
 */
#ifndef FLM_STORE_CATALOG_H
#define FLM_STORE_CATALOG_H

#include "bits.h"
#include "database.h"
#include "primitives/arena.h"

typedef struct catalog_node {
    uint32_t parent, frame;
} catalog_node;

enum { STRING_NAME, STRING_MODULE, STRING_FILE, STRING_BUILD_ID, FRAME_STRINGS };
enum { FIELD_LINE, FIELD_COLUMN, FIELD_KIND, FIELD_FLAGS, FIELD_START_LINE, FRAME_FIELDS };

typedef struct catalog_frame {
    uint64_t address;
    uint32_t strings[FRAME_STRINGS];
    uint32_t fields[FRAME_FIELDS];
} catalog_frame;

/* Zero-initialise it. Node 0 is the root, and a parent comes before its children. */
typedef struct catalog {
    int64_t id;
    size_t chunk_count, stored_bytes;
    arena text;
    VECTOR(flame_str) strings;
    VECTOR(catalog_frame) frames;
    VECTOR(catalog_node) nodes;
} catalog;

typedef struct catalog_size {
    size_t strings, frames, nodes;
} catalog_size;

static inline catalog_size flm_catalog_size(const catalog *self)
{
    return (catalog_size){self->strings.count, self->frames.count, self->nodes.count};
}

void flm_catalog_free(const flame_context *ctx, catalog *self);

/* Reads the chunks that it lacks. */
flame_status flm_catalog_load(database *db, catalog *self);

/* Writes a chunk of what it has gained since it had this size, if anything. */
flame_status flm_catalog_save(database *db, catalog *self, catalog_size saved, bit_writer *blob);

flame_status flm_catalog_add_string(const flame_context *ctx, catalog *self, flame_str text);

/* Appends one chunk. FLAME_ERR_FORMAT if it is damaged. */
flame_status flm_catalog_decode(const flame_context *ctx, catalog *self, bit_reader from);

flame_frame flm_catalog_frame(const catalog *self, uint32_t id);

#endif
