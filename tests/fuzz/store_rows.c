/* The blobs of a store, behind their checksums, which no mutation of a whole file gets past. */
#include "fuzz.h"
#include "store/catalog.h"
#include "store/description.h"
#include "store/weights.h"

static void fuzz_weights(const flame_context *ctx, bit_reader from)
{
    weight_list list = {0};
    weight_list again = {0};
    bit_writer to = {.ctx = ctx};
    flame_str blob;
    bool is_sound = flm_weights_decode(ctx, from, &list) == FLAME_OK;
    size_t cells = list.nodes.count * list.metric_count;
    for (size_t i = 0; is_sound && i < cells; i++)
        is_sound = list.values.items[i] != INT64_MIN; /* which no tree has */
    if (is_sound) {
        flm_weights_encode(&list, &to);
        assert_ok(flm_bits_seal(&to, 0, &blob));
        assert_ok(flm_weights_decode(ctx, flm_bits_unseal(blob, 0), &again));
        ck_assert_uint_eq(again.nodes.count, list.nodes.count);
        ck_assert_mem_eq(again.nodes.items, list.nodes.items, list.nodes.count * sizeof(uint32_t));
        ck_assert_mem_eq(again.values.items, list.values.items, cells * sizeof(int64_t));
    }
    flm_weights_free(ctx, &list);
    flm_weights_free(ctx, &again);
    VECTOR_FREE(ctx, &to.bytes);
}

static void fuzz_catalog(const flame_context *ctx, bit_reader from)
{
    catalog stacks = {0};
    bool is_sound = flm_catalog_decode(ctx, &stacks, from) == FLAME_OK;
    for (size_t node = 1; is_sound && node < stacks.nodes.count; node++) {
        ck_assert_uint_lt(stacks.nodes.items[node].parent, node);
        ck_assert_ptr_nonnull(flm_catalog_frame(&stacks, stacks.nodes.items[node].frame).name.data);
    }
    flm_catalog_free(ctx, &stacks);
}

static void fuzz_description(const flame_context *ctx, flame_str content)
{
    description series = {0};
    bit_writer to = {.ctx = ctx};
    flame_str blob;
    assert_ok(flm_buffer_append(ctx, &to.bytes, content.data, content.len));
    assert_ok(flm_bits_seal(&to, 0, &blob));
    if (flm_description_decode(ctx, blob, &series) == FLAME_OK) {
        ck_assert_uint_eq(strlen(series.metrics.items[0].name.data),
                          series.metrics.items[0].name.len);
        flm_rare_values_decode(blob, &series);
    }
    flm_description_free(ctx, &series);
    VECTOR_FREE(ctx, &to.bytes);
}

void fuzz_store_rows(const flame_context *ctx, flame_str input)
{
    enum { LONGEST = 1024 }; /* each bit may stand for a row of all metrics */
    bit_reader from = {.data = (const uint8_t *)input.data,
                       .len = flm_min_size(input.len, LONGEST)};
    fuzz_weights(ctx, from);
    fuzz_catalog(ctx, from);
    fuzz_description(ctx, input);
}
