/* Many look-ups at once. Each pass starts the loads that the next one needs, so in a tree that has
 * outgrown the cache they overlap. The results are those of the single calls. */
#ifndef FLM_TREE_BATCH_H
#define FLM_TREE_BATCH_H

#include "tree/tree.h"

/* The most that one call takes. */
enum { BATCH_SIZE = 64 };

flame_status flm_tree_intern_strings(flame_tree *tree, const flame_str *texts, size_t count,
                                     string_id *out);
flame_status flm_tree_intern_names(flame_tree *tree, const flame_str *names, size_t count,
                                   flame_frame_id *out);
flame_status flm_tree_intern_frames(flame_tree *tree, const tree_frame *frames, size_t count,
                                    flame_frame_id *out);

#endif
