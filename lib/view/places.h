/* Telling functions of one name apart by their place: "run (db.py)", "<lambda> (db.py:12)". */
#ifndef FLM_VIEW_PLACES_H
#define FLM_VIEW_PLACES_H

#include "primitives/id_map.h"
#include "tree/tree.h"

/* Set `ctx` and `of_all`, and leave the rest zero. */
typedef struct place_names {
    const flame_context *ctx;
    bool of_all;    /* else only anonymous functions get a place */
    id_map details; /* how much of its place a name needs, where that is more than usual */
} place_names;

/* Finds out how much of their places it takes to keep the functions of a tree apart. */
flame_status flm_places_note(place_names *places, const flame_tree *tree);
void flm_places_free(place_names *places);

/* The places that reports show. Free them even if this fails. */
flame_status flm_places_of_anonymous(const flame_tree *tree, place_names *out);

/* Adds its place to the frame's name, if it is to have one. The new name lies in `scratch`. */
flame_status flm_qualify(const place_names *places, flame_frame *frame, byte_buffer *scratch);

/* Refines what flm_group_by_name() gave, so that anonymous functions stay apart. */
flame_status flm_regroup_anonymous(const flame_tree *tree, flame_frame_id *functions);

/* The last `count` parts of a path, with either kind of slash. */
flame_str flm_path_tail(flame_str path, uint32_t count);

#endif
