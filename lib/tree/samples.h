/* Samples and their labels, for the rest of the library. libflame/samples.h has the model. */
#ifndef FLM_TREE_SAMPLES_H
#define FLM_TREE_SAMPLES_H

#include "tree/sample_store.h"

/* Stands between a reader and its tree while lib/select decides which samples get in. */
typedef struct sample_gate {
    flame_status (*intern_labels)(flame_tree *tree, const flame_label *labels, size_t count,
                                  flame_labels_id *out);
    bool (*refuses)(flame_tree *tree, sample_context context);
    /* Cuts a sample that is not refused down to what the result needs. */
    flame_status (*narrow)(flame_tree *tree, sample_context *context, sample_values *values);
    time_range seen; /* of all samples, the refused ones too */
    bool has_refused;
} sample_gate;

static inline void flm_gate_note_time(sample_gate *gate, sample_context context)
{
    gate->seen = flm_range_around(gate->seen, flm_context_range(context));
}

/* ---- For readers ---- */

/* Whether there is any use in working out one of these FLAME_KEEP_ bits. */
static inline bool flm_tree_wants(const flame_tree *tree, uint32_t what)
{
    return (tree->keeps & what) != 0;
}

static inline flame_label flm_text_label(const char *key, flame_str value)
{
    return (flame_label){.size = sizeof(flame_label), .key = flm_str(key), .value = value};
}

/* As flame_tree_intern_labels(), with no need to set `size`. It hashes every string, so a reader
 * remembers the ids of sets that recur. */
flame_status flm_tree_intern_labels(flame_tree *tree, const flame_label *labels, size_t count,
                                    flame_labels_id *out);

/*
 * The way in for every sample. It applies the selection that is being read for, adds `count` values
 * to the node's metrics from `first` on, and keeps what the tree keeps. A failure changes nothing.
 */
flame_status flm_tree_add_sample(flame_tree *tree, flame_node_id node, sample_context context,
                                 uint32_t first, const int64_t *items, size_t count);

/* The same for values that the node's self weight already includes, as in our stored formats. */
flame_status flm_tree_attach_sample(flame_tree *tree, flame_node_id node, sample_context context,
                                    uint32_t first, const int64_t *values, size_t count);

/* Whether the selection leaves such a sample out, so that its stack need not be read. */
bool flm_tree_refuses(flame_tree *tree, sample_context context);

/* ---- For emitters and transforms. Take the order from view/samples.h, never from ids. ---- */

static inline uint32_t flm_sample_count(const flame_tree *tree)
{
    return tree->samples ? tree->samples->count : 0;
}

static inline flame_node_id flm_sample_node(const flame_tree *tree, uint32_t sample)
{
    return tree->samples->nodes[sample];
}

static inline sample_context flm_sample_context(const flame_tree *tree, uint32_t sample)
{
    return flm_store_context(tree->samples, sample);
}

static inline int64_t flm_sample_value(const flame_tree *tree, uint32_t sample, uint32_t metric)
{
    return flm_cell(&tree->samples->columns[COLUMN_OF_VALUES + metric], sample);
}

/* Sets are numbered from 0, which is the empty one. */
static inline uint32_t flm_label_set_count(const flame_tree *tree)
{
    return tree->samples ? tree->samples->sets.count : 1;
}

/* The labels of a set stand in the order of their keys. */
size_t flm_label_count(const flame_tree *tree, flame_labels_id set);
flame_label flm_label(const flame_tree *tree, flame_labels_id set, size_t index);

/* What a budget puts in the place of a value that it has no room for. */
#define FOLDED_VALUE "[other]"

static inline bool flm_label_is_folded(const flame_label *label)
{
    return flm_str_is(label->value, FOLDED_VALUE);
}

/* The first value of a key; empty if the set has none. */
flame_str flm_label_value(const flame_tree *tree, flame_labels_id set, const char *key);

/* flm_label() with ids for its strings, which are below `tree->samples->strings.count`. */
typedef struct stored_label {
    string_id key, value, unit;
    uint32_t flags;
} stored_label;
stored_label flm_stored_label(const flame_tree *tree, flame_labels_id set, size_t index);

/* Puts them all in a list, which grows with the tree's context. */
typedef VECTOR(flame_label) label_list;
flame_status flm_labels_of(const flame_tree *tree, flame_labels_id set, label_list *out);

/* The stretch that relative times refer to: from the first sample to just past the last. It
 * outlasts the samples at its ends, so that a transform does not move it. */
time_range flm_tree_time_range(const flame_tree *tree);

/* The nanoseconds to which times have been rounded, here or before they were stored; else 1. */
int64_t flm_tree_time_step(const flame_tree *tree);
flame_status flm_tree_note_time_step(flame_tree *tree, int64_t step);

/* Whether some spans only tell when a whole profile was taken, and not when their weight arose. */
bool flm_tree_has_spread_times(const flame_tree *tree);
flame_status flm_tree_note_spread_times(flame_tree *tree);

/* Makes the range that of the samples alone, or else at least `range`. */
flame_status flm_tree_reset_time_range(flame_tree *tree);
flame_status flm_tree_hold_time_range(flame_tree *tree, time_range range);

/* Bring the profile's start and duration in line with a selection: one that took `part` of the
 * range `whole`, and one that gave every sample the same time. */
flame_status flm_tree_note_time_cut(flame_tree *tree, time_range whole, time_range part);
flame_status flm_tree_note_time_set(flame_tree *tree, int64_t time);

/* Sets `remainders[node]` to the self weight that is in no sample. FLAME_OK or FLAME_ERR_OVERFLOW.
 */
flame_status flm_tree_remainders(const flame_tree *tree, uint32_t metric, int64_t *remainders);

#endif
