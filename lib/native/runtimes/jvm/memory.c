/* Copying from the JVM, and unpacking its numbers. */
#include "runtimes/jvm/hotspot.h"

bool flm_jvm_copy(hotspot *vm, uint64_t address, uint64_t len, byte_buffer *to)
{
    enum { LARGEST_COPY = 4 << 20 }; /* several times the largest method */
    if (!len)
        return true;
    if (len > LARGEST_COPY || !flm_jvm_ok(vm, VECTOR_RESERVE(vm->ctx, to, to->count + (size_t)len)))
        return false;
    if (flm_read_memory(vm->pid, address, to->items + to->count, (size_t)len) != len)
        return false;
    to->count += (size_t)len;
    return true;
}

/* Pack200's UNSIGNED5. From Java 20 on each byte is one higher, so that none is 0. */
bool flm_jvm_take_number(const hotspot *vm, flame_str *packed, uint32_t *out)
{
    enum { LONGEST = 5, BITS = 6, LOWEST_THAT_GOES_ON = 192, FIRST_WITHOUT_ZEROS = 20 };
    uint32_t excess = vm->version >= FIRST_WITHOUT_ZEROS;
    *out = 0;
    for (size_t i = 0; i < LONGEST && i < packed->len; i++) {
        uint8_t byte = (uint8_t)packed->data[i];
        *out += (byte - excess) << (BITS * i);
        if (byte < LOWEST_THAT_GOES_ON || i + 1 == LONGEST) {
            *packed = flm_str_from(*packed, i + 1);
            return true;
        }
    }
    return false;
}

bool flm_jvm_is_name(flame_str text)
{
    for (size_t i = 0; i < text.len; i++) {
        if ((uint8_t)text.data[i] < ' ')
            return false;
    }
    return text.len > 0;
}
