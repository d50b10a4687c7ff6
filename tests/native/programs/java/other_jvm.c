/* As libjvm.so, it stands for a JVM that is not HotSpot. It runs as the library is loaded. */
#include <time.h>

static __attribute__((constructor)) void interpret(void)
{
    while (clock() < CLOCKS_PER_SEC / 5)
        continue;
}
