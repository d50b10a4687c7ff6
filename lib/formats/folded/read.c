/* Folded stacks: "root;caller;leaf 42", or with two counts a diff. */
#include "formats/folded/line.h"
#include "formats/folded/names.h"
#include "formats/text/stack_queue.h"
#include "units/units.h"

/* Whether a file is a diff depends on all of its lines; this much of it is taken for all. */
enum { LOOKAHEAD_BYTES = 4 << 20, FIRST_LOOK_BYTES = 64 * 1024, PROBED_LINES = 50 };
enum { COUNTS_AUTO };

#define DEFAULT_UNIT "samples"
#define UNIT_COMMENT "# Unit: "

typedef struct folded_reader {
    flame_input *in;
    flame_tree *tree;
    const char *unit; /* NULL if the option leaves it to the file */
    char stated_unit[64];
    comma_meaning comma;
    size_t columns;
    uint64_t title_lines;
    scan_fn scan;

    stack_queue queue;
    folded_names known_names;
    uint16_t separators[SCAN_ROOM];
} folded_reader;

static flame_str whole_lines(flame_str text, char line_end)
{
    size_t last = flm_str_find_last(text, line_end);
    return flm_str_prefix(text, last == NOT_FOUND ? 0 : last + 1);
}

static int32_t probe_folded(void *user, const void *head, size_t len)
{
    (void)user;
    flame_str rest = {head, len};
    size_t lines = 0;
    size_t counted = 0;
    size_t stacks = 0;
    bool has_plain_stack = false; /* no statement of a program, as in "x = 1; // 2" */
    for (flame_str line; lines < PROBED_LINES && flm_str_line(&rest, &line);) {
        if (flm_folded_is_noise(line))
            continue;
        lines++;
        bool has_count = flm_folded_count_columns(line, COMMA_UNKNOWN) > 0;
        counted += has_count;
        stacks += has_count && memchr(line.data, ';', line.len);
        has_plain_stack |= has_count && flm_str_contains(line, ";") &&
                           !flm_str_contains(line, "; ") && !flm_is_blank(line.data[0]);
    }
    bool is_whole = len < INPUT_HEAD_BYTES || rest.len;
    if (counted && counted == lines && is_whole)
        return 55;
    if (stacks && 2 * counted >= lines)
        return 40;
    /* A bid of 1 is only a guess, which must then understand most of the input. */
    return memchr(head, '\0', len) ? 0 : has_plain_stack ? 10 : 1;
}

static bool is_title(const folded_reader *reader, uint64_t number, flame_str line)
{
    return number <= reader->title_lines && flm_folded_is_prose(line);
}

static flame_status detect_columns(folded_reader *reader)
{
    size_t most = flm_min_size(LOOKAHEAD_BYTES, reader->in->settings.max_input);
    reader->columns = 1;
    uint64_t number = 0;
    for (size_t seen = 0, wanted = FIRST_LOOK_BYTES; wanted <= most; wanted *= 2) {
        flame_str text;
        TRY(flame_input_peek(reader->in, wanted, &text));
        bool is_all = text.len < wanted;
        if (!is_all)
            text = whole_lines(flm_str_prefix(text, wanted), reader->in->line_end);
        flame_str rest = flm_str_from(text, seen);
        for (flame_str line; flm_str_line(&rest, &line);) {
            if (is_title(reader, ++number, line) || flm_folded_is_noise(line))
                continue;
            size_t columns = flm_folded_count_columns(line, reader->comma);
            reader->columns = columns ? columns : reader->columns;
            if (columns == 1)
                return FLAME_OK;
        }
        if (is_all)
            break;
        seen = text.len;
    }
    return FLAME_OK;
}

/* Text that the viewer saved has a comment such as "# Unit: bytes." above its stacks. */
static void note_unit(folded_reader *reader, flame_str comment)
{
    comment = flm_str_trim(comment);
    if (reader->unit || !flm_str_starts(comment, UNIT_COMMENT) || !flm_str_ends(comment, "."))
        return;
    flame_str unit = flm_str_from(flm_str_prefix(comment, comment.len - 1), strlen(UNIT_COMMENT));
    if (unit.len == 0 || unit.len >= sizeof reader->stated_unit || unit.data[0] == '\0')
        return;
    memcpy(reader->stated_unit, unit.data, unit.len);
    reader->unit = reader->stated_unit;
}

static flame_status add_metrics(folded_reader *reader)
{
    reader->unit = reader->unit ? reader->unit : DEFAULT_UNIT;
    flame_metric metric = {.name = reader->unit};
    unit_info unit = flm_unit(reader->unit);
    if (unit.dimension != DIMENSION_OTHER)
        metric = (flame_metric){.name = unit.dimension == DIMENSION_TIME ? "time" : "space",
                                .unit = unit.name};
    else if (strcmp(unit.name, "count") != 0)
        metric.unit = reader->unit;
    TRY(flm_tree_add_metric(reader->tree, metric, NULL));
    metric.flags = FLAME_METRIC_BASELINE;
    return reader->columns == 2 ? flm_tree_add_metric(reader->tree, metric, NULL) : FLAME_OK;
}

static flame_status queue_frames(folded_reader *reader, const flame_str *names, size_t count)
{
    stack_queue *queue = &reader->queue;
    TRY(flm_input_check_depth(reader->in, flm_queue_depth(queue) + count));
    TRY(VECTOR_RESERVE(reader->in->ctx, &queue->frames, queue->frames.count + count));
    flame_frame_id *frames = queue->frames.items + queue->frames.count;
    queue->frames.count += count;
    return flm_folded_names_intern(&reader->known_names, names, count, reader->in->end, frames);
}

static flame_status split_stack(folded_reader *reader, flame_str stack)
{
    if (stack.len == 0)
        return FLAME_OK;
    flame_str names[BATCH_SIZE];
    size_t pending = 0;
    const char *name = stack.data;
    for (flame_str rest = stack; rest.len;) {
        size_t len = flm_min_size(rest.len, SCAN_BYTES);
        size_t count = reader->scan(rest.data, len, ';', reader->separators);
        for (size_t i = 0; i < count; i++) {
            const char *separator = rest.data + reader->separators[i];
            names[pending++] = (flame_str){name, (size_t)(separator - name)};
            name = separator + 1;
            if (UNLIKELY(pending == BATCH_SIZE)) {
                TRY(queue_frames(reader, names, pending));
                pending = 0;
            }
        }
        rest = flm_str_from(rest, len);
    }
    names[pending++] = (flame_str){name, (size_t)(stack.data + stack.len - name)};
    return queue_frames(reader, names, pending);
}

static flame_status reject(folded_reader *reader, flame_str line, flame_str rest,
                           count_outcome outcome)
{
    TRY(flm_queue_flush(&reader->queue));
    bool lacks_second = rest.len < line.len;
    flame_str word = flm_str_last_word(&rest);
    /* A line that is surely a stack may be the heaviest one, so it is not just skipped. */
    bool is_stack = lacks_second || reader->tree->metric_count ||
                    memchr(line.data, ';', line.len) ||
                    !memchr(rest.data, ' ', flm_str_trim_right(rest).len);
    /* What was taken for the count before may be the end of a name. */
    const char *unless = lacks_second ? "; if this is no diff, use `counts=1`" : "";
    if (outcome == COUNT_AMBIGUOUS && is_stack)
        return flm_input_fail(reader->in, FLAME_ERR_FORMAT,
                              "the comma in the count %.*s%s may mark thousands or decimals; say "
                              "which with `comma=thousands` or `comma=decimal`%s",
                              EXCERPT(word), unless);
    if (outcome == COUNT_TOO_LARGE && is_stack)
        return flm_input_fail(reader->in, FLAME_ERR_OVERFLOW,
                              "the count %.*s%s does not fit in 64 bits%s", EXCERPT(word), unless);
    if (lacks_second)
        return flm_input_reject_line(reader->in, "expected two counts%s", unless);
    return flm_input_reject_line(
        reader->in, "expected a stack and a count, as in \"main;work 42\", not \"%.*s%s\"",
        EXCERPT(line));
}

static flame_status read_line(folded_reader *reader, flame_str line)
{
    /* Files that were joined have a mark each. */
    if (UNLIKELY(flm_str_starts(line, UTF8_BYTE_ORDER_MARK)))
        line = flm_str_from(line, strlen(UTF8_BYTE_ORDER_MARK));
    if (flm_folded_is_noise(line)) {
        note_unit(reader, line);
        reader->in->lines_without_content++;
        return FLAME_OK;
    }
    if (UNLIKELY(is_title(reader, reader->in->line, line))) {
        TRY(flm_queue_flush(&reader->queue));
        return flm_input_reject_line(reader->in, "\"%.*s%s\" looks like a title, not a stack",
                                     EXCERPT(line));
    }

    decimal counts[2] = {{0}}; /* after, then before: the order of the metrics */
    flame_str stack = line;
    for (size_t i = 0; i < reader->columns; i++) {
        count_outcome outcome = flm_folded_take_count(&stack, reader->comma, &counts[i]);
        if (UNLIKELY(outcome != COUNT_FOUND))
            return reject(reader, line, stack, outcome);
    }
    if (UNLIKELY(reader->tree->metric_count == 0))
        TRY(add_metrics(reader));
    if (counts[0].value == 0 && counts[1].value == 0 && !counts[0].rounded && !counts[1].rounded)
        return FLAME_OK;

    TRY(split_stack(reader, flm_str_trim(stack)));
    return flm_queue_end_stack(&reader->queue, counts, &NO_CONTEXT);
}

static flame_status read_lines(folded_reader *reader)
{
    flame_str head;
    TRY(flame_input_peek(reader->in, FIRST_LOOK_BYTES, &head));
    reader->title_lines =
        flm_folded_title_lines(flm_str_prefix(head, flm_min_size(head.len, FIRST_LOOK_BYTES)));
    if (reader->columns == COUNTS_AUTO)
        TRY(detect_columns(reader));
    reader->queue = (stack_queue){
        .in = reader->in, .tree = reader->tree, .weight_count = (uint32_t)reader->columns};
    for (flame_str line; flm_input_line(reader->in, &line);)
        TRY(read_line(reader, line));
    TRY(reader->in->status);
    return flm_queue_flush(&reader->queue);
}

static flame_status read_folded(void *user, const flame_args *args, flame_input *in,
                                flame_tree *into, flame_error *err)
{
    (void)user, (void)err;
    folded_reader reader = {
        .in = in,
        .tree = into,
        .unit = flm_args_given(args, "unit") ? flm_args_text(args, "unit") : NULL,
        .comma = (comma_meaning)flame_args_int(args, "comma"),
        .columns = (size_t)flame_args_int(args, "counts"),
        .scan = flm_scanner(0),
        .known_names.tree = into,
    };
    flame_status status = read_lines(&reader);
    flm_folded_names_free(&reader.known_names);
    VECTOR_FREE(in->ctx, &reader.queue.frames);
    return status;
}

static const flame_option options[] = {
    STRING_OPTION("unit", DEFAULT_UNIT,
                  "What the counts of folded text measure, such as us or bytes"),
    CHOICE_OPTION("counts", "auto", "auto|1|2",
                  "Counts on a line; 2 is a diff, which auto assumes if every line has two"),
    CHOICE_OPTION("comma", "unknown", "unknown|thousands|decimal", "What a comma in a count marks"),
};

const flame_plugin flm_read_folded = {
    PLUGIN(FLAME_READER, "folded", "One stack and its count on each line: main;work 42"),
    WITH_OPTIONS(options),
    .flags = FLAME_PLUGIN_CHECKS_DEPTH,
    .probe = probe_folded,
    .read = read_folded,
};
