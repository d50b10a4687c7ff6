/* From sites to frames, and from a thread to its root frame and labels. Both are cached. */
#ifndef FLM_NATIVE_STACK_NAMES_H
#define FLM_NATIVE_STACK_NAMES_H

#include "raw_sample.h"
#include "runtimes/runtime.h"
#include "unwind/sites.h"

typedef struct site_frames {
    uint32_t tree_epoch; /* of the tree that these frame ids belong to */
    uint32_t count;
    uint32_t first; /* in `frames`; or the frame itself, if it is the only one */
    bool is_named;
    bool is_jit;
    bool is_dated;          /* it is JIT code whose name depends on the time */
    const runtime *runtime; /* whose spelling JIT code was named by */
    uint64_t answer_key;    /* of what JIT code was named after */
} site_frames;

typedef struct stack_namer {
    frame_namer namer;
    site_table *sites;
    uint32_t tree_epoch; /* goes up when the tree changes */
    VECTOR(site_frames) by_site;
    frame_list frames;
    VECTOR(captured_frame) captured; /* by the offset of a site in `captures` */
    code_module captures;
    byte_buffer file;
    uint64_t time; /* of the stack that is being named; or 0 */

    /* These are only for drains that all go into one tree, and give late frames. */
    bool awaits_jit_names;   /* for JIT code that is not listed yet */
    bool postpones_loading;  /* for code whose symbols have not been read yet */
    bool needs_kernel_names; /* at once, even so */
    bool has_late_frames;
} stack_namer;

/* How a thread appears in the current tree. */
typedef struct thread_face {
    uint32_t tree_epoch, naming_epoch, cpu; /* for which the rest holds */
    flame_frame_id root;                    /* or FLAME_NONE */
    flame_labels_id labels;
    const runtime *runtime;
} thread_face;

void flm_stack_namer_free(stack_namer *self);
void flm_stack_namer_use(stack_namer *self, flame_tree *tree);

/* Finds or adds the site that stands for a captured frame. */
flame_status flm_captured_site(stack_namer *self, const captured_frame *frame, site_id *out);

/* Sets the root, labels and runtime of a face. */
flame_status flm_describe_thread(stack_namer *self, const thread_state *thread, uint32_t cpu,
                                 thread_face *face);

/* Replaces `out` by the frames of a stack and the thread's root, leaf first. */
flame_status flm_name_stack(stack_namer *self, const thread_face *face, const site_list *stack,
                            frame_list *out);

/* With a site, this makes a late frame: one that is in no tree, and stands in for the site's. */
#define LATE_FRAME (UINT32_C(1) << 31)

/* Whether a stack has late frames. `*jit` is the module of one that is JIT code, or NULL. */
bool flm_has_late_frames(const stack_namer *self, const flame_frame_id *frames, size_t count,
                         const code_module **jit);

/* Appends a frame of a stack, or the real frames of one that stands in for them. */
flame_status flm_name_late_frame(stack_namer *self, flame_frame_id frame, uint64_t time,
                                 frame_list *out);

#endif
