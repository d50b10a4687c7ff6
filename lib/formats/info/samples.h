/* What "info" says of a tree's samples, by its default metric; nothing if it has none. */
#ifndef FLM_INFO_SAMPLES_H
#define FLM_INFO_SAMPLES_H

#include "io/output.h"
#include "tree/samples.h"

/* Each key, with its heaviest values. */
flame_status flm_info_put_labels(flame_output *out, const flame_tree *tree);

/* The range, and a sparkline. */
void flm_info_put_time(flame_output *out, const flame_tree *tree);

#endif
