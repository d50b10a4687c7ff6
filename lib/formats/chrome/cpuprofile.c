/* A file that holds one V8 profile: of the CPU, or of the heap. */
#include "formats/chrome/v8.h"

static flame_status read_profile(json_parser *json, v8_profile profile, flame_tree *tree)
{
    flame_status status = flm_v8_read(json, tree, &profile);
    if (status == FLAME_OK && profile.nodes.count == 0)
        status = JSON_FAIL(json, "expected a %s, but there are no \"nodes\" and no \"head\"",
                           profile.is_heap ? "heapprofile" : "cpuprofile");
    if (status == FLAME_OK)
        status = flm_v8_build(json, &profile, tree, FLAME_ROOT, FLAME_NO_LABELS);
    flm_v8_free(json->in->ctx, &profile);
    return status;
}

static flame_status read_cpuprofile(json_parser *json, const flame_args *args, flame_tree *tree)
{
    return read_profile(json, (v8_profile){.keeps_lines = flame_args_int(args, "keep-lines")},
                        tree);
}

static flame_status read_heapprofile(json_parser *json, const flame_args *args, flame_tree *tree)
{
    (void)args;
    return read_profile(json, (v8_profile){.is_heap = true}, tree);
}

static const json_sign cpu_signs[] = {{"nodes", "callFrame"},
                                      {"head", "functionName"},
                                      {"head", "children"},
                                      {"timeDeltas", NULL},
                                      {0}};
static const json_format cpu_format = {.read_document = read_cpuprofile, .signs = cpu_signs};
static const json_sign heap_signs[] = {{"head", "selfSize"}, {0}};
static const json_format heap_format = {read_heapprofile, heap_signs, .is_special_case = true};

static const flame_option options[] = {
    BOOL_OPTION("keep-lines",
                "Give a sample the line that was running, not that of the declaration"),
};

const flame_plugin flm_read_cpuprofile = {
    PLUGIN(FLAME_READER, "cpuprofile", "V8 CPU profiles, from node --cpu-prof, Deno or Chrome"),
    WITH_OPTIONS(options),
    JSON_HOOKS(&cpu_format),
};

const flame_plugin flm_read_heapprofile = {
    PLUGIN(FLAME_READER, "heapprofile",
           "V8 sampling heap profiles, from node --heap-prof or Chrome"),
    JSON_HOOKS(&heap_format),
};
