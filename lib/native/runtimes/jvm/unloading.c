/*
 * Whether classes have been unloaded since a sample was taken.
 *
 * Another method may then have the address of the sampled one, and nothing in it tells so. The JVM
 * counts such classes among the statistics that jstat shows, unless it has -XX:-UsePerfData.
 */
#include "runtimes/jvm/hotspot.h"

#define COUNTER_NAME "java.cls.unloadedClasses"

/* A counter's value is in the first word after its name. */
static void find_counter(hotspot *vm)
{
    uint64_t start = flm_jvm_peek(vm->pid, 0, vm->layout.statics.counters_start);
    uint64_t end = flm_jvm_peek(vm->pid, 0, vm->layout.statics.counters_end);
    byte_buffer counters = {0};
    flm_jvm_copy(vm, start, end - start, &counters);
    size_t name_at = flm_str_find(flm_buffer_str(&counters), COUNTER_NAME);
    if (name_at != NOT_FOUND)
        vm->unloading.counter = start + (name_at + sizeof COUNTER_NAME + WORD - 1) / WORD * WORD;
    VECTOR_FREE(vm->ctx, &counters);
}

void flm_jvm_watch_unloading(hotspot *vm)
{
    find_counter(vm);
    if (!vm->is_watched_from_start)
        vm->unloading.count = flm_jvm_peek_word(vm->pid, vm->unloading.counter);
}

uint64_t flm_jvm_last_unloading(hotspot *vm)
{
    uint64_t count = flm_jvm_peek_word(vm->pid, vm->unloading.counter);
    if (count > vm->unloading.count) {
        vm->unloading.count = count;
        vm->unloading.noticed_at = flm_nanoseconds(CLOCK_MONOTONIC);
    }
    return vm->unloading.noticed_at;
}
