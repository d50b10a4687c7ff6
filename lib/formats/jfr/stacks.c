#include "formats/jfr/stacks.h"

#include "names/java.h"
#include "primitives/words.h"

typedef enum {
    FRAME_JAVA,
    FRAME_INTERPRETED,
    FRAME_COMPILED,
    FRAME_INLINED,
    FRAME_NATIVE,
    FRAME_C,
    FRAME_KERNEL
} frame_type;

static frame_type type_described_as(flame_str description)
{
    static const struct {
        const char *description;
        frame_type type;
    } types[] = {{"Interpreted", FRAME_INTERPRETED},
                 {"JIT compiled", FRAME_COMPILED},
                 {"C1 compiled", FRAME_COMPILED},
                 {"Inlined", FRAME_INLINED},
                 {"Native", FRAME_NATIVE},
                 {"C++", FRAME_C},
                 {"Kernel", FRAME_KERNEL}};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (flm_str_is(description, types[i].description))
            return types[i].type;
    }
    return FRAME_JAVA;
}

flame_status flm_jfr_stacks_begin(jfr_stacks *self)
{
    const jfr_chunk *chunk = self->chunk;
    uint64_t values[ROLES];
    flm_map_free(chunk->in->ctx, &self->frames);
    self->has_native_frames = false;
    for (size_t i = 0; i < chunk->constants.count; i++) {
        jfr_constant *constant = &chunk->constants.items[i];
        if (!flm_str_ends(chunk->types.items[constant->type].name, ".FrameType"))
            continue;
        self->text.count = 0;
        TRY(flm_jfr_append_text(chunk, flm_jfr_open(chunk, constant, values), values,
                                ROLE_DESCRIPTION, &self->text));
        constant->memo[1] = type_described_as(flm_buffer_str(&self->text));
        self->has_native_frames |= constant->memo[1] == FRAME_KERNEL;
    }
    return FLAME_OK;
}

void flm_jfr_stacks_free(jfr_stacks *self)
{
    const flame_context *ctx = self->chunk->in->ctx;
    flm_map_free(ctx, &self->frames);
    VECTOR_FREE(ctx, &self->stack);
    VECTOR_FREE(ctx, &self->text);
}

/* In the place of a class, a function of C has its library. */
static flame_status name_method(jfr_stacks *self, const jfr_constant *method, bool is_java,
                                flame_frame *frame)
{
    const jfr_chunk *chunk = self->chunk;
    byte_buffer *text = &self->text;
    uint64_t values[ROLES];
    const jfr_type *type = flm_jfr_open(chunk, method, values);
    text->count = 0;
    TRY(flm_jfr_append_text(chunk, type, values, ROLE_TYPE, text));
    if (is_java && text->count) {
        flm_tidy_java_class(text, 0);
        TRY(flm_buffer_append(chunk->in->ctx, text, ".", 1));
    }
    size_t start = is_java ? 0 : text->count;
    TRY(flm_jfr_append_text(chunk, type, values, ROLE_NAME, text));
    frame->module = flm_str_prefix(flm_buffer_str(text), start);
    frame->name = text->count > start ? flm_str_from(flm_buffer_str(text), start) : frame->name;
    return FLAME_OK;
}

static flame_status intern_frame(jfr_stacks *self, const jfr_type *type, const uint64_t *values,
                                 flame_frame_id *out)
{
    static const uint32_t kinds[] = {[FRAME_INTERPRETED] = FLAME_KIND_INTERPRETED,
                                     [FRAME_COMPILED] = FLAME_KIND_JIT,
                                     [FRAME_INLINED] = FLAME_KIND_JIT,
                                     [FRAME_NATIVE] = FLAME_KIND_NATIVE,
                                     [FRAME_C] = FLAME_KIND_NATIVE,
                                     [FRAME_KERNEL] = FLAME_KIND_KERNEL};
    const jfr_chunk *chunk = self->chunk;
    const jfr_constant *method = flm_jfr_constant(chunk, type, values, ROLE_METHOD);
    const jfr_constant *described = flm_jfr_constant(chunk, type, values, ROLE_TYPE);
    frame_type kind =
        described && described->memo[1] < COUNT_OF(kinds) ? described->memo[1] : FRAME_JAVA;
    uint32_t line = (uint32_t)values[ROLE_LINE] >> 28 ? 0 : (uint32_t)values[ROLE_LINE];
    uint64_t key = (uint64_t)(method ? method->offset : 0) << 32 | (uint64_t)kind << 28 | line;
    if ((*out = flm_map_get(&self->frames, key)) != FLAME_NONE)
        return FLAME_OK;
    flame_frame frame = {.name = STR("[unknown]"),
                         .line = line,
                         .kind = kinds[kind],
                         .flags = kind == FRAME_INLINED ? FLAME_FRAME_INLINED : 0};
    if (method)
        TRY(name_method(self, method, kind < (self->has_native_frames ? FRAME_NATIVE : FRAME_C),
                        &frame));
    TRY(flm_tree_intern(self->tree, &frame, out));
    return flm_map_put(chunk->in->ctx, &self->frames, key, *out);
}

flame_status flm_jfr_place(jfr_stacks *self, jfr_constant *trace, flame_node_id *out)
{
    const jfr_chunk *chunk = self->chunk;
    uint64_t values[ROLES];
    const jfr_field *field = flm_jfr_field(chunk, flm_jfr_open(chunk, trace, values), ROLE_FRAMES);
    bool has_frames =
        field && field->is_array && field->kind == KIND_STRUCT && field->type != FLAME_NONE;
    jfr_cursor from = flm_jfr_at(chunk, has_frames ? values[ROLE_FRAMES] : 0);
    size_t depth = has_frames ? flm_jfr_count(&from) : 0;
    trace->memo[1] = values[ROLE_TRUNCATED] != 0;
    TRY(flm_input_check_depth(chunk->in, depth));
    TRY(flm_input_work(chunk->in, depth));
    TRY(VECTOR_RESERVE(chunk->in->ctx, &self->stack, depth + 1));
    for (size_t i = 0; i < depth; i++) {
        const jfr_type *type = &chunk->types.items[field->type];
        values[ROLE_LINE] = 0;
        flm_jfr_read(chunk, type, &from, values);
        TRY(intern_frame(self, type, values, &self->stack.items[i]));
    }
    if (flm_jfr_is_truncated(trace) || !depth) {
        TRY(flm_tree_intern_name(self->tree, depth ? STR("[truncated]") : STR("[no stack]"),
                                 &self->stack.items[depth]));
        depth++;
    }
    TRY(flm_tree_descend_stack(self->tree, FLAME_ROOT, self->stack.items, depth, FLAME_LEAF_FIRST,
                               out));
    trace->memo[0] = self->tree->time_ordered ? FLAME_NONE : *out;
    return FLAME_OK;
}

flame_status flm_jfr_descend(jfr_stacks *self, const jfr_constant *method, flame_node_id *node)
{
    flame_frame frame = {.name = STR("[unknown]")};
    flame_frame_id id;
    TRY(name_method(self, method, true, &frame));
    TRY(flm_tree_intern(self->tree, &frame, &id));
    return flm_tree_descend(self->tree, *node, id, node);
}
