/* The frames that a pprof profile's locations stand for. */
#ifndef FLM_PPROF_FRAMES_H
#define FLM_PPROF_FRAMES_H

#include "formats/pprof/file.h"
#include "tree/tree.h"

/* Location i has the frames from `starts[i]` up to `starts[i + 1]`, the innermost first. */
typedef struct location_frames {
    VECTOR(uint32_t) starts;
    VECTOR(flame_frame_id) frames;
    VECTOR(bool) dropped; /* per frame of the tree; empty unless the profile drops some */
} location_frames;

/* Interns them all in `tree`. Zero-initialise `out`, and free it whatever the outcome. */
flame_status flm_pprof_read_frames(const pprof_file *file, const flame_args *args, flame_tree *tree,
                                   location_frames *out);
void flm_pprof_free_frames(const flame_context *ctx, location_frames *frames);

/* How much of a stack, root first, is left once the profile's drop_frames has been applied. */
size_t flm_pprof_kept_depth(const location_frames *frames, const flame_frame_id *stack,
                            size_t depth);

#endif
