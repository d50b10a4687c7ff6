#include "sources/ptrace/tracee.h"

#include "process/procfs.h"
#include "sources/ptrace/system_calls.h"

#include <elf.h>
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

long flm_trace(long request, int32_t tid, uintptr_t address, uintptr_t data)
{
    return syscall(SYS_ptrace, request, (long)tid, address, data);
}

int flm_ptrace_refusal(void)
{
    if (!flm_own_architecture())
        return EOPNOTSUPP;
    flm_trace(PTRACE_INTERRUPT, -1, 0, 0);
    return errno == ESRCH ? 0 : errno;
}

int flm_interrupt_tracee(int32_t tid)
{
    if (flm_trace(PTRACE_SEIZE, tid, 0, 0) != 0)
        return errno;
    flm_trace(PTRACE_INTERRUPT, tid, 0, 0);
    return 0;
}

bool flm_is_still_traced(int32_t tid)
{
    return flm_trace(PTRACE_INTERRUPT, tid, 0, 0) == 0;
}

void flm_reap_ended_tracees(const flame_context *ctx, int32_t pid)
{
    id_list tids = {0};
    flm_list_threads(ctx, pid, &tids); /* without memory, the next call tries again */
    for (size_t i = 0; i < tids.count; i++) {
        int32_t tid = tids.items[i];
        if (tid != pid && flm_task_status(pid, tid).state == 'Z')
            waitid(P_PID, (id_t)tid, &(siginfo_t){0}, WEXITED | WNOHANG | __WALL);
    }
    VECTOR_FREE(ctx, &tids);
}

tracee_state flm_check_tracee(int32_t tid, int32_t pid, int *signal)
{
    /* While a stop is not consumed, its signal is still delivered if we die. */
    siginfo_t info = {0};
    if (waitid(P_PID, (id_t)tid, &info, WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL) != 0)
        return TRACEE_HAS_NEW_ID;
    if (!info.si_pid) {
        /* A wait elsewhere in the host may have consumed the stop. */
        if (flm_trace(PTRACE_GETSIGINFO, tid, 0, (uintptr_t)&info) != 0)
            return TRACEE_RUNS;
        *signal = info.si_code >> 8 == PTRACE_EVENT_STOP ? 0 : info.si_signo;
        return TRACEE_STANDS;
    }
    if (info.si_code == CLD_TRAPPED || info.si_code == CLD_STOPPED) {
        bool is_event = info.si_status >> 8 != 0;
        *signal = is_event ? 0 : info.si_status;
        return TRACEE_STANDS;
    }
    bool is_own_child = tid == pid && flm_task_status(pid, tid).parent == getpid();
    if (!is_own_child) /* its parent hears of it only after us */
        waitid(P_PID, (id_t)tid, &info, WEXITED | WNOHANG | __WALL);
    return TRACEE_IS_GONE;
}

bool flm_release_tracee(int32_t tid, int signal)
{
    return flm_trace(PTRACE_DETACH, tid, 0, (uintptr_t)signal) == 0;
}

/* ---- Registers ---- */

#if defined(__x86_64__)

static void mend_system_call(int32_t tid, struct user_regs_struct *registers, snapshot *out)
{
    system_call call = {.number = (long)registers->orig_rax,
                        .arguments = {registers->rdi, registers->rsi, registers->rdx},
                        .result = (int64_t)registers->rax};
    out->is_in_kernel = true;
    out->is_in_wait = flm_is_waiting_call(&call);
    out->was_woken = flm_was_interrupted(&call);
    int64_t result = flm_undisturbed_result(tid, &call);
    if (result != call.result)
        flm_trace(PTRACE_POKEUSER, tid, offsetof(struct user_regs_struct, rax), (uintptr_t)result);
}

static bool read_registers(int32_t tid, snapshot *out, frame_start *start)
{
    struct user_regs_struct all;
    if (flm_trace(PTRACE_GETREGS, tid, 0, (uintptr_t)&all) != 0)
        return false;
    *start = (frame_start){all.rip, all.rsp, all.rbp, sizeof(uint64_t)};
    if (all.cs == CODE_SEGMENT_OF_32_BITS) {
        enum { CLOSE_OF_32_BITS = 6 };
        start->word = sizeof(uint32_t);
        out->is_in_kernel = (int32_t)all.orig_rax >= 0;
        if (out->is_in_kernel && (int32_t)all.rax == -EINTR && all.orig_rax != CLOSE_OF_32_BITS)
            flm_trace(PTRACE_POKEUSER, tid, offsetof(struct user_regs_struct, rax),
                      (uintptr_t)RESTART_UNLESS_HANDLED);
        return true;
    }
    const uint64_t in_dwarf_order[] = {all.rax, all.rdx, all.rcx, all.rbx, all.rsi, all.rdi,
                                       all.rbp, all.rsp, all.r8,  all.r9,  all.r10, all.r11,
                                       all.r12, all.r13, all.r14, all.r15};
    out->machine.arch = flm_own_architecture();
    memcpy(out->machine.registers, in_dwarf_order, sizeof in_dwarf_order);
    out->machine.known = (1U << COUNT_OF(in_dwarf_order)) - 1;
    if ((long)all.orig_rax >= 0)
        mend_system_call(tid, &all, out);
    return true;
}

#elif defined(__aarch64__)

/* By now the kernel has forgotten a system call's number and first argument, so none is mended. */
static bool read_registers(int32_t tid, snapshot *out, frame_start *start)
{
    enum { FRAME_POINTER = 29, STACK_POINTER = 31 };
    struct user_regs_struct all;
    struct iovec room = {&all, sizeof all};
    if (flm_trace(PTRACE_GETREGSET, tid, NT_PRSTATUS, (uintptr_t)&room) != 0 ||
        room.iov_len != sizeof all)
        return false;
    *start = (frame_start){all.pc, all.sp, all.regs[FRAME_POINTER], sizeof(uint64_t)};
    out->machine.arch = flm_own_architecture();
    memcpy(out->machine.registers, all.regs, sizeof all.regs);
    out->machine.registers[STACK_POINTER] = all.sp;
    out->machine.known = UINT32_MAX;
    return true;
}

#else

static bool read_registers(int32_t tid, snapshot *out, frame_start *start)
{
    (void)tid, (void)out, (void)start;
    return false;
}

#endif

/* ---- The stack ---- */

/* As the kernel's own chain does, this reaches past the copy, and to the other stacks of Go. */
void flm_follow_frame_pointers(int32_t tid, const frame_start *start, snapshot *out)
{
    enum { MOST_FURTHER_READS = 6, LOWEST_STACK = 1 << 16 };
    flame_str window = out->machine.stack;
    uint64_t window_start = start->sp;
    uint64_t pointer = start->fp;
    size_t link_bytes = 2 * start->word;
    int reads = 0;
    out->chain[0] = start->pc;
    out->depth = 1;
    while (out->depth < MOST_FRAME_POINTERS && pointer >= LOWEST_STACK &&
           pointer % start->word == 0) {
        if (window.len < link_bytes || pointer - window_start > window.len - link_bytes) {
            if (reads++ == MOST_FURTHER_READS)
                return;
            window_start = pointer;
            window.data = out->further;
            window.len = flm_read_memory(tid, pointer, out->further, sizeof out->further);
            if (window.len < link_bytes)
                return;
        }
        uint64_t link[2] = {0};
        memcpy(&link[0], window.data + (pointer - window_start), start->word);
        memcpy(&link[1], window.data + (pointer - window_start) + start->word, start->word);
        if (!link[1] || link[1] >= CHAIN_LOWEST_MARK || link[0] == pointer)
            return;
        out->chain[out->depth++] = link[1] & flm_own_architecture()->address_mask;
        pointer = link[0];
    }
}

void flm_copy_stack(int32_t tid, const frame_start *start, size_t stack_bytes, snapshot *out)
{
    size_t len = stack_bytes ? flm_read_memory(tid, start->sp, out->bytes, stack_bytes) : 0;
    out->machine.pc = start->pc;
    out->machine.stack = (flame_str){out->bytes, len};
    out->machine.stack_start = start->sp;
}

bool flm_take_snapshot(int32_t tid, size_t stack_bytes, bool has_one_stack, snapshot *out)
{
    frame_start start;
    memset(out, 0, offsetof(snapshot, bytes));
    if (!read_registers(tid, out, &start))
        return false;
    flm_copy_stack(tid, &start, stack_bytes, out);
    bool has_copied_all = out->machine.arch && out->machine.stack.len < stack_bytes;
    if (!has_one_stack || !has_copied_all)
        flm_follow_frame_pointers(tid, &start, out);
    return true;
}
