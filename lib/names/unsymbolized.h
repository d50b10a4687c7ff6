/* The names of frames that have no symbol. */
#ifndef FLM_NAMES_UNSYMBOLIZED_H
#define FLM_NAMES_UNSYMBOLIZED_H

#include "primitives/memory.h"

/* Metadata. If it is "image", addresses count from where a module was loaded, not within its file.
 */
#define ADDRESS_BASE_KEY "address-base"

/* Replaces `name` by "[the module's file]", as in pprof and perf, or else by the address. */
flame_status flm_name_unsymbolized(const flame_context *ctx, flame_str module, uint64_t address,
                                   byte_buffer *name);

/* Whether a frame has that name for its module. */
bool flm_is_named_after_module(flame_str name, flame_str module);

/* Replaces `name` by "[libz.so.1+0x3a40]", for a function of which only the start is known. */
flame_status flm_name_by_start(const flame_context *ctx, flame_str module, uint64_t start,
                               byte_buffer *name);
bool flm_is_named_by_start(flame_str name);

#endif
