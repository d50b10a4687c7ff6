/* Choosing the reader of an input, and judging what it made of it. */
#include "read/detect.h"

#include "dispatch/plugins.h"
#include "tree/samples.h"

#include <inttypes.h>

/* A lower bid is a guess, which yields to the signature of a format that is not read. */
enum { CONFIDENT_BID = 20 };
/* From this bid on, not even a sure signature counts. */
enum { CERTAIN_BID = 80 };
/* A reader that found evidence may reject so many lines whatever it understands, as of a title. */
enum { FEW_LINES = 10 };

static const input_place nowhere = {0};

static int32_t highest_bid(const flame_context *ctx, flame_str head, uint32_t required_flags,
                           const flame_plugin **best)
{
    int32_t best_bid = 0;
    const flame_plugin *reader;
    for (plugin_walk walk = flm_plugin_walk(ctx);
         (reader = flm_plugin_next_of(&walk, FLAME_READER));) {
        bool is_registered = walk.builtin == 0;
        bool is_asked =
            reader->probe && (is_registered || (reader->flags & required_flags) == required_flags);
        int32_t bid = is_asked ? reader->probe(reader->user, head.data, head.len) : 0;
        if (bid > best_bid) {
            best_bid = bid;
            *best = reader;
        }
    }
    return best_bid;
}

const flame_plugin *flm_detect(const read_plan *plan, flame_input *in, flame_str head)
{
    /* The built-in readers of text are slow to find that they have nothing to do with binary. */
    const flame_plugin *best = NULL;
    int32_t best_bid = highest_bid(plan->ctx, head, FLAME_PLUGIN_BINARY, &best);
    if (best_bid < CONFIDENT_BID || !(best->flags & FLAME_PLUGIN_BINARY))
        best_bid = highest_bid(plan->ctx, head, 0, &best);
    bool is_doubtful = best_bid < CERTAIN_BID && (best_bid < CONFIDENT_BID || flm_is_builtin(best));
    const char *hint = is_doubtful ? flm_foreign_format(head, best_bid >= CONFIDENT_BID) : NULL;
    in->is_guessed = best_bid == 1;
    if (hint)
        flm_input_fail_at(in, nowhere, FLAME_ERR_FORMAT, "%s", hint);
    else if (!best)
        flm_input_fail_at(in, nowhere, FLAME_ERR_FORMAT,
                          "this is none of the formats that can be read: %s",
                          flm_plugin_names(plan->ctx, FLAME_READER).text);
    return hint ? NULL : best;
}

/* Readers of stacks stop at the limit themselves; this holds it for all the others too. */
static flame_status check_depth(flame_input *in, const flame_tree *tree)
{
    if (tree->node_count <= in->settings.max_depth)
        return FLAME_OK;
    uint32_t *depths = flm_alloc(in->home, tree->node_count, sizeof *depths);
    if (!depths)
        return FLAME_ERR_MEMORY;
    uint32_t deepest = depths[FLAME_ROOT] = 0;
    for (flame_node_id node = 1; node < tree->node_count; node++) {
        depths[node] = depths[tree->nodes[node].parent] + 1;
        deepest = depths[node] > deepest ? depths[node] : deepest;
    }
    flm_free(in->home, depths, tree->node_count, sizeof *depths);
    return flm_input_check_depth(in, deepest);
}

flame_status flm_check_result(const read_plan *plan, const flame_plugin *reader, flame_input *in,
                              const flame_tree *tree)
{
    bool has_weight = tree->gate != NULL && !flm_range_is_empty(tree->gate->seen);
    has_weight |= tree->gate && tree->gate->has_refused;
    for (uint32_t metric = 0; metric < tree->metric_count; metric++)
        has_weight |= tree->metrics[metric].magnitude != 0;
    const flame_error *first = flm_warnings_first_fault(&in->warnings);
    if (!has_weight && first) {
        return flm_input_fail_at(in, (input_place){first->line, first->offset}, FLAME_ERR_FORMAT,
                                 "%s", first->message);
    }
    uint64_t lines = in->line - in->lines_without_content, rejected = in->lines_rejected;
    if (!plan->reader && first && 2 * rejected > lines && (in->is_guessed || rejected > FEW_LINES))
        return flm_input_fail_at(in, (input_place){first->line, first->offset}, FLAME_ERR_FORMAT,
                                 "%s; %" PRIu64 " of its %" PRIu64
                                 " lines are not understood, so it is hardly a "
                                 "profile; `format=%s` reads the rest all the same",
                                 first->message, rejected, lines, reader->name);
    if (tree->metric_count == 0)
        return flm_input_fail_at(in, nowhere, FLAME_ERR_FORMAT, "there are no samples in it");
    return reader->flags & FLAME_PLUGIN_CHECKS_DEPTH ? FLAME_OK : check_depth(in, tree);
}
