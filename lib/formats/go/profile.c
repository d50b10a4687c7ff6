/*
 * A profile with debug=1. A record is numbers, "@" and addresses, and then a comment for each
 * frame. The metrics, and how they are scaled for sampling, are those of `go tool pprof`.
 */
#include "formats/go/go.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

typedef enum { NO_PROFILE, COUNTS, HEAP, CONTENTION } profile_kind;
enum { MOST_NUMBERS = 4, ALLOCATIONS_AT = 2 };

#define CUT_SHORT "the input is cut short in the middle of a record"

typedef struct profile_reader {
    go_reader *go;
    profile_kind kind;
    double period, cycles_per_second;
    bool is_open;
    decimal weights[MOST_NUMBERS];
    flame_labels_id labels;
    uint64_t announced, counted; /* goroutines or allocations: by the titles, and in the records */

    /* Of the open record, to tell whether the input ends in it. */
    byte_buffer addresses;
    uint64_t last_address; /* of a frame */
    bool has_ended;        /* in an empty line */
} profile_reader;

static profile_kind kind_of(flame_str line)
{
    line = flm_str_trim(line);
    if (flm_str_is(line, "--- contention:") || flm_str_is(line, "--- mutex:"))
        return CONTENTION;
    if (flm_str_starts(line, "heap profile: ") && flm_take_digits(&line, "@ heap/").len)
        return HEAP;
    return flm_take_digits(&line, " profile: total ").len && line.len &&
                   !flm_str_contains(line, " ")
               ? COUNTS
               : NO_PROFILE;
}

bool flm_go_opens_profile(flame_str line)
{
    return kind_of(line) != NO_PROFILE;
}

static flame_status add_metrics(profile_reader *self, flame_str line)
{
    char name[64];
    flame_str word = flm_peek_first(line);
    snprintf(name, sizeof name, "%.*s", (int)flm_min_size(word.len, sizeof name - 1), word.data);
    const flame_metric metrics[][MOST_NUMBERS] = {
        [COUNTS] = {{.name = name}},
        [HEAP] = {{.name = "inuse_space", .unit = "bytes"},
                  {.name = "inuse_objects"},
                  {.name = "alloc_space", .unit = "bytes"},
                  {.name = "alloc_objects"}},
        [CONTENTION] = {{.name = "delay", .unit = "nanoseconds"}, {.name = "contentions"}}};
    for (size_t i = 0; i < MOST_NUMBERS && metrics[self->kind][i].name; i++)
        TRY(flm_tree_add_metric(self->go->tree, metrics[self->kind][i], NULL));
    return FLAME_OK;
}

static flame_status take_setting(flame_input *in, flame_str line, const char *mark, double *value)
{
    decimal number;
    flame_str digits = flm_take_digits(&line, mark);
    if (!digits.len)
        return FLAME_OK;
    TRY(flm_read_number(in, digits, &number));
    *value = (double)number.value;
    return FLAME_OK;
}

static flame_status scale(flame_input *in, decimal *weight, double factor)
{
    double scaled = (double)weight->value * factor;
    if (!(fabs(scaled) < 0x1p63))
        return flame_input_fail(in, FLAME_ERR_OVERFLOW, NULL);
    weight->value = factor == 1 ? weight->value : (int64_t)scaled;
    return FLAME_OK;
}

/* A block is sampled with a chance that grows with its size. The header has twice the rate. */
static flame_status scale_heap(const profile_reader *self, decimal *pair)
{
    decimal count = pair[0], bytes = pair[1];
    double rate = floor(self->period / 2);
    bool is_empty = !count.value || !bytes.value;
    double factor = is_empty    ? 0
                    : rate <= 1 ? 1
                                : 1 / (1 - exp(-(double)bytes.value / (double)count.value / rate));
    pair[0] = bytes;
    pair[1] = count;
    TRY(scale(self->go->in, &pair[0], factor));
    return scale(self->go->in, &pair[1], factor);
}

/* "3: 3145728 [4: 4194304] @ 0x47c3ec", "1200 3 @ 0x47" or "5 @ 0x47" */
static flame_status open_record(profile_reader *self, flame_str numbers)
{
    flame_input *in = self->go->in;
    decimal *weights = self->weights;
    size_t count = 0, wanted = self->go->tree->metric_count;
    for (flame_str word; (word = flm_first_word(&numbers)).len; count++) {
        flm_take_prefix(&word, "[");
        word.len -= flm_str_ends(word, ":") || flm_str_ends(word, "]");
        if (count == wanted || !flm_all_digits(word))
            return flm_input_reject_line(in, "expected the numbers of a record, not \"%.*s%s\"",
                                         EXCERPT(word));
        TRY(flm_read_number(in, word, &weights[count]));
    }
    if (count != wanted)
        return flm_input_reject_line(in, "expected %zu numbers ahead of the @", wanted);
    self->is_open = true;
    self->has_ended = false;
    self->counted += (uint64_t)weights[self->kind == HEAP ? ALLOCATIONS_AT : 0].value;
    self->labels = FLAME_NO_LABELS;
    if (self->kind == HEAP) {
        TRY(scale_heap(self, weights));
        return scale_heap(self, weights + 2);
    }
    if (self->kind == COUNTS || self->period <= 0)
        return FLAME_OK;
    TRY(scale(in, &weights[0],
              self->cycles_per_second > 0 ? self->period / (self->cycles_per_second / 1e9) : 1));
    return scale(in, &weights[1], self->period);
}

static flame_status close_record(profile_reader *self)
{
    bool was_open = self->is_open;
    self->is_open = false;
    return was_open ? flm_go_add(self->go, self->labels, self->weights) : FLAME_OK;
}

/* "#  0x4d9bf8  main.wait+0x18  /src/m.go:6". A name may hold blanks, and so may a path. */
static flame_status read_comment(profile_reader *self, flame_str text)
{
    if (flm_take_prefix(&text, "labels: "))
        return flm_go_intern_labels(self->go, text, &self->labels);
    flame_str address = flm_first_word(&text), rest = flm_str_trim(text);
    size_t offset = flm_str_find(rest, "+0x");
    if (!flm_str_starts(address, "0x"))
        return FLAME_OK;
    self->last_address = flm_hex_value(flm_str_from(address, strlen("0x")));
    if (offset == NOT_FOUND)
        return flm_go_push(self->go, address, STR(""));
    flame_str place = flm_str_from(rest, offset);
    flm_first_word(&place);
    return flm_go_push(self->go, flm_str_prefix(rest, offset), flm_str_trim(place));
}

/* "goroutine profile: total 11" or "heap profile: 3: 96 [11: 352] @ heap/2" */
static void note_title(profile_reader *self, flame_str title)
{
    decimal number;
    if (self->kind == HEAP) {
        title = flm_str_from(title, flm_min_size(title.len, flm_str_find(title, "[")));
        title.len = flm_min_size(title.len, flm_str_find(title, ":"));
    }
    flame_str digits = flm_take_digits(&title, self->kind == HEAP ? "[" : "total ");
    if (flm_decimal_parse(digits, &number) == FLAME_OK)
        self->announced += (uint64_t)number.value;
}

static flame_status read_line(profile_reader *self, flame_str line)
{
    flame_input *in = self->go->in;
    flame_str text = flm_str_trim(line);
    bool is_statistic = flm_str_starts(text, "#") && flm_str_contains(text, " = ");
    if (text.len && flm_input_ended_mid_line(in) && self->is_open && !self->has_ended &&
        !is_statistic && !flm_str_contains(text, ".go:")) {
        self->is_open = false;
        return flm_input_warn(in, CUT_SHORT);
    }
    self->has_ended |= !text.len;
    if (!text.len || flm_take_prefix(&text, "#"))
        return self->is_open ? read_comment(self, flm_str_trim(text)) : FLAME_OK;
    TRY(close_record(self));
    if (kind_of(text) == self->kind || flm_str_starts(text, "cycles/second=") ||
        flm_str_starts(text, "sampling period=")) {
        note_title(self, text);
        TRY(take_setting(in, text, "cycles/second=", &self->cycles_per_second));
        return take_setting(in, text,
                            self->kind == HEAP ? "@ heap/" : "sampling period=", &self->period);
    }
    size_t at = flm_str_find(text, "@");
    if (at == NOT_FOUND)
        return flm_input_reject_line(
            in, "expected a record such as \"5 @ 0x47dc8e\", not \"%.*s%s\"", EXCERPT(text));
    self->addresses.count = 0;
    TRY(flm_buffer_append(in->ctx, &self->addresses, text.data + at, text.len - at));
    return open_record(self, flm_str_prefix(text, at));
}

/* Each address has a frame at the byte before it, except the last, which is runtime.goexit. */
static bool lacks_frames(const profile_reader *self)
{
    flame_str rest = flm_buffer_str(&self->addresses);
    if (!self->go->frames.count)
        return true;
    for (size_t from_end = 0; rest.len; from_end++) {
        flame_str word = flm_str_last_word(&rest);
        if (flm_take_prefix(&word, "0x") && flm_hex_value(word) == self->last_address + 1)
            return from_end > 1;
    }
    return false;
}

static flame_status read_lines(profile_reader *self, flame_str line)
{
    flame_input *in = self->go->in;
    TRY(add_metrics(self, line));
    do
        TRY(read_line(self, line));
    while (flm_go_line(self->go, &line));
    TRY(self->go->status);
    if (self->is_open && !self->has_ended && lacks_frames(self))
        return flm_input_warn(in, CUT_SHORT);
    TRY(close_record(self));
    if (self->counted >= self->announced)
        return FLAME_OK;
    return flm_input_warn(
        in, "the input is cut short: its title counts %" PRIu64 ", and its records only %" PRIu64,
        self->announced, self->counted);
}

flame_status flm_go_read_profile(go_reader *go, flame_str line)
{
    profile_reader self = {go, kind_of(line), .period = 1};
    flame_status status = read_lines(&self, line);
    VECTOR_FREE(go->in->ctx, &self.addresses);
    return status;
}
