/* The companion's plug-ins. */
#ifndef FLM_XML_READERS_H
#define FLM_XML_READERS_H

#include <libflame/plugin.h>

extern const flame_plugin flm_xml_svg;
extern const flame_plugin flm_xml_xctrace;

#endif
