/* Asking binutils which functions, inlined ones too, lie at addresses of a module. */
#ifndef CLI_ADDR2LINE_H
#define CLI_ADDR2LINE_H

#include <libflame/flame.h>

#include <stdbool.h>

/* The strings last for the call that is given them, and are empty where nothing is known. */
typedef struct source_place {
    const char *function, *file;
    uint32_t line;
    bool is_inlined; /* into the function that is heard of next */
} source_place;

/* Hears of one function at the address with this index. The innermost comes first. */
typedef flame_status (*place_fn)(void *user, size_t index, const source_place *place);

/* A module that is not on this machine has no places, which is no error. */
flame_status addr2line(const char *module, const uint64_t *offsets, size_t count, place_fn hear,
                       void *user, flame_error *err);

#endif
