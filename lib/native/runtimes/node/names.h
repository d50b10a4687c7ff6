/* How a JavaScript function appears, be it read from memory or from a perf map or jitdump. */
#ifndef FLM_NATIVE_NODE_NAMES_H
#define FLM_NATIVE_NODE_NAMES_H

#include "raw_sample.h"

/* A "file:" URL in `file` is turned into its path. */
captured_frame flm_javascript_frame(flame_str name, byte_buffer *file, uint32_t line);

/* As a runtime's `respell`. */
flame_status flm_respell_v8(const flame_context *ctx, const source_call *call, byte_buffer *room,
                            captured_frame *out);

#endif
