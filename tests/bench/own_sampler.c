/*
 * What the method "signal" costs the program that it runs in.
 *
 * It counts the gaps in its own clock, 30 frames deep. On a busy machine other programs make gaps
 * too, so it counts only what its CPU clock has seen, and takes turns with and without the sampler.
 */
#include <libflame/flame.h>
#include <libflame/native.h>

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { DEPTH = 30, ROUNDS = 41, SHORTEST_GAP = 1500, TURN = 100 * 1000 * 1000, CALLS = 200000 };

static int64_t now(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

/* As a percentage of its CPU time. */
__attribute__((noinline)) static double stalled(int depth) /* NOLINT(misc-no-recursion) */
{
    if (depth) {
        volatile double share = stalled(depth - 1);
        return share;
    }
    int64_t began = now(CLOCK_THREAD_CPUTIME_ID);
    int64_t worked = 0;
    for (int64_t last = now(CLOCK_MONOTONIC); worked < TURN;) {
        int64_t step = now(CLOCK_MONOTONIC) - last;
        worked += step < SHORTEST_GAP ? step : 0;
        last += step;
    }
    int64_t ran = now(CLOCK_THREAD_CPUTIME_ID) - began;
    return 100.0 * (double)(ran - worked) / (double)ran;
}

static double nanoseconds_to_label(flame_sampler *sampler)
{
    char trace[] = "4bf92f3577b34da6a3ce929d0e0e4736";
    flame_label labels[] = {{sizeof *labels, {"endpoint", 8}, .value = {"/search", 7}},
                            {sizeof *labels, {"trace", 5}, .value = {trace, sizeof trace - 1}}};
    int64_t began = now(CLOCK_THREAD_CPUTIME_ID);
    for (int i = 0; i < CALLS; i++) {
        trace[i % 32] = (char)('a' + i % 6);
        flame_sampler_set_labels(sampler, labels, 2);
    }
    return (double)(now(CLOCK_THREAD_CPUTIME_ID) - began) / CALLS;
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double figures[ROUNDS])
{
    qsort(figures, ROUNDS, sizeof *figures, compare);
    return figures[ROUNDS / 2];
}

int main(void)
{
    double stalls[ROUNDS];
    double others[ROUNDS];
    double calls[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        flame_sampler *sampler;
        flame_error err;
        double plain = stalled(DEPTH);
        if (flame_sampler_new(NULL, 0, FLAME_OPTS("method", "signal"), &sampler, &err) !=
            FLAME_OK) {
            fprintf(stderr, "%s\n", err.message);
            return 1;
        }
        calls[round] = nanoseconds_to_label(sampler);
        int64_t before = now(CLOCK_PROCESS_CPUTIME_ID) - now(CLOCK_THREAD_CPUTIME_ID);
        stalls[round] = stalled(DEPTH) - plain;
        int64_t after = now(CLOCK_PROCESS_CPUTIME_ID) - now(CLOCK_THREAD_CPUTIME_ID);
        others[round] = 100.0 * (double)(after - before) / TURN;
        flame_sampler_free(sampler);
    }
    printf("%.2f %.2f %.0f\n", median(stalls), median(others), median(calls));
    return 0;
}
