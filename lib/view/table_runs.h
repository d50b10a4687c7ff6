/* Telling change from noise, by a diff's repeated runs. */
#ifndef FLM_VIEW_TABLE_RUNS_H
#define FLM_VIEW_TABLE_RUNS_H

#include "view/table.h"

/* The runs of a plain metric that have any weight, on the side that `flags` names. */
uint32_t flm_count_usable_runs(const flame_tree *tree, uint32_t metric, uint32_t flags);

/* Sets each function's change, interval and verdict. `min_change` is a share, from 0 to 1. */
flame_status flm_table_test_runs(flame_table *table, double min_change);

#endif
