/* It does little but allocate: blocks of 16 to 527 bytes, of which 4096 are live at a time. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { LIVE_BLOCKS = 4096, SMALLEST = 16, SIZES = 512 };

/* Prints its own CPU time in seconds. */
int main(int argc, char **argv)
{
    static char *volatile blocks[LIVE_BLOCKS];
    long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    uint64_t random = 1;
    for (long i = 0; i < rounds; i++) {
        random = random * UINT64_C(6364136223846793005) + 1;
        size_t slot = (random >> 32) % LIVE_BLOCKS;
        size_t size = SMALLEST + (random >> 48) % SIZES;
        free(blocks[slot]);
        blocks[slot] = malloc(size);
        blocks[slot][0] = 1;
    }
    printf("%f\n", (double)clock() / CLOCKS_PER_SEC);
    return 0;
}
