/* Finding the threads and children of live processes in /proc. */
#ifndef FLM_NATIVE_CENSUS_H
#define FLM_NATIVE_CENSUS_H

#include "process/procfs.h"
#include "process/threads.h"

/* Adds the processes that these ids are in. FLAME_ERR_IO with a message if one is not there. */
flame_status flm_add_live_processes(thread_table *table, const int32_t *ids, size_t count,
                                    id_list *found, flame_error *err);

/* Adds the threads and descendants that the table lacks. Both append the new threads to `found`. */
flame_status flm_find_new_threads(thread_table *table, id_list *found);

#endif
