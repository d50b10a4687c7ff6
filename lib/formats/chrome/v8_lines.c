/*
 * Weight by line. A node says how many ticks each line had, but not which samples those were, so
 * its samples are given to its lines in turn and in that proportion.
 */
#include "formats/chrome/v8.h"

typedef struct line_share {
    uint64_t samples, ticks; /* of the node */
    uint64_t given, passed;  /* the samples so far; the ticks of the lines that are full */
    uint32_t first_node, current;
} line_share;

static flame_status add_line_nodes(const flame_context *ctx, v8_profile *profile, size_t index,
                                   line_share *share)
{
    tree_frame *declared = &profile->nodes.items[index].frame;
    declared->start_line = declared->line;
    v8_node node = profile->nodes.items[index];
    uint32_t column = declared->column;
    share->first_node = (uint32_t)profile->nodes.count;
    for (uint32_t i = 0; i < node.line_count; i++) {
        v8_line line = profile->lines.items[node.first_line + i];
        node.frame.line = line.line;
        node.frame.column = line.line == node.frame.start_line ? column : 0;
        node.hits = line.ticks;
        share->ticks += line.ticks;
        profile->nodes.items[index].hits -= profile->nodes.items[index].hits < node.hits
                                                ? profile->nodes.items[index].hits
                                                : node.hits;
        TRY(VECTOR_PUSH(ctx, &profile->nodes, node));
    }
    return FLAME_OK;
}

static uint32_t next_line_node(const v8_profile *profile, const v8_node *node, line_share *share)
{
    double tick = ((double)share->given++ + 0.5) * (double)share->ticks / (double)share->samples;
    for (; share->current + 1 < node->line_count; share->current++) {
        uint64_t end =
            share->passed + profile->lines.items[node->first_line + share->current].ticks;
        if (tick < (double)end)
            break;
        share->passed = end;
    }
    return share->first_node + share->current;
}

flame_status flm_v8_split_by_line(const flame_context *ctx, v8_profile *profile)
{
    size_t count = profile->nodes.count;
    line_share *shares = flm_alloc_zeroed(ctx, count, sizeof *shares);
    flame_status status = shares ? FLAME_OK : FLAME_ERR_MEMORY;
    for (size_t i = 0; status == FLAME_OK && i < count; i++)
        status = add_line_nodes(ctx, profile, i, &shares[i]);
    for (size_t i = 0; status == FLAME_OK && i < profile->samples.count; i++)
        shares[profile->samples.items[i]].samples++;
    for (size_t i = 0; status == FLAME_OK && i < profile->samples.count; i++) {
        uint32_t *sample = &profile->samples.items[i];
        if (profile->nodes.items[*sample].line_count)
            *sample = next_line_node(profile, &profile->nodes.items[*sample], &shares[*sample]);
    }
    flm_free(ctx, shares, count, sizeof *shares);
    return status;
}
