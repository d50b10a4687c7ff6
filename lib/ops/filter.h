/* Choosing stacks by their frames. */
#ifndef FLM_OPS_FILTER_H
#define FLM_OPS_FILTER_H

#include "ops/reshape.h"

/* For flm_reshape_matches(): FATE_KEEP at and below a match, FATE_PATH on the way to one. */
flame_status flm_decide_focus(const void *matches, const flame_tree *tree, uint8_t *fates);

#endif
