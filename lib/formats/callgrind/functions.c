/* The names and functions of a callgrind file, and the frames that they become. */
#include "formats/callgrind/profile.h"
#include "plugin/labels.h"
#include "primitives/words.h"

#define UNKNOWN_NAME "???"

flame_status flm_callgrind_name(callgrind_profile *self, name_kind kind, flame_str text,
                                string_id *out)
{
    text = flm_str_trim(text);
    uint64_t number = 0;
    size_t end = 1;
    for (; end < text.len && flm_is_digit(text.data[end]); end++)
        number = number * 10 + (uint64_t)(text.data[end] - '0');
    if (end == 1 || end == text.len || text.data[0] != '(' || text.data[end] != ')')
        return flm_callgrind_intern(self, text, out);

    flame_str name = flm_str_trim_left(flm_str_from(text, end + 1));
    if (name.len) {
        TRY(flm_callgrind_intern(self, name, out));
        return flm_map_put(self->in->ctx, &self->numbered[kind], number, *out);
    }
    *out = flm_map_get(&self->numbered[kind], number);
    if (*out != FLAME_NONE)
        return FLAME_OK;
    /* The number still keeps it apart from others. */
    TRY(flm_input_warn(self->in, "expected a name for %.*s%s, which no line above gives",
                       EXCERPT(text)));
    return flm_callgrind_intern(self, text, out);
}

static flame_str unless_unknown(const callgrind_profile *self, string_id id)
{
    flame_str text = flm_callgrind_string(self, id);
    return flm_str_is(text, UNKNOWN_NAME) ? STR("") : text;
}

flame_status flm_callgrind_function(callgrind_profile *self, function_place place, uint32_t *out)
{
    /* Not every producer gives the object of a callee, so that counts only for want of a file. */
    string_id home = unless_unknown(self, place.file).len ? place.file : place.object;
    uint64_t key = (uint64_t)home << 32 | place.name;
    *out = flm_map_get(&self->function_ids, key);
    if (*out != FLAME_NONE)
        return FLAME_OK;
    TRY(flm_graph_add_function(&self->graph, out));
    TRY(VECTOR_PUSH(self->in->ctx, &self->functions, (known_function){.place = place}));
    return flm_map_put(self->in->ctx, &self->function_ids, key, *out);
}

static flame_status intern_frame(callgrind_profile *self, known_function function,
                                 flame_frame_id *out)
{
    flame_frame frame = {.name = flm_callgrind_string(self, function.place.name),
                         .module = unless_unknown(self, function.place.object),
                         .file = unless_unknown(self, function.place.file),
                         .start_line = function.start_line};
    TRY(flm_input_work(self->in, frame.name.len + frame.module.len + frame.file.len));
    if (self->creator == BY_XDEBUG) {
        bool is_built_in = flm_str_is(frame.file, "php:internal");
        frame.kind = is_built_in ? FLAME_KIND_NATIVE : FLAME_KIND_INTERPRETED;
        if (is_built_in)
            frame = (flame_frame){.name = frame.name, .kind = frame.kind};
        return flm_tree_intern(self->graph.tree, &frame, out);
    }
    /* callgrind calls the inner levels of a recursion "name'2". */
    flm_take_digits(&frame.name, "'");
    frame.kind = frame.module.len ? FLAME_KIND_NATIVE : FLAME_KIND_UNKNOWN;
    return flm_tidier_intern(&self->tidier, frame, &(spelling){0}, out);
}

/* Xdebug's costs do not add up exactly, but it writes a record for each call, which tells more. */
static flame_status add_outside_calls(callgrind_profile *self)
{
    bool is_exact = self->creator != BY_XDEBUG;
    for (uint32_t i = 0; !is_exact && i < self->functions.count; i++) {
        uint32_t call;
        if (self->functions.items[i].records > self->functions.items[i].calls_to)
            TRY(flm_graph_call(&self->graph, OUTSIDE, i, &call));
    }
    return flm_graph_weigh_outside_calls(&self->graph, is_exact);
}

flame_status flm_callgrind_flush(callgrind_profile *self)
{
    call_graph *graph = &self->graph;
    if (self->functions.count == 0)
        return FLAME_OK;
    for (size_t i = 0; i < self->functions.count; i++)
        TRY(intern_frame(self, self->functions.items[i], &graph->frames.items[i]));
    sample_context context = NO_CONTEXT;
    TRY(INTERN_LABELS(graph->tree, &context.labels, {"pid", flm_callgrind_string(self, self->pid)},
                      {"thread", flm_callgrind_string(self, self->thread)}));
    TRY(add_outside_calls(self));
    TRY(flm_graph_infer_stacks(graph, context));
    flm_graph_free(graph);
    flm_map_free(self->in->ctx, &self->function_ids);
    self->functions.count = 0;
    self->function = FLAME_NONE;
    self->call = FLAME_NONE;
    return FLAME_OK;
}
