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
    VECTOR_FREE(json->in->ctx, &source.sets);
    VECTOR_FREE(json->in->ctx, &source.samples);
    VECTOR_FREE(json->in->ctx, &source.sample_values);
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
                          "d3-flame-graph, speedscope, cpuprofile, heapprofile, "
                          "trace-event, firefox or otlp");
}

static const json_sign signs[] = {{"libflame", NULL},
                                  {"children", "children"},
                                  {"children", "value"},
                                  {"c", "c"},
                                  {"c", "v"},
                                  {0}};
static const json_format format = {read_tree, signs, .takes_the_rest = true};

/* The reader of JSON whose sign the input has, or NULL. It looks ever further ahead. */
static flame_status find_reader(flame_input *in, const flame_plugin **out)
{
    flame_str head;
    for (size_t wanted = INPUT_HEAD_BYTES;; wanted = 2 * head.len) {
        TRY(flame_input_peek(in, wanted, &head));
        for (size_t i = 0; (*out = flame_plugin_at(NULL, i)); i++) {
            if ((*out)->probe == flm_json_probe &&
                flm_json_judge((*out)->user, head) == JSON_MATCHES)
                return FLAME_OK;
        }
        if (head.len < wanted || flm_json_judge(&format, head) != JSON_UNTOLD)
            return FLAME_OK;
    }
}

static flame_status read_json(void *user, const flame_args *args, flame_input *in, flame_tree *into,
                              flame_error *err)
{
    const flame_plugin *reader;
    TRY(find_reader(in, &reader));
    if (!reader)
        return flm_json_read(in, args, into, user, refuse_foreign);
    flm_tree_note_format(into, reader->name);
    return flm_json_read_format(reader->user, args, in, into, err);
}

const flame_plugin flm_read_json = {
    PLUGIN(FLAME_READER, "json", "libflame's own JSON, and that of d3-flame-graph"),
    .user = (void *)&format,
    .probe = flm_json_probe,
    .read = read_json,
};
