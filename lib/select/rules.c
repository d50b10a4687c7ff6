#include "select/rules.h"

#include "api/error.h"

#include <math.h>
#include <stdio.h>

enum { KEYS_TRACKED = 64 };

static flame_status add_test(selection *rules, const flame_args *args, const char *option,
                             const char *text, flame_error *err)
{
    size_t sign = strcspn(text, "=~");
    bool excludes = sign > 0 && text[sign - 1] == '!';
    if (!text[sign] || sign == excludes)
        return flm_error(err, FLAME_ERR_OPTION,
                         "`%s` takes KEY=VALUE, KEY!=VALUE or KEY~PATTERN, not \"%.*s%s\"", option,
                         EXCERPT(flm_str(text)));
    label_test test = {{text, sign - excludes}, flm_str(text + sign + 1), NULL, excludes};
    TRY(VECTOR_PUSH(rules->ctx, &rules->tests, test));
    pattern **wanted = &rules->tests.items[rules->tests.count - 1].wanted;
    return text[sign] == '~'
               ? flm_pattern_new(rules->ctx, args, option, test.value.data, wanted, err)
               : FLAME_OK;
}

static flame_status add_setting(selection *rules, const char *text, flame_error *err)
{
    size_t sign = strcspn(text, "=");
    if (!text[sign] || sign == 0)
        return flm_error(err, FLAME_ERR_OPTION, "`set-label` takes KEY=VALUE, not \"%.*s%s\"",
                         EXCERPT(flm_str(text)));
    flame_label label = {.key = {text, sign}, .value = flm_str(text + sign + 1)};
    return VECTOR_PUSH(rules->ctx, &rules->settings, label);
}

static flame_status set_range(selection *rules, const char *option, const char *text,
                              flame_error *err)
{
    rules->time_text = text;
    return text ? flm_time_parse(option, flm_str(text), &rules->time, err) : FLAME_OK;
}

flame_status flm_selection_parse(selection *rules, const flame_args *args, flame_error *err)
{
    const char *text;
    for (size_t i = 0; (text = flame_args_string(args, "label", i)); i++)
        TRY(add_test(rules, args, "label", text, err));
    for (size_t i = 0; (text = flame_args_string(args, "set-label", i)); i++)
        TRY(add_setting(rules, text, err));
    for (size_t i = 0; (text = flame_args_string(args, "group-by", i)); i++)
        TRY(VECTOR_PUSH(rules->ctx, &rules->groups, flm_str(text)));
    for (size_t i = 0; (text = flame_args_string(args, "drop-label", i)); i++)
        TRY(VECTOR_PUSH(rules->ctx, &rules->drops, flm_str(text)));
    text = flm_args_text(args, "set-time");
    if (text &&
        !(flm_parse_clock(flm_str(text), &rules->new_time) && flm_is_clock_time(rules->new_time)))
        return flm_error(
            err, FLAME_ERR_OPTION,
            "`set-time` takes a time from 2001 on, as in 2026-03-01T09:30:00Z, not \"%.*s%s\"",
            EXCERPT(flm_str(text)));
    return set_range(rules, "time", flm_args_text(args, "time"), err);
}

flame_status flm_selection_parse_side(selection *rules, const flame_args *args, const char *key,
                                      flame_error *err)
{
    const char *text;
    for (size_t i = 0; (text = flame_args_string(args, key, i)); i++) {
        flame_str range = flm_str(text);
        TRY(flm_take_prefix(&range, "time=") ? set_range(rules, key, range.data, err)
                                             : add_test(rules, args, key, text, err));
    }
    return FLAME_OK;
}

void flm_selection_free(selection *rules)
{
    for (size_t i = 0; i < rules->tests.count; i++)
        flm_pattern_free(rules->tests.items[i].wanted);
    VECTOR_FREE(rules->ctx, &rules->tests);
    VECTOR_FREE(rules->ctx, &rules->settings);
    VECTOR_FREE(rules->ctx, &rules->groups);
    VECTOR_FREE(rules->ctx, &rules->drops);
    VECTOR_FREE(rules->ctx, &rules->labels);
}

uint32_t flm_selection_needs(const selection *rules)
{
    bool has_labels =
        rules->tests.count || rules->groups.count || rules->settings.count || rules->drops.count;
    return (has_labels ? FLAME_KEEP_LABELS : 0U) |
           (rules->time_text || rules->new_time ? FLAME_KEEP_TIME : 0U);
}

static size_t used_key_count(const selection *rules)
{
    return rules->tests.count + rules->groups.count;
}

static flame_str used_key(const selection *rules, size_t index)
{
    return index < rules->tests.count ? rules->tests.items[index].key
                                      : rules->groups.items[index - rules->tests.count];
}

bool flm_selection_uses(const selection *rules, flame_str key)
{
    for (size_t i = 0; i < used_key_count(rules); i++) {
        if (flm_str_equal(used_key(rules, i), key))
            return true;
    }
    return false;
}

flame_str flm_selection_missing_key(const selection *rules)
{
    for (size_t i = 0; i < flm_min_size(used_key_count(rules), KEYS_TRACKED); i++) {
        if (!(rules->keys_met >> i & 1))
            return used_key(rules, i);
    }
    return (flame_str){0};
}

static void note_word(word_list *list, flame_str word)
{
    enum { LONGEST = 40 };
    const char *more = ", ...";
    flame_str rest = flm_str(list->text);
    size_t used = rest.len;
    word.len = flm_min_size(word.len, LONGEST);
    for (flame_str known; flm_str_split(&rest, ',', &known);) {
        if (flm_str_equal(flm_str_trim(known), word) || flm_str_is(known, more + 1))
            return;
    }
    size_t room = sizeof list->text - used;
    if (word.len + 2 * strlen(more) < room)
        snprintf(list->text + used, room, "%s%.*s", used ? ", " : "", (int)word.len, word.data);
    else
        snprintf(list->text + used, room, "%s", more);
}

static void note_label(selection *rules, const flame_label *label)
{
    note_word(&rules->keys_seen, label->key);
    for (size_t i = 0; i < flm_min_size(used_key_count(rules), KEYS_TRACKED); i++)
        rules->keys_met |= (uint64_t)flm_str_equal(used_key(rules, i), label->key) << i;
    if (rules->tests.count && flm_str_equal(rules->tests.items[0].key, label->key))
        note_word(&rules->values_seen, label->value);
}

/* Whether one of the settings from `first` on takes the place of this key. */
static bool is_replaced(const selection *rules, size_t first, flame_str key)
{
    for (size_t i = first; i < rules->settings.count; i++) {
        if (flm_str_equal(rules->settings.items[i].key, key))
            return true;
    }
    return false;
}

static flame_status apply_settings(selection *rules, const flame_label *labels, size_t count)
{
    rules->labels.count = 0;
    bool needs_fallback = rules->fallback.key.len > 0;
    for (size_t i = 0; i < count; i++) {
        needs_fallback = needs_fallback && !flm_str_equal(labels[i].key, rules->fallback.key);
        if (!is_replaced(rules, 0, labels[i].key))
            TRY(VECTOR_PUSH(rules->ctx, &rules->labels, labels[i]));
    }
    if (needs_fallback && !is_replaced(rules, 0, rules->fallback.key))
        TRY(VECTOR_PUSH(rules->ctx, &rules->labels, rules->fallback));
    for (size_t i = 0; i < rules->settings.count; i++) {
        if (!is_replaced(rules, i + 1, rules->settings.items[i].key))
            TRY(VECTOR_PUSH(rules->ctx, &rules->labels, rules->settings.items[i]));
    }
    return FLAME_OK;
}

/* A number matches with its unit or without. */
static bool has_value(const flame_label *label, flame_str value)
{
    if (value.len < label->value.len ||
        !flm_str_equal(flm_str_prefix(value, label->value.len), label->value))
        return false;
    flame_str unit = flm_str_from(value, label->value.len);
    return unit.len == 0 ||
           (label->unit.len && flm_str_equal(flm_str_trim_left(unit), label->unit));
}

typedef struct test_result {
    bool has_key, matches;
} test_result;

static flame_status run_test(selection *rules, const label_test *test, test_result *out,
                             flame_error *err)
{
    for (size_t i = 0; i < rules->labels.count && !out->matches; i++) {
        const flame_label *label = &rules->labels.items[i];
        if (!flm_str_equal(label->key, test->key))
            continue;
        if (test->wanted)
            TRY(flm_pattern_matches(test->wanted, label->value, &out->matches, err));
        else
            out->matches = has_value(label, test->value);
        bool is_lost = flm_label_is_folded(label) && !flm_str_is(test->value, FOLDED_VALUE);
        rules->has_met_folded |= is_lost;
        out->has_key |= !is_lost;
    }
    return FLAME_OK;
}

flame_status flm_selection_judge(selection *rules, const flame_label *labels, size_t count,
                                 label_verdict *out, flame_error *err)
{
    TRY(apply_settings(rules, labels, count));
    for (size_t i = 0; i < rules->labels.count; i++)
        note_label(rules, &rules->labels.items[i]);

    *out = (label_verdict){.passes = true};
    const label_test *tests = rules->tests.items;
    for (size_t i = 0; i < rules->tests.count; i++) {
        test_result result = {0};
        /* Values that are asked for under one key are alternatives. */
        for (size_t j = 0; j < rules->tests.count; j++) {
            if (i == j || (!tests[i].excludes && !tests[j].excludes &&
                           flm_str_equal(tests[i].key, tests[j].key)))
                TRY(run_test(rules, &tests[j], &result, err));
        }
        out->passes &= result.matches != tests[i].excludes;
        out->unanswered = result.has_key ? out->unanswered : &tests[i];
    }
    return FLAME_OK;
}

/* How much of a span's value has come up after `elapsed` of its `duration`. */
static int64_t value_after(int64_t value, int64_t elapsed, int64_t duration)
{
    if (elapsed == duration)
        return value;
    return value / duration * elapsed +
           (int64_t)round((double)(value % duration) * ((double)elapsed / (double)duration) *
                          (1 - 0x1p-52));
}

bool flm_clip_sample(sample_context *context, time_range range, const int64_t *values, size_t count,
                     int64_t *clipped)
{
    time_range own = flm_context_range(*context);
    time_range part = {own.start > range.start ? own.start : range.start,
                       own.end < range.end ? own.end : range.end};
    if (flm_range_is_empty(part))
        return false;
    int64_t duration = own.end - own.start;
    for (size_t i = 0; i < count; i++)
        clipped[i] =
            value_after(values[i], part.end - own.start, duration) -
            (part.start == own.start ? 0
                                     : value_after(values[i], part.start - own.start, duration));
    context->time = part.start;
    context->duration = context->duration > 0 ? part.end - part.start : 0;
    return true;
}
