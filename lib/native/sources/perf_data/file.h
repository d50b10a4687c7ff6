/*
 * A perf.data file. Its header says where three parts are: the events, the records, and behind
 * those the "features", such as names and build ids. Written to a pipe, it is all records.
 */
#ifndef FLM_NATIVE_FILE_H
#define FLM_NATIVE_FILE_H

#include "sources/perf/translator.h"

typedef struct perf_file {
    flame_input *in;
    perf_translator translator;
    flame_error *err; /* for what is not supported, so that the input can still go to perf */
    bool is_piped, is_folder;
    uint64_t start, end; /* of the records; the end is UINT64_MAX if the header has none */
    byte_buffer scratch;
} perf_file;

flame_status flm_read_header(perf_file *file);

/* For the records that stand in for the header in a pipe. Others are passed over. */
flame_status flm_read_header_record(perf_file *file, perf_record record);

/* Fails the input at an offset. */
flame_status flm_file_damaged(perf_file *file, uint64_t offset, const char *what);

#endif
