/* An XML input as a stream of elements, with libxml2 kept quiet and off the network. */
#ifndef FLM_XML_DOCUMENT_H
#define FLM_XML_DOCUMENT_H

#include "plugin/messages.h"
#include "text.h"

/* What a reader's hook was given. */
typedef struct xml_document {
    const flame_args *args;
    flame_input *in;
    flame_tree *tree;
} xml_document;

/* A start tag. Names come without their prefixes. */
typedef struct xml_element {
    const char *name;
    size_t depth; /* 0 for the root */
    size_t attribute_count;
    const unsigned char **attributes;
} xml_element;

typedef struct xml_handler {
    const char *root; /* the name that the root element must have */
    bool keeps_start; /* a file that is cut short gives a warning, not an error */
    /* Set `*wants_text` to be given the text inside the element when it ends. */
    flame_status (*start)(void *user, const xml_element *element, bool *wants_text);
    /* `text.data` is NULL unless it was asked for. */
    flame_status (*end)(void *user, const char *name, size_t depth, flame_str text);
} xml_handler;

flame_status flm_xml_parse(const xml_document *doc, const xml_handler *handler, void *user);

/* The value of the attribute of this whole name, such as "x" or "fg:x". `data` is NULL if none. */
flame_str flm_xml_attribute(const xml_element *element, const char *name);

/* Fails the input, naming --max-depth, if `depth` of these `things` are past it. */
flame_status flm_xml_check_depth(const xml_document *doc, size_t depth, const char *things);

/* A growing array. Zero-initialise it. */
typedef struct xml_array {
    void *items;
    size_t count, bytes;
} xml_array;

/* Copies `count` items of `size` bytes to the end. "max-input" bounds the array. */
flame_status flm_xml_append(const xml_document *doc, xml_array *array, const void *items,
                            size_t count, size_t size);
void flm_xml_release(const xml_document *doc, xml_array *array);

#endif
