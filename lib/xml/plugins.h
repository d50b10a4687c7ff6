/* The plug-ins of the XML library. */
#ifndef FLM_XML_PLUGINS_H
#define FLM_XML_PLUGINS_H

#include <libflame/plugin.h>

#define SVG_ROOT "svg"
#define XCTRACE_ROOT "trace-query-result"

enum { XML_SVG, XML_XCTRACE, XML_PLUGINS };
extern const flame_plugin flm_xml_declared[XML_PLUGINS + 1];

flame_status flm_xml_read_svg(void *user, const flame_args *args, flame_input *in, flame_tree *into,
                              flame_error *err);
flame_status flm_xml_read_xctrace(void *user, const flame_args *args, flame_input *in,
                                  flame_tree *into, flame_error *err);

#endif
