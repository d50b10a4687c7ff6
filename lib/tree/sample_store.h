/*
 * The internal layout of a tree's samples.
 *
 * Samples are rows of a table that is stored by column. A column in which all cells are equal, as
 * durations and counts of 1 mostly are, takes no memory until one differs. Equal samples are one
 * row, which takes a look-up. While samples come in the order of time, an equal one can only be
 * among the last few rows, so the hash table is built only once one comes out of order.
 *
 * A set of labels is an array of string ids, which is itself interned as a string.
 */
#ifndef FLM_TREE_SAMPLE_STORE_H
#define FLM_TREE_SAMPLE_STORE_H

#include "quantities/time_range.h"
#include "tree/metrics.h"

/* Who ran a sample, and when. */
typedef struct sample_context {
    int64_t time; /* or FLAME_NO_TIME */
    int64_t duration;
    flame_labels_id labels;
} sample_context;

#define NO_CONTEXT ((sample_context){.time = FLAME_NO_TIME})

/* A sample with no duration takes up one nanosecond. */
static inline time_range flm_context_range(sample_context context)
{
    int64_t end;
    if (context.time == FLAME_NO_TIME)
        return NO_TIMES;
    if (__builtin_add_overflow(context.time, context.duration > 0 ? context.duration : 1, &end))
        end = INT64_MAX;
    return (time_range){context.time, end};
}

/* The values of `count` metrics from `first` on. */
typedef struct sample_values {
    const int64_t *items;
    uint32_t first;
    size_t count;
} sample_values;

typedef struct sample_column {
    int64_t *cells; /* NULL while all are `constant` */
    int64_t constant;
    uint64_t magnitude; /* of a metric's: never above that of the metric itself */
} sample_column;

enum { COLUMN_OF_TIMES, COLUMN_OF_DURATIONS, COLUMN_OF_VALUES };

/* Under a budget: the root's "[other]", for samples whose stacks there is no room to keep. */
enum { EVICTED_NODE = 1 };

enum { MAX_ROWS = INT32_MAX / 2, SLOTS_PER_ROW = 2 };

typedef struct sample_store {
    uint32_t count, capacity;
    flame_node_id *nodes;
    flame_labels_id *labels;
    sample_column *columns;
    uint32_t column_count;

    uint32_t *slots; /* rows by their hash, or NULL */
    uint32_t slot_count;
    int64_t latest;  /* the greatest time of any row */
    int64_t settled; /* the same, without the last few rows */
    time_range range;
    int64_t step;       /* times are multiples of this */
    bool has_negatives; /* known only under a budget */
    uint32_t keys_given_up;

    string_pool strings, sets;
    heap *row_heap, *label_heap; /* the tree's, or under a budget these: */
    heap shares[2];
} sample_store;

static inline int64_t flm_cell(const sample_column *column, uint32_t row)
{
    return column->cells ? column->cells[row] : column->constant;
}

static inline sample_context flm_store_context(const sample_store *store, uint32_t row)
{
    return (sample_context){flm_cell(&store->columns[COLUMN_OF_TIMES], row),
                            flm_cell(&store->columns[COLUMN_OF_DURATIONS], row),
                            store->labels[row]};
}

/* Call these when the tree changes. All except the first do nothing in a tree without samples. */
flame_status flm_samples_init(flame_tree *tree);
void flm_samples_free(flame_tree *tree);
void flm_samples_clear(flame_tree *tree);
flame_status flm_samples_add_metric(flame_tree *tree);
void flm_samples_drop_metrics(flame_tree *tree);
size_t flm_samples_bytes_apart(const flame_tree *tree); /* those that the tree's heap leaves out */
uint64_t flm_samples_map(flame_tree *tree, uint32_t metric, weight_fn map, const void *user);

/*
 * Keeps as much of a sample as the tree asks for. Its node's weight is the caller's to add, and
 * under a budget may move to "[other]" whenever the tree grows. A failure changes nothing.
 */
flame_status flm_samples_keep(flame_tree *tree, flame_node_id node, sample_context context,
                              sample_values values);

/* A tree that is made from one whose budget has rounded times goes on rounding them alike. */
static inline void flm_samples_inherit_step(flame_tree *tree, const flame_tree *model)
{
    if (tree->samples && model->samples && tree->budget && tree->samples->count == 0)
        tree->samples->step = model->samples->step;
}

/* Raises the magnitudes of these metrics to those of their samples, which may have cancelled out.
 */
void flm_samples_bound_metrics(flame_tree *tree, uint32_t first, size_t count);

/* Makes the next `more` of those calls need no memory. `in_order` promises that they come in the
 * order of time, after all that there are. */
flame_status flm_samples_reserve(flame_tree *tree, size_t more, bool in_order);

/* Gives every sample's value of metric `from` to metric `to` too, after a reserve. */
void flm_samples_copy_metric(flame_tree *tree, uint32_t from, uint32_t to);

/* ---- Between the files of lib/tree ---- */

/* Grows the table to at least `rows`. FLAME_ERR_LIMIT if it may not be so large. */
flame_status flm_store_grow(flame_tree *tree, size_t rows);

/* Resizes every array, and the hash table if there is one. `capacity` is the caller's to set. */
flame_status flm_store_resize(sample_store *store, uint64_t seed, size_t rows, size_t slots);

/* Gives a constant column its cells. */
flame_status flm_store_give_cells(sample_store *store, sample_column *column);

/* Gives the table a hash table of this size, and the size to choose if memory is no concern. */
flame_status flm_store_index(sample_store *store, uint64_t seed, size_t slots);
size_t flm_store_ample_slots(size_t rows);

/* Merges the rows that have become equal, and drops those without weight. It needs the hash table,
 * and cells in every column of values. */
void flm_store_compact(sample_store *store, uint64_t seed);

/* ---- Under a budget ---- */

void flm_share_budget(flame_tree *tree);

/* The rows that the table may have however the tree grows, and those that it may grow to now. */
size_t flm_share_sure_rows(const flame_tree *tree);
size_t flm_share_claim_rows(flame_tree *tree);

/* Shrinks the table if one more column would not fit. */
flame_status flm_share_fit_column(flame_tree *tree);

/* Rounds a time as those that are kept are. */
sample_context flm_store_round(const sample_store *store, sample_context context);

/* Gives up detail until no more rows are left. There must not be more sets of labels than that. */
void flm_samples_shed_detail(flame_tree *tree, size_t most_rows);

/* A negative value takes back a positive one, so both must end at one node. From this call on,
 * a stack that has lost any weight to "[other]" is there whole. */
void flm_samples_admit_negatives(flame_tree *tree);

/* Moves self weight from a node to "[other]". */
void flm_evict_weight(flame_tree *tree, flame_node_id node, uint32_t metric, int64_t value);

/* ---- Labels ---- */

/* As flm_tree_intern_labels(), but without regard to any selection. */
flame_status flm_labels_intern(flame_tree *tree, const flame_label *labels, size_t count,
                               flame_labels_id *out);

/* How many sets and strings of labels there were, so that later ones can be forgotten. */
typedef struct label_mark {
    uint32_t sets, strings;
} label_mark;
label_mark flm_labels_mark(const flame_tree *tree);
void flm_labels_roll_back(flame_tree *tree, label_mark mark);

#endif
