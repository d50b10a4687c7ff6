/*
 * Sides of a diff that do not line up. Two builds of a program often have two names, which
 * profilers put at the root of every stack, and then nothing matches. Such roots are joined. Where
 * the sides still have next to nothing in common, a note says why that may be.
 *
 * Stacks count as alike if they start and end alike. Whole stacks would differ too often by chance,
 * as in a deep recursion.
 */
#include "api/error.h"
#include "ops/merge.h"
#include "ops/reshape.h"
#include "primitives/hash.h"
#include "view/view.h"

#include <math.h>

enum { BEFORE, AFTER, SIDES };
static const double ALMOST_NONE = 0.05, MOST = 0.5, ALMOST_ALL = 0.9;

typedef struct survey {
    const flame_tree *tree;
    uint32_t columns[SIDES];
    flame_node_id *seconds;     /* per node: the ancestor that a root calls, or else the root */
    double (*rooted)[SIDES];    /* per string: the share of each side under roots of that name */
    flame_node_id roots[SIDES]; /* the heaviest that only this side has, or FLAME_ROOT */
    bool is_selection;          /* one thread may then stand against several */
} survey;

static double share_of(const survey *job, flame_node_id node, int side)
{
    uint32_t column = job->columns[side];
    return (double)flm_magnitude(flm_tree_self(job->tree, node, column)) /
           (double)job->tree->metrics[column].magnitude;
}

static string_id name_of(const flame_tree *tree, flame_node_id node)
{
    return tree->frames[tree->nodes[node].frame].name;
}

static bool is_process(const flame_tree *tree, flame_node_id node)
{
    return tree->frames[tree->nodes[node].frame].kind == FLAME_KIND_PROCESS;
}

static flame_node_id root_of(const survey *job, flame_node_id node)
{
    flame_node_id second = job->seconds[node], parent = job->tree->nodes[second].parent;
    return parent == FLAME_ROOT ? second : parent;
}

/* The usual case, which is quick to tell. */
static bool lines_up(const survey *job, flame_node_id first_new)
{
    const flame_tree *tree = job->tree;
    for (flame_node_id node = first_new; node < tree->node_count; node++) {
        if (tree->nodes[node].parent == FLAME_ROOT)
            return false;
    }
    double shared = 0;
    for (flame_node_id node = 0; node < first_new && shared < ALMOST_NONE; node++)
        shared += fmin(share_of(job, node, BEFORE), share_of(job, node, AFTER));
    return shared >= ALMOST_NONE;
}

static void find_roots(survey *job)
{
    const flame_tree *tree = job->tree;
    for (flame_node_id node = 1; node < tree->node_count; node++) {
        flame_node_id parent = tree->nodes[node].parent;
        bool is_shallow = parent == FLAME_ROOT || tree->nodes[parent].parent == FLAME_ROOT;
        job->seconds[node] = is_shallow ? node : job->seconds[parent];
        for (int side = 0; side < SIDES; side++)
            job->rooted[name_of(tree, root_of(job, node))][side] += share_of(job, node, side);
    }
    double heaviest[SIDES] = {0};
    for (flame_node_id node = 1; node < tree->node_count; node++) {
        const double *shares = job->rooted[name_of(tree, node)];
        int side = shares[AFTER] > 0;
        /* Of a frame that is not known to be a process, only its weight can tell. */
        if (tree->nodes[node].parent == FLAME_ROOT && shares[!side] == 0 &&
            shares[side] >
                fmax(heaviest[side], is_process(tree, node) ? ALMOST_NONE : ALMOST_ALL)) {
            heaviest[side] = shares[side];
            job->roots[side] = node;
        }
    }
}

/* False for a stack that is not to be compared. */
static bool key_of(const survey *job, flame_node_id node, int side, bool of_roots, uint64_t *key)
{
    const flame_tree *tree = job->tree;
    flame_node_id root = root_of(job, node);
    string_id names[] = {name_of(tree, node), name_of(tree, job->seconds[node]),
                         of_roots ? 0 : name_of(tree, root)};
    *key = flm_hash(names, sizeof names, 0);
    return flm_tree_self(tree, node, job->columns[side]) != 0 &&
           (!of_roots || (node != root && name_of(tree, root) == name_of(tree, job->roots[side])));
}

/* The share of the before side that has its like after: in all, or under the two roots. */
static flame_status measure_likeness(const survey *job, bool of_roots, double *share)
{
    const flame_tree *tree = job->tree;
    id_map after = {0};
    flame_status status = FLAME_OK;
    uint64_t key;
    for (flame_node_id node = 1; status == FLAME_OK && node < tree->node_count; node++) {
        if (key_of(job, node, AFTER, of_roots, &key))
            status = flm_map_put(flm_tree_ctx(tree), &after, key, 0);
    }
    *share = of_roots ? 0 : share_of(job, FLAME_ROOT, BEFORE);
    for (flame_node_id node = 1; node < tree->node_count; node++) {
        if (key_of(job, node, BEFORE, of_roots, &key) && flm_map_get(&after, key) != FLAME_NONE)
            *share += share_of(job, node, BEFORE);
    }
    flm_map_free(flm_tree_ctx(tree), &after);
    return status;
}

typedef struct joining {
    frame_map map;
    const survey *sides;
} joining;

static flame_status place_joined(void *user, flame_node_id node, flame_node_id parent_place,
                                 flame_node_id *place)
{
    joining *job = user;
    const flame_tree *tree = job->map.src;
    const survey *sides = job->sides;
    bool is_joined = node != FLAME_ROOT && tree->nodes[node].parent == FLAME_ROOT &&
                     (name_of(tree, node) == name_of(tree, sides->roots[BEFORE]) ||
                      (sides->is_selection && is_process(tree, node)));
    return flm_place_same(&job->map, is_joined ? job->sides->roots[AFTER] : node, parent_place,
                          place);
}

static flame_status join_roots(const survey *sides, flame_tree **out)
{
    const flame_tree *tree = sides->tree;
    joining job = {.sides = sides};
    TRY(flm_tree_new_like(tree, flm_settings_of(tree), out));
    flame_status status = flm_frame_map_init(&job.map, tree, *out);
    if (status == FLAME_OK)
        status = flm_tree_rebuild(tree, *out, NULL, place_joined, &job);
    flm_frame_map_free(&job.map);
    TRY(status);
    if (sides->is_selection)
        return flame_tree_set_meta(*out, NOTE_KEY, "All threads are compared below one root.");
    flame_error note;
    flm_error(&note, FLAME_OK, "The roots \"%.*s%s\" and \"%.*s%s\" are compared as one program.",
              EXCERPT(flm_tree_string(tree, name_of(tree, sides->roots[BEFORE]))),
              EXCERPT(flm_tree_string(tree, name_of(tree, sides->roots[AFTER]))));
    return flame_tree_set_meta(*out, NOTE_KEY, note.message);
}

static flame_status reconcile(survey *job, flame_tree *diff, flame_tree **joined)
{
    double alike = 0;
    find_roots(job);
    if (job->roots[BEFORE] != FLAME_ROOT && job->roots[AFTER] != FLAME_ROOT) {
        TRY(measure_likeness(job, true, &alike));
        if (alike > MOST * job->rooted[name_of(diff, job->roots[BEFORE])][BEFORE])
            return join_roots(job, joined);
    }
    TRY(measure_likeness(job, false, &alike));
    if (alike >= ALMOST_NONE || diff->budget)
        return FLAME_OK;
    if (job->is_selection)
        return flame_tree_set_meta(diff, NOTE_KEY,
                                   "The two sides share almost no stacks. The selected threads, "
                                   "labels or times may do different work.");
    return flame_tree_set_meta(
        diff, NOTE_KEY,
        "The two sides share almost no stacks. They may be of different programs or profilers, one "
        "may lack symbols or callers, or their names may hold addresses or thread ids.");
}

flame_status flm_reconcile_sides(flame_tree **diff, flame_node_id first_new, bool is_selection)
{
    flame_tree *tree = *diff, *joined = NULL;
    const flame_context *ctx = flm_tree_ctx(tree);
    survey job = {tree, .columns = {tree->metric_count ? flm_tree_baseline(tree, 0) : FLAME_NONE},
                  .is_selection = is_selection};
    if (job.columns[BEFORE] == FLAME_NONE || !tree->metrics[job.columns[BEFORE]].magnitude ||
        !tree->metrics[0].magnitude || lines_up(&job, first_new))
        return FLAME_OK;
    job.seconds = flm_alloc(ctx, tree->node_count, sizeof *job.seconds);
    job.rooted = flm_alloc_zeroed(ctx, tree->strings.count, sizeof *job.rooted);
    flame_status status =
        job.seconds && job.rooted ? reconcile(&job, tree, &joined) : FLAME_ERR_MEMORY;
    flm_free(ctx, job.seconds, tree->node_count, sizeof *job.seconds);
    flm_free(ctx, job.rooted, tree->strings.count, sizeof *job.rooted);
    if (status == FLAME_OK && joined)
        *diff = joined;
    flame_tree_free(*diff == joined ? tree : joined);
    return status;
}
