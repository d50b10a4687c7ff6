/* All of the plug-ins but their work, which is what the command knows before it loads libxml2. */
#include "plugin/declare.h"
#include "plugins.h"
#include "prolog.h"

enum { SURE_BID = 90 };

/* `user` is the name that the root element must have. */
static int32_t probe_root(void *user, const void *head, size_t len)
{
    return flm_str_is(flm_xml_prolog((flame_str){head, len}).root, user) ? SURE_BID : 0;
}

const flame_plugin flm_xml_declared[XML_PLUGINS + 1] = {
    [XML_SVG] =
        {
            PLUGIN(FLAME_READER, "svg",
                   "A flame graph that libflame, flamegraph.pl, inferno or py-spy drew"),
            .user = SVG_ROOT,
            .probe = probe_root,
        },
    [XML_XCTRACE] =
        {
            PLUGIN(FLAME_READER, "xctrace",
                   "The XML that `xctrace export` makes of an Instruments time profile"),
            .user = XCTRACE_ROOT,
            .probe = probe_root,
        },
};
