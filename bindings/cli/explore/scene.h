/* What is on view: a profile after the user's filters. Each part is made when it is asked for. */
#ifndef CLI_SCENE_H
#define CLI_SCENE_H

#include "outputs.h"

enum { SEARCH_SIZE = 1024 };

typedef struct filter {
    const char *transform, *key, *value;
    const char *title;
} filter;

/* Set `source` and `page`, and leave the rest zero. */
typedef struct scene {
    const flame_tree *source;
    const output *page;
    const char *metric, *sort; /* NULL until the user has changed them */
    filter *filters;
    size_t filter_count;
    words texts; /* that those point to */
    char search[SEARCH_SIZE];
    bool matches_case;

    flame_tree *filtered; /* by the first `applied` filters */
    size_t applied;
    flame_tree *reversed;
    flame_canvas *canvases[2]; /* the second is reversed */
    bool is_searched[2];
    flame_error search_failure;
} scene;

void scene_free(scene *self);

/* These free the canvases. */
void scene_set_source(scene *self, const flame_tree *source);
void scene_add_filter(scene *self, filter added);
void scene_remove_filter(scene *self, size_t index);
void scene_lay_out_anew(scene *self);

void scene_search_changed(scene *self);

flame_status scene_tree(scene *self, const flame_tree **out, flame_error *err);
flame_status scene_canvas(scene *self, bool is_reversed, flame_canvas **out, flame_error *err);

/* The page's options and the user's changes, for any call that takes some of them. */
words scene_options(const scene *self);

/* Frees and replaces `*tree`, for which `start` stands in if it is NULL, as after a failure. */
flame_status transform_in_place(flame_tree **tree, const flame_tree *start, filter step,
                                flame_error *err);

/* A pattern that matches just this name. It lives as long as `texts`. */
const char *exact_pattern(words *texts, flame_str name);

#endif
