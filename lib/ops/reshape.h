/* What most transforms are made of: a fate for each node, or a new frame for each frame. */
#ifndef FLM_OPS_RESHAPE_H
#define FLM_OPS_RESHAPE_H

#include "options/pattern.h"
#include "primitives/memory.h"
#include "tree/rebuild.h"
#include "view/places.h"

/* What becomes of a node. Its children have fates of their own. */
typedef enum {
    FATE_DROP,   /* neither its frame nor its self weight stays */
    FATE_PATH,   /* its frame stays, for the sake of its children */
    FATE_SPLICE, /* its self weight stays, with the nearest caller that does */
    FATE_KEEP,
    FATE_OTHER /* it becomes "[other]" */
} node_fate;

/* Sets a node_fate for each node. They start as FATE_KEEP. */
typedef flame_status (*decide_fn)(const void *user, const flame_tree *tree, uint8_t *fates);

flame_status flm_reshape(const flame_tree *tree, flame_tree *into, decide_fn decide,
                         const void *user);

/* As flm_reshape(), with whether the option "pattern" matches each frame's name as `user`, an
 * array of bool. `transform` names the caller in messages. */
flame_status flm_reshape_matches(const flame_args *args, const char *transform,
                                 const flame_tree *tree, flame_tree *into, decide_fn decide,
                                 flame_error *err);

/* For flm_reshape_matches(): FATE_KEEP at and below a match, FATE_PATH on the way to one. */
flame_status flm_decide_focus(const void *matches, const flame_tree *tree, uint8_t *fates);

/* The `prepare` hook and the options of a transform that calls flm_reshape_matches(). */
flame_status flm_prepare_match(void *user, const flame_context *ctx, const flame_args *args,
                               uint64_t *needs, flame_error *err);
enum { MATCH_OPTION_COUNT = 3 };
extern const flame_option flm_match_options[MATCH_OPTION_COUNT];

/* The part of a frame that a pattern is tried on, in the order of the option's choices. */
typedef enum { BY_NAME, BY_MODULE, BY_FILE } frame_part;
#define BY_OPTION                                                                                  \
    OPTION(CHOICE, "by", "name", "name|module|file", FLAME_OPTION_LOCAL,                           \
           "The part of a frame that the pattern is tried on")

typedef struct frame_query {
    const char *option;  /* names it in messages */
    const char *text;    /* counts if it is a frame's whole name */
    const char *pattern; /* counts otherwise */
    frame_part by;
} frame_query;

/* Sets a flag for each frame. `args` may have PATTERN_OPTIONS. */
flame_status flm_match_frames(const flame_tree *tree, const flame_args *args, frame_query query,
                              bool *matches, flame_error *err);

static inline uint64_t flm_part_needs(const flame_args *args)
{
    return flame_args_int(args, "by") == BY_FILE ? FLAME_NEEDS_LINES : 0;
}

#define MATCH_OPTIONS                                                                              \
    OPTION(STRING, "pattern", NULL, NULL, FLAME_OPTION_REQUIRED,                                   \
           "A regular expression to look for in frames' names"),                                   \
        BY_OPTION, PATTERN_OPTIONS

/* Edits a frame. A new name may be put in `scratch`, which is empty. */
typedef flame_status (*rewrite_fn)(void *user, flame_frame *frame, byte_buffer *scratch);

typedef struct rewriting {
    rewrite_fn rename;  /* goes by the name alone, and so is asked once for each; may be NULL */
    rewrite_fn rewrite; /* then asked for each frame; may be NULL */
    void *user;
} rewriting;

/* Copies `tree` with every frame rewritten, except "[other]" and "[lost]". */
flame_status flm_rewrite_frames(const flame_tree *tree, flame_tree *into, rewriting how);

/* The name of the metric that the option "metric" chooses, or NULL if it is not given. */
flame_status flm_chosen_metric_name(const flame_args *args, const flame_tree *tree,
                                    const char **name, flame_error *err);

/* Whether frames of this kind group stacks, and so stand for no code. */
static inline bool flm_kind_is_group(uint32_t kind)
{
    return kind == FLAME_KIND_PROCESS || kind == FLAME_KIND_THREAD || kind == FLAME_KIND_LABEL;
}

/* ---- Putting a frame's place into its name, which is all that views compare ---- */

/* In the order of the options' choices. */
typedef enum {
    DETAIL_FUNCTION,
    DETAIL_QUALIFIED,
    DETAIL_LINE,
    DETAIL_ADDRESS,
    DETAIL_FILE,
    DETAIL_MODULE
} detail;

/* The FLAME_NEEDS_ bits for telling frames apart at this level. */
static inline uint64_t flm_detail_needs(detail level)
{
    return level == DETAIL_QUALIFIED || level == DETAIL_LINE || level == DETAIL_FILE
               ? FLAME_NEEDS_LINES
           : level == DETAIL_ADDRESS ? FLAME_NEEDS_ADDRESSES
                                     : 0;
}

/* Adds what the level asks for to the frame's name, if the frame has it. */
flame_status flm_append_place(const place_names *places, flame_frame *frame, detail level,
                              byte_buffer *scratch);

#endif
