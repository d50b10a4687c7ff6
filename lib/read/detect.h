/* Telling formats apart, and refusing what is none of them. */
#ifndef FLM_READ_DETECT_H
#define FLM_READ_DETECT_H

#include "read/plan.h"

/* Fails the input, and gives NULL, if no reader will have it. */
const flame_plugin *flm_detect(const read_plan *plan, flame_input *in, flame_str head);

/* Fails the input if `tree` is no profile to go on with. */
flame_status flm_check_result(const read_plan *plan, const flame_plugin *reader, flame_input *in,
                              const flame_tree *tree);

/* What an input is and how to convert it, if it is of a known format that is not read; or NULL. */
const char *flm_foreign_format(flame_str head, bool only_if_sure);

#endif
