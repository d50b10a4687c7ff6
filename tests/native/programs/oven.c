/* Spends its time in main;shift;tray;bake;knead, of which tray and knead are inlined. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#ifndef BAKE
#define BAKE bake
#endif
#ifndef PLACED
#define PLACED
#endif
#ifndef FRAME_BYTES
#define FRAME_BYTES 1
#endif
#define INLINED static inline __attribute__((always_inline))
#define CALLED __attribute__((noinline))

void BAKE(long milliseconds);
void cool(long milliseconds);
void shift(long milliseconds);

static volatile long sink;

static long now(void)
{
    return clock() / (CLOCKS_PER_SEC / 1000);
}

INLINED void knead(void)
{
    for (long i = 0; i < 1000000; sink += i++) /* the hot line */
        continue;
}

CALLED PLACED void BAKE(long milliseconds)
{
    volatile char room[FRAME_BYTES];
    room[0] = 0;
    for (long end = now() + milliseconds; now() < end;)
        knead();
    sink += room[0];
}

CALLED void cool(long milliseconds)
{
    for (long end = now() + milliseconds; now() < end;) {
        for (long i = 0; i < 1000000; i++)
            sink -= i;
    }
}

INLINED void tray(long milliseconds)
{
    BAKE(milliseconds);
    sink++;
}

CALLED void shift(long milliseconds)
{
    tray(milliseconds);
    sink++;
}

/* Usage: oven [BAKING_MS [COOLING_MS [wait]]]. With "wait" it prints a line, and awaits one. */
int main(int argc, char **argv)
{
    if (argc > 3) {
        puts("ready");
        fflush(stdout);
        getchar();
    }
    shift(argc > 1 ? strtol(argv[1], NULL, 10) : 200);
    if (argc > 2)
        cool(strtol(argv[2], NULL, 10));
    return 0;
}
