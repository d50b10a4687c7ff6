/* The cells of a table in CSV. */
#ifndef FLM_FORMATS_CSV_CELLS_H
#define FLM_FORMATS_CSV_CELLS_H

#include "io/output.h"

typedef struct csv_writer {
    flame_output *out;
    bool is_in_row;
} csv_writer;

/* Our own words and numbers, which need no quotes. */
void flm_csv_plain(csv_writer *to, const char *text);

/* Any bytes, so that a spreadsheet takes them for no formula. */
void flm_csv_text(csv_writer *to, flame_str text);

void flm_csv_weight(csv_writer *to, int64_t weight, uint32_t decimals);

/* From 0 to 1; empty if the whole is 0. */
void flm_csv_share(csv_writer *to, double part, double whole);

void flm_csv_end_row(csv_writer *to);

#endif
