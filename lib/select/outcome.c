/* Telling what a selection found, and what the profile has if that is nothing. */
#include "api/error.h"
#include "quantities/time_step.h"
#include "select/select.h"
#include "tree/meta.h"

#include <math.h>
#include <stdio.h>

static const char *remedy_for_none(const flame_tree *tree, uint32_t what)
{
    return tree->keeps & what ? "" : " (it was made without `keep`)";
}

static void describe_times(const flame_tree *tree, const selection *rules, flame_error *out)
{
    time_range whole = flm_whole_time(tree);
    if (flm_range_is_empty(whole)) {
        flm_error(out, FLAME_ERR_MISMATCH,
                  "the profile's samples have no times%s, so %s cannot be selected; its labels: %s",
                  remedy_for_none(tree, FLAME_KEEP_TIME), rules->time_text,
                  rules->keys_seen.text[0] ? rules->keys_seen.text : "none");
        return;
    }
    char clock[2 * sizeof(number_text) + 8] = "";
    if (flm_is_clock_time(whole.start))
        snprintf(clock, sizeof clock, ", or %s..%s", flm_format_clock(whole.start).text,
                 flm_format_clock(whole.end - 1).text);
    else if (flm_time_has_bound(rules->time, BOUND_CLOCK))
        snprintf(clock, sizeof clock, ", and has no clock");
    char steps[sizeof(number_text) + 32] = "";
    if (flm_tree_time_step(tree) > 1)
        snprintf(steps, sizeof steps, ", rounded to steps of %s",
                 flm_format_duration((uint64_t)flm_tree_time_step(tree)).text);
    flm_error(out, FLAME_ERR_MISMATCH, "no sample%s lies %s %s; the profile covers 0s..%s%s%s",
              rules->tests.count ? " with those labels" : "", rules->is_inverted ? "outside" : "in",
              rules->time_text,
              flm_format_duration((uint64_t)whole.end - (uint64_t)whole.start).text, clock, steps);
}

static void describe_lack(const flame_tree *tree, const selection *rules,
                          const selection_tally *tally, flame_error *out)
{
    bool lacks_time = tally->without_time != 0;
    double weight = lacks_time ? tally->without_time : tally->without_label;
    if (weight == 0)
        return;
    const tree_metric *metric = &tree->metrics[0];
    bool is_taken = (!lacks_time && tally->lacked->excludes) != rules->is_inverted;
    flame_str key = lacks_time ? STR("") : tally->lacked->key;
    const char *folded = !lacks_time && rules->has_met_folded ? " but the " FOLDED_VALUE
                                                                " that `max-bytes` left of it"
                                                              : "";
    flm_error(
        out, FLAME_ERR_FORMAT, "a weight of %s %s has no %s%.*s%s%s%s, and is %s",
        flm_format_grouped((int64_t)fmax(fmin(weight, 9.2e18), -9.2e18), metric->decimals).text,
        flm_metric_noun(metric), lacks_time ? "time" : "label \"", EXCERPT(key),
        lacks_time ? "" : "\"", folded, is_taken ? "included" : "left out");
}

/* The step that times had been rounded to by the time that they were selected. */
static int64_t step_at_selection(const flame_tree *tree)
{
    int64_t stored;
    if (!flm_was_cut_on_reading(tree))
        return flm_tree_time_step(tree);
    if (flm_intake_of(tree)->is_cut_by_reader)
        return 1;
    return flm_meta_integer(tree, TIME_STEP_KEY, &stored) && stored > 1 ? stored : 1;
}

/* A relative bound counts from a first or last sample whose true time is lost. */
static bool cuts_step(time_bound bound, int64_t time, time_range whole, int64_t step)
{
    bool is_at_end = bound.kind == BOUND_OPEN || (bound.kind != BOUND_CLOCK && bound.value == 0);
    bool is_past_end =
        time >= whole.end && (uint64_t)time - (uint64_t)whole.end >= (uint64_t)step - 1;
    if (is_at_end || time <= whole.start || is_past_end)
        return false;
    return bound.kind != BOUND_CLOCK || flm_past_step(time, step) != 0;
}

static void describe_inexact(const flame_tree *tree, const selection *rules,
                             const selection_tally *tally, flame_error *out)
{
    int64_t step = step_at_selection(tree);
    time_range whole = flm_whole_time(tree), asked = flm_asked_time(tree, rules);
    if (step > 1 &&
        (tally->has_split_span || cuts_step(rules->time.from, asked.start, whole, step) ||
         cuts_step(rules->time.to, asked.end, whole, step)))
        flm_error(out, FLAME_ERR_FORMAT,
                  "times were rounded to steps of %s, and %s cuts through one, so the result is "
                  "not exact",
                  flm_format_duration((uint64_t)step).text, rules->time_text);
    else if (tally->has_split_span && flm_tree_has_spread_times(tree))
        flm_error(out, FLAME_ERR_FORMAT,
                  "the samples have no times of their own, so the result for %s is not exact: it "
                  "is that share of the whole profile",
                  rules->time_text);
}

void flm_describe_selection(const flame_tree *tree, const selection *rules,
                            const selection_tally *tally, selection_outcome *out)
{
    *out = (selection_outcome){0};
    flame_str missing = flm_selection_missing_key(rules);
    if (missing.data)
        flm_error(&out->missing_key, FLAME_ERR_MISMATCH,
                  "no sample has the label \"%.*s%s\"; the profile's labels: %s%s",
                  EXCERPT(missing), rules->keys_seen.text[0] ? rules->keys_seen.text : "none",
                  remedy_for_none(tree, FLAME_KEEP_LABELS));
    else
        describe_lack(tree, rules, tally, &out->unanswered);

    flame_error inexact = {0};
    if (rules->time_text)
        describe_inexact(tree, rules, tally, &inexact);
    if (inexact.status != FLAME_OK) {
        flame_error lack = out->unanswered;
        flm_error(&out->unanswered, inexact.status, "%s%s%s", inexact.message,
                  lack.status == FLAME_OK ? "" : "; ", lack.message);
    }

    if (tally->took_any || missing.data)
        return;
    if (rules->time_text)
        describe_times(tree, rules, &out->nothing);
    else if (rules->tests.count)
        flm_error(&out->nothing, FLAME_ERR_FORMAT,
                  "%s sample passes the selection; the values of \"%.*s%s\": %s",
                  rules->is_inverted ? "every" : "no", EXCERPT(rules->tests.items[0].key),
                  rules->values_seen.text);
}

flame_status flm_select_or_fail(const flame_tree *tree, selection *rules, flame_tree *into,
                                flame_error *err)
{
    selection_outcome outcome;
    TRY(flm_select(tree, rules, into, &outcome, err));
    const flame_error *told[] = {&outcome.missing_key, &outcome.nothing, &outcome.unanswered};
    for (size_t i = 0; i < COUNT_OF(told); i++) {
        if (told[i]->status == FLAME_ERR_MISMATCH)
            return flame_error_set(err, FLAME_ERR_MISMATCH, told[i]->message);
        if (told[i]->status != FLAME_OK)
            TRY(flame_tree_warn(into, told[i]->message));
    }
    return FLAME_OK;
}
