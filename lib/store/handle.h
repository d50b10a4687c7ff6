/* The internal layout of a store that is open for adding. */
#ifndef FLM_STORE_HANDLE_H
#define FLM_STORE_HANDLE_H

#include "numbering.h"
#include "upload.h"

#include <libflame/store.h>

struct flame_store {
    database db;
    history history;
    numbering_cache catalogs;
    byte_buffer path;
    int64_t max_age, max_size; /* 0 for no limit */
};

/* Both run inside a transaction. The second fails if it would drop all that has just been added,
 * which is what starts at `newest_added` or before. */
flame_status flm_write_upload(flame_store *store, upload *profile);
flame_status flm_keep_to_limits(flame_store *store, int64_t now, int64_t newest_added);

#endif
