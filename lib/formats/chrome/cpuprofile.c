/* A file that holds one V8 CPU profile. */
#include "formats/chrome/v8.h"

static flame_status read_cpuprofile(json_parser *json, const flame_args *args, flame_tree *tree)
{
    (void)args;
    v8_profile profile = {0};
    flame_status status = flm_v8_read(json, tree, &profile);
    if (status == FLAME_OK && profile.nodes.count == 0)
        status =
            JSON_FAIL(json, "expected a cpuprofile, but there are no \"nodes\" and no \"head\"");
    if (status == FLAME_OK)
        status = flm_v8_build(json, &profile, tree, FLAME_ROOT, FLAME_NO_LABELS);
    flm_v8_free(json->in->ctx, &profile);
    return status;
}

static const json_sign signs[] = {{"nodes", "callFrame"},
                                  {"head", "functionName"},
                                  {"head", "children"},
                                  {"timeDeltas", NULL},
                                  {0}};
static const json_format format = {.read_document = read_cpuprofile, .signs = signs};

const flame_plugin flm_read_cpuprofile = {
    PLUGIN(FLAME_READER, "cpuprofile", "V8 CPU profiles, from node --cpu-prof, Deno or Chrome"),
    JSON_HOOKS(&format),
};
