/* The call graphs of FreeBSD's pmcstat -G: leaves at the left, their callers indented below. */
#include "formats/text/events.h"
#include "formats/text/outline.h"
#include "formats/text/text.h"

#include <inttypes.h>

typedef struct pmcstat_reader {
    outline lines;
    event_choice events;
    bool skipping;     /* a section of another event */
    flame_str image;   /* the tree's copy; a line names it only when it changes */
    uint64_t headline; /* where the section's heading is, or 0 */
    int64_t announced, total_before;
} pmcstat_reader;

/* "@ event [123 samples]" */
static bool parse_heading(flame_str line, flame_str *event, flame_str *count)
{
    line = flm_str_trim(line);
    if (!flm_take_prefix(&line, "@ ") || !flm_take_group(&line, "[]", count) ||
        !flm_take_suffix(count, " samples"))
        return false;
    *event = flm_str_trim(line);
    return flm_all_digits(*count);
}

/* "12.34%  [56]  name @ image" */
static bool parse_entry(flame_str line, flame_str *count, flame_str *name)
{
    flame_str share = flm_first_word(&line);
    if (!flm_take_suffix(&share, "%") || !flm_all_of(share, "0123456789.,"))
        return false;
    *count = flm_first_word(&line);
    *name = flm_str_trim(line);
    return flm_take_prefix(count, "[") && flm_take_suffix(count, "]") && flm_all_digits(*count) &&
           name->len;
}

static flame_status end_section(pmcstat_reader *reader)
{
    TRY(flm_outline_close(&reader->lines));
    int64_t found = flame_tree_total(reader->lines.tree, 0) - reader->total_before;
    reader->total_before += found;
    if (!reader->headline || found == reader->announced)
        return FLAME_OK;
    return flm_input_warn_at(reader->lines.in, (input_place){.line = reader->headline},
                             "this section announces %" PRId64 " samples but holds %" PRId64 "%s",
                             reader->announced, found,
                             found < reader->announced ? "; it may be cut short" : "");
}

static flame_status start_section(pmcstat_reader *reader, flame_str event, flame_str count)
{
    flame_input *in = reader->lines.in;
    decimal announced;
    bool chosen;
    TRY(end_section(reader));
    TRY(flm_read_number(in, count, &announced));
    TRY(flm_event_choose(in, &reader->events, event, &chosen));
    reader->skipping = !chosen;
    reader->headline = chosen ? in->line : 0;
    reader->announced = announced.value;
    return FLAME_OK;
}

static flame_status add_entry(pmcstat_reader *reader, size_t indent, flame_str count,
                              flame_str name)
{
    flame_tree *tree = reader->lines.tree;
    flame_frame frame = {.name = name, .module = reader->image};
    size_t at = flm_str_find(name, " @ ");
    if (at != NOT_FOUND) {
        frame.name = flm_str_trim_right(flm_str_prefix(name, at));
        frame.module = flm_str_from(name, at + strlen(" @ "));
    }
    frame.kind = flm_str_starts(frame.module, "/boot/") ? FLAME_KIND_KERNEL : FLAME_KIND_NATIVE;
    flame_frame_id id;
    TRY(flm_tidier_intern(&reader->lines.tidier, frame, &(spelling){0}, &id));
    reader->image = flm_frame(tree, id).module;
    return flm_outline_add_total(&reader->lines, indent, id, count);
}

static flame_status read_line(pmcstat_reader *reader, flame_str line)
{
    flame_str text = flm_str_trim(line), name, count;
    if (parse_entry(text, &count, &name))
        return reader->skipping ? FLAME_OK : add_entry(reader, flm_indent(line), count, name);
    if (parse_heading(text, &name, &count))
        return start_section(reader, name, count);
    if (!text.len || text.data[0] == '#' || flm_str_is(text, "CONVERSION STATISTICS:"))
        return FLAME_OK;
    return flm_input_reject_line(reader->lines.in,
                                 "expected a line such as \"12.50%%  [25]  name\", not \"%.*s%s\"",
                                 EXCERPT(text));
}

static flame_status read_sections(pmcstat_reader *reader)
{
    flame_input *in = reader->lines.in;
    TRY(flm_tree_add_metric(reader->lines.tree, (flame_metric){.name = "samples"}, NULL));
    for (flame_str line; flm_input_line(in, &line);)
        TRY(read_line(reader, line));
    TRY(in->status);
    TRY(end_section(reader));
    return flm_event_check_met(in, &reader->events);
}

static flame_status read_pmcstat(void *user, const flame_args *args, flame_input *in,
                                 flame_tree *into, flame_error *err)
{
    (void)user;
    (void)err;
    pmcstat_reader reader = {.lines = flm_outline(args, in, into),
                             .events = flm_event_choice(args)};
    reader.lines.inverted = true;
    flame_status status = read_sections(&reader);
    flm_outline_free(&reader.lines);
    flm_event_choice_free(in->ctx, &reader.events);
    return status;
}

static int32_t probe_pmcstat(void *user, const void *head, size_t len)
{
    (void)user;
    flame_str rest = flm_probed_text(head, len), name, count;
    if (!flm_str_contains(rest, "%"))
        return 0;
    for (flame_str line; flm_str_line(&rest, &line);) {
        if (parse_heading(line, &name, &count))
            return 90;
        if (parse_entry(line, &count, &name))
            return 60;
    }
    return 0;
}

static const flame_option options[] = {EVENT_FILTER_OPTION, TIDY_RUST_OPTION};

const flame_plugin flm_read_pmcstat = {
    PLUGIN(FLAME_READER, "pmcstat", "FreeBSD pmcstat: the call graphs of -G"),
    WITH_OPTIONS(options),
    .probe = probe_pmcstat,
    .read = read_pmcstat,
};
