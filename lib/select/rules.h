/* What the user asked of samples: tests of labels, a range of time, and changes to labels. */
#ifndef FLM_SELECT_RULES_H
#define FLM_SELECT_RULES_H

#include "options/pattern.h"
#include "tree/samples.h"

#define LABEL_HELP                                                                                 \
    "Keep the samples with a label: KEY=VALUE, KEY!=VALUE, KEY~PATTERN or KEY!~PATTERN"
#define TIME_HELP "Keep a stretch of time, as in 4s..4.2s, ..500ms, 90%.. or between RFC 3339 times"
#define GROUP_BY_HELP "Put each sample below a root frame for its value of this label"
#define SET_LABEL_HELP "Give every sample the label KEY=VALUE"
#define SET_TIME_HELP "Give every sample this time of the clock (RFC 3339)"
#define DROP_LABEL_HELP "Take this label off every sample"

typedef struct label_test {
    flame_str key, value;
    pattern *wanted; /* or NULL to compare with `value` */
    bool excludes;
} label_test;

/* The first few distinct words that came up, for a message. */
typedef struct word_list {
    char text[160];
} word_list;

/* Set `ctx` and zero the rest. It borrows the options, and is for one thread. */
typedef struct selection {
    const flame_context *ctx;
    VECTOR(label_test) tests;
    label_list settings;
    flame_label fallback; /* for the samples that lack its key; none if that is empty */
    VECTOR(flame_str) groups, drops;
    const char *time_text; /* NULL for all of time */
    time_request time;
    int64_t new_time; /* for every sample, or 0 */
    bool is_inverted; /* it takes what the tests and the time leave out */

    label_list labels;   /* those last judged, with the settings made */
    uint64_t keys_met;   /* a bit for each of the first tests, and then for the groups */
    bool has_met_folded; /* a test has met a value that a budget gave up */
    word_list keys_seen, values_seen;
} selection;

/* Takes whichever of "label", "time", "group-by", "set-label", "drop-label" and "set-time"
 * `args` has. */
flame_status flm_selection_parse(selection *rules, const flame_args *args, flame_error *err);

/* Takes a list of tests in which "time=FROM..TO" may stand too. */
flame_status flm_selection_parse_side(selection *rules, const flame_args *args, const char *key,
                                      flame_error *err);

void flm_selection_free(selection *rules);

/* The FLAME_KEEP_ bits that it depends on; 0 if it does nothing at all. */
uint32_t flm_selection_needs(const selection *rules);

/* Whether a test or a group has this key. */
bool flm_selection_uses(const selection *rules, flame_str key);

typedef struct label_verdict {
    bool passes;
    const label_test *unanswered; /* a test whose key the set lacks, or NULL */
} label_verdict;

/* Leaves the labels in `rules->labels`. `is_inverted` is the caller's to heed. */
flame_status flm_selection_judge(selection *rules, const flame_label *labels, size_t count,
                                 label_verdict *out, flame_error *err);

/* A key of a test or a group that no set that was judged has had; else `data` is NULL. */
flame_str flm_selection_missing_key(const selection *rules);

/* The part of a sample that lies in `range`, and false if there is none. The parts of adjacent
 * ranges add up exactly. `values` and `clipped` may be the same. */
bool flm_clip_sample(sample_context *context, time_range range, const int64_t *values, size_t count,
                     int64_t *clipped);

#endif
