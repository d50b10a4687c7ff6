/*
 * Six stages of equal work. With SLOWER defined, one of them takes half as long again. Each lasts
 * for several samples, or the loop could keep step with the sampler.
 */
#include <stdio.h>

#ifndef SLOWER
#define SLOWER 0
#endif

static volatile unsigned long sink;

#define STAGE(name, steps)                                                                         \
    __attribute__((noinline)) static void name(void)                                               \
    {                                                                                              \
        unsigned long state = sink + __LINE__;                                                     \
        for (long i = 0; i < (steps); i++)                                                         \
            state = (state ^ state >> 7) * 31;                                                     \
        sink = state;                                                                              \
    }

STAGE(load, 2000000)
STAGE(parse, 2000000)
STAGE(rank, SLOWER ? 3000000 : 2000000)
STAGE(merge, 2000000)
STAGE(encode, 2000000)
STAGE(save, 2000000)

int main(void)
{
    for (int round = 0; round < 30; round++) {
        load();
        parse();
        rank();
        merge();
        encode();
        save();
    }
    return puts("done") < 0;
}
