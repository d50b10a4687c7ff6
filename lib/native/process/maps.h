/* What /proc tells of a running process's mappings, and of whom to ask. */
#ifndef FLM_NATIVE_MAPS_H
#define FLM_NATIVE_MAPS_H

#include "primitives/str.h"

#include <limits.h>
#include <stdio.h>

/* The kernel puts this after the path of a file that has lost it. */
#define DELETED " (deleted)"

/* A mapping as the kernel describes it. */
typedef struct mapped_file {
    uint64_t start, end, offset, inode;
    uint64_t time; /* in nanoseconds since 1970, when the path led to this file; or 0 */
    flame_str path, build_id;
    int32_t pid; /* 0 if there is no process */
    bool is_code;
} mapped_file;

typedef struct maps_reader {
    FILE *file;
    int32_t pid;
    uint64_t time;
    char line[PATH_MAX + 128];
} maps_reader;

/* False leaves the cause in errno. A mapping's path lasts until the next is read. */
bool flm_maps_open(maps_reader *reader, int32_t pid);
bool flm_maps_next(maps_reader *reader, mapped_file *out);
void flm_maps_close(maps_reader *reader);

/* A main thread that has exited shows no mappings, memory or root. This is the id to ask with. */
int32_t flm_living_thread(int32_t pid);

/* The last number after `key` in a live thread's status file, or 0. */
int32_t flm_status_number(int32_t tid, const char *key);

#endif
