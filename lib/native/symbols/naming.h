/* From an offset in a module to frames, which are named as those of perf's text are. */
#ifndef FLM_NATIVE_NAMING_H
#define FLM_NATIVE_NAMING_H

#include "names/perf.h"
#include "symbols/modules.h"

typedef struct frame_namer {
    module_set *modules;
    perf_naming naming;
    name_tidier tidier;
    bool shows_inlined, keeps_lines;
    call_list calls;
    byte_buffer file, name;
} frame_namer;

frame_namer flm_namer(module_set *modules, const flame_args *args);
void flm_namer_free(frame_namer *namer);

/* Sets the tree to intern in. It holds memory of the tree's context until this is called with NULL.
 */
void flm_namer_use(frame_namer *namer, flame_tree *tree);

/* Appends the frames of a place, leaf first, to a list that grows with the modules' context. */
flame_status flm_name_place(frame_namer *namer, code_place place, bool is_jvm, frame_list *out,
                            bool *is_named);

/* The same for a place whose function is known, or known to have no name. */
flame_status flm_name_call(frame_namer *namer, code_place place, source_call call, bool is_jvm,
                           frame_list *out);

/* Gives a frame the file and lines of a call. The file lasts until the next call. */
flame_status flm_locate_frame(frame_namer *namer, const source_call *call, flame_frame *frame);

/* Copies the outermost frames of such a list, as callbacks hand them over. Returns how many. */
size_t flm_outermost_first(const frame_list *list, flame_frame_id *frames, size_t capacity);

#endif
