/*
 * The internal layout of the tree, and its unchecked fast paths.
 *
 * A tree is three tables: strings, frames (interned, so that a frame is one integer) and nodes.
 * A node is a parent, a frame and a self weight. It has no links to its children, and no totals:
 * a parent always precedes its children, so one pass backwards adds totals up when a view asks.
 *
 * The cost of reading is the step from a node to its child. A new stack's nodes are appended one
 * after another, so the wanted child is usually just the next node, in the same cache line. Only
 * the other children are in the hash table `edges`.
 *
 * Everything is appended and nothing moves, so a call that fails can cut the tables back to where
 * they were: see storage.h.
 */
#ifndef FLM_TREE_TREE_H
#define FLM_TREE_TREE_H

#include "options/options.h"
#include "tree/strings.h"

#include <libflame/samples.h>

/*
 * Ids depend on the order of reading, and so on the number of threads. Unless the tree is in time
 * order, no output may depend on them: take the order from a view, or from flm_frame_compare().
 */

/* A flame_frame with interned strings. It has no padding, so it is hashed as bytes. */
typedef struct tree_frame {
    uint64_t address;
    string_id name, module, file, build_id;
    uint32_t line, column, kind, flags;
    uint32_t start_line, always_zero;
} tree_frame;

/* Nodes stand in the order of creation, so a node's first child is usually the next node. */
typedef struct tree_node {
    flame_node_id parent;
    flame_frame_id frame;
    int64_t self; /* of metric 0 */
} tree_node;

/* The weights of one of many repeated runs, each of which may have few of the tree's nodes. */
typedef struct sparse_column {
    id_index index;
    struct sparse_cell {
        flame_node_id node;
        int64_t self;
    } * cells;
    uint32_t count, capacity;
} sparse_column;

typedef struct tree_metric {
    const char *name, *unit;
    uint32_t decimals, flags, run;
    int64_t total;
    uint64_t magnitude; /* the sum of |value| over all adds, which bounds every sum of nodes */
    int64_t *self;      /* per node; NULL for metric 0, and if there is `sparse` */
    sparse_column *sparse;
    int64_t *self_before; /* per node, in time order: the parent's self weight ahead of it */
} tree_metric;

typedef struct tree_meta {
    const char *key, *value;
} tree_meta;

/* What a budget has done to the samples of a node. */
typedef struct node_eviction {
    bool has_lost_weight; /* to "[other]" */
    bool is_closed;       /* all of its samples go there, later ones too */
} node_eviction;

struct flame_tree {
    tree_node *nodes; /* one more than node_count, so that the next node can always be read */
    uint32_t node_count, node_capacity;
    id_index edges; /* children that do not directly follow their parent */
    uint64_t seed;
    bool time_ordered;
    flame_node_id *last_child; /* per node, in time order */

    string_pool strings;
    tree_frame *frames;
    uint32_t frame_count, frame_capacity;
    id_index frame_index; /* frames that are more than a name */

    tree_metric *metrics;
    uint32_t metric_count, dense_end; /* from that metric on, none has `self` */
    tree_meta *meta; /* sorted by key; an empty value means that merged profiles disagreed */
    uint32_t meta_count;
    char format[24]; /* of the input; copied, as a plug-in may belong to another context */

    uint32_t keeps;               /* FLAME_KEEP_ bits */
    struct sample_store *samples; /* NULL if that is 0 */
    struct sample_gate *gate;     /* the selection that the tree is being read for, or NULL */
    char *warnings;               /* each ends in a NUL, and an empty one ends the list; or NULL */

    heap heap;
    size_t budget;              /* "max-bytes", or 0 */
    flame_frame_id other_frame; /* under a budget; else FLAME_NONE */
    uint64_t folded_paths;
    node_eviction *evictions; /* per node, under a budget with samples */
    size_t max_name;
    bool name_too_long; /* tells the cause of FLAME_ERR_LIMIT */
};

extern const flame_plugin flm_tree_options;

typedef struct tree_settings {
    bool time_ordered;
    size_t budget; /* or 0 */
    uint32_t keeps;
} tree_settings;

static inline tree_settings flm_settings_of(const flame_tree *tree)
{
    return (tree_settings){tree->time_ordered, tree->budget, tree->keeps};
}

tree_settings flm_tree_settings(const flame_args *args);
flame_status flm_tree_new(const flame_context *ctx, tree_settings settings, flame_tree **out);

/* After a failure, frees the tree and sets it to NULL. Returns `status`. */
flame_status flm_tree_keep_if_ok(flame_status status, flame_tree **tree);

/* A tree with the metrics, metadata and format of `model`, but no frames. */
flame_status flm_tree_new_like(const flame_tree *model, tree_settings settings, flame_tree **out);

/* Puts a tree that has no nodes yet in time order, for a reader whose file is in that order. */
flame_status flm_tree_use_time_order(flame_tree *tree);

static inline const flame_context *flm_tree_ctx(const flame_tree *tree)
{
    return tree->heap.ctx;
}

/* ---- Frames ---- */

static inline flame_str flm_tree_string(const flame_tree *tree, string_id id)
{
    return (flame_str){tree->strings.entries[id].data, tree->strings.entries[id].len};
}

static inline flame_str flm_frame_name(const flame_tree *tree, flame_frame_id frame)
{
    return flm_tree_string(tree, tree->frames[frame].name);
}

flame_frame flm_frame(const flame_tree *tree, flame_frame_id frame);

/* Whether all that is known of a frame is a module and an address, and it is named after those. */
bool flm_frame_lacks_symbol(const flame_tree *tree, flame_frame_id id);

enum { MARK_BYTES = sizeof "_[k]" - 1 };

/* 'w', 'i', 'k' or 'j' if folded text spells the frame with that mark, else 0. */
char flm_frame_mark(const flame_tree *tree, flame_frame_id frame);

/* The frame that a name in folded text stands for: a mark at its end becomes kind and flags. */
flame_frame flm_frame_from_marked(flame_str name);

/* A total order on frames by content: name, mark, then the other fields. */
int flm_frame_compare(const flame_tree *tree, flame_frame_id a, flame_frame_id b);

/* As flame_tree_intern(), with no need to set `size`. */
flame_status flm_tree_intern(flame_tree *tree, const flame_frame *frame, flame_frame_id *out);

/* Interns a frame that is only a name, with one look-up. */
flame_status flm_tree_intern_name(flame_tree *tree, flame_str name, flame_frame_id *out);

/* Interning in two steps, for readers of formats that have a string table. A string that the
 * budget has no room for gets the id FLAME_NONE, which makes its frames "[other]". */
flame_status flm_tree_intern_string(flame_tree *tree, flame_str text, string_id *out);
flame_status flm_tree_intern_parts(flame_tree *tree, const tree_frame *frame, flame_frame_id *out);

/* Interns "[other]". */
flame_status flm_tree_intern_other(flame_tree *tree, flame_frame_id *out);

/* ---- Nodes ---- */

flame_status flm_tree_descend_far(flame_tree *tree, flame_node_id parent, flame_frame_id frame,
                                  flame_node_id *out);

static inline flame_status flm_tree_descend(flame_tree *tree, flame_node_id parent,
                                            flame_frame_id frame, flame_node_id *out)
{
    const tree_node *next = &tree->nodes[parent + 1];
    if (next->parent == parent && next->frame == frame && !tree->time_ordered) {
        *out = parent + 1;
        return FLAME_OK;
    }
    return flm_tree_descend_far(tree, parent, frame, out);
}

/* Descends from `start` through a whole stack. `flags` may be FLAME_LEAF_FIRST. */
flame_status flm_tree_descend_stack(flame_tree *tree, flame_node_id start,
                                    const flame_frame_id *frames, size_t depth, uint32_t flags,
                                    flame_node_id *out);

/* In time order, starts a new call even where the last child could be continued. */
flame_status flm_tree_start_call(flame_tree *tree, flame_node_id parent, flame_frame_id frame,
                                 flame_node_id *out);

/* ---- Weights ---- */

/* Makes room for weights at `more` further nodes. */
flame_status flm_sparse_reserve(flame_tree *tree, uint32_t metric, size_t more);

/* The weight of a node, or NULL; and the same, made if need be in room that was reserved. */
int64_t *flm_sparse_find(const flame_tree *tree, uint32_t metric, flame_node_id node);
int64_t *flm_sparse_cell(flame_tree *tree, uint32_t metric, flame_node_id node);

static inline bool flm_is_sparse(const flame_tree *tree, uint32_t metric)
{
    return metric != 0 && UNLIKELY(!tree->metrics[metric].self);
}

static inline int64_t flm_tree_self(const flame_tree *tree, flame_node_id node, uint32_t metric)
{
    if (!flm_is_sparse(tree, metric))
        return metric == 0 ? tree->nodes[node].self : tree->metrics[metric].self[node];
    const int64_t *cell = flm_sparse_find(tree, metric, node);
    return cell ? *cell : 0;
}

/* A sparse column must have the node already, or room for it. */
static inline int64_t *flm_tree_self_at(flame_tree *tree, flame_node_id node, uint32_t metric)
{
    if (flm_is_sparse(tree, metric))
        return flm_sparse_cell(tree, metric, node);
    return metric == 0 ? &tree->nodes[node].self : &tree->metrics[metric].self[node];
}

static inline void flm_prefetch_self(flame_tree *tree, flame_node_id node, uint32_t metric)
{
    if (!flm_is_sparse(tree, metric))
        __builtin_prefetch(flm_tree_self_at(tree, node, metric));
}

/* Takes the next node that may have weight in a column, in no set order. `*cursor` starts at 0. */
static inline bool flm_next_weighed(const flame_tree *tree, uint32_t metric, uint32_t *cursor,
                                    flame_node_id *node)
{
    if (!flm_is_sparse(tree, metric))
        return (*node = (*cursor)++) < tree->node_count;
    const sparse_column *column = tree->metrics[metric].sparse;
    while (*cursor < column->count &&
           column->cells[*cursor].self == 0) /* perhaps of a node that is gone */
        ++*cursor;
    if (*cursor == column->count)
        return false;
    *node = column->cells[(*cursor)++].node;
    return true;
}
#define FOR_EACH_WEIGHED(node, tree, metric)                                                       \
    for (flame_node_id node##_cursor = 0, node = 0;                                                \
         flm_next_weighed((tree), (metric), &node##_cursor, &(node));)

static inline bool flm_tree_has_room(const flame_tree *tree, uint32_t metric, int64_t value)
{
    return flm_magnitude(value) <= INT64_MAX - tree->metrics[metric].magnitude;
}

/* Adds a stored value to one metric. FLAME_ERR_OVERFLOW, or a sparse one's want of room. */
static inline flame_status flm_tree_add(flame_tree *tree, flame_node_id node, uint32_t metric,
                                        int64_t value)
{
    if (UNLIKELY(!flm_tree_has_room(tree, metric, value)))
        return FLAME_ERR_OVERFLOW;
    if (flm_is_sparse(tree, metric)) {
        if (value == 0)
            return FLAME_OK;
        TRY(flm_sparse_reserve(tree, metric, 1));
    }
    tree->metrics[metric].magnitude += flm_magnitude(value);
    tree->metrics[metric].total += value;
    *flm_tree_self_at(tree, node, metric) += value;
    return FLAME_OK;
}

/* ---- Metrics and metadata ---- */

/* As flame_tree_add_metric(), with no need to set `size`. */
flame_status flm_tree_add_metric(flame_tree *tree, flame_metric metric, uint32_t *index);

/* The index of a column, or FLAME_NONE. */
uint32_t flm_tree_find_metric(const flame_tree *tree, const char *name, uint32_t flags,
                              uint32_t run);

static inline bool flm_metric_is_plain(const tree_metric *metric)
{
    return metric->flags == 0 && metric->run == 0;
}

/* The "before" column of a plain metric, or FLAME_NONE. */
uint32_t flm_tree_baseline(const flame_tree *tree, uint32_t metric);

/* How many runs of a plain metric are kept apart, on the side that `flags` names. */
uint32_t flm_tree_run_count(const flame_tree *tree, uint32_t metric, uint32_t flags);

/* Resolves the value of a "metric" option: a name, or a unit that just one metric has. NULL is the
 * default, which is FLAME_NONE in a tree without metrics. MISMATCH lists what there is. */
flame_status flm_tree_choose_metric(const flame_tree *tree, const char *choice, uint32_t *index,
                                    flame_error *err);

/* What a metric counts, as the word after a number: its unit, or its name if that is "count". */
const char *flm_metric_noun(const tree_metric *metric);

/* NULL if the key is absent or empty. */
const char *flm_tree_get_meta(const flame_tree *tree, const char *key);

/* As flame_tree_warn(). A budget that has no room for the warning goes without it. */
PRINTF_LIKE(2, 3)
flame_status flm_tree_warn(flame_tree *tree, const char *format, ...);

#endif
