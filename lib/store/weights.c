/*
 * A blob holds the gaps between nodes, and then each metric as multiples of a common divisor. Time
 * is mostly the count of samples times a period, so such a column repeats the one before it.
 */
#include "weights.h"

typedef enum { COLUMN_POSITIVE, COLUMN_SIGNED, COLUMN_REPEATED, COLUMN_KINDS } column_kind;

void flm_weights_free(const flame_context *ctx, weight_list *list)
{
    VECTOR_FREE(ctx, &list->nodes);
    VECTOR_FREE(ctx, &list->values);
}

static flame_status add_values(int64_t *sums, const int64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (__builtin_add_overflow(sums[i], values[i], &sums[i]) || sums[i] == INT64_MIN)
            return FLAME_ERR_OVERFLOW;
    }
    return FLAME_OK;
}

flame_status flm_weights_append(const flame_context *ctx, weight_list *list, uint32_t node,
                                const int64_t *values)
{
    size_t width = list->metric_count;
    size_t count = list->nodes.count;
    if (count && list->nodes.items[count - 1] == node)
        return add_values(list->values.items + (count - 1) * width, values, width);
    TRY(VECTOR_RESERVE(ctx, &list->values, (count + 1) * width));
    memcpy(list->values.items + count * width, values, width * sizeof *values);
    return VECTOR_PUSH(ctx, &list->nodes, node);
}

/* ---- Encoding ---- */

typedef struct column {
    const weight_list *list;
    size_t metric;
    int64_t divisor; /* 0 if all its values are */
    column_kind kind;
} column;

static int64_t value_at(const column *self, size_t row)
{
    return self->list->values.items[row * self->list->metric_count + self->metric];
}

static int64_t multiple_at(const column *self, size_t row)
{
    return self->divisor > 1 ? value_at(self, row) / self->divisor : value_at(self, row);
}

static uint64_t code_at(const column *self, size_t row)
{
    int64_t multiple = multiple_at(self, row);
    if (self->kind == COLUMN_POSITIVE)
        return (uint64_t)multiple - 1;
    return 2 * flm_magnitude(multiple) - (multiple < 0);
}

static uint64_t gap_at(const column *self, size_t row)
{
    const uint32_t *nodes = self->list->nodes.items;
    return row ? nodes[row] - nodes[row - 1] - 1 : nodes[0];
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    while (b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static column survey_column(const weight_list *list, size_t metric, const column *previous)
{
    column self = {.list = list, .metric = metric, .kind = COLUMN_POSITIVE};
    for (size_t row = 0; row < list->nodes.count; row++) {
        int64_t value = value_at(&self, row);
        if (self.divisor != 1)
            self.divisor = (int64_t)common_divisor(flm_magnitude(value), (uint64_t)self.divisor);
        if (value <= 0)
            self.kind = COLUMN_SIGNED;
    }
    bool repeats = previous->divisor != 0;
    for (size_t row = 0; repeats && row < list->nodes.count; row++)
        repeats = multiple_at(&self, row) == multiple_at(previous, row);
    if (repeats)
        self.kind = COLUMN_REPEATED;
    return self;
}

static unsigned cheapest_order(const size_t lengths[WORD_BITS + 1], unsigned longest)
{
    unsigned best = 0;
    size_t least = SIZE_MAX;
    for (unsigned order = 0; order <= longest && order < WORD_BITS; order++) {
        size_t bits = 0;
        for (unsigned length = 0; length <= longest; length++)
            bits += lengths[length] * (length > order ? 2 * length - order : order + 1);
        if (bits < least) {
            least = bits;
            best = order;
        }
    }
    return best;
}

static void put_column(const column *self, uint64_t (*number_at)(const column *, size_t),
                       bit_writer *to)
{
    size_t lengths[WORD_BITS + 1] = {0};
    uint64_t all_bits = 0;
    for (size_t row = 0; row < self->list->nodes.count; row++) {
        uint64_t number = number_at(self, row);
        lengths[flm_bit_length(number)]++;
        all_bits |= number;
    }
    unsigned order = cheapest_order(lengths, flm_bit_length(all_bits));
    flm_bits_put_number(to, order, 0);
    for (size_t row = 0; row < self->list->nodes.count; row++)
        flm_bits_put_number(to, number_at(self, row), order);
}

void flm_weights_encode(const weight_list *list, bit_writer *to)
{
    column previous = {.list = list};
    flm_bits_put_number(to, list->metric_count, 0);
    flm_bits_put_number(to, list->nodes.count, 0);
    put_column(&previous, gap_at, to);
    for (size_t metric = 0; metric < list->metric_count; metric++) {
        column self = survey_column(list, metric, &previous);
        flm_bits_put_number(to, (uint64_t)self.divisor, 0);
        flm_bits_put_number(to, self.kind, 0);
        if (self.divisor && self.kind != COLUMN_REPEATED)
            put_column(&self, code_at, to);
        previous = self;
    }
}

/* ---- Decoding ---- */

static bool take_nodes(bit_reader *from, weight_list *out)
{
    unsigned order = (unsigned)flm_bits_take_below(from, WORD_BITS, 0);
    uint64_t next = 0;
    for (size_t row = 0; row < out->nodes.count; row++) {
        uint64_t gap = flm_bits_take_number(from, order);
        if (gap >= MOST_NODES - next)
            return false;
        out->nodes.items[row] = (uint32_t)(next + gap);
        next += gap + 1;
    }
    return true;
}

static int64_t multiple_of(uint64_t code, column_kind kind)
{
    if (kind == COLUMN_POSITIVE)
        return (int64_t)(code + 1);
    return code & 1 ? -(int64_t)(code / 2) - 1 : (int64_t)(code / 2);
}

/* Leaves multiples in the column, and returns their divisor. */
static int64_t take_multiples(bit_reader *from, weight_list *out, size_t metric)
{
    int64_t divisor = (int64_t)flm_bits_take_below(from, (uint64_t)INT64_MAX + 1, 0);
    column_kind kind =
        (column_kind)flm_bits_take_below(from, metric ? COLUMN_KINDS : COLUMN_REPEATED, 0);
    bool is_written = divisor && kind != COLUMN_REPEATED;
    unsigned order = is_written ? (unsigned)flm_bits_take_below(from, WORD_BITS, 0) : 0;
    for (size_t row = 0; row < out->nodes.count; row++) {
        int64_t *cell = &out->values.items[row * out->metric_count + metric];
        if (is_written)
            *cell = multiple_of(flm_bits_take_number(from, order), kind);
        else
            *cell = kind == COLUMN_REPEATED ? cell[-1] : 0;
    }
    return divisor;
}

static bool multiply_column(weight_list *out, size_t metric, int64_t divisor)
{
    for (size_t row = 0; row < out->nodes.count; row++) {
        int64_t *cell = &out->values.items[row * out->metric_count + metric];
        if (__builtin_mul_overflow(*cell, divisor, cell))
            return false;
    }
    return true;
}

flame_status flm_weights_decode(const flame_context *ctx, bit_reader from, weight_list *out)
{
    int64_t divisors[MOST_METRICS];
    size_t width = (size_t)flm_bits_take_below(&from, MOST_METRICS + 1, 0);
    size_t count = flm_bits_take_count(&from);
    if (!width || !count)
        return FLAME_ERR_FORMAT;
    TRY(VECTOR_RESERVE(ctx, &out->nodes, count));
    TRY(VECTOR_RESERVE(ctx, &out->values, count * width));
    out->metric_count = width;
    out->nodes.count = count;
    bool is_sound = take_nodes(&from, out);
    for (size_t metric = 0; metric < width; metric++)
        divisors[metric] = take_multiples(&from, out, metric);
    for (size_t metric = 0; metric < width; metric++)
        is_sound = is_sound && multiply_column(out, metric, divisors[metric]);
    return is_sound && !from.has_failed ? FLAME_OK : FLAME_ERR_FORMAT;
}

/* ---- Summing ---- */

static flame_status make_room(const flame_context *ctx, tally *sum, size_t last_node)
{
    size_t words = last_node / WORD_BITS + 1;
    size_t cells = words * WORD_BITS * sum->metric_count;
    TRY(VECTOR_RESERVE(ctx, &sum->used, words));
    TRY(VECTOR_RESERVE(ctx, &sum->cells, cells));
    while (sum->used.count < words)
        sum->used.items[sum->used.count++] = 0;
    while (sum->cells.count < cells)
        sum->cells.items[sum->cells.count++] = 0;
    return FLAME_OK;
}

flame_status flm_tally_add(const flame_context *ctx, tally *sum, const weight_list *list)
{
    size_t width = list->metric_count;
    if (sum->list_count && width != sum->metric_count)
        return FLAME_ERR_FORMAT;
    sum->metric_count = width;
    sum->list_count++;
    TRY(make_room(ctx, sum, list->nodes.items[list->nodes.count - 1]));
    for (size_t row = 0; row < list->nodes.count; row++) {
        size_t node = list->nodes.items[row];
        sum->used.items[node / WORD_BITS] |= UINT64_C(1) << node % WORD_BITS;
        TRY(add_values(sum->cells.items + node * width, list->values.items + row * width, width));
    }
    return FLAME_OK;
}

flame_status flm_tally_take(const flame_context *ctx, tally *sum, weight_list *out)
{
    out->metric_count = sum->metric_count;
    out->nodes.count = 0;
    for (size_t word = 0; word < sum->used.count; word++) {
        for (uint64_t bits = sum->used.items[word]; bits; bits &= bits - 1) {
            size_t node = word * WORD_BITS + (size_t)__builtin_ctzll(bits);
            int64_t *cells = sum->cells.items + node * sum->metric_count;
            TRY(flm_weights_append(ctx, out, (uint32_t)node, cells));
            memset(cells, 0, sum->metric_count * sizeof *cells);
        }
    }
    sum->used.count = 0;
    sum->list_count = 0;
    return FLAME_OK;
}

void flm_tally_free(const flame_context *ctx, tally *sum)
{
    VECTOR_FREE(ctx, &sum->cells);
    VECTOR_FREE(ctx, &sum->used);
    *sum = (tally){0};
}
