/*
 * Six stages of equal work. With SLOWER defined, one of them takes half as long again. A round
 * takes about 2 ms, with which a sampler of a fixed rate would keep step.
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

STAGE(load, 200000)
STAGE(parse, 200000)
STAGE(rank, SLOWER ? 300000 : 200000)
STAGE(merge, 200000)
STAGE(encode, 200000)
STAGE(save, 200000)

int main(void)
{
    for (int round = 0; round < 1000; round++) {
        load();
        parse();
        rank();
        merge();
        encode();
        save();
    }
    return puts("done") < 0;
}
