/* Public structs that open with their size, which an older or newer caller may differ on. */
#ifndef FLM_API_SIZED_H
#define FLM_API_SIZED_H

#include "primitives/macros.h"

/* Copies the caller's struct into ours, zeroing what it lacks. Refuses a tail that we do not know
 * unless that is zero. */
flame_status flm_sized_read(void *ours, size_t our_size, const void *theirs);

/* Copies ours into the caller's struct of `their_size` bytes, and sets its size to that. */
flame_status flm_sized_write(void *theirs, size_t their_size, const void *ours, size_t our_size);

#endif
