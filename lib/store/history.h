/*
 * The weights of a series over time: its uploads, and sums for whole steps of the clock.
 *
 * A sum that exists is right, and none has to exist: whoever misses one reads the level below.
 */
#ifndef FLM_STORE_HISTORY_H
#define FLM_STORE_HISTORY_H

#include "database.h"
#include "weights.h"

#define SECOND INT64_C(1000000000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

/* From 2001, as in samples.h, to 2116. Two such times can be added. */
#define EARLIEST_TIME (978307200 * SECOND)
#define LATEST_TIME (INT64_MAX / 2)

typedef enum { LEVEL_UPLOAD, LEVEL_TEN_MINUTES, LEVEL_HOUR, LEVEL_DAY } level;

static inline int64_t flm_level_step(level which)
{
    const int64_t steps[] = {1, 10 * MINUTE, HOUR, DAY};
    return steps[which];
}

static inline int64_t flm_round_down(int64_t time, int64_t step)
{
    return time - time % step;
}

static inline int64_t flm_earlier(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t flm_later(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* With `from` inside and `to` outside. */
typedef struct period {
    int64_t from, to;
} period;

typedef struct weights_row {
    int64_t series;
    level level;
    int64_t time;
    int64_t length;        /* of an upload that is a span, else 0 */
    flame_str rare_values; /* see labels.h */
} weights_row;

/* Set `db` and `blob.ctx`, and zero the rest. */
typedef struct history {
    database *db;
    weight_list weights; /* of the row that is being written or visited */
    tally sum;
    bit_writer blob;
} history;

/* It can then be used again. */
void flm_history_free(history *self);

/* From the store's first sample to just past its last; empty if it has none. */
flame_status flm_history_range(database *db, period *out);

typedef flame_status (*row_fn)(void *user, const weights_row *row);

/* Visits, by time, the fewest rows up to `coarsest` that hold the uploads that start in `range`. */
flame_status flm_history_visit(history *self, int64_t series, level coarsest, period range,
                               row_fn visit, void *user);

/* Adds `self->weights` to `self->sum`. */
flame_status flm_history_tally(history *self);

/* Writes `self->weights`, and drops the sums that this outdates. */
flame_status flm_history_add(history *self, const weights_row *upload);

/* Makes the sums of the steps that a series leaves as it goes from one time on to another. */
flame_status flm_history_sum_up(history *self, int64_t series, int64_t left, int64_t next);

#endif
