#include "formats/text/counted.h"

#include "reader_tools/weights.h"

#include <stdio.h>

flame_status flm_counted_push(counted_reader *reader, flame_frame frame, spelling how,
                              flame_str offset)
{
    if (reader->keeps_offsets && reader->stack.frames.count > 0)
        how.suffix = offset;
    reader->line_is_frame = true;
    return flm_stack_push_symbol(&reader->stack, frame, how);
}

flame_status flm_counted_add_key(counted_reader *reader, flame_str key)
{
    char name[32];
    snprintf(name, sizeof name, "key%zu", reader->keys.count + 1);
    return flm_counted_add_field(reader, flm_str(name), key);
}

flame_status flm_counted_add_field(counted_reader *reader, flame_str name, flame_str key)
{
    flame_frame frame = {.name = key, .module = name, .kind = FLAME_KIND_LABEL};
    flame_frame_id id;
    TRY(flm_input_check_depth(reader->stack.in, reader->keys.count + 1));
    TRY(flm_tree_intern(reader->stack.tree, &frame, &id));
    return VECTOR_PUSH(reader->stack.in->ctx, &reader->keys, id);
}

static flame_status intern_labels(counted_reader *reader)
{
    flame_tree *tree = reader->stack.tree;
    const flame_context *ctx = reader->stack.in->ctx;
    label_list *labels = &reader->labels;
    labels->count = 0;
    if (reader->process.count)
        TRY(VECTOR_PUSH(ctx, labels, flm_text_label("process", flm_buffer_str(&reader->process))));
    if (reader->pid.count)
        TRY(VECTOR_PUSH(ctx, labels, flm_text_label("pid", flm_buffer_str(&reader->pid))));
    for (size_t i = 0; i < reader->keys.count; i++) {
        flame_frame key = flm_frame(tree, reader->keys.items[i]);
        if (key.kind == FLAME_KIND_LABEL)
            TRY(VECTOR_PUSH(ctx, labels, (flame_label){.key = key.module, .value = key.name}));
    }
    reader->process.count = reader->pid.count = 0;
    return flm_tree_intern_labels(tree, labels->items, labels->count,
                                  &reader->stack.context.labels);
}

bool flm_is_count(flame_str word)
{
    flm_take_prefix(&word, "-");
    return word.len && flm_is_digit(word.data[0]) && flm_all_of(word, "0123456789,.'");
}

void flm_counted_discard(counted_reader *reader)
{
    reader->stack.frames.count = 0;
    reader->keys.count = 0;
    reader->has_fields = false;
    reader->in_record = false;
}

flame_status flm_counted_finish(counted_reader *reader, flame_str count)
{
    text_stack *stack = &reader->stack;
    decimal weight;
    TRY(flm_read_number(stack->in, count, &weight));
    if (flm_tree_wants(stack->tree, FLAME_KEEP_LABELS))
        TRY(intern_labels(reader));
    while (reader->keys.count)
        TRY(flm_stack_push_id(stack, reader->keys.items[--reader->keys.count]));
    reader->in_record = false;

    if (stack->tree->metric_count == 0)
        TRY(flm_tree_add_metric(stack->tree, (flame_metric){.name = "samples"}, NULL));
    return flm_stack_add(stack, reader->metric, weight);
}

/* Records differ mostly in the leaf's offset, so that line is not worth caching. */
static bool take_line(text_stack *stack, flame_str *line)
{
    return stack->frames.count ? flm_stack_next_line(stack, line)
                               : flm_window_line(&stack->lines, line);
}

static flame_status read_records(counted_reader *reader, counted_line_fn read_line)
{
    text_stack *stack = &reader->stack;
    for (flame_str line; take_line(stack, &line);) {
        flame_str text = flm_str_trim_right(line);
        stack->in->lines_without_content += !text.len;
        if (!text.len)
            continue;
        size_t first = stack->frames.count;
        reader->line_is_frame = false;
        TRY(read_line(reader, text));
        if (reader->line_is_frame && first > 0)
            TRY(flm_stack_remember_line(stack, first));
    }
    TRY(stack->in->status);
    TRY(flm_stack_flush(stack));
    if (reader->in_record || stack->frames.count || reader->keys.count)
        return flm_input_warn(stack->in, "the input is cut short: the last stack has no count");
    return FLAME_OK;
}

flame_status flm_read_counted(void *user, const flame_args *args, flame_input *in, flame_tree *into,
                              flame_error *err)
{
    (void)err;
    const counted_line_fn *read_line = user;
    counted_reader reader = {.stack = flm_stack(args, in, into),
                             .keeps_offsets = flm_args_bool(args, "includeoffset")};
    flame_status status = read_records(&reader, *read_line);
    flm_stack_free(&reader.stack);
    VECTOR_FREE(in->ctx, &reader.keys);
    VECTOR_FREE(in->ctx, &reader.process);
    VECTOR_FREE(in->ctx, &reader.pid);
    VECTOR_FREE(in->ctx, &reader.labels);
    VECTOR_FREE(in->ctx, &reader.scratch);
    return status;
}

bool flm_is_count_below_frame(flame_str above, flame_str line)
{
    return flm_is_count(flm_str_trim(line)) && above.len && !flm_is_count(flm_str_trim(above));
}
