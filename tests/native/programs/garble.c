/*
 * Preloaded into flame, this spoils what it reads of other processes' memory. GARBLE_SEED decides
 * how often, and from which read on. The values are those that break readers: the edges of ranges,
 * addresses that were seen before, and the place's own address, which makes a cycle.
 */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum { WORD = 8, REMEMBERED = 64, MOST_SPARED_READS = 12000 };

static _Thread_local uint64_t state, spared, rarity, seen[REMEMBERED];

static uint64_t draw(uint64_t limit)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (state >> 24) % limit;
}

static uint64_t spoiled(uint64_t word, uint64_t address)
{
    const uint64_t choices[] = {0,
                                UINT64_MAX,
                                draw(300),
                                UINT64_C(1) << draw(64),
                                (UINT64_C(1) << draw(64)) - 1,
                                word ^ UINT64_C(1) << draw(64),
                                word + draw(17) - 8,
                                word + WORD * draw(9),
                                seen[draw(REMEMBERED)],
                                address | (word & 1)};
    return choices[draw(sizeof choices / sizeof *choices)];
}

static void spoil(char *bytes, size_t len, uint64_t address)
{
    size_t width = (size_t)1 << draw(4);
    uint64_t word = 0;
    if (len < width)
        return;
    /* What lies at the start of a read is most often what is wanted of it. */
    size_t at = width * draw(1 + draw(len / width));
    memcpy(&word, bytes + at, width);
    word = spoiled(word, address);
    memcpy(bytes + at, &word, width);
}

static void begin(void)
{
    const char *seed = getenv("GARBLE_SEED"); /* NOLINT(concurrency-mt-unsafe): nothing sets any */
    state = seed ? strtoull(seed, NULL, 10) : 0;
    rarity = UINT64_C(2) << draw(9);
    spared = draw(1 + draw(MOST_SPARED_READS));
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
ssize_t process_vm_readv(pid_t pid, const struct iovec *ours, unsigned long our_count,
                         const struct iovec *theirs, unsigned long their_count, unsigned long flags)
{
    ssize_t got = syscall(SYS_process_vm_readv, pid, ours, our_count, theirs, their_count, flags);
    if (!rarity)
        begin();
    if (got >= WORD)
        memcpy(&seen[draw(REMEMBERED)], (char *)ours->iov_base + WORD * draw((size_t)got / WORD),
               WORD);
    if (spared)
        spared--;
    else if (got > 0 && !draw(rarity))
        for (uint64_t count = 1 + draw(3 + (size_t)got / 256); count; count--)
            spoil(ours->iov_base, (size_t)got, (uintptr_t)theirs->iov_base);
    return got;
}
