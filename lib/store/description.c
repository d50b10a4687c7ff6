#include "description.h"

#include "primitives/str.h"
#include "weights.h"

void flm_description_free(const flame_context *ctx, description *self)
{
    VECTOR_FREE(ctx, &self->metrics);
    VECTOR_FREE(ctx, &self->labels);
}

static void put_c_string(bit_writer *to, flame_str text)
{
    flm_bits_put_string(to, (flame_str){text.data, text.len + 1});
}

static flame_str take_c_string(bit_reader *from)
{
    flame_str text = flm_bits_take_string(from);
    if (text.len && memchr(text.data, 0, text.len) == text.data + text.len - 1)
        return (flame_str){text.data, text.len - 1};
    *from = (bit_reader){.has_failed = true};
    return STR("");
}

static void put_value(bit_writer *to, const flame_label *label)
{
    flm_bits_put_number(to, label->flags, 0);
    flm_bits_put_string(to, label->value);
    flm_bits_put_string(to, label->unit);
}

static void take_value(bit_reader *from, flame_label *label)
{
    label->flags = flm_bits_take_below(from, FLAME_LABEL_NUMBER + 1, 0);
    label->value = flm_bits_take_string(from);
    label->unit = flm_bits_take_string(from);
}

flame_status flm_description_encode(const description *self, bit_writer *to, flame_str *out)
{
    flm_bits_restart(to);
    flm_bits_put_number(to, self->metrics.count, 0);
    for (size_t i = 0; i < self->metrics.count; i++) {
        flm_bits_put_number(to, self->metrics.items[i].decimals, 0);
        put_c_string(to, self->metrics.items[i].name);
        put_c_string(to, self->metrics.items[i].unit);
    }
    flm_bits_put_number(to, self->labels.count, 0);
    for (size_t i = 0; i < self->labels.count; i++) {
        const series_label *each = &self->labels.items[i];
        flm_bits_put_number(to, each->is_rare, 0);
        flm_bits_put_string(to, each->label.key);
        if (!each->is_rare)
            put_value(to, &each->label);
    }
    return flm_bits_seal(to, 0, out);
}

flame_status flm_description_decode(const flame_context *ctx, flame_str blob, description *out)
{
    bit_reader from = flm_bits_unseal(blob, 0);
    out->metrics.count = 0;
    out->labels.count = 0;
    for (uint64_t left = flm_bits_take_below(&from, MOST_METRICS + 1, 0); left; left--) {
        series_metric metric = {
            .decimals = (uint32_t)flm_bits_take_below(&from, FLAME_MAX_DECIMALS + 1, 0)};
        metric.name = take_c_string(&from);
        metric.unit = take_c_string(&from);
        TRY(VECTOR_PUSH(ctx, &out->metrics, metric));
    }
    for (size_t left = flm_bits_take_count(&from); left && !from.has_failed; left--) {
        series_label each = {.label = {.size = sizeof(flame_label), .value = STR("[other]")}};
        each.is_rare = flm_bits_take_number(&from, 0) != 0;
        each.label.key = flm_bits_take_string(&from);
        if (!each.is_rare)
            take_value(&from, &each.label);
        TRY(VECTOR_PUSH(ctx, &out->labels, each));
    }
    return from.has_failed || !out->metrics.count ? FLAME_ERR_FORMAT : FLAME_OK;
}

bool flm_has_rare_label(const description *self)
{
    for (size_t i = 0; i < self->labels.count; i++) {
        if (self->labels.items[i].is_rare)
            return true;
    }
    return false;
}

flame_status flm_rare_values_encode(const description *self, bit_writer *to, flame_str *out)
{
    *out = STR("");
    if (!flm_has_rare_label(self))
        return FLAME_OK;
    flm_bits_restart(to);
    for (size_t i = 0; i < self->labels.count; i++) {
        if (self->labels.items[i].is_rare)
            put_value(to, &self->labels.items[i].label);
    }
    return flm_bits_seal(to, 0, out);
}

flame_status flm_rare_values_decode(flame_str blob, description *self)
{
    bit_reader from = flm_bits_unseal(blob, 0);
    for (size_t i = 0; i < self->labels.count; i++) {
        if (self->labels.items[i].is_rare)
            take_value(&from, &self->labels.items[i].label);
    }
    return from.has_failed ? FLAME_ERR_FORMAT : FLAME_OK;
}
