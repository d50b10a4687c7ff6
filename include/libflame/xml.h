/** The optional libflamegraph-xml: readers for flame graph SVGs and Instruments exports. */
#ifndef LIBFLAME_XML_H
#define LIBFLAME_XML_H

#include <libflame/base.h>

FLAME_BEGIN_DECLS

/**
 * Add the readers "svg" and "xctrace" to a context, which must not be NULL.
 *
 * It needs the context to itself, and the library must stay loaded until the context is freed.
 * The readers never load a DTD or an external entity. libxml2's own buffers come from its global
 * allocator, not from the context's.
 *
 * @return FLAME_OK, FLAME_ERR_ARGUMENT or FLAME_ERR_MEMORY. After a failure one reader may have
 *         been added; calling again is harmless.
 */
FLAME_API flame_status flame_xml_register(flame_context *ctx, flame_error *err);

FLAME_END_DECLS

#endif
