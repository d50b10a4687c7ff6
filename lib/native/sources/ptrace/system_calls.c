#include "sources/ptrace/system_calls.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>

#if defined(__x86_64__)

bool flm_is_waiting_call(const system_call *call)
{
    enum { FUTEX_COMMAND_BITS = 0x7F, FUTEX_WAITS = 0, FUTEX_WAITS_FOR_BITS = 9 };
    static const long waiting[] = {SYS_nanosleep,       SYS_clock_nanosleep, SYS_poll,
                                   SYS_ppoll,           SYS_select,          SYS_pselect6,
                                   SYS_wait4,           SYS_waitid,          SYS_epoll_wait,
                                   SYS_epoll_pwait,     SYS_accept,          SYS_accept4,
                                   SYS_rt_sigtimedwait, SYS_rt_sigsuspend,   SYS_restart_syscall};
    for (size_t i = 0; i < COUNT_OF(waiting); i++) {
        if (call->number == waiting[i])
            return true;
    }
    uint64_t command = call->arguments[1] & FUTEX_COMMAND_BITS;
    return call->number == SYS_futex && (command == FUTEX_WAITS || command == FUTEX_WAITS_FOR_BITS);
}

bool flm_was_interrupted(const system_call *call)
{
    enum { FIRST_RESTART_CODE = 512, LAST_RESTART_CODE = 516 };
    return call->result == -EINTR ||
           (call->result <= -FIRST_RESTART_CODE && call->result >= -LAST_RESTART_CODE);
}

typedef enum { SOURCE_OTHER, SOURCE_ZEROS, SOURCE_RANDOM } byte_source;

static byte_source source_of(int32_t tid, uint64_t descriptor)
{
    enum { MEMORY_DEVICES = 1, ZERO = 5, RANDOM = 8, URANDOM = 9 };
    char path[64];
    struct stat info;
    snprintf(path, sizeof path, "/proc/%" PRId32 "/fd/%d", tid, (int)descriptor);
    if (stat(path, &info) != 0 || !S_ISCHR(info.st_mode) || major(info.st_rdev) != MEMORY_DEVICES)
        return SOURCE_OTHER;
    if (minor(info.st_rdev) == ZERO)
        return SOURCE_ZEROS;
    return minor(info.st_rdev) == RANDOM || minor(info.st_rdev) == URANDOM ? SOURCE_RANDOM
                                                                           : SOURCE_OTHER;
}

/* Returns how much of the buffer is filled in the end. */
static int64_t fill_rest(int32_t tid, byte_source source, uint64_t buffer, uint64_t len,
                         int64_t done)
{
    enum { MOST_OF_ONE_CALL = 0x7FFFF000 };
    char block[64 * 1024] = {0};
    len = flm_min_size(len, MOST_OF_ONE_CALL);
    while ((uint64_t)done < len) {
        size_t part = flm_min_size(len - (uint64_t)done, sizeof block);
        if (source == SOURCE_RANDOM && getrandom(block, part, 0) != (ssize_t)part)
            break;
        struct iovec ours = {block, part};
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        struct iovec theirs = {(void *)(buffer + (uint64_t)done), part};
        ssize_t written = process_vm_writev(tid, &ours, 1, &theirs, 1, 0);
        if (written <= 0)
            break;
        done += written;
    }
    return done;
}

/* A stop cuts a read of zeros or random bytes short, and programs such as dd do not ask again. To
 * make the call anew might never end, so we give it the rest. */
int64_t flm_undisturbed_result(int32_t tid, const system_call *call)
{
    enum { SMALLEST_CUT = 4096 }; /* the kernel looks for signals between pages */
    const uint64_t *arguments = call->arguments;
    if (call->result == -EINTR)
        return call->number == SYS_close ? call->result : RESTART_UNLESS_HANDLED;
    if (call->result < SMALLEST_CUT)
        return call->result;
    if (call->number == SYS_getrandom)
        return fill_rest(tid, SOURCE_RANDOM, arguments[0], arguments[1], call->result);
    bool is_short_read = (call->number == SYS_read || call->number == SYS_pread64) &&
                         (uint64_t)call->result < arguments[2];
    byte_source source = is_short_read ? source_of(tid, arguments[0]) : SOURCE_OTHER;
    if (source == SOURCE_OTHER)
        return call->result;
    return fill_rest(tid, source, arguments[1], arguments[2], call->result);
}

#endif
