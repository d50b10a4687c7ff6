/* Where the parts of an ELF file are loaded: profilers give offsets, addr2line wants addresses. */
#ifndef CLI_SEGMENTS_H
#define CLI_SEGMENTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_SEGMENTS = 16 };

typedef struct segment {
    uint64_t offset, size, address;
} segment;

typedef struct segments {
    segment items[MAX_SEGMENTS];
    size_t count;
} segments;

/* False unless `path` is a regular ELF file with code, in this machine's byte order. */
bool segments_read(const char *path, segments *out);

/* An offset outside the code is an address already, as old versions of perf print them. */
uint64_t segments_address(const segments *self, uint64_t offset);

#endif
