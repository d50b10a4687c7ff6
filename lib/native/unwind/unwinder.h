/* From a raw stack's addresses, registers and bytes to its sites. */
#ifndef FLM_NATIVE_UNWINDER_H
#define FLM_NATIVE_UNWINDER_H

#include "raw_sample.h"
#include "remarks.h"
#include "unwind/sites.h"

/* Why frame pointers did not carry a stack beyond its copy. */
typedef enum {
    POINTERS_ABSENT,
    POINTERS_BROKEN,    /* the code there has them, but the kernel's chain did not get so far */
    POINTERS_EXHAUSTED, /* the chain is as long as the kernel makes one */
    POINTER_STATES
} pointer_state;

typedef struct unwinder {
    site_table sites;
    const address_space *kernel;
    /* For a frame that is in no binary, as a runtime's `step`; or NULL. */
    flame_status (*step_elsewhere)(void *user, machine_state *machine, bool *is_known,
                                   step_result *outcome);
    bool steps_in_binaries; /* as that runtime's */
    void *user;
    site_list stack;
    step_result outcome;   /* of the last stack that had registers */
    uint64_t last_pointer; /* the frame pointer at which its walk ended */
    struct {
        uint64_t unwound, cut_short, strayed;
        uint64_t cut_with_small_copy, cut_by_pointers[POINTER_STATES];
    } tally;
} unwinder;

/* Appends to `self->stack` all but the captured frames. */
flame_status flm_unwind(unwinder *self, const address_space *space, const raw_stack *raw);

/* lost_pointer.c: sets the frame pointer, if a site needs it, it is not known and can be found. */
flame_status flm_find_lost_pointer(module_set *modules, const address_space *space,
                                   const code_site *site, machine_state *state);

/* Code that says nothing of its frames, as a JIT compiler's, may still link them. */
step_result flm_follow_frame_pointer(machine_state *state);

/* remarks.c */
void flm_remark_on_unwinding(const unwinder *self, remark_list *out);

#endif
