#include "sources/ptrace/system_calls.h"

#include "process/procfs.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/major.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <sys/xattr.h>

#if defined(__x86_64__)

enum { MOST_OF_ONE_CALL = 0x7FFFF000 };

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

typedef struct descriptor_path {
    char text[64];
} descriptor_path;

static descriptor_path path_of(int32_t tid, uint64_t descriptor)
{
    descriptor_path path;
    snprintf(path.text, sizeof path.text, "/proc/%" PRId32 "/fd/%d", tid, (int)descriptor);
    return path;
}

static byte_source source_of(int32_t tid, uint64_t descriptor)
{
    enum { MEMORY_DEVICES = 1, ZERO = 5, RANDOM = 8, URANDOM = 9 };
    struct stat info;
    if (stat(path_of(tid, descriptor).text, &info) != 0 || !S_ISCHR(info.st_mode) ||
        major(info.st_rdev) != MEMORY_DEVICES)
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

/* ---- Long transfers ---- */

static bool is_pipe_socket_or_terminal(int32_t tid, uint64_t descriptor)
{
    struct stat info;
    if (stat(path_of(tid, descriptor).text, &info) != 0)
        return false;
    unsigned device = S_ISCHR(info.st_mode) ? major(info.st_rdev) : 0;
    return S_ISFIFO(info.st_mode) || S_ISSOCK(info.st_mode) || device == TTY_MAJOR ||
           device == TTYAUX_MAJOR || device == UNIX98_PTY_SLAVE_MAJOR;
}

/* A datagram is whole however short it is. */
static bool waits_for_all(int32_t tid, uint64_t descriptor, uint64_t flags)
{
    char protocol[32] = "";
    if ((flags & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL)
        getxattr(path_of(tid, descriptor).text, "system.sockprotoname", protocol,
                 sizeof protocol - 1);
    return flm_str_starts(flm_str(protocol), "TCP") || flm_str_is(flm_str(protocol), "UNIX-STREAM");
}

typedef struct byte_range {
    uint64_t start, len;
} byte_range;

static byte_range left_of(byte_range whole, uint64_t done)
{
    return done < whole.len ? (byte_range){whole.start + done, whole.len - done} : (byte_range){0};
}

/* What is left of the part that a call with a list of them has come to. */
static byte_range left_of_parts(int32_t tid, byte_range list, uint64_t done)
{
    byte_range parts[UIO_MAXIOV];
    size_t wanted = flm_min_size(list.len, UIO_MAXIOV) * sizeof *parts;
    size_t count = flm_read_memory(tid, list.start, parts, wanted) / sizeof *parts;
    for (size_t i = 0; i < count; done -= parts[i++].len) {
        if (done < parts[i].len)
            return left_of(parts[i], done);
    }
    return (byte_range){0};
}

bool flm_rest_of_transfer(int32_t tid, const system_call *call, system_call *rest)
{
    const uint64_t *arguments = call->arguments;
    uint64_t descriptor = arguments[0], done = (uint64_t)call->result, flags = arguments[3];
    byte_range given = {arguments[1], arguments[2]}, left = {0};
    long number = call->number;
    if (call->result <= 0 || call->result >= MOST_OF_ONE_CALL)
        return false;
    if (number == SYS_sendmsg || number == SYS_recvmsg) {
        flags = arguments[2];
        given = (byte_range){0};
        flm_read_memory(tid, arguments[1] + offsetof(struct msghdr, msg_iov), &given, sizeof given);
    }
    if (number == SYS_write || number == SYS_sendto || number == SYS_recvfrom)
        left = left_of(given, done);
    if (number == SYS_writev || number == SYS_sendmsg || number == SYS_recvmsg)
        left = left_of_parts(tid, given, done);
    bool receives = number == SYS_recvfrom || number == SYS_recvmsg;
    long sender = number == SYS_write || number == SYS_writev ? SYS_write : SYS_sendto;
    *rest = (system_call){.number = receives ? SYS_recvfrom : sender,
                          .arguments = {descriptor, left.start, left.len, flags}};
    return left.len && (receives ? waits_for_all(tid, descriptor, flags)
                                 : is_pipe_socket_or_terminal(tid, descriptor));
}

#endif
