/* The start lines, labels and samples of a page, as columns of varints (see docs/viewer.md). */
#include "formats/html/payload.h"
#include "formats/html/schema.h"
#include "primitives/ratio.h"
#include "primitives/sort.h"
#include "quantities/time_step.h"
#include "view/samples.h"

/* Coarse times still have about so many steps, which is far more than a screen has pixels. */
enum { COARSE_STEPS = 100000 };

typedef struct sample_writer {
    flame_output *out;
    const flame_tree *tree;
    sample_listing listing;
    numbering strings;
    uint32_t untimed; /* they come first */
    int64_t first_time;
    uint64_t step;
    bool is_coarse;
} sample_writer;

static uint32_t start_line_of(const html_payload *payload, uint32_t number)
{
    return payload->tree->frames[payload->frames.ids[number]].start_line;
}

bool flm_payload_has_samples(const html_payload *payload)
{
    bool has_any = flm_sample_count(payload->tree) > 0;
    for (uint32_t number = 0; !has_any && number < payload->frames.count; number++)
        has_any = start_line_of(payload, number) != 0;
    return has_any;
}

/* The first pass only numbers the strings. */
static void visit_labels(sample_writer *writer, bool writes)
{
    for (uint32_t number = 0; number < writer->listing.set_count; number++) {
        flame_labels_id set = writer->listing.sets[number];
        size_t count = flm_label_count(writer->tree, set);
        if (writes)
            flm_put_varint(writer->out, count);
        for (size_t i = 0; i < count; i++) {
            stored_label label = flm_stored_label(writer->tree, set, i);
            uint32_t fields[] = {label.key, label.value, label.unit, label.flags};
            for (size_t at = 0; at < COUNT_OF(fields); at++) {
                if (at + 1 < COUNT_OF(fields))
                    fields[at] = flm_numbering_add(&writer->strings, fields[at]);
                if (writes)
                    flm_put_varint(writer->out, fields[at]);
            }
        }
    }
}

static void put_labels(sample_writer *writer)
{
    visit_labels(writer, false);
    flm_put_varint(writer->out, writer->strings.count);
    for (uint32_t number = 0; number < writer->strings.count; number++) {
        const string_entry *entry =
            &writer->tree->samples->strings.entries[writer->strings.ids[number]];
        flm_put_counted(writer->out, (flame_str){entry->data, entry->len});
    }
    flm_put_varint(writer->out, writer->listing.set_count);
    visit_labels(writer, true);
}

static sample_context context_at(const sample_writer *writer, uint32_t index)
{
    return flm_sample_context(writer->tree, writer->listing.samples[index]);
}

static uint64_t steps_until(const void *user, uint32_t sample)
{
    const sample_writer *writer = user;
    int64_t time = flm_sample_context(writer->tree, sample).time;
    return time == FLAME_NO_TIME ? 0
                                 : ((uint64_t)time - (uint64_t)writer->first_time) / writer->step;
}

/* Steps that lie on those of the clock keep its seconds and minutes exact. */
static void align_first_time(sample_writer *writer)
{
    int64_t past = flm_past_step(writer->first_time, (int64_t)writer->step);
    if (writer->first_time > FLAME_NO_TIME + past)
        writer->first_time -= past;
}

/* The page also tells of times that had been rounded before. `exact` divides all their gaps. */
static void adopt_earlier_step(sample_writer *writer, uint64_t exact)
{
    uint64_t step = (uint64_t)flm_tree_time_step(writer->tree);
    if (step > 1 && exact % step == 0) {
        writer->step = step;
        writer->is_coarse = true;
    }
}

static void choose_step(sample_writer *writer, uint64_t most_exact)
{
    uint32_t count = writer->listing.count;
    while (writer->untimed < count && context_at(writer, writer->untimed).time == FLAME_NO_TIME)
        writer->untimed++;
    writer->step = 1;
    if (writer->untimed == count)
        return;
    writer->first_time = context_at(writer, writer->untimed).time;
    uint64_t exact = 0, length = steps_until(writer, writer->listing.samples[count - 1]);
    for (uint32_t i = writer->untimed; i < count && exact != 1; i++)
        exact = flm_gcd(flm_gcd(steps_until(writer, writer->listing.samples[i]), exact),
                        (uint64_t)context_at(writer, i).duration);
    while (most_exact && count - writer->untimed > most_exact &&
           length / writer->step > 3 * COARSE_STEPS)
        writer->step = (uint64_t)flm_next_time_step((int64_t)writer->step);
    writer->is_coarse = writer->step > 1 && writer->step > exact;
    writer->step = writer->is_coarse || exact == 0 ? writer->step : exact;
    if (writer->is_coarse)
        align_first_time(writer);
    else
        adopt_earlier_step(writer, exact);
}

static int compare_within_step(const void *user, uint32_t a, uint32_t b)
{
    const sample_writer *writer = user;
    const uint32_t *numbers = writer->listing.set_numbers;
    return COMPARE(numbers[flm_sample_context(writer->tree, a).labels],
                   numbers[flm_sample_context(writer->tree, b).labels]);
}

static flame_status put_rows(sample_writer *writer)
{
    flame_output *out = writer->out;
    const sample_listing *listing = &writer->listing;
    if (writer->is_coarse) /* samples in the order of their labels pack better */
        TRY(flm_sort_ids_by_key(out->ctx, listing->samples + writer->untimed,
                                listing->count - writer->untimed, steps_until, compare_within_step,
                                writer));
    const uint64_t figures[] = {listing->count, writer->untimed, flm_zigzag(writer->first_time),
                                writer->step, writer->is_coarse};
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        flm_put_varint(out, figures[i]);
    for (uint64_t i = 0, last = 0; i < listing->count; i++) {
        uint64_t steps = steps_until(writer, listing->samples[i]);
        flm_put_varint(out, steps - last);
        last = steps;
    }
    for (uint32_t i = 0; i < listing->count; i++)
        flm_put_varint(out, ((uint64_t)context_at(writer, i).duration + writer->step / 2) /
                                writer->step);
    for (uint32_t i = 0; i < listing->count; i++)
        flm_put_varint(out, listing->rows[flm_sample_node(writer->tree, listing->samples[i])]);
    for (uint32_t i = 0; i < listing->count; i++)
        flm_put_varint(out, listing->set_numbers[context_at(writer, i).labels]);
    for (uint32_t metric = 0; metric < writer->tree->metric_count; metric++) {
        for (uint32_t i = 0; i < listing->count; i++)
            flm_put_varint(out,
                           flm_zigzag(flm_sample_value(writer->tree, listing->samples[i], metric)));
    }
    return FLAME_OK;
}

flame_status flm_payload_put_samples(const html_payload *payload, const flame_args *args,
                                     flame_output *out)
{
    const flame_tree *tree = payload->tree;
    for (uint32_t number = 0; number < payload->frames.count; number++)
        flm_put_varint(out, start_line_of(payload, number));
    if (flm_sample_count(tree) == 0)
        return FLAME_OK;
    sample_writer writer = {.out = out, .tree = tree};
    flame_status status = flm_list_samples(payload->view, &writer.listing);
    if (status == FLAME_OK)
        status = flm_numbering_init(out->ctx, &writer.strings, tree->samples->strings.count);
    if (status == FLAME_OK) {
        put_labels(&writer);
        choose_step(&writer, (uint64_t)flame_args_int(args, "exact-times"));
        status = put_rows(&writer);
    }
    flm_numbering_free(out->ctx, &writer.strings);
    flm_sample_listing_free(&writer.listing);
    return status;
}
