/* The groups that "group-by" has made: the paths of label frames above the nodes. */
#ifndef FLM_VIEW_GROUPS_H
#define FLM_VIEW_GROUPS_H

#include "tree/tree.h"

typedef struct label_group {
    uint32_t parent, depth;
    flame_frame_id frame; /* its key is the module, and its value the name */
    bool has_weight;
} label_group;

typedef struct group_listing {
    const flame_tree *tree;
    VECTOR(label_group) groups; /* the first is that of the nodes below no label */
    VECTOR(uint32_t) group_of;  /* per node */
    VECTOR(uint32_t) listed;    /* the groups that have self weight in any metric, by name */
    uint32_t depth;             /* of the deepest of those */
} group_listing;

/* Free the listing even if this fails. */
flame_status flm_list_groups(const flame_tree *tree, group_listing *out);
void flm_group_listing_free(group_listing *listing);

/* A group's frame at a depth from 1 on, or FLAME_NONE if it is not so deep. */
flame_frame_id flm_group_frame(const group_listing *listing, uint32_t group, uint32_t depth);

/* Deeper label frames count to the group above them. */
enum { DEEPEST_GROUP = 16 };

#endif
