/* What stands before an XML document's root element, found without parsing. */
#ifndef FLM_XML_PROLOG_H
#define FLM_XML_PROLOG_H

#include "text.h"

/* How much of an input the prolog must fit in: as much as probes are shown. */
enum { PROLOG_BYTES = 64 * 1024 };

typedef struct xml_prolog {
    size_t banner_len; /* bytes ahead of the markup, such as a shell's prompt */
    size_t banner_lines;
    bool is_unicode; /* the XML declaration names no other encoding */
    flame_str root;  /* the name of the root element without its prefix; empty if not found */
} xml_prolog;

xml_prolog flm_xml_prolog(flame_str head);

#endif
