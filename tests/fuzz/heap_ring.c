/*
 * The ring that a heap recording shares with its program. An input becomes records that are mostly
 * well formed, of a few processes and blocks, and may end in damage.
 */
#include "fuzz.h"
#include "plugins.h"
#include "sampler.h"
#include "sources/heap/heap.h"

/* Linux gives no process an id from here on. */
enum { FIRST_PID = 1 << 22, PROCESSES = 3, THREADS = 5, BLOCKS = 16 };
enum { CODE = 0x10000000, STACK = 0x70000000 };

static flame_str take(flame_str *input, size_t len)
{
    flame_str part = flm_str_prefix(*input, flm_min_size(len, input->len));
    *input = flm_str_from(*input, part.len);
    return part;
}

static uint8_t take_byte(flame_str *input)
{
    flame_str byte = take(input, 1);
    return byte.len ? (uint8_t)byte.data[0] : 0;
}

static void put(heap_ring *ring, uint32_t *position, const void *data, size_t len)
{
    for (size_t i = 0; i < len; i++)
        memcpy(&ring->bytes[(*position)++ % HEAP_RING_BYTES], (const char *)data + i, 1);
}

static uint64_t take_magnitude(flame_str *input, int bits)
{
    return UINT64_MAX >> (63 - take_byte(input) % bits);
}

static void put_record(heap_ring *ring, flame_str *input)
{
    static const char mapping[] = "10000000-10001000 r-xp 00000000 00:00 7 /";
    static const uint16_t kinds[] = {HEAP_START, HEAP_MAPPINGS, HEAP_EXIT,     HEAP_FREE,
                                     HEAP_FREE,  HEAP_ALLOCATE, HEAP_ALLOCATE, HEAP_ALLOCATE};
    heap_record record = {.kind = kinds[take_byte(input) % COUNT(kinds)]};
    record.flags = take_byte(input);
    record.pid = FIRST_PID + take_byte(input) % PROCESSES;
    record.tid = FIRST_PID + take_byte(input) % THREADS;
    record.time = take_magnitude(input, 64);
    record.block = take_byte(input) % BLOCKS;
    heap_thread thread = {.pc = CODE, .sp = STACK, .fp = STACK};
    thread.size = take_magnitude(input, 56);
    thread.interval = take_magnitude(input, 32);
    memset(thread.name, take_byte(input), sizeof thread.name);
    flame_str head = {(const char *)&thread, sizeof thread};
    if (record.kind == HEAP_MAPPINGS)
        head = (flame_str){mapping, take_byte(input) % sizeof mapping};
    flame_str tail = take(input, take_byte(input) % 64);
    record.body_len = (uint32_t)(head.len + tail.len);

    uint32_t position = ring->written_to;
    ring->written_to += heap_record_len(record.body_len);
    put(ring, &position, &record, sizeof record);
    put(ring, &position, head.data, head.len);
    put(ring, &position, tail.data, tail.len);
}

static void put_damage(heap_ring *ring, flame_str input)
{
    heap_record record = {0};
    uint32_t position = ring->written_to;
    memcpy(&record, input.data, flm_min_size(sizeof record, input.len));
    record.pid = FIRST_PID;
    record.tid = FIRST_PID;
    record.kind %= HEAP_EXIT + 2;
    record.body_len >>= take_byte(&input) % 32;
    put(ring, &position, &record, sizeof record);
    ring->written_to += (uint32_t)take_magnitude(&input, 32);
    ring->lost_bytes = record.time;
    ring->lost_allocations = record.block;
    ring->is_stalled = record.flags % 2;
}

static void check_totals(const flame_tree *tree, const heap_source *source)
{
    int64_t allocated = flame_tree_total(tree, HEAP_ALLOCATED);
    ck_assert_int_eq(flame_tree_total(tree, HEAP_PEAK), source->ledger.peak);
    ck_assert_int_le(source->ledger.peak, allocated);
    ck_assert_int_le(flame_tree_total(tree, HEAP_LIVE), allocated);
    ck_assert_int_ge(flame_tree_total(tree, HEAP_GROWTH), 0);
    ck_assert_int_eq(source->ledger.held, 0);
    ck_assert_uint_eq(source->ledger.block_count, 0);
}

static flame_status replay(void *user, const flame_context *ctx, const flame_args *args,
                           uint64_t *unused, flame_error *err)
{
    (void)unused;
    flame_str input = *(const flame_str *)user;
    flame_sampler *sampler;
    flame_tree *tree;
    source_request request = {.args = args, .err = err};
    ck_assert_int_eq(flm_sampler_start(ctx, &flm_heap_source, &request, &sampler), FLAME_OK);
    ck_assert_int_eq(flame_tree_new(ctx, FLAME_OPTS("keep", "all"), &tree, err), FLAME_OK);
    flm_sampler_follow(sampler, FIRST_PID);

    heap_source *source = sampler->source;
    source->read_to = 0U - 8U * take_byte(&input); /* so that positions wrap around */
    source->ring->written_to = source->read_to;
    flame_str damage = take(&input, input.len % 2 ? sizeof(heap_record) : 0);
    while (input.len && source->ring->written_to - source->read_to < HEAP_RING_BYTES / 2)
        put_record(source->ring, &input);
    if (damage.len)
        put_damage(source->ring, damage);

    flame_sampler_stop(sampler);
    flame_status status = flame_sampler_drain(sampler, tree, err);
    if (status != FLAME_ERR_OVERFLOW) {
        ck_assert_int_eq(status, FLAME_OK);
        ck_assert(damage.len || !source->is_damaged);
        check_totals(tree, source);
    }
    flame_sampler_remark(sampler, 0);
    flame_sampler_free(sampler);
    flame_tree_free(tree);
    return FLAME_OK;
}

void fuzz_heap_ring(const flame_context *ctx, flame_str input)
{
    flame_plugin producer = flm_recording_producer;
    flame_opts opts = FLAME_OPTS("heap", "true", "no-files", "true");
    producer.prepare = replay;
    producer.user = &input;
    ck_assert_int_eq(flame_plugin_prepare(ctx, &producer, opts, &(uint64_t){0}, NULL), FLAME_OK);
}
