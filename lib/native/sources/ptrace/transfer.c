#include "sources/ptrace/transfer.h"

#include "process/procfs.h"
#include "sources/ptrace/tracee.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/user.h>

#if defined(__x86_64__)

enum { AT_SYSTEM_CALL = SIGTRAP | 0x80, CALL_INSTRUCTION_BYTES = 2 };

static bool is_in_mask(const char *status, const char *key, int signal)
{
    const char *line = strstr(status, key);
    return line && (strtoull(line + strlen(key), NULL, 16) >> (signal - 1) & 1);
}

/* Only a traced thread is woken by such a signal. */
static bool is_ignored(int32_t tid, int signal)
{
    char status[4096];
    flm_read_task_file(tid, tid, "status", status, sizeof status);
    bool by_default =
        signal == SIGCHLD || signal == SIGURG || signal == SIGWINCH || signal == SIGCONT;
    return is_in_mask(status, "\nSigIgn:", signal) ||
           (by_default && !is_in_mask(status, "\nSigCgt:", signal));
}

static bool is_under_job_control(int32_t tid)
{
    siginfo_t info;
    return flm_trace(PTRACE_GETSIGINFO, tid, 0, (uintptr_t)&info) != 0 ||
           (info.si_code >> 8 == PTRACE_EVENT_STOP && info.si_signo != SIGTRAP);
}

static void set_arguments(struct user_regs_struct *registers, const uint64_t *arguments)
{
    registers->rdi = arguments[0];
    registers->rsi = arguments[1];
    registers->rdx = arguments[2];
    registers->r10 = arguments[3];
    registers->r8 = arguments[4];
    registers->r9 = arguments[5];
}

bool flm_resume_transfer(int32_t tid, cut_transfer *self, int signal)
{
    struct user_regs_struct all;
    system_call rest;
    bool is_over = self->is_over;
    *self = (cut_transfer){0};
    if (is_over || flm_trace(PTRACE_GETREGS, tid, 0, (uintptr_t)&all) != 0 ||
        all.cs == CODE_SEGMENT_OF_32_BITS)
        return false;
    self->call = (system_call){
        (long)all.orig_rax, {all.rdi, all.rsi, all.rdx, all.r10, all.r8, all.r9}, (int64_t)all.rax};
    self->returns_to = all.rip;
    if (!flm_rest_of_transfer(tid, &self->call, &rest) || is_under_job_control(tid) ||
        (signal && !is_ignored(tid, signal)))
        return false;
    set_arguments(&all, rest.arguments);
    all.rax = (uint64_t)rest.number;
    all.orig_rax = UINT64_MAX; /* so that the kernel restarts nothing itself */
    all.rip -= CALL_INSTRUCTION_BYTES;
    flm_trace(PTRACE_SETOPTIONS, tid, 0, PTRACE_O_TRACESYSGOOD);
    self->is_open = flm_trace(PTRACE_SETREGS, tid, 0, (uintptr_t)&all) == 0 &&
                    flm_trace(PTRACE_SYSCALL, tid, 0, 0) == 0;
    return self->is_open;
}

bool flm_pause_transfer(int32_t tid, cut_transfer *self, int *signal)
{
    siginfo_t info;
    struct user_regs_struct all;
    if (flm_trace(PTRACE_GETSIGINFO, tid, 0, (uintptr_t)&info) != 0 ||
        flm_trace(PTRACE_GETREGS, tid, 0, (uintptr_t)&all) != 0)
        return false; /* it was killed meanwhile */
    if (info.si_code == AT_SYSTEM_CALL && !self->is_inside) {
        self->is_inside = true;
        flm_trace(PTRACE_SYSCALL, tid, 0, 0);
        return false;
    }
    if (self->is_inside) {
        system_call rest = {.result = (int64_t)all.rax};
        self->call.result += rest.result > 0 ? rest.result : 0;
        self->is_over = rest.result <= 0 && !flm_was_interrupted(&rest);
        *signal = 0;
    }
    set_arguments(&all, self->call.arguments);
    all.rax = (uint64_t)self->call.result;
    all.orig_rax = (uint64_t)self->call.number;
    all.rip = self->returns_to;
    flm_trace(PTRACE_SETREGS, tid, 0, (uintptr_t)&all);
    self->is_open = false;
    return true;
}

#else

/* On aarch64 the kernel has by now forgotten which descriptor the call was for. */
bool flm_resume_transfer(int32_t tid, cut_transfer *self, int signal)
{
    (void)tid, (void)self, (void)signal;
    return false;
}

bool flm_pause_transfer(int32_t tid, cut_transfer *self, int *signal)
{
    (void)tid, (void)self, (void)signal;
    return true;
}

#endif
