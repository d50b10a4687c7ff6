/*
 * A reader and an emitter of one's own, which then work like the built-in ones.
 *
 *     printf '3 main > parse\n7 main > render\n' | ./plugin outline indent 4
 *
 * Standard input is in any format, "arrows" included. The arguments are the format to write,
 * "outline" included, and its options.
 */
#include <libflame/flame.h>

#include <string.h>

/* The reader takes lines such as "3 main > parse". */

static int32_t probe_arrows(void *user, const void *head, size_t len)
{
    (void)user;
    const char *text = head;
    const char *line_end = memchr(text, '\n', len);
    size_t first_line = line_end ? (size_t)(line_end - text) : len;
    return memmem(text, first_line, " > ", 3) && text[0] >= '0' && text[0] <= '9' ? 90 : 0;
}

/* Takes what stands before `separator` off `rest`, whose data is NULL after the last part. */
static flame_str take(flame_str *rest, const char *separator)
{
    flame_str part = *rest;
    const char *found = memmem(rest->data, rest->len, separator, strlen(separator));
    *rest = (flame_str){NULL, 0};
    if (found) {
        const char *next = found + strlen(separator);
        *rest = (flame_str){next, (size_t)(part.data + part.len - next)};
        part.len = (size_t)(found - part.data);
    }
    return part;
}

static flame_status read_stack(flame_input *in, flame_str line, flame_tree *into)
{
    flame_str count = take(&line, " ");
    int64_t value;
    uint32_t decimals;
    if (flame_decimal_parse(count.data, count.len, &value, &decimals) != FLAME_OK || decimals > 0)
        return flame_input_fail(in, FLAME_ERR_FORMAT, "no count; expected \"3 main > parse\"");

    flame_node_id node = FLAME_ROOT;
    while (line.data) {
        flame_frame frame = {.size = sizeof frame, .name = take(&line, " > ")};
        flame_frame_id id;
        flame_status status = flame_tree_intern(into, &frame, &id);
        if (status == FLAME_OK)
            status = flame_tree_descend(into, node, id, &node);
        if (status != FLAME_OK)
            return status;
    }
    return flame_tree_add(into, node, &value, 1);
}

static flame_status read_arrows(void *user, const flame_args *args, flame_input *in,
                                flame_tree *into, flame_error *err)
{
    (void)user, (void)args, (void)err;
    for (;;) {
        flame_str line;
        flame_status status = flame_input_line(in, &line);
        if (status == FLAME_OK && line.len > 0)
            status = read_stack(in, line, into);
        if (status != FLAME_OK || !line.data)
            return status;
    }
}

/* The emitter writes an indented outline. A view does the summing and sorting. */

static flame_status emit_outline(void *user, const flame_args *args, const flame_tree *tree,
                                 flame_output *out, flame_error *err)
{
    (void)user;
    flame_view *view;
    flame_status status = flame_args_view(args, tree, &view, err);
    if (status != FLAME_OK)
        return status;

    int64_t indent = flame_args_int(args, "indent");
    flame_metric metric = {.size = sizeof metric};
    flame_tree_metric(tree, flame_view_metric(view), &metric);

    for (size_t i = 1; i < flame_view_count(view); i++) {
        flame_row row = {.size = sizeof row};
        flame_frame frame = {.size = sizeof frame};
        flame_view_rows(view, i, 1, &row);
        flame_tree_frame(tree, row.frame, &frame);

        /* A failed write sticks and is reported for us. */
        for (int64_t column = 0; column < (row.depth - 1) * indent; column++)
            flame_output_write(out, " ", 1);
        flame_output_escaped(out, FLAME_ESCAPE_TERMINAL, frame.name.data, frame.name.len);
        flame_output_write(out, ": ", 2);
        flame_output_decimal(out, row.total, metric.decimals);
        flame_output_write(out, "\n", 1);
    }
    flame_view_free(view);
    return FLAME_OK;
}

static const flame_plugin arrows = {
    .size = sizeof(flame_plugin),
    .role = FLAME_READER,
    .name = "arrows",
    .help = "Lines of a count and frames joined by arrows",
    .probe = probe_arrows,
    .read = read_arrows,
};

static const flame_option indent_option = {
    .size = sizeof(flame_option),
    .type = FLAME_OPTION_INT,
    .key = "indent",
    .help = "Spaces for each level",
    .fallback = "2",
    .allowed = "0..8",
};

static const flame_plugin outline = {
    .size = sizeof(flame_plugin),
    .role = FLAME_EMITTER,
    .name = "outline",
    .help = "An indented outline with totals",
    .flags = FLAME_PLUGIN_VIEW,
    .options = &indent_option,
    .option_count = 1,
    .emit = emit_outline,
};

int main(int argc, char **argv)
{
    const char *format = argc > 1 ? argv[1] : "outline";
    flame_opts opts = argc > 2 ? (flame_opts)&argv[2] : NULL;
    flame_source source = {.size = sizeof source, .name = "stdin", .path = "/dev/stdin"};
    flame_context *ctx = NULL;
    flame_tree *tree = NULL;
    flame_error err = {.message = "out of memory"};

    int failed = flame_context_new(NULL, NULL, &ctx) != FLAME_OK ||
                 flame_context_register(ctx, &arrows, &err) != FLAME_OK ||
                 flame_context_register(ctx, &outline, &err) != FLAME_OK ||
                 flame_read(ctx, &source, NULL, NULL, &tree, &err) != FLAME_OK ||
                 flame_emit_stream(tree, format, opts, stdout, &err) != FLAME_OK;
    if (failed)
        fprintf(stderr, "plugin: %s\n", err.message);
    flame_tree_free(tree);
    flame_context_free(ctx);
    return failed;
}
