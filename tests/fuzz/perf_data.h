/* Writing perf.data, in the form that perf writes to a pipe. */
#ifndef TEST_FUZZ_PERF_DATA_H
#define TEST_FUZZ_PERF_DATA_H

#include "fuzz.h"

#include <linux/perf_event.h>
#include <stdio.h>

static inline void fuzz_put_words(FILE *out, const uint64_t *words, size_t count)
{
    ck_assert_uint_eq(fwrite(words, sizeof *words, count, out), count);
}

static inline void fuzz_put_perf_header(FILE *out, uint32_t type, size_t bytes)
{
    struct perf_event_header header = {type, PERF_RECORD_MISC_USER,
                                       (uint16_t)(sizeof header + bytes)};
    fwrite(&header, sizeof header, 1, out);
}

static inline void fuzz_put_perf_start(FILE *out, const struct perf_event_attr *event)
{
    enum { RECORD_EVENT = 64 };
    fputs("PERFILE2", out);
    fuzz_put_words(out, &(uint64_t){16}, 1);
    fuzz_put_perf_header(out, RECORD_EVENT, sizeof *event);
    fwrite(event, sizeof *event, 1, out);
}

#endif
