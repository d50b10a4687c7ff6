/* Putting a frame's place into its name, which is all that views compare. */
#ifndef FLM_OPS_GRANULARITY_H
#define FLM_OPS_GRANULARITY_H

#include "common/memory.h"

/* In the order of the options' choices. */
typedef enum { DETAIL_FUNCTION, DETAIL_LINE, DETAIL_ADDRESS, DETAIL_FILE, DETAIL_MODULE } detail;

/* For DETAIL_LINE and DETAIL_ADDRESS, adds that to the name in `name`, if the frame has it. */
flame_status flm_append_place(const flame_context *ctx, const flame_frame *frame, detail level,
                              byte_buffer *name);

#endif
