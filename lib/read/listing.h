/* The inputs that the caller's sources stand for, with each folder opened up. */
#ifndef FLM_READ_LISTING_H
#define FLM_READ_LISTING_H

#include "read/plan.h"

#include <libflame/read.h>

typedef struct listed_input {
    flame_source source;
    char *found_path; /* owned, for a file that was found in a folder */
    uint64_t bytes;   /* 0 if unknown */
    bool can_reread;
    bool is_folder;
    bool is_run;              /* it has been read, and was not empty */
    const char *why_not_read; /* if it is listed only to be reported */
} listed_input;

typedef struct input_listing {
    VECTOR(listed_input) inputs;
    uint64_t bytes; /* 0 if any is unknown */
    bool has_folder;
} input_listing;

/* What to call an input in a profile: its name, without the folder that it was found in. */
const char *flm_input_title(const listed_input *input);

/* A folder's files come sorted by name. Free the listing whatever the outcome. */
flame_status flm_list_inputs(const read_plan *plan, const flame_source *sources, size_t count,
                             input_listing *listing, flame_error *err);
void flm_listing_free(const flame_context *ctx, input_listing *listing);

#endif
