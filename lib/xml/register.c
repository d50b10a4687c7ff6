#include "readers.h"

#include <libflame/xml.h>

#include <libxml/parser.h>

flame_status flame_xml_register(flame_context *ctx, flame_error *err)
{
    /* Older versions of libxml2 must be set up before two threads parse at once. */
    xmlInitParser();

    flame_status status = flame_context_register(ctx, &flm_xml_svg, err);
    return status == FLAME_OK ? flame_context_register(ctx, &flm_xml_xctrace, err) : status;
}
