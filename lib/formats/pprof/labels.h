/* Choosing and grouping pprof samples by their labels. */
#ifndef FLM_PPROF_LABELS_H
#define FLM_PPROF_LABELS_H

#include "formats/pprof/file.h"
#include "tree/tree.h"

/* One value of "label". */
typedef struct label_test {
    flame_str key, value;
    bool excludes;
    bool key_seen;
} label_test;

/* One value of "group-by". */
typedef struct label_group {
    flame_str key;
    bool key_seen;
} label_group;

typedef struct sample_label {
    flame_str key, text, unit;
    int64_t number;
} sample_label;

typedef struct label_rules {
    const pprof_file *file;
    VECTOR(label_test) tests;
    VECTOR(label_group) groups;
    VECTOR(sample_label) labels; /* of the sample at hand */
    VECTOR(flame_str) keys;      /* the first few that the profile has, for messages */
    byte_buffer text;
    bool any_passed;
} label_rules;

/* Free the rules whatever the outcome. */
flame_status flm_labels_init(label_rules *rules, const pprof_file *file, const flame_args *args,
                             flame_error *err);
void flm_labels_free(label_rules *rules);

static inline bool flm_labels_matter(const label_rules *rules)
{
    return rules->tests.count || rules->groups.count;
}

/* Makes a well-formed sample the one at hand, and tells whether it passes the tests. */
flame_status flm_labels_test(label_rules *rules, wire_reader sample, bool *passes);

/* The frame that the sample at hand has for one of the groups. */
flame_status flm_labels_frame(label_rules *rules, size_t group, flame_tree *tree,
                              flame_frame_id *out);

/* After the last sample, warns of keys that none had, and of tests that none passed. */
flame_status flm_labels_finish(label_rules *rules);

#endif
