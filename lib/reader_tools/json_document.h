/* Telling the formats that are JSON apart, and starting to read one. */
#ifndef FLM_READER_TOOLS_JSON_DOCUMENT_H
#define FLM_READER_TOOLS_JSON_DOCUMENT_H

#include "codec/json.h"
#include "tree/tree.h"

/* Reads the document's outermost value, which is at hand, into a tree. */
typedef flame_status (*json_document_fn)(json_parser *json, const flame_args *args,
                                         flame_tree *tree);

/* A format is told by a key of the outermost object ("" for an array), and unless `inner` is NULL
 * by another anywhere within its value. */
typedef struct json_sign {
    const char *outer, *inner;
} json_sign;

/* A reader's `user`, for the two hooks below. */
typedef struct json_format {
    json_document_fn read_document;
    const json_sign *signs; /* up to one of NULLs */
    bool takes_the_rest;    /* it bids on any JSON, to hand it on or to refuse it */
    bool is_special_case;   /* its documents have the signs of another format too */
} json_format;

typedef enum {
    JSON_NOT_JSON,
    JSON_UNTOLD, /* more bytes may tell */
    JSON_FOREIGN,
    JSON_MATCHES,
} json_verdict;

/* Judges a document by its first bytes. A few lines of other text may stand above it. */
json_verdict flm_json_judge(const json_format *format, flame_str head);

/* Reads a document of the format, or with `read_document` one that is not. */
flame_status flm_json_read(flame_input *in, const flame_args *args, flame_tree *tree,
                           const json_format *format, json_document_fn read_document);

int32_t flm_json_probe(void *user, const void *head, size_t len);
flame_status flm_json_read_format(void *user, const flame_args *args, flame_input *in,
                                  flame_tree *into, flame_error *err);
#define JSON_HOOKS(format)                                                                         \
    .user = (void *)(format), .probe = flm_json_probe, .read = flm_json_read_format

/* Interns the string at hand. */
flame_status flm_json_intern(const json_parser *json, flame_tree *tree, string_id *out);

/* The line or column at hand, plus `shift`. Producers write -1 for none, which becomes 0. */
flame_status flm_json_position(const json_parser *json, uint32_t shift, uint32_t *out);

#endif
