/*
 * A signal handler may neither allocate nor lock, so the recorder counts raw stacks in memory that
 * was taken beforehand, and leaves names and the tree to a drain outside the handler. It has two
 * banks, so that neither waits for the other: adds count in the open one while a drain empties the
 * other.
 *
 * A third bank is never emptied. It holds the labels and stacks that have ids, and a drain takes
 * each of their counts by an atomic exchange. Once it is full, new labels go to a ring, from which
 * an add copies them into the open bank.
 *
 * Memory ordering. `gate` holds the open bank in its lowest bit, and above that the number of adds
 * that have entered since the bank was opened. One fetch-and-add both reads the first and raises
 * the second, and one exchange both switches banks and reads that number. All of these fall into
 * the gate's single order of modification, so each add is either in the number that the drain gets,
 * or uses the other bank.
 *
 * - Adds to drain: an add ends by raising its bank's `exits` with a release. Only such
 *   read-modify-writes touch `exits` meanwhile, so they form one release sequence. When the drain
 *   loads, with an acquire, as many exits as there were entries, every write of those adds has
 *   happened before it and no add is left inside.
 * - Drain to adds: a bank is cleared before the exchange that opens it, which is a release. An add
 *   enters with an acquire that reads from the exchange, or from the fetch-and-adds that continue
 *   its release sequence. So it finds the bank cleared.
 * - Drain to drain: `draining` is taken with an acquire and given back with a release.
 *
 * Both numbers wrap alike, and could only agree by accident with 2^31 adds under way at once.
 */
#include "api/error.h"
#include "api/sized.h"
#include "options/options.h"
#include "primitives/memory.h"
#include "recorder/drain.h"
#include "recorder/label_ring.h"

#include <string.h>
#include <time.h>

enum { BANK_BIT = 1, ONE_ADD = 2 };

/* Without "lasting-bytes", the lasting bank and the ring each get this part of "max-bytes". */
enum { LASTING_DIVISOR = 16 };

struct flame_recorder {
    const flame_context *ctx;
    size_t bytes;
    size_t max_depth, value_count;
    sample_bank banks[2], lasting;
    label_ring recent_labels;
    _Atomic uint32_t gate;
    _Atomic uint32_t exits[2];
    atomic_bool draining;
    sample_bank *unfinished; /* the closed bank, until a drain has emptied it */
    _Alignas(8) unsigned char memory[];
};

static const flame_option options[] = {
    SIZE_OPTION("max-bytes", "4M", "4K..1G", "Memory that the recorder takes up front"),
    SIZE_OPTION("lasting-bytes", NULL, "1K..1G",
                "Further memory, for the labels and stacks that are given ids; by default "
                "they have an eighth of max-bytes"),
    INT_OPTION("max-depth", "4096", "1..1000000", "Count a stack of more frames as [lost]"),
    INT_OPTION("values", "1", "1..16", "Values in each sample, one for each metric"),
};

const flame_plugin flm_recorder_options = {
    PLUGIN(FLAME_CORE, "recorder", "Collecting stacks inside a signal handler"),
    WITH_OPTIONS(options),
};

static size_t whole_words(size_t bytes)
{
    return bytes / sizeof(uint64_t) * sizeof(uint64_t);
}

flame_status flame_recorder_new(const flame_context *ctx, flame_opts opts, flame_recorder **out,
                                flame_error *err)
{
    if (!out)
        return flm_error(err, FLAME_ERR_ARGUMENT, "there is no place to put the recorder");
    *out = NULL;
    if (!__atomic_always_lock_free(sizeof(int64_t), NULL))
        return flm_error(err, FLAME_ERR_UNSUPPORTED, "a recorder needs lock-free 64-bit atomics");

    flame_args args = {.opts = opts, .tables = {&flm_recorder_options}};
    TRY(flm_args_check(&args, err));

    size_t bytes = (size_t)flame_args_int(&args, "max-bytes");
    size_t further_bytes = (size_t)flame_args_int(&args, "lasting-bytes");
    size_t lasting_bytes = whole_words(further_bytes ? further_bytes : bytes / LASTING_DIVISOR);
    size_t ring_bytes = flm_label_ring_bytes(lasting_bytes);
    if (further_bytes)
        bytes += lasting_bytes + ring_bytes;
    flame_recorder *recorder = flm_alloc(ctx, bytes, 1);
    if (!recorder)
        return flm_error(err, FLAME_ERR_MEMORY, "out of memory for a recorder of %zu bytes", bytes);
    /* Unlike calloc, this maps every page now, instead of in some signal handler. */
    memset(recorder, 0, bytes);

    recorder->ctx = ctx;
    recorder->bytes = bytes;
    recorder->max_depth = (size_t)flame_args_int(&args, "max-depth");
    recorder->value_count = (size_t)flame_args_int(&args, "values");
    size_t bank_bytes = whole_words((bytes - lasting_bytes - ring_bytes - sizeof *recorder) / 2);
    for (size_t i = 0; i < 2; i++)
        flm_bank_init(&recorder->banks[i], recorder->memory + i * bank_bytes, bank_bytes,
                      (uint32_t)recorder->value_count);
    unsigned char *further = recorder->memory + 2 * bank_bytes;
    flm_bank_init(&recorder->lasting, further, lasting_bytes, (uint32_t)recorder->value_count);
    flm_label_ring_init(&recorder->recent_labels, further + lasting_bytes, ring_bytes);
    *out = recorder;
    return FLAME_OK;
}

void flame_recorder_free(flame_recorder *recorder)
{
    if (recorder)
        flm_free(recorder->ctx, recorder, recorder->bytes, 1);
}

/* Fills the values up with zeros. */
static flame_status copy_values(const flame_recorder *recorder, const int64_t *values, size_t n,
                                int64_t sample[MAX_SAMPLE_VALUES])
{
    if (!recorder || !values || n == 0 || n > recorder->value_count)
        return FLAME_ERR_ARGUMENT;
    for (size_t i = 0; i < recorder->value_count; i++) {
        sample[i] = i < n ? values[i] : 0;
        if (sample[i] == INT64_MIN)
            return FLAME_ERR_OVERFLOW;
    }
    return FLAME_OK;
}

static uint32_t intern_labels(sample_bank *bank, const packed_labels *labels)
{
    raw_stack set = {labels->count, labels->words, labels->word_count, .is_label_set = true};
    return flm_bank_intern(bank, &set);
}

/* Gives a stack the copy of its labels in `bank`, or none if the ring has lost them. False if there
 * is no room. It is not inlined, so that other adds need less of a handler's stack. */
__attribute__((noinline)) static bool copy_recent_labels(const flame_recorder *recorder,
                                                         sample_bank *bank, raw_stack *stack)
{
    packed_labels labels;
    if (!flm_label_ring_get(&recorder->recent_labels, stack->labels, &labels)) {
        stack->labels = FLAME_NO_LABELS;
        return true;
    }
    uint32_t id = intern_labels(bank, &labels);
    stack->labels = id | RECENT_LABELS;
    return id != 0;
}

static bool can_hold(const flame_recorder *recorder, sample_bank *bank, raw_stack *stack)
{
    return stack->depth <= recorder->max_depth &&
           (!(stack->labels & RECENT_LABELS) || copy_recent_labels(recorder, bank, stack));
}

static flame_status add(flame_recorder *recorder, raw_stack *stack, const int64_t *values, size_t n)
{
    int64_t sample[MAX_SAMPLE_VALUES];
    TRY(copy_values(recorder, values, n, sample));
    uint32_t open =
        atomic_fetch_add_explicit(&recorder->gate, ONE_ADD, memory_order_acquire) & BANK_BIT;
    sample_bank *bank = &recorder->banks[open];
    flame_status status = can_hold(recorder, bank, stack) ? flm_bank_add(bank, stack, sample)
                                                          : flm_bank_lose(bank, sample);
    atomic_fetch_add_explicit(&recorder->exits[open], ONE_ADD, memory_order_release);
    return status;
}

/* memcmp and memcpy may not be given NULL, even with a length of 0. */
static const uint64_t no_addresses[1];

flame_status flame_recorder_add(flame_recorder *recorder, uint64_t tag, const uint64_t *addresses,
                                size_t depth, const int64_t *values, size_t n)
{
    raw_stack stack = {
        .tag = tag, .addresses = addresses ? addresses : no_addresses, .depth = depth};
    return addresses || depth == 0 ? add(recorder, &stack, values, n) : FLAME_ERR_ARGUMENT;
}

static flame_status read_sample(const flame_recorder *recorder, const flame_raw_sample *given,
                                raw_stack *out)
{
    flame_raw_sample sample;
    TRY(flm_sized_read(&sample, sizeof sample, given));
    if (!recorder || (!sample.addresses && sample.depth) || sample.reserved)
        return FLAME_ERR_ARGUMENT;
    if (!(sample.labels & RECENT_LABELS) &&
        !flm_bank_has_id(&recorder->lasting, sample.labels, true))
        return FLAME_ERR_ARGUMENT;
    *out = (raw_stack){sample.tag,    sample.addresses ? sample.addresses : no_addresses,
                       sample.depth,  sample.time,
                       sample.labels, false};
    return FLAME_OK;
}

flame_status flame_recorder_add_sample(flame_recorder *recorder, const flame_raw_sample *sample,
                                       const int64_t *values, size_t n)
{
    raw_stack stack;
    TRY(read_sample(recorder, sample, &stack));
    return add(recorder, &stack, values, n);
}

flame_status flame_recorder_intern_labels(flame_recorder *recorder, const flame_label *labels,
                                          size_t count, uint32_t *out)
{
    if (!recorder || !out || (!labels && count))
        return FLAME_ERR_ARGUMENT;
    packed_labels packed;
    *out = FLAME_NO_LABELS;
    TRY(flm_pack_labels(labels, count, &packed));
    if (count == 0)
        return FLAME_OK;
    *out = intern_labels(&recorder->lasting, &packed);
    if (!*out)
        *out = flm_label_ring_put(&recorder->recent_labels, &packed);
    return *out ? FLAME_OK : FLAME_ERR_LIMIT;
}

flame_status flame_recorder_intern_stack(flame_recorder *recorder, const flame_raw_sample *sample,
                                         uint32_t *out)
{
    raw_stack stack;
    TRY(out ? read_sample(recorder, sample, &stack) : FLAME_ERR_ARGUMENT);
    sample_bank *lasting = &recorder->lasting;
    *out = can_hold(recorder, lasting, &stack) ? flm_bank_intern(lasting, &stack) : 0;
    return *out ? FLAME_OK : FLAME_ERR_LIMIT;
}

flame_status flame_recorder_add_to(flame_recorder *recorder, uint32_t stack, const int64_t *values,
                                   size_t n)
{
    int64_t sample[MAX_SAMPLE_VALUES];
    TRY(copy_values(recorder, values, n, sample));
    if (!flm_bank_has_id(&recorder->lasting, stack, false))
        return FLAME_ERR_ARGUMENT;
    return flm_bank_add_to(&recorder->lasting, stack, sample);
}

/* Opens the empty bank, and returns the other once its last add has left. */
static sample_bank *switch_banks(flame_recorder *recorder)
{
    uint32_t closing = atomic_load_explicit(&recorder->gate, memory_order_relaxed) & BANK_BIT;
    uint32_t entries =
        atomic_exchange_explicit(&recorder->gate, closing ^ BANK_BIT, memory_order_release) -
        closing;

    /* Sleep, not yield: the add may be on a thread of lower priority. */
    while (atomic_load_explicit(&recorder->exits[closing], memory_order_acquire) != entries)
        nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL);
    atomic_store_explicit(&recorder->exits[closing], 0, memory_order_relaxed);
    return &recorder->banks[closing];
}

static flame_status drain_banks(flame_recorder *recorder, bank_drain *drain)
{
    if (recorder->unfinished)
        TRY(flm_drain_bank(drain, recorder->unfinished));
    recorder->unfinished = switch_banks(recorder);
    TRY(flm_drain_bank(drain, recorder->unfinished));
    recorder->unfinished = NULL;
    return flm_drain_lasting(drain);
}

flame_status flame_recorder_drain(flame_recorder *recorder, flame_tree *into,
                                  flame_symbolize_fn symbolize, void *user, flame_error *err)
{
    if (!recorder || !into)
        return flm_error(err, FLAME_ERR_ARGUMENT, "a drain needs a recorder and a tree");
    size_t metrics = (size_t)flame_tree_stat(into, FLAME_STAT_METRICS);
    if (recorder->value_count > flm_max_size(metrics, 1))
        return flm_error(err, FLAME_ERR_MISMATCH,
                         "samples have %zu values, but the tree has metrics for %zu; add one "
                         "metric for each value first",
                         recorder->value_count, metrics);
    if (atomic_exchange_explicit(&recorder->draining, true, memory_order_acquire))
        return flm_error(err, FLAME_ERR_ARGUMENT, "the recorder is already being drained");

    flame_error cause = {0};
    bank_drain drain;
    flame_status status = flm_drain_init(&drain, into, symbolize, user, &cause);
    drain.lasting = &recorder->lasting;
    if (status == FLAME_OK)
        status = drain_banks(recorder, &drain);
    flm_drain_free(&drain);
    atomic_store_explicit(&recorder->draining, false, memory_order_release);
    return flm_error_finish(err, status, &cause);
}

void flame_recorder_after_fork(flame_recorder *recorder)
{
    if (!recorder)
        return;
    for (size_t i = 0; i < 2; i++) {
        flm_bank_clear(&recorder->banks[i]);
        atomic_store(&recorder->exits[i], 0);
    }
    int64_t values[MAX_SAMPLE_VALUES];
    flm_bank_withdraw(&recorder->lasting, 0, values);
    for (uint32_t slot = 0; slot <= recorder->lasting.slot_mask; slot++)
        flm_bank_withdraw(&recorder->lasting, flm_bank_id_at(&recorder->lasting, slot), values);
    recorder->unfinished = NULL;
    atomic_store(&recorder->draining, false);
    atomic_store(&recorder->gate, 0);
}
