#include "quantities/time_step.h"

#include "primitives/macros.h"

#define MICROSECOND INT64_C(1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)

int64_t flm_next_time_step(int64_t step)
{
    static const struct {
        int64_t unit;
        int multiples[6];
    } steps[] = {
        {MICROSECOND, {1, 5, 10, 50, 100, 500}},
        {MILLISECOND, {1, 5, 10, 50, 100, 500}},
        {SECOND, {1, 5, 10, 30}},
        {MINUTE, {1, 5, 10, 30}},
        {HOUR, {1, 3, 6, 12, 24}},
    };
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        for (size_t j = 0; j < COUNT_OF(steps[i].multiples); j++) {
            int64_t next = steps[i].unit * steps[i].multiples[j];
            if (next > step)
                return next;
        }
    }
    return 2 * step;
}
