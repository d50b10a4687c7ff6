/* The sampled blocks that are live: a hash table in memory of its own. */
#include "preload/preload.h"

#include <sys/mman.h>

enum { FIRST_CAPACITY = 1024 };

typedef struct slot {
    const void *block; /* or NULL */
    uint64_t number;
} slot;

typedef struct block_table {
    slot *slots;
    size_t count, capacity;
} block_table;

_Atomic uint64_t heap_filter[FILTER_BITS / 64];
static uint8_t blocks_by_bit[FILTER_BITS];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static block_table table;

static size_t home_of(const block_table *in, const void *block)
{
    return (size_t)((uintptr_t)block * UINT64_C(0x9E3779B97F4A7C15) >> 32) & (in->capacity - 1);
}

/* Where a block is, or would be put. */
static size_t find(const block_table *in, const void *block)
{
    size_t at = home_of(in, block);
    while (in->slots[at].block && in->slots[at].block != block)
        at = (at + 1) & (in->capacity - 1);
    return at;
}

static bool grow(void)
{
    block_table larger = {.count = table.count,
                          .capacity = table.capacity ? 2 * table.capacity : FIRST_CAPACITY};
    larger.slots = mmap(NULL, larger.capacity * sizeof(slot), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (larger.slots == MAP_FAILED)
        return false;
    for (size_t i = 0; i < table.capacity; i++) {
        if (table.slots[i].block)
            larger.slots[find(&larger, table.slots[i].block)] = table.slots[i];
    }
    if (table.slots)
        munmap(table.slots, table.capacity * sizeof(slot));
    table = larger;
    return true;
}

/* A count that has reached its limit stays there, which only costs a look in the table. */
static void count_in_filter(const void *block, int change)
{
    size_t bit = heap_bit_of(block);
    uint8_t *count = &blocks_by_bit[bit];
    if (*count == UINT8_MAX)
        return;
    *count = (uint8_t)(*count + change);
    uint64_t others = heap_filter[bit / 64] & ~(UINT64_C(1) << bit % 64);
    uint64_t own = (uint64_t)(*count != 0) << bit % 64;
    atomic_store_explicit(&heap_filter[bit / 64], others | own, memory_order_relaxed);
}

bool heap_put_block(const void *block, uint64_t number)
{
    pthread_mutex_lock(&lock);
    bool has_room = 2 * table.count < table.capacity || grow();
    if (has_room) {
        table.slots[find(&table, block)] = (slot){block, number};
        table.count++;
        count_in_filter(block, 1);
    }
    pthread_mutex_unlock(&lock);
    return has_room;
}

/* Later blocks that had passed over the slot move up, so that a search still finds them. */
static void vacate(size_t hole)
{
    size_t mask = table.capacity - 1;
    for (size_t at = (hole + 1) & mask; table.slots[at].block; at = (at + 1) & mask) {
        size_t from_home = (at - home_of(&table, table.slots[at].block)) & mask;
        if (from_home >= ((at - hole) & mask)) {
            table.slots[hole] = table.slots[at];
            hole = at;
        }
    }
    table.slots[hole] = (slot){0};
}

uint64_t heap_take_block(const void *block)
{
    pthread_mutex_lock(&lock);
    size_t at = table.count ? find(&table, block) : 0;
    uint64_t number = table.count ? table.slots[at].number : 0;
    if (number) {
        vacate(at);
        table.count--;
        count_in_filter(block, -1);
    }
    pthread_mutex_unlock(&lock);
    return number;
}

/* Another thread may have been changing the table, so it is left where it lies. */
void heap_forget_blocks(void)
{
    pthread_mutex_init(&lock, NULL);
    table = (block_table){0};
}
