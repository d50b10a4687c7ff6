#include "api/sized.h"

#include <string.h>

/* No struct of ours will grow to this; a larger size is an uninitialised one. */
enum { LARGEST_SIZE = 4096 };

static bool is_plausible(size_t size)
{
    return size > sizeof size && size <= LARGEST_SIZE;
}

flame_status flm_sized_read(void *ours, size_t our_size, const void *theirs)
{
    size_t their_size = 0;
    if (theirs)
        memcpy(&their_size, theirs, sizeof their_size);
    if (!is_plausible(their_size))
        return FLAME_ERR_ARGUMENT;
    for (size_t at = our_size; at < their_size; at++) {
        if (((const char *)theirs)[at] != 0)
            return FLAME_ERR_ARGUMENT;
    }
    memset(ours, 0, our_size);
    memcpy(ours, theirs, flm_min_size(our_size, their_size));
    memcpy(ours, &our_size, sizeof our_size);
    return FLAME_OK;
}

flame_status flm_sized_write(void *theirs, size_t their_size, const void *ours, size_t our_size)
{
    if (!is_plausible(their_size))
        return FLAME_ERR_ARGUMENT;
    memset(theirs, 0, their_size);
    memcpy(theirs, ours, flm_min_size(our_size, their_size));
    memcpy(theirs, &their_size, sizeof their_size);
    return FLAME_OK;
}
