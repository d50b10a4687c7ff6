/* Telling the formats that are JSON apart, and starting to read one. */
#ifndef FLM_READING_JSON_DOCUMENT_H
#define FLM_READING_JSON_DOCUMENT_H

#include "codec/json.h"
#include "tree/tree.h"

typedef enum {
    JSON_KIND_NOT_JSON,
    JSON_KIND_UNTOLD, /* more bytes may tell */
    JSON_KIND_FOREIGN,
    JSON_KIND_TREE,
    JSON_KIND_SPEEDSCOPE,
    JSON_KIND_CPUPROFILE,
    JSON_KIND_TRACE,
} json_kind;

/* Judges a document by its first bytes. A few lines of other text may stand above it. */
json_kind flm_json_kind(flame_str head);

/* Reads the document's outermost value, which is at hand, into a tree. */
typedef flame_status (*json_document_fn)(json_parser *json, const flame_args *args,
                                         flame_tree *tree);

flame_status flm_json_read(flame_input *in, const flame_args *args, flame_tree *tree,
                           json_document_fn read_document);

/* A reader's `user`, for the two hooks below. */
typedef struct json_format {
    json_kind kind;
    json_document_fn read_document;
} json_format;

/* The reader of trees also bids on JSON that is untold or foreign. */
int32_t flm_json_probe(void *user, const void *head, size_t len);
flame_status flm_json_read_format(void *user, const flame_args *args, flame_input *in,
                                  flame_tree *into, flame_error *err);
#define JSON_HOOKS(format)                                                                         \
    .user = (void *)(format), .probe = flm_json_probe, .read = flm_json_read_format

/* Interns the string at hand. */
flame_status flm_json_intern(const json_parser *json, flame_tree *tree, string_id *out);

/* The line or column at hand, plus `shift`. Producers write -1 for none, which becomes 0. */
flame_status flm_json_position(const json_parser *json, uint32_t shift, uint32_t *out);

extern const flame_plugin flm_read_speedscope, flm_read_cpuprofile, flm_read_trace_event;

#endif
