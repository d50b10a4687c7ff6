#include "preload/sampling.h"

#include "native/clock.h"

#include <string.h>
#include <sys/prctl.h>

/* A place's interval is its bytes so far over this, which gives a standard error of 3%. */
enum { SAMPLES_A_PLACE = 512 };

/* Samples ahead of the longest interval are "early". Their cost so far, squared and over this, is
 * the shortest interval, so a recording has at most about 90,000 of them. */
enum { EARLY_COST_DIVISOR = 16384, COST_OF_WAITING = 8 };

enum { NAME_KEPT_FOR = NANOSECONDS_PER_MILLISECOND / 10 };

_Atomic uint32_t heap_intervals[HEAP_PLACES];
_Thread_local uint64_t heap_random;

static void seed(void)
{
    uint64_t mixed = flm_nanoseconds(CLOCK_MONOTONIC) ^ (uintptr_t)&heap_random << 16;
    mixed *= UINT64_C(0x9E3779B97F4A7C15);
    heap_random = (mixed ^ mixed >> 32) | 1;
}

static void adapt_interval(chance odds, uint64_t bytes)
{
    heap_ring *ring = heap_self.ring;
    if (odds.interval >= ring->longest_interval)
        return;
    uint64_t so_far = atomic_fetch_add(&ring->bytes_at[odds.place], bytes) + bytes;
    uint64_t cost = heap_self.runs_python ? COST_OF_WAITING : 1;
    cost += atomic_fetch_add(&ring->early_cost, odds.interval ? cost : 0);
    uint64_t interval = so_far / SAMPLES_A_PLACE;
    uint64_t shortest = cost * cost / EARLY_COST_DIVISOR + 1;
    if (interval < shortest)
        interval = shortest;
    if (interval > ring->longest_interval)
        interval = ring->longest_interval;
    heap_intervals[odds.place] = (uint32_t)interval;
}

static void send_free(uint64_t number)
{
    heap_record record = {.kind = HEAP_FREE, .block = number};
    if (number && !heap_send(record, (body_part){0}, (body_part){0}))
        heap_self.ring->lost_frees++;
}

/* System calls would be a third of a sample's cost, so their answers are kept for a moment. */
static void describe_thread(heap_record *record, char name[HEAP_NAME_SIZE])
{
    static _Thread_local struct {
        int32_t pid, tid;
        char name[HEAP_NAME_SIZE];
        uint64_t time;
    } known;
    record->time = flm_nanoseconds(CLOCK_MONOTONIC);
    if (known.pid != heap_self.pid) {
        known.pid = heap_self.pid;
        known.tid = (int32_t)syscall(SYS_gettid);
        known.time = 0;
    }
    if (record->time - known.time > NAME_KEPT_FOR) {
        known.time = record->time;
        prctl(PR_GET_NAME, known.name);
    }
    record->tid = known.tid;
    memcpy(name, known.name, HEAP_NAME_SIZE);
}

static bool send_allocation(const void *block, heap_thread *caller, const char *sp)
{
    heap_ring *ring = heap_self.ring;
    heap_record record = {.kind = HEAP_ALLOCATE, .block = ++ring->last_block};
    /* The last block here may have been freed by a call that we do not see, such as sdallocx. */
    if (heap_may_be_sampled(block))
        send_free(heap_take_block(block));
    if (!heap_put_block(block, record.block))
        return false;
    heap_update_mappings();
    describe_thread(&record, caller->name);
    if (heap_self.runs_python)
        record.flags = HEAP_WAITS;
    if (heap_send(record, (body_part){caller, sizeof *caller},
                  heap_readable_stack(sp, ring->stack_bytes)))
        return true;
    heap_take_block(block);
    return false;
}

__attribute__((noinline)) void *heap_sample(void *block, size_t size, chance odds)
{
    visit entered;
    if (heap_is_inside) {
        heap_inner_calls++;
        return block;
    }
    if (!heap_random) {
        seed();
        if (!heap_is_due(odds, size))
            return block;
    }
    if (!heap_enter(&entered)) {
        if (heap_self.pid)
            heap_intervals[odds.place] = UINT32_MAX; /* the recording is over, or there is none */
        return block;
    }
    if (block) {
        const char *sp = __builtin_dwarf_cfa();
        heap_thread caller = {.pc = (uintptr_t)__builtin_return_address(0),
                              .sp = (uintptr_t)sp,
                              .fp = *(const uintptr_t *)__builtin_frame_address(0),
                              .size = size,
                              .interval = odds.interval};
        double blocks = heap_blocks_meant(size, odds.interval);
        uint64_t bytes = (uint64_t)(blocks * (double)size);
        adapt_interval(odds, bytes);
        if (!send_allocation(block, &caller, sp)) {
            heap_self.ring->lost_bytes += bytes;
            heap_self.ring->lost_allocations += (uint64_t)blocks;
        }
    }
    heap_leave(&entered);
    return block;
}

uint64_t heap_withdraw(const void *block)
{
    if (heap_is_inside || !heap_self.is_recorded || !block)
        return 0;
    heap_is_inside = true;
    uint64_t number = heap_take_block(block);
    heap_is_inside = false;
    return number;
}

void heap_tell_of_free(uint64_t number)
{
    visit entered;
    if (!number || !heap_enter(&entered))
        return;
    send_free(number);
    heap_leave(&entered);
}

void heap_reinstate(const void *block, uint64_t number)
{
    visit entered;
    if (!number || !heap_enter(&entered))
        return;
    if (!heap_put_block(block, number))
        heap_self.ring->lost_frees++;
    heap_leave(&entered);
}
