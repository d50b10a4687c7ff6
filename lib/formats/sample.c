/* The reports of macOS's sample: a tree below "Call graph:", drawn with + ! : and |. */
#include "formats/text/outline.h"
#include "formats/text/text.h"

static bool starts_graph(flame_str line)
{
    return flm_str_is(flm_str_trim(line), "Call graph:");
}

static bool ends_graph(flame_str text)
{
    return flm_str_starts(text, "Total number in stack") ||
           flm_str_starts(text, "Sort by top of stack") || flm_str_starts(text, "Binary Images:");
}

/* The columns taken by the blanks and strokes that `line` then loses. */
static size_t take_margin(flame_str *line)
{
    size_t columns = flm_indent(*line);
    for (*line = flm_str_trim_left(*line); line->len; *line = flm_str_from(*line, 1)) {
        if (!flm_all_of(flm_str_prefix(*line, 1), " +!:|"))
            break;
        columns++;
    }
    return columns;
}

/* "function  (in module) + 12  [0x1f]", "???  [0x1f]", or a thread's description. */
static flame_status intern_entry(outline *lines, flame_str text, flame_frame_id *out)
{
    static const char module_mark[] = " (in ";
    flame_frame frame = {.name = text};
    size_t at = flm_str_find(text, module_mark);
    if (at == NOT_FOUND && flm_str_starts(text, "Thread_")) {
        frame.kind = FLAME_KIND_THREAD;
        return flm_tree_intern(lines->tree, &frame, out);
    }
    flame_str addresses;
    if (at == NOT_FOUND) {
        flm_take_group(&frame.name, "[]", &addresses);
    } else {
        frame.name.len = at;
        frame.module = flm_str_from(text, at + strlen(module_mark));
        frame.module.len = flm_min_size(frame.module.len, flm_str_find(frame.module, ") "));
        if (!flm_after(text, frame.module).len)
            flm_take_suffix(&frame.module, ")");
    }
    frame.name = flm_str_trim_right(frame.name);
    spelling how = {.qualifier = frame.module};
    flm_take_suffix(&how.qualifier, ".dylib");
    return flm_tidier_intern(&lines->tidier, frame, &how, out);
}

static flame_status read_entry(outline *lines, flame_str line)
{
    flame_str text = flm_str_trim_right(line);
    size_t indent = take_margin(&text);
    flame_str count = flm_first_word(&text);
    if (!flm_all_digits(count) || !text.len)
        return flm_input_reject_line(lines->in, "expected a count and a function, not \"%.*s%s\"",
                                     EXCERPT(line));
    flame_frame_id frame;
    TRY(intern_entry(lines, flm_str_trim_left(text), &frame));
    return flm_outline_add_total(lines, indent, frame, count);
}

static flame_status read_graphs(outline *lines)
{
    flame_input *in = lines->in;
    bool in_graph = false, has_graph = false;
    TRY(flm_tree_add_metric(lines->tree, (flame_metric){.name = "samples"}, NULL));
    for (flame_str line; flm_input_line(in, &line);) {
        flame_str text = flm_str_trim(line);
        if (starts_graph(text) || ends_graph(text)) {
            in_graph = starts_graph(text);
            has_graph |= in_graph;
            TRY(flm_outline_close(lines));
        } else if (in_graph && text.len) {
            TRY(read_entry(lines, line));
        }
    }
    TRY(in->status);
    if (!has_graph)
        return flm_input_fail(in, FLAME_ERR_FORMAT,
                              "expected a line \"Call graph:\" before the end");
    if (in_graph)
        TRY(flm_input_warn(in, "the input is cut short in the middle of the call graph"));
    return flm_outline_close(lines);
}

static flame_status read_sample(void *user, const flame_args *args, flame_input *in,
                                flame_tree *into, flame_error *err)
{
    (void)user;
    (void)err;
    outline lines = flm_outline(args, in, into);
    flame_status status = read_graphs(&lines);
    flm_outline_free(&lines);
    return status;
}

static int32_t probe_sample(void *user, const void *head, size_t len)
{
    (void)user;
    flame_str rest = flm_probed_text(head, len);
    if (!flm_str_contains(rest, "Call graph:"))
        return 0;
    for (flame_str line; flm_str_line(&rest, &line);) {
        if (starts_graph(line))
            return 90;
    }
    return 0;
}

static const flame_option options[] = {NO_MODULES_OPTION, TIDY_RUST_OPTION};

const flame_plugin flm_read_sample = {
    PLUGIN(FLAME_READER, "sample", "macOS sample: the call graph of its report"),
    WITH_OPTIONS(options),
    .probe = probe_sample,
    .read = read_sample,
};
