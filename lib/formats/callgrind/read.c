/* The reader of callgrind's format, which cachegrind, Xdebug and others write too. */
#include "formats/callgrind/profile.h"
#include "plugin/inferred.h"
#include "primitives/words.h"

#define SIGNATURE "# callgrind format"

static flame_status reject(callgrind_profile *self, const char *expected, flame_str line)
{
    return flm_input_reject_line(self->in, "expected %s, found '%.*s%s'", expected, EXCERPT(line));
}

/* ---- Costs ---- */

/* Decimal or hexadecimal, with any sign. */
static bool parse_number(flame_str word, int64_t *out)
{
    enum { MOST_HEX_DIGITS = 16 };
    bool is_negative = flm_take_prefix(&word, "-");
    if (!is_negative)
        flm_take_prefix(&word, "+");
    uint64_t magnitude = 0;
    if (flm_take_prefix(&word, "0x")) {
        if (!flm_all_hex(word) || word.len > MOST_HEX_DIGITS)
            return false;
        magnitude = flm_hex_value(word);
    } else {
        for (size_t i = 0; i < word.len; i++) {
            if (!flm_is_digit(word.data[i]) || magnitude > INT64_MAX / 10)
                return false;
            magnitude = magnitude * 10 + (uint64_t)(word.data[i] - '0');
        }
    }
    if (word.len == 0 || magnitude > INT64_MAX)
        return false;
    *out = is_negative ? -(int64_t)magnitude : (int64_t)magnitude;
    return true;
}

/* Of the positions only the line is of use. It may be relative to the last, or "*" for the same. */
static bool take_positions(callgrind_profile *self, flame_str *rest)
{
    for (size_t i = 0; i < self->position_count; i++) {
        flame_str word = flm_first_word(rest);
        if (word.len == 0)
            return false;
        if (i != self->line_position || flm_str_is(word, "*"))
            continue;
        int64_t number;
        if (!parse_number(word, &number))
            return false;
        if (flm_is_digit(word.data[0]))
            self->line = number;
        else if (__builtin_add_overflow(self->line, number, &self->line))
            return false;
    }
    return true;
}

/* Those that are left off the end are 0. Old releases of cachegrind write "." for that. */
static bool take_costs(const callgrind_profile *self, flame_str rest, int64_t *costs, size_t *count)
{
    *count = 0;
    for (flame_str word = flm_first_word(&rest); word.len; word = flm_first_word(&rest)) {
        int64_t cost = 0;
        if (*count == self->graph.metric_count ||
            !(parse_number(word, &cost) || flm_str_is(word, ".")))
            return false;
        costs[(*count)++] = cost;
    }
    return true;
}

static void note_start_line(callgrind_profile *self)
{
    known_function *function = &self->functions.items[self->function];
    if (!function->start_line && function->place.file == self->here.file && self->line > 0 &&
        self->line < UINT32_MAX)
        function->start_line = (uint32_t)self->line;
}

static flame_status read_costs(callgrind_profile *self, flame_str line)
{
    call_graph *graph = &self->graph;
    uint32_t call = self->call;
    self->call = FLAME_NONE;
    if (self->function == FLAME_NONE)
        return reject(self, "the lines \"events:\" and \"fn=\" above any costs", line);
    flame_str rest = line;
    int64_t costs[MOST_GRAPH_METRICS];
    size_t count;
    if (!take_positions(self, &rest) || !take_costs(self, rest, costs, &count))
        return reject(self, "a position and a whole number for each event", line);

    bool is_own = call == FLAME_NONE;
    int64_t *weights = is_own ? &graph->own.items[self->function * graph->metric_count]
                              : &graph->call_total.items[call * graph->metric_count];
    for (size_t i = 0; i < count; i++) {
        int64_t weight;
        if (__builtin_mul_overflow(costs[i], self->factors[i], &weight))
            return flame_input_fail(self->in, FLAME_ERR_OVERFLOW, NULL);
        TRY(flm_graph_add(graph, &weights[i], weight));
    }
    note_start_line(self);
    return is_own && count > 0 ? flm_graph_add(graph, &self->part_cost, costs[0]) : FLAME_OK;
}

/* ---- Functions and calls ---- */

static flame_status start_function(callgrind_profile *self, flame_str name)
{
    TRY(flm_callgrind_name(self, FUNCTION_NAMES, name, &self->here.name));
    if (self->graph.metric_count == 0)
        return flm_input_fail(self->in, FLAME_ERR_FORMAT,
                              "expected a line such as \"events: Ir\" above the first function");
    TRY(flm_callgrind_function(self, self->here, &self->function));
    self->functions.items[self->function].place.object = self->here.object;
    self->functions.items[self->function].records++;
    self->call = FLAME_NONE;
    return FLAME_OK;
}

static flame_status start_call(callgrind_profile *self, flame_str line)
{
    function_place place = self->callee;
    self->callee.object = FLAME_NONE;
    self->callee.file = FLAME_NONE;
    if (self->function == FLAME_NONE)
        return reject(self, "a line \"fn=\" above any call", line);
    place.object = place.object == FLAME_NONE ? self->here.object : place.object;
    place.file = place.file == FLAME_NONE ? self->here.file : place.file;
    uint32_t callee;
    TRY(flm_callgrind_function(self, place, &callee));
    self->functions.items[callee].calls_to++;
    return flm_graph_call(&self->graph, self->function, callee, &self->call);
}

static flame_status read_setting(callgrind_profile *self, flame_str key, flame_str line)
{
    flame_str value = flm_str_from(line, key.len + 1);
    string_id unused;
    if (flm_str_is(key, "fn"))
        return start_function(self, value);
    if (flm_str_is(key, "calls"))
        return start_call(self, line);
    if (flm_str_is(key, "cfn"))
        return flm_callgrind_name(self, FUNCTION_NAMES, value, &self->callee.name);
    if (flm_str_is(key, "cfl") || flm_str_is(key, "cfi"))
        return flm_callgrind_name(self, FILE_NAMES, value, &self->callee.file);
    if (flm_str_is(key, "fl") || flm_str_is(key, "fi") || flm_str_is(key, "fe"))
        return flm_callgrind_name(self, FILE_NAMES, value, &self->here.file);
    if (flm_str_is(key, "ob"))
        return flm_callgrind_name(self, OBJECT_NAMES, value, &self->here.object);
    if (flm_str_is(key, "cob"))
        return flm_callgrind_name(self, OBJECT_NAMES, value, &self->callee.object);
    /* Jumps have no costs, but their targets may give a name its number. */
    if (flm_str_is(key, "jfi"))
        return flm_callgrind_name(self, FILE_NAMES, value, &unused);
    if (flm_str_is(key, "jfn") || flm_str_is(key, "frfn"))
        return flm_callgrind_name(self, FUNCTION_NAMES, value, &unused);
    if (flm_str_is(key, "jump") || flm_str_is(key, "jcnd") || flm_str_is(key, "rec"))
        return FLAME_OK;
    return reject(self, "a line such as \"fn=main\"", line);
}

/* ---- Lines ---- */

/* The letters that a line starts with, and the byte after them. */
static flame_str key_of(flame_str line, char *follower)
{
    size_t len = 0;
    while (len < line.len && flm_is_letter(line.data[len]))
        len++;
    *follower = (char)(len > 0 && len < line.len ? line.data[len] : '\0');
    return flm_str_prefix(line, len);
}

/* Xdebug puts a row of "=" between the runs that it appends to one file. */
static bool is_filler(flame_str line)
{
    return line.len == 0 || line.data[0] == '#' || flm_str_starts(line, "====");
}

static flame_status read_line(callgrind_profile *self, flame_str line)
{
    if (is_filler(line)) {
        self->in->lines_without_content++;
        return FLAME_OK;
    }
    char first = line.data[0];
    if (flm_is_digit(first) || first == '+' || first == '-' || first == '*')
        return read_costs(self, line);
    char follower;
    flame_str key = key_of(line, &follower);
    if (follower == '=')
        return read_setting(self, key, line);
    if (follower == ':')
        return flm_callgrind_header(self, key, flm_str_trim(flm_str_from(line, key.len + 1)));
    return reject(self, "a line of callgrind's", line);
}

static flame_status read_lines(callgrind_profile *self)
{
    flame_input *in = self->in;
    TRY(flm_strings_init(&self->strings, &self->heap, self->graph.tree->seed));
    for (flame_str line; flm_input_line(in, &line);)
        TRY(read_line(self, flm_str_trim(line)));
    TRY(in->status);
    if (self->call != FLAME_NONE || (self->creator != BY_UNKNOWN && !self->is_summed_up))
        TRY(flm_input_warn(in, "expected the totals that end the file; it is cut short, or the "
                               "program has not ended"));
    TRY(flm_callgrind_flush(self));
    return flm_mark_as_inferred(self->graph.tree, self->creator == BY_XDEBUG
                                                      ? "Xdebug" INFERRED_ENDING
                                                      : "callgrind" INFERRED_ENDING);
}

static flame_status read_callgrind(void *user, const flame_args *args, flame_input *in,
                                   flame_tree *into, flame_error *err)
{
    (void)user, (void)err;
    callgrind_profile self = {.in = in,
                              .graph = {.in = in, .tree = into},
                              .tidier = flm_tidier(args, into),
                              .heap = {.ctx = in->ctx, .limit = SIZE_MAX},
                              .position_count = 1,
                              .callee = {.object = FLAME_NONE, .file = FLAME_NONE},
                              .function = FLAME_NONE,
                              .call = FLAME_NONE};
    flame_status status = read_lines(&self);
    for (int kind = 0; kind < NAME_KINDS; kind++)
        flm_map_free(in->ctx, &self.numbered[kind]);
    flm_map_free(in->ctx, &self.function_ids);
    flm_map_free(in->ctx, &self.event_units);
    VECTOR_FREE(in->ctx, &self.functions);
    flm_strings_free(&self.strings, &self.heap);
    flm_tidier_free(&self.tidier);
    flm_graph_free(&self.graph);
    return status;
}

/* The signature is optional. Without it, "events:" tells, if a function follows it. */
static int32_t probe_callgrind(void *user, const void *head, size_t len)
{
    (void)user;
    enum { MOST_OTHER_LINES = 5, MOST_HEADER_LINES = 100, SURE_BID = 90 };
    flame_str rest = {head, len}, line;
    bool has_events = false;
    size_t others = 0;
    for (size_t lines = 0; lines < MOST_HEADER_LINES && others <= MOST_OTHER_LINES; lines++) {
        if (flm_str_starts(rest, "{") || !flm_str_line(&rest, &line))
            break;
        line = flm_str_trim(line);
        if (flm_str_starts(line, SIGNATURE) || flm_str_starts(line, "creator: xdebug") ||
            (has_events && flm_str_starts(line, "fn=")))
            return SURE_BID;
        char follower;
        key_of(line, &follower);
        has_events |= flm_str_starts(line, "events:");
        others += !is_filler(line) && follower != ':' && follower != '=';
    }
    return 0;
}

static const flame_option options[] = {TIDY_RUST_OPTION};

const flame_plugin flm_read_callgrind = {
    PLUGIN(FLAME_READER, "callgrind", "callgrind, cachegrind and Xdebug; the stacks are inferred"),
    WITH_OPTIONS(options),
    .probe = probe_callgrind,
    .read = read_callgrind,
};
