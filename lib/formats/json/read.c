/* The reader of trees in JSON, which also routes JSON whose first bytes did not tell its kind. */
#include "formats/json/parsed.h"
#include "tree/meta.h"

static flame_status read_tree(json_parser *json, const flame_args *args, flame_tree *tree)
{
    json_tree source = {.json = json, .tree = tree};
    flame_status status = flm_json_tree_parse(&source);
    if (status == FLAME_OK && source.is_in_time_order && !flm_args_given(args, "order"))
        status = flm_tree_use_time_order(tree);
    if (status == FLAME_OK)
        status = flm_json_tree_build(&source);
    VECTOR_FREE(json->in->ctx, &source.nodes);
    VECTOR_FREE(json->in->ctx, &source.weights);
    return status;
}

/* A fault in the syntax is the likelier cause, and is told first. */
static flame_status refuse_foreign(json_parser *json, const flame_args *args, flame_tree *tree)
{
    (void)args;
    (void)tree;
    TRY(flm_json_finish(json));
    return flm_input_fail(json->in, FLAME_ERR_FORMAT,
                          "this JSON is not a profile of a kind that can be read: libflame's json, "
                          "d3-flame-graph, speedscope, cpuprofile or trace-event");
}

/* Looks ever further ahead, and consumes nothing. */
static flame_status find_kind(flame_input *in, json_kind *kind)
{
    flame_str head;
    for (size_t wanted = INPUT_HEAD_BYTES;; wanted = 2 * head.len) {
        TRY(flame_input_peek(in, wanted, &head));
        *kind = flm_json_kind(head);
        if (*kind != JSON_KIND_UNTOLD || head.len < wanted)
            return FLAME_OK;
    }
}

static flame_status read_json(void *user, const flame_args *args, flame_input *in, flame_tree *into,
                              flame_error *err)
{
    json_kind kind;
    TRY(find_kind(in, &kind));
    const flame_plugin *other = kind == JSON_KIND_SPEEDSCOPE   ? &flm_read_speedscope
                                : kind == JSON_KIND_CPUPROFILE ? &flm_read_cpuprofile
                                : kind == JSON_KIND_TRACE      ? &flm_read_trace_event
                                                               : NULL;
    if (kind == JSON_KIND_TREE)
        return flm_json_read_format(user, args, in, into, err);
    if (!other)
        return flm_json_read(in, args, into, refuse_foreign);
    flm_tree_note_format(into, other->name);
    return other->read(other->user, args, in, into, err);
}

static const json_format format = {JSON_KIND_TREE, read_tree};

const flame_plugin flm_read_json = {
    PLUGIN(FLAME_READER, "json", "libflame's own JSON, and that of d3-flame-graph"),
    .user = (void *)&format,
    .probe = flm_json_probe,
    .read = read_json,
};
