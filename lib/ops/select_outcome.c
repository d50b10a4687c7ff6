/* Telling what a selection found, and what the profile has if that is nothing. */
#include "base/error.h"
#include "ops/select.h"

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
    flm_error(out, FLAME_ERR_MISMATCH, "no sample%s lies %s %s; the profile covers 0s..%s%s",
              rules->tests.count ? " with those labels" : "", rules->is_inverted ? "outside" : "in",
              rules->time_text,
              flm_format_duration((uint64_t)whole.end - (uint64_t)whole.start).text, clock);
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
    flm_error(
        out, FLAME_ERR_FORMAT, "a weight of %s %s has no %s%.*s%s%s, and is %s",
        flm_format_grouped((int64_t)fmax(fmin(weight, 9.2e18), -9.2e18), metric->decimals).text,
        flm_metric_noun(metric), lacks_time ? "time" : "label \"", EXCERPT(key),
        lacks_time ? "" : "\"", is_taken ? "included" : "left out");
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
