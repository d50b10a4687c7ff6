/* 30,000 and 10,000 page faults, 40 sleeps, and as many calls of getppid as the argument says. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define STEP __attribute__((noipa)) static void

STEP touch(size_t pages)
{
    size_t page = (size_t)getpagesize();
    char *memory = mmap(NULL, pages * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, pages * page, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < pages; i++)
        memory[i * page] = 1;
    munmap(memory, pages * page);
}

STEP heavy(void)
{
    touch(3000);
}

STEP light(void)
{
    touch(1000);
}

STEP nap(void)
{
    for (int i = 0; i < 4; i++)
        usleep(1000);
}

STEP ask(int times)
{
    for (int i = 0; i < times; i++)
        getppid();
}

int main(int argc, char **argv)
{
    for (int i = 0; i < 10; i++) {
        heavy();
        light();
        nap();
    }
    ask(argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0);
}
