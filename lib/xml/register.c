#include "plugins.h"
#include "primitives/macros.h"

#include <libflame/xml.h>

#include <libxml/parser.h>

flame_status flame_xml_register(flame_context *ctx, flame_error *err)
{
    /* Older versions of libxml2 must be set up before two threads parse at once. */
    xmlInitParser();

    flame_plugin svg = flm_xml_declared[XML_SVG], xctrace = flm_xml_declared[XML_XCTRACE];
    svg.read = flm_xml_read_svg;
    xctrace.read = flm_xml_read_xctrace;
    TRY(flame_context_register(ctx, &svg, err));
    return flame_context_register(ctx, &xctrace, err);
}
