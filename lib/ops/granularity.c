
/* The transform that chooses what a frame stands for. */
#include "ops/reshape.h"

#include <inttypes.h>
#include <stdio.h>

flame_status flm_append_place(const place_names *places, flame_frame *frame, detail level,
                              byte_buffer *scratch)
{
    if (level == DETAIL_QUALIFIED)
        return flm_kind_is_group(frame->kind) ? FLAME_OK : flm_qualify(places, frame, scratch);
    char end[32] = "";
    flame_str file = STR("");
    if (level == DETAIL_ADDRESS && frame->address != 0) {
        snprintf(end, sizeof end, "@0x%" PRIx64, frame->address);
    } else if (level == DETAIL_LINE && frame->line != 0) {
        /* Without its folder, which differs between two checkouts. */
        file = flm_path_tail(frame->file, 1);
        snprintf(end, sizeof end, ":%" PRIu32, frame->line);
        if (file.len && !flm_str_ends(frame->name, end))
            snprintf(end, sizeof end, ":%" PRIu32 ")", frame->line);
    }
    if (flm_str_ends(frame->name, end)) /* nothing to add, or added before */
        return FLAME_OK;
    return BUFFER_JOIN(places->ctx, scratch, &frame->name, flm_cut_if_long(frame->name),
                       file.len ? STR(" (") : STR(""), file, flm_str(end));
}

typedef struct coarsening {
    place_names places;
    detail level;
} coarsening;

/* The frame that stands for a whole file or module. */
static flame_frame container(const flame_frame *frame, bool by_file)
{
    return (flame_frame){
        .name = by_file ? frame->file : frame->module,
        .module = frame->module,
        .file = by_file ? frame->file : STR(""),
        .kind = frame->kind,
        .flags = frame->flags & FLAME_FRAME_WAKER ? frame->flags : 0,
    };
}

static flame_status coarsen(void *user, flame_frame *frame, byte_buffer *scratch)
{
    const coarsening *job = user;
    if (flm_kind_is_group(frame->kind))
        return FLAME_OK;
    bool by_file = job->level == DETAIL_FILE && frame->file.len;
    if (by_file || (job->level >= DETAIL_FILE && frame->module.len)) {
        *frame = container(frame, by_file);
        return FLAME_OK;
    }

    TRY(flm_append_place(&job->places, frame, job->level, scratch));
    if (job->level == DETAIL_ADDRESS)
        return FLAME_OK;
    frame->address = 0;
    frame->column = 0;
    frame->build_id = STR("");
    if (job->level == DETAIL_QUALIFIED) {
        frame->line = frame->start_line;
    } else if (job->level != DETAIL_LINE) {
        frame->file = STR("");
        frame->line = frame->start_line = 0;
    }
    return FLAME_OK;
}

static flame_status granularity(void *user, const flame_args *args, const flame_tree *tree,
                                flame_tree *into, flame_error *err)
{
    (void)user, (void)err;
    coarsening job = {{flm_tree_ctx(tree), .of_all = true}, (detail)flame_args_int(args, "detail")};
    flame_status status =
        job.level == DETAIL_QUALIFIED ? flm_places_note(&job.places, tree) : FLAME_OK;
    if (status == FLAME_OK)
        status = flm_rewrite_frames(tree, into, (rewriting){.rewrite = coarsen, .user = &job});
    flm_places_free(&job.places);
    return status;
}

static flame_status prepare(void *user, const flame_context *ctx, const flame_args *args,
                            uint64_t *needs, flame_error *err)
{
    (void)user, (void)ctx, (void)err;
    *needs |= flm_detail_needs((detail)flame_args_int(args, "detail"));
    return FLAME_OK;
}

static const flame_option options[] = {
    OPTION(CHOICE, "detail", NULL, "function|qualified|line|address|file|module",
           FLAME_OPTION_REQUIRED, "What one frame stands for"),
};

const flame_plugin flm_transform_granularity = {
    PLUGIN(FLAME_TRANSFORM, "granularity",
           "Name frames by function, function and file, line, address, file or module"),
    WITH_OPTIONS(options),
    .transform = granularity,
    .prepare = prepare,
};
