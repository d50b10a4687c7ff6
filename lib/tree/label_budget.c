/*
 * Which values of a set of labels become "[other]" under a budget.
 *
 * Totals by a key are exact until one of its values is folded. So a key that has been given up goes
 * first ever after, and the others go by how many values they have.
 */
#include "primitives/sort.h"
#include "tree/label_sets.h"

enum { ROWS_PER_SET = 4 };
enum { BYTES_PER_STRING = 48 }; /* in a pool's arrays, with what they grow by */

/* How full the budget is when a new set must give up one value, and then all but the cheapest. */
#define CROWDED 0.5
#define VERY_CROWDED 0.7
#define NEARLY_FULL 0.9

/* A key costs the number of its values. One that first comes into a crowded tree starts at
 * LATE_COST, lest it displace an older key before its values have been counted. */
#define LATE_COST (UINT32_C(1) << 30)
#define GIVEN_UP_COST (UINT32_C(3) << 30)

typedef struct fitting {
    new_set *set;
    double fullness;
    uint32_t *costs;   /* per label, in the set's order */
    uint32_t *by_cost; /* the cheapest first */
} fitting;

static double fullness_of(const flame_tree *tree)
{
    const sample_store *store = tree->samples;
    size_t used = store->label_heap->used +
                  BYTES_PER_STRING * ((size_t)store->strings.count + store->sets.count);
    double by_bytes = (double)used / (double)store->label_heap->limit;
    double by_rows = (double)store->sets.count * ROWS_PER_SET /
                     (double)flm_max_size(flm_share_sure_rows(tree), 1);
    return by_bytes > by_rows ? by_bytes : by_rows;
}

/* A string's spare field holds its cost as a key, and FLAME_NONE if it is none. */
static uint32_t *cost_slot(const sample_store *store, string_id key)
{
    return &store->strings.entries[key].bare_frame;
}

static uint32_t cost_of(const fitting *job, string_id key)
{
    uint32_t cost = key == FLAME_NONE ? FLAME_NONE : *cost_slot(job->set->tree->samples, key);
    if (cost != FLAME_NONE)
        return cost;
    return job->fullness < CROWDED ? 0 : LATE_COST;
}

static int compare_costs(const void *user, uint32_t a, uint32_t b)
{
    const uint32_t *costs = user;
    return COMPARE(costs[a], costs[b]);
}

static flame_status rank_labels(fitting *job)
{
    const new_set *set = job->set;
    for (uint32_t i = 0; i < set->count; i++) {
        const flame_label *label = &set->labels[set->order[i]];
        job->by_cost[i] = i;
        job->costs[i] =
            flm_label_is_folded(label)
                ? UINT32_MAX
                : cost_of(job, flm_strings_find(&set->tree->samples->strings, label->key));
    }
    return flm_sort_ids(flm_tree_ctx(set->tree), job->by_cost, set->count, compare_costs,
                        job->costs);
}

/* How many sets of this size an empty budget would hold, if they brought no new strings. */
static size_t most_sets_like(const new_set *set)
{
    size_t bytes = set->count * sizeof(stored_label) + (size_t)2 * BYTES_PER_STRING;
    return flm_min_size(set->tree->samples->label_heap->limit / bytes,
                        flm_share_sure_rows(set->tree) / ROWS_PER_SET);
}

/* How many of the cheapest keys would take half of the room at most, in all combinations. */
static size_t affordable_keys(const fitting *job)
{
    double room = (1 - job->fullness) * (double)most_sets_like(job->set);
    double combinations = 1;
    size_t count = 0;
    for (; count < job->set->count; count++) {
        combinations *= job->costs[job->by_cost[count]];
        if (combinations > room / 2)
            break;
    }
    return count;
}

/* The fuller the budget, the fewer real values a new set may have. So a key with endless values
 * cannot take the room that a new service's name will need. */
static size_t values_allowed(const fitting *job)
{
    size_t count = job->set->count;
    if (job->fullness < CROWDED)
        return count;
    size_t least = job->fullness < NEARLY_FULL;
    if (job->fullness < VERY_CROWDED)
        least = flm_max_size(count - 1, 1);
    return flm_max_size(least, affordable_keys(job));
}

/* Keys may share values, so it takes the pair to tell whether a value is new to its key. */
static flame_status count_value(sample_store *store, stored_label label)
{
    const string_id pair[] = {label.key, label.value};
    uint32_t known = store->strings.count;
    string_id id;
    flame_status status = flm_strings_intern(&store->strings, store->label_heap,
                                             (flame_str){(const char *)pair, sizeof pair}, &id);
    *cost_slot(store, label.key) += status != FLAME_OK || id == known;
    return status == FLAME_ERR_LIMIT ? FLAME_OK : status;
}

static flame_status update_costs(const fitting *job)
{
    const new_set *set = job->set;
    sample_store *store = set->tree->samples;
    for (size_t rank = set->count; rank-- > 0;) {
        uint32_t i = job->by_cost[rank];
        uint32_t *cost = cost_slot(store, set->stored[i].key);
        *cost = cost_of(job, set->stored[i].key);
        if (*cost >= GIVEN_UP_COST)
            continue;
        if (set->is_folded[i] || flm_label_is_folded(&set->labels[set->order[i]]))
            *cost = FLAME_NONE - ++store->keys_given_up;
        else
            TRY(count_value(store, set->stored[i]));
    }
    return FLAME_OK;
}

static flame_status add_set(const fitting *job, flame_labels_id *out)
{
    flame_tree *tree = job->set->tree;
    size_t rows = ((size_t)tree->samples->sets.count + 1) * ROWS_PER_SET;
    if (rows > flm_share_sure_rows(tree))
        return FLAME_ERR_LIMIT;
    TRY(flm_store_grow(tree, rows));
    TRY(flm_store_set(job->set, true, out));
    return update_costs(job);
}

static flame_status fit(fitting *job, flame_labels_id *out)
{
    enum { MANY_LABELS = 32 }; /* folding more of them one by one would take quadratic time */
    new_set *set = job->set;
    TRY(rank_labels(job));
    size_t allowed = values_allowed(job);
    for (size_t kept = set->count;;) {
        flame_status status = kept <= allowed ? add_set(job, out) : FLAME_ERR_LIMIT;
        if (status != FLAME_ERR_LIMIT)
            return status;
        if (kept == 0)
            break;
        size_t folded = set->count - kept;
        size_t fewer = kept > MANY_LABELS && folded > MANY_LABELS ? kept / 2 : kept - 1;
        while (kept > fewer)
            set->is_folded[job->by_cost[--kept]] = true;
        if (flm_store_set(set, false, out) == FLAME_OK)
            return FLAME_OK;
    }
    *out = FLAME_NO_LABELS;
    return FLAME_OK;
}

flame_status flm_store_set_within_budget(new_set *set, flame_labels_id *out)
{
    if (flm_store_set(set, false, out) == FLAME_OK)
        return FLAME_OK;
    const flame_context *ctx = flm_tree_ctx(set->tree);
    uint32_t *numbers = flm_alloc(ctx, set->count, 2 * sizeof *numbers);
    if (!numbers)
        return FLAME_ERR_MEMORY;
    fitting job = {set, fullness_of(set->tree), numbers, numbers + set->count};
    flame_status status = fit(&job, out);
    flm_free(ctx, numbers, set->count, 2 * sizeof *numbers);
    return status;
}
