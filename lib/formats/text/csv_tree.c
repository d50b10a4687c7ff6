#include "formats/text/csv_tree.h"

#include "formats/text/outline.h"
#include "formats/text/text.h"
#include "reader_tools/weights.h"

enum { COLUMN_NAME, COLUMN_LEVEL, COLUMN_MODULE, COLUMN_WEIGHT, COLUMN_COUNT };

typedef struct csv_layout {
    char delimiter;               /* 0 until the headings are found */
    size_t columns[COLUMN_COUNT]; /* NOT_FOUND if absent */
    csv_weight weight;            /* its heading is NULL if there is none */
} csv_layout;

typedef struct csv_cell {
    flame_str text; /* trimmed, with inner quotes still doubled */
    size_t indent;  /* ahead of the opening quote and behind it */
} csv_cell;

typedef struct csv_reader {
    const csv_tree_format *format;
    csv_layout layout;
    outline lines;
    byte_buffer scratch;
} csv_reader;

/* ---- Cells ---- */

static size_t find_closing_quote(flame_str text)
{
    size_t at = 0;
    while (at < text.len) {
        if (flm_str_starts(flm_str_from(text, at), "\"\""))
            at += 2;
        else if (text.data[at] == '"')
            break;
        else
            at++;
    }
    return at;
}

/* Takes one cell off a row. False once nothing is left. */
static bool take_cell(flame_str *row, char delimiter, csv_cell *cell)
{
    flame_str text = *row;
    if (!text.len)
        return false;
    while (flm_take_prefix(&text, " "))
        continue;
    size_t margin = row->len - text.len;
    size_t end = 0;
    bool is_quoted = flm_take_prefix(&text, "\"");
    if (is_quoted)
        end = find_closing_quote(text);
    flame_str content = flm_str_prefix(text, end);
    while (end < text.len && text.data[end] != delimiter)
        end++;
    if (!is_quoted)
        content.len = end;
    *cell = (csv_cell){flm_str_trim(content), margin + flm_indent(content)};
    *row = flm_str_from(text, flm_min_size(end + 1, text.len));
    return true;
}

static size_t find_column(flame_str row, char delimiter, const char *heading)
{
    csv_cell cell;
    for (size_t index = 0; heading && take_cell(&row, delimiter, &cell); index++) {
        if (flm_str_equal_in_any_case(cell.text, flm_str(heading)))
            return index;
    }
    return NOT_FOUND;
}

/* A quick test for a heading of several words: it looks only around the blanks. */
static bool mentions(flame_str text, const char *heading)
{
    flame_str wanted = flm_str(heading);
    size_t first_word = strcspn(heading, " ");
    for (size_t at = 0; at + wanted.len <= text.len; at++) {
        const char *blank =
            memchr(text.data + at + first_word, ' ', text.len - wanted.len - at + 1);
        if (!blank)
            break;
        at = (size_t)(blank - text.data) - first_word;
        if (flm_str_equal_in_any_case((flame_str){text.data + at, wanted.len}, wanted))
            return true;
    }
    return false;
}

/* The layout that `row` announces, if it holds the headings. */
static csv_layout parse_headings(const csv_tree_format *format, flame_str row)
{
    if (!mentions(row, format->name))
        return (csv_layout){0};
    for (const char *delimiter = ",;\t"; *delimiter; delimiter++) {
        csv_layout layout = {.delimiter = *delimiter};
        size_t *columns = layout.columns;
        columns[COLUMN_NAME] = find_column(row, *delimiter, format->name);
        columns[COLUMN_LEVEL] = find_column(row, *delimiter, format->level);
        columns[COLUMN_MODULE] = find_column(row, *delimiter, format->module);
        if (columns[COLUMN_NAME] == NOT_FOUND ||
            (format->level && columns[COLUMN_LEVEL] == NOT_FOUND))
            continue;
        for (size_t i = 0; i < format->weight_count && !layout.weight.heading; i++) {
            columns[COLUMN_WEIGHT] = find_column(row, *delimiter, format->weights[i].heading);
            if (columns[COLUMN_WEIGHT] != NOT_FOUND)
                layout.weight = format->weights[i];
        }
        return layout;
    }
    return (csv_layout){0};
}

/* ---- Rows ---- */

static flame_status undouble_quotes(csv_reader *reader, flame_str *text)
{
    reader->scratch.count = 0;
    for (flame_str rest = *text; rest.len; rest = flm_str_from(rest, 1)) {
        if (flm_str_starts(rest, "\"\""))
            rest = flm_str_from(rest, 1);
        TRY(VECTOR_PUSH(reader->lines.in->ctx, &reader->scratch, rest.data[0]));
    }
    *text = flm_buffer_str(&reader->scratch);
    return FLAME_OK;
}

/* Numbers are written as the exporting machine's locale has it: "1,234.5", "1.234,5" or "0,25". */
static flame_status read_weight(csv_reader *reader, flame_str text, decimal *out)
{
    flm_take_suffix(&text, "s");
    flm_take_suffix(&text, "%");
    size_t point = text.len;
    while (point > 0 && flm_is_digit(text.data[point - 1]))
        point--;
    /* Where digits are grouped, fractions have two places, so three make a group. */
    bool has_fraction = !reader->format->groups_digits || text.len - point != 3;

    reader->scratch.count = 0;
    for (size_t at = 0; at < text.len; at++) {
        bool is_separator = flm_all_of((flame_str){text.data + at, 1}, ",.' ");
        if (!is_separator || (has_fraction && at + 1 == point))
            TRY(VECTOR_PUSH(reader->lines.in->ctx, &reader->scratch,
                            is_separator ? '.' : text.data[at]));
    }
    return flm_read_number(reader->lines.in, flm_buffer_str(&reader->scratch), out);
}

static flame_status intern_row(csv_reader *reader, const csv_cell *cells, flame_frame_id *out)
{
    flame_frame frame = {.name = cells[COLUMN_NAME].text, .module = cells[COLUMN_MODULE].text};
    if (flm_str_is(frame.name, "Total") && cells[COLUMN_NAME].indent == 0 &&
        !reader->format->level) {
        *out = FLAME_NONE;
        return FLAME_OK;
    }
    if (flm_str_is(frame.module, "[Unknown]"))
        frame.module = STR("");
    TRY(undouble_quotes(reader, &frame.name));
    spelling how = {.qualifier = reader->format->qualifies ? frame.module : STR("")};
    return flm_tidier_intern(&reader->lines.tidier, frame, &how, out);
}

static flame_status read_row(csv_reader *reader, flame_str row)
{
    csv_cell cells[COLUMN_COUNT], cell;
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        cells[i] = (csv_cell){.text = STR("")};
    flame_str rest = row;
    for (size_t index = 0; take_cell(&rest, reader->layout.delimiter, &cell); index++) {
        for (size_t i = 0; i < COLUMN_COUNT; i++) {
            if (reader->layout.columns[i] == index)
                cells[i] = cell;
        }
    }
    flame_str weight = cells[COLUMN_WEIGHT].text;
    decimal level = {.value = (int64_t)cells[COLUMN_NAME].indent}, self;
    bool has_level = !reader->format->level ||
                     (flm_decimal_parse(cells[COLUMN_LEVEL].text, &level) == FLAME_OK &&
                      level.decimals == 0 && level.value >= 0 && level.value <= INT32_MAX);
    if (!has_level || !weight.len || !flm_is_digit(weight.data[0]))
        return flm_input_reject_line(reader->lines.in,
                                     "expected a function with its %s, not \"%.*s%s\"",
                                     reader->layout.weight.heading, EXCERPT(row));

    flame_frame_id frame;
    TRY(read_weight(reader, weight, &self));
    TRY(intern_row(reader, cells, &frame));
    return flm_outline_add_self(&reader->lines, (size_t)level.value, frame, self);
}

static flame_status read_headings(csv_reader *reader)
{
    flame_input *in = reader->lines.in;
    const csv_tree_format *format = reader->format;
    for (flame_str row; !reader->layout.delimiter && flm_input_line(in, &row);)
        reader->layout = parse_headings(format, row);
    TRY(in->status);
    const csv_weight *weight = &reader->layout.weight;
    if (!weight->heading)
        return flm_input_fail(in, FLAME_ERR_FORMAT, "expected columns headed \"%s\" and \"%s\"",
                              format->name, format->weights[0].heading);
    flame_metric metric = {.name = weight->metric, .unit = weight->unit};
    return flm_use_metric(reader->lines.tree, metric, NULL);
}

static flame_status read_rows(csv_reader *reader)
{
    TRY(read_headings(reader));
    for (flame_str row; flm_input_line(reader->lines.in, &row);) {
        if (row.len && !flm_all_of(row, " \t,;\""))
            TRY(read_row(reader, row));
    }
    return reader->lines.in->status;
}

flame_status flm_read_csv_tree(void *user, const flame_args *args, flame_input *in,
                               flame_tree *into, flame_error *err)
{
    (void)err;
    csv_reader reader = {.format = user, .lines = flm_outline(args, in, into)};
    flame_status status = read_rows(&reader);
    flm_outline_free(&reader.lines);
    VECTOR_FREE(in->ctx, &reader.scratch);
    return status;
}

int32_t flm_probe_csv_tree(void *user, const void *head, size_t len)
{
    const csv_tree_format *format = user;
    flame_str rest = flm_probed_text(head, len);
    if (!mentions(rest, format->name))
        return 0;
    for (flame_str row; flm_str_line(&rest, &row);) {
        csv_layout layout = parse_headings(format, row);
        if (layout.delimiter)
            return layout.weight.heading ? 90 : 50;
    }
    return 0;
}
