#include "draw/source.h"

#include "io/input.h"
#include "primitives/sort.h"
#include "primitives/words.h"
#include "view/view.h"

#include <sys/stat.h>

enum { CONTEXT_LINES = 3, LONGEST_GAP = 30, TAB_COLUMNS = 4 };
enum { LARGEST_FILE = 32 << 20, LONGEST_LINE = 400 };

typedef struct frame_order {
    const flame_tree *tree;
    const flame_frame_id *functions;
} frame_order;

static int compare_lines(const void *user, uint32_t first, uint32_t second)
{
    const frame_order *by = user;
    const flame_tree *tree = by->tree;
    const tree_frame *a = &tree->frames[first], *b = &tree->frames[second];
    if (a->file != b->file)
        return flm_str_compare(flm_tree_string(tree, a->file), flm_tree_string(tree, b->file));
    if (by->functions[first] != by->functions[second])
        return flm_frame_compare(tree, by->functions[first], by->functions[second]);
    return COMPARE(a->line, b->line);
}

/* A short gap since the function's start, or since its last line with weight, is shown whole. */
static flame_status add_line(source_index *index, const tree_frame *frame, flame_frame_id function)
{
    size_t count = index->lines.count;
    source_line none = {.function = FLAME_NONE};
    source_line *last = count ? &index->lines.items[count - 1] : &none;
    source_line next = {function, frame->file, frame->line,
                        frame->line - (uint32_t)flm_min_size(CONTEXT_LINES, frame->line - 1),
                        frame->line +
                            (uint32_t)flm_min_size(CONTEXT_LINES, UINT32_MAX - 1 - frame->line)};
    if (last->function != function || last->file != frame->file) {
        if (frame->start_line && frame->line - frame->start_line <= LONGEST_GAP)
            next.first = frame->start_line;
    } else if (frame->line - last->line <= LONGEST_GAP) {
        last->last = last->line;
        next.first = last->line + 1;
    }
    return VECTOR_PUSH(flm_tree_ctx(index->tree), &index->lines, next);
}

static flame_status fill_index(source_index *index, flame_frame_id *functions, flame_frame_id *ids)
{
    const flame_tree *tree = index->tree;
    frame_order by = {tree, functions};
    size_t count = 0;
    TRY(flm_group_by_name(tree, true, functions));
    for (flame_frame_id id = 0; id < tree->frame_count; id++) {
        const tree_frame *frame = &tree->frames[id];
        index->line_of[id] = FLAME_NONE;
        if (frame->line && frame->line != UINT32_MAX && flm_tree_string(tree, frame->file).len)
            ids[count++] = id;
    }
    TRY(flm_sort_ids(flm_tree_ctx(tree), ids, count, compare_lines, &by));
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || compare_lines(&by, ids[i - 1], ids[i]) != 0)
            TRY(add_line(index, &tree->frames[ids[i]], functions[ids[i]]));
        index->line_of[ids[i]] = (uint32_t)index->lines.count - 1;
    }
    return FLAME_OK;
}

flame_status flm_source_index(const flame_tree *tree, source_index *out)
{
    const flame_context *ctx = flm_tree_ctx(tree);
    *out = (source_index){tree, .line_of = flm_alloc(ctx, tree->frame_count, sizeof(uint32_t))};
    flame_frame_id *scratch = flm_alloc(ctx, tree->frame_count, 2 * sizeof *scratch);
    flame_status status = out->line_of && scratch
                              ? fill_index(out, scratch, scratch + tree->frame_count)
                              : FLAME_ERR_MEMORY;
    flm_free(ctx, scratch, tree->frame_count, 2 * sizeof *scratch);
    return status;
}

void flm_source_index_free(source_index *index)
{
    const flame_context *ctx = flm_tree_ctx(index->tree);
    VECTOR_FREE(ctx, &index->lines);
    flm_free(ctx, index->line_of, index->tree->frame_count, sizeof(uint32_t));
}

static flame_status append_line(const flame_context *ctx, source_file *file, flame_str line)
{
    size_t start = file->text.count;
    flame_str rest = flm_str_prefix(line, flm_min_size(line.len, LONGEST_LINE)), part;
    for (bool after_tab = false; flm_str_split(&rest, '\t', &part); after_tab = true) {
        if (after_tab)
            TRY(flm_buffer_append(ctx, &file->text, "    ",
                                  TAB_COLUMNS - (file->text.count - start) % TAB_COLUMNS));
        TRY(flm_buffer_append(ctx, &file->text, part.data, part.len));
    }
    return VECTOR_PUSH(ctx, &file->ends, file->text.count);
}

/* A profile may name anything, such as a pipe that never ends. */
static flame_status try_path(const flame_context *ctx, source_file *file, flame_str start,
                             flame_str separator, flame_str end)
{
    flame_str path;
    struct stat info;
    if (file->ends.count)
        return FLAME_OK;
    TRY(BUFFER_JOIN(ctx, &file->path, &path, start, separator, end, (flame_str){"", 1}));
    if (stat(path.data, &info) != 0 || !S_ISREG(info.st_mode) || info.st_size == 0 ||
        info.st_size > LARGEST_FILE)
        return FLAME_OK;
    flame_source source = {.size = sizeof source, .path = path.data};
    flame_input *in = NULL;
    flame_error ignored;
    flame_status status = flm_input_open(
        ctx, &source, (input_settings){.max_line = LARGEST_FILE, .max_input = LARGEST_FILE},
        &ignored, &in);
    if (status != FLAME_OK)
        return status == FLAME_ERR_MEMORY ? status : FLAME_OK;
    for (flame_str line;
         status == FLAME_OK && file->text.count < LARGEST_FILE && flm_input_line(in, &line);)
        status = append_line(ctx, file, line);
    status = in->status == FLAME_ERR_MEMORY ? in->status : status;
    flm_input_close(in);
    return status;
}

static flame_status try_rule(const flame_context *ctx, source_file *file, flame_str rule,
                             flame_str path)
{
    size_t equals = flm_str_find(rule, "=");
    if (equals != NOT_FOUND) {
        bool applies = path.len >= equals &&
                       flm_str_equal(flm_str_prefix(path, equals), flm_str_prefix(rule, equals));
        return applies ? try_path(ctx, file, flm_str_from(rule, equals + 1), STR(""),
                                  flm_str_from(path, equals))
                       : FLAME_OK;
    }
    for (flame_str folder; path.len; flm_str_split(&path, '/', &folder))
        TRY(try_path(ctx, file, rule, STR("/"), path));
    return FLAME_OK;
}

flame_status flm_source_load(const flame_context *ctx, const flame_args *args, flame_str recorded,
                             source_file *file)
{
    const char *rule;
    file->text.count = file->ends.count = 0;
    recorded = flm_cut_if_long(recorded);
    flm_take_prefix(&recorded, "file://");
    for (size_t i = 0; (rule = flame_args_string(args, "source-path", i)); i++)
        TRY(try_rule(ctx, file, flm_str(rule), recorded));
    return try_path(ctx, file, recorded, STR(""), STR(""));
}

void flm_source_free(const flame_context *ctx, source_file *file)
{
    VECTOR_FREE(ctx, &file->path);
    VECTOR_FREE(ctx, &file->text);
    VECTOR_FREE(ctx, &file->ends);
}

flame_str flm_source_text(const source_file *file, uint32_t line)
{
    size_t start = line > 1 ? file->ends.items[line - 2] : 0;
    return (flame_str){flm_buffer_str(&file->text).data + start,
                       file->ends.items[line - 1] - start};
}
