/* Folded stacks: sorted by their bytes, or else in the order of the view. */
#include "formats/folded/line.h"
#include "io/output.h"
#include "primitives/sort.h"
#include "view/view.h"

typedef struct weights {
    int64_t after, before;
} weights;

/* A row on the current path. */
typedef struct level {
    size_t path_len;
    weights written; /* of its self weight */
} level;

typedef struct folded_writer {
    const flame_view *view;
    flame_output *out;
    uint32_t decimals;
    bool normalize, escapes;
    byte_buffer path;
    VECTOR(level) levels;
    /* Still to do, last first: twice a row for its own line, and one more for its descendants. */
    VECTOR(uint32_t) tasks;
} folded_writer;

/* Returns the end of what it wrote. */
static char *spell(const flame_tree *tree, flame_frame_id frame, char *out)
{
    flame_str name = flm_frame_name(tree, frame);
    for (size_t i = 0; i < name.len; i++) {
        char c = name.data[i];
        out[i] = (char)(c == ';' ? ':' : c == '\n' || c == '\r' ? ' ' : c);
    }
    out += name.len;
    char mark = flm_frame_mark(tree, frame);
    return mark ? mempcpy(out, (char[]){'_', '[', mark, ']'}, MARK_BYTES) : out;
}

/* Makes the path end in this row, whose parent is on it. */
static flame_status enter(folded_writer *writer, const flame_row *row)
{
    const flame_tree *tree = writer->view->tree;
    byte_buffer *path = &writer->path;
    path->count = writer->levels.items[row->depth - 1].path_len;
    TRY(flm_buffer_append(writer->out->ctx, path, ";", row->depth > 1));
    TRY(VECTOR_RESERVE(writer->out->ctx, path,
                       path->count + flm_frame_name(tree, row->frame).len + MARK_BYTES));
    const char *end = spell(tree, row->frame, path->items + path->count);
    writer->levels.items[row->depth] = (level){.path_len = (size_t)(end - path->items)};
    return FLAME_OK;
}

static int64_t normalized(const flame_view *view, int64_t before)
{
    flame_row root = flm_view_row(view, 0);
    if (root.total <= 0 || root.base_total <= 0)
        return before;
    double scaled = (double)before * (double)root.total / (double)root.base_total;
    return scaled > -0x1p63 && scaled < 0x1p63 ? (int64_t)scaled : before;
}

/* Writes what is left of a row's self weight, up to `until`. */
static void write_line(folded_writer *writer, uint32_t depth, weights until)
{
    level *current = &writer->levels.items[depth];
    int64_t after = (int64_t)((uint64_t)until.after - (uint64_t)current->written.after);
    int64_t before = (int64_t)((uint64_t)until.before - (uint64_t)current->written.before);
    current->written = until;
    if (after == 0 && before == 0)
        return;

    flame_str stack = flm_str_prefix(flm_buffer_str(&writer->path), current->path_len);
    if (UNLIKELY(flm_folded_is_comment(stack)))
        flm_put_char(writer->out, '_');
    if (writer->escapes)
        flm_put_escaped(writer->out, FLAME_ESCAPE_TERMINAL, stack);
    else
        flm_put(writer->out, stack);
    if (writer->view->baseline != FLAME_NONE) {
        decimal shown = writer->normalize ? (decimal){.value = normalized(writer->view, before),
                                                      .decimals = writer->decimals}
                                          : flm_comparable_before(writer->view, before);
        flm_put_char(writer->out, ' ');
        flm_put_number(writer->out, flm_format_decimal(shown.value, shown.decimals));
    }
    flm_put_char(writer->out, ' ');
    flm_put_number(writer->out, flm_format_decimal(after, writer->decimals));
    flm_put_char(writer->out, '\n');
}

static void write_rest(folded_writer *writer, const flame_row *row)
{
    write_line(writer, row->depth, (weights){row->self, row->base_self});
}

static weights parent_self_before(const flame_view *view, size_t row)
{
    const tree_metric *metrics = view->shape->metrics;
    flame_node_id node = view->entries[row].node;
    if (!view->shape->time_ordered)
        return (weights){0};
    return (weights){metrics[view->shape_metric].self_before[node],
                     view->base_totals ? metrics[view->shape_baseline].self_before[node] : 0};
}

static flame_status write_in_view_order(folded_writer *writer)
{
    const flame_view *view = writer->view;
    for (size_t index = 0; index < view->count && writer->out->status == FLAME_OK; index++) {
        flame_row row = flm_view_row(view, index);
        if (index > 0) {
            write_line(writer, row.depth - 1, parent_self_before(view, index));
            TRY(enter(writer, &row));
        }
        for (; row.end == index + 1; row = flm_view_row(view, row.parent)) {
            write_rest(writer, &row);
            if (row.parent == FLAME_NONE)
                break;
        }
    }
    return FLAME_OK;
}

static spelled_frame spell_task(const flame_view *view, uint32_t task)
{
    return (spelled_frame){flm_view_row(view, task / 2).frame, task % 2 ? ';' : '\0'};
}

static int compare_tasks(const void *user, uint32_t a, uint32_t b)
{
    const flame_view *view = user;
    return flm_compare_spelled(view->tree, spell_task(view, a), spell_task(view, b));
}

/* "run.cold" sorts between "run" and "run;inner", so a row's line and its subtree go separately. */
static flame_status queue_children(folded_writer *writer, uint32_t parent)
{
    const flame_view *view = writer->view;
    const flame_context *ctx = writer->out->ctx;
    size_t first = writer->tasks.count;
    for (uint32_t index = parent + 1; index < view->entries[parent].end;) {
        flame_row row = flm_view_row(view, index);
        if (row.self || row.base_self)
            TRY(VECTOR_PUSH(ctx, &writer->tasks, 2 * index));
        if (row.end > index + 1)
            TRY(VECTOR_PUSH(ctx, &writer->tasks, 2 * index + 1));
        index = row.end;
    }
    size_t count = writer->tasks.count - first;
    if (count < 2)
        return FLAME_OK;
    /* The view's order is nearly this one, which makes the sort quick. */
    TRY(flm_sort_ids(ctx, writer->tasks.items + first, count, compare_tasks, view));
    flm_reverse_ids(writer->tasks.items + first, count);
    return FLAME_OK;
}

static flame_status write_sorted(folded_writer *writer)
{
    flame_row row = flm_view_row(writer->view, 0);
    write_rest(writer, &row);
    TRY(queue_children(writer, 0));
    while (writer->tasks.count && writer->out->status == FLAME_OK) {
        uint32_t task = writer->tasks.items[--writer->tasks.count];
        row = flm_view_row(writer->view, task / 2);
        TRY(enter(writer, &row));
        if (task % 2)
            TRY(queue_children(writer, task / 2));
        else
            write_rest(writer, &row);
    }
    return FLAME_OK;
}

static flame_status write_all(folded_writer *writer, view_sort sort)
{
    const flame_view *view = writer->view;
    if (view->metric == FLAME_NONE)
        return FLAME_OK;
    writer->decimals = view->tree->metrics[view->metric].decimals;
    TRY(VECTOR_RESERVE(writer->out->ctx, &writer->levels, (size_t)view->max_depth + 1));
    writer->levels.items[0] = (level){0};
    return sort == SORT_WEIGHT || view->shape->time_ordered ? write_in_view_order(writer)
                                                            : write_sorted(writer);
}

static flame_status emit_folded(void *user, const flame_args *args, const flame_tree *tree,
                                flame_output *out, flame_error *err)
{
    (void)user;
    view_request request = flm_view_request(args);
    request.may_normalize = false; /* its counts are data */
    flame_view *view;
    TRY(flm_view_new(tree, request, &view, err));
    folded_writer writer = {.view = view,
                            .out = out,
                            .normalize = request.normalize,
                            .escapes = flm_args_bool(args, "escape")};
    flame_status status = write_all(&writer, request.sort);
    VECTOR_FREE(out->ctx, &writer.tasks);
    VECTOR_FREE(out->ctx, &writer.levels);
    VECTOR_FREE(out->ctx, &writer.path);
    flame_view_free(view);
    return status;
}

static const flame_option options[] = {
    METRIC_OPTION,
    SORT_OPTION,
    NORMALIZE_OPTION,
    BOOL_OPTION("escape",
                "Make control characters in names harmless; the command does so on a terminal"),
};

const flame_plugin flm_emit_folded = {
    PLUGIN(FLAME_EMITTER, "folded", "One stack and its count on each line; a diff has two counts"),
    WITH_OPTIONS(options),
    .suffixes = "folded|collapsed",
    .emit = emit_folded,
    .prepare = flm_prepare_sort,
    .needs = FLAME_NEEDS_ONLY_NAMES,
};
