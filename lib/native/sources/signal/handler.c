#include "sources/signal/handler.h"

#include "sources/signal/clocks.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

/* Enough for a watcher that is some rounds late. Only the pages that are used take memory. */
enum { LEAST_SLOTS = 32, SLOTS_PER_PROCESSOR = 8 };

/* A signal belongs to the whole process, and may arrive while its sampler is being freed. */
static struct signal_owner {
    _Atomic(signal_handler *) handler;
    atomic_uint visitors;
    atomic_bool is_claimed;
} owners[NSIG];

/* ---- In the handler ---- */

static frame_start read_registers(const mcontext_t *context, machine_state *out)
{
    *out = (machine_state){.arch = flm_own_architecture()};
#if defined(__x86_64__)
    static const uint8_t in_dwarf_order[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                             REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                             REG_R12, REG_R13, REG_R14, REG_R15};
    for (size_t i = 0; i < COUNT_OF(in_dwarf_order); i++)
        out->registers[i] = (uint64_t)context->gregs[in_dwarf_order[i]];
    out->known = (1U << COUNT_OF(in_dwarf_order)) - 1;
    out->pc = (uint64_t)context->gregs[REG_RIP];
#elif defined(__aarch64__)
    memcpy(out->registers, context->regs, sizeof context->regs);
    out->registers[out->arch->sp] = context->sp;
    out->known = UINT32_MAX;
    out->pc = context->pc;
#else
    (void)context;
#endif
    return (frame_start){out->pc, out->registers[out->arch->sp], out->registers[out->arch->fp],
                         sizeof(uint64_t)};
}

static void copy_stack(const signal_handler *self, const ucontext_t *context, slot_content *out)
{
    frame_start start = read_registers(&context->uc_mcontext, &out->stack.machine);
    /* The C library keeps its record of a thread just above that thread's stack. */
    size_t used = (size_t)((uintptr_t)pthread_self() - start.sp);
    flm_copy_stack(out->tid, &start, flm_min_size(used, self->stack_bytes), &out->stack);
    out->stack.depth = 0;
    if (out->stack.machine.stack.len == self->stack_bytes)
        flm_follow_frame_pointers(out->tid, &start, &out->stack);
}

static uint64_t in_nanoseconds(struct timeval time)
{
    return (uint64_t)time.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)time.tv_usec * 1000;
}

static void fill(const signal_handler *self, sample_slot *slot, const siginfo_t *info,
                 const ucontext_t *context)
{
    slot_content *out = slot->content;
    out->tid = info->si_value.sival_int;
    out->cpu = (uint32_t)sched_getcpu();
    out->time = flm_nanoseconds(CLOCK_MONOTONIC);
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    out->cpu_time = in_nanoseconds(usage.ru_utime) + in_nanoseconds(usage.ru_stime);
    out->sleeps = usage.ru_nvcsw;
    out->periods = 1 + (uint64_t)info->si_overrun;
    prctl(PR_GET_NAME, out->name);
    flm_board_read_own(&self->labels, &out->labels);
    copy_stack(self, context, out);
    out->has_frames = slot->runtime && slot->runtime->reader->copy(slot->reader, out->tid,
                                                                   &out->stack.machine) == FLAME_OK;
}

/* The lowest slots are used most, and stay in the caches. If none is free, the thread's next
 * samples make up for this one. */
static void take_sample(signal_handler *self, const siginfo_t *info, const ucontext_t *context)
{
    for (size_t i = 0; i < self->slot_count; i++) {
        sample_slot *slot = &self->slots[i];
        int vacant = SLOT_FREE;
        if (atomic_compare_exchange_strong(&slot->state, &vacant, SLOT_TAKEN)) {
            fill(self, slot, info, context);
            slot->state = SLOT_FULL;
            return;
        }
    }
}

static void on_signal(int signal, siginfo_t *info, void *context)
{
    int saved_errno = errno;
    struct signal_owner *owner = &owners[signal];
    owner->visitors++;
    signal_handler *self = owner->handler;
    if (self && !self->is_stopped && info->si_code == SI_TIMER)
        take_sample(self, info, context);
    owner->visitors--;
    errno = saved_errno;
}

/* ---- The signal ---- */

static bool has_handler(int signal, void (*wanted)(void))
{
    struct sigaction action;
    return sigaction(signal, NULL, &action) == 0 && (void (*)(void))action.sa_handler == wanted;
}

static bool try_signal(signal_handler *self, int signal)
{
    struct signal_owner *owner = &owners[signal];
    if (atomic_exchange(&owner->is_claimed, true))
        return false;
    /* No handler of the host's may interrupt ours, as it might never return. Go needs SA_ONSTACK.
     */
    struct sigaction action = {.sa_sigaction = on_signal,
                               .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    sigfillset(&action.sa_mask);
    if (!has_handler(signal, (void (*)(void))SIG_DFL) || sigaction(signal, &action, NULL) != 0) {
        owner->is_claimed = false;
        return false;
    }
    self->signal = signal;
    owner->handler = self;
    return true;
}

bool flm_handler_install(signal_handler *self)
{
    for (int signal = SIGRTMAX; signal >= SIGRTMIN; signal--) {
        if (try_signal(self, signal))
            return true;
    }
    return false;
}

void flm_handler_remove(signal_handler *self, bool is_forked)
{
    enum { NAP = 20 * 1000 };
    if (!self->signal)
        return;
    struct signal_owner *owner = &owners[self->signal];
    owner->handler = NULL;
    if (is_forked)
        owner->visitors = 0;
    while (owner->visitors)
        nanosleep(&(struct timespec){.tv_nsec = NAP}, NULL);
    if (has_handler(self->signal, (void (*)(void))on_signal)) {
        /* Ignoring it discards any that a thread has blocked, and would otherwise die of. */
        sigaction(self->signal, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
        sigaction(self->signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    }
    owner->is_claimed = false;
    self->signal = 0;
}

/* ---- Slots ---- */

flame_status flm_handler_init(signal_handler *self)
{
    TRY(flm_board_init(&self->labels, self->ctx));
    size_t count = LEAST_SLOTS + SLOTS_PER_PROCESSOR * (size_t)sysconf(_SC_NPROCESSORS_ONLN);
    self->slots = flm_alloc_zeroed(self->ctx, count, sizeof *self->slots);
    if (!self->slots)
        return FLAME_ERR_MEMORY;
    self->slot_count = count;
    for (size_t i = 0; i < count; i++) {
        self->slots[i].content = flm_alloc(self->ctx, 1, sizeof(slot_content));
        if (!self->slots[i].content)
            return FLAME_ERR_MEMORY;
    }
    return FLAME_OK;
}

flame_status flm_slot_learn(sample_slot *slot, const runtime *language, const void *model)
{
    if (slot->runtime || !language)
        return FLAME_OK;
    if (!slot->reader_ctx)
        TRY(flame_context_new(flm_pool_alloc, &slot->pool, &slot->reader_ctx));
    TRY(language->reader->open_like(slot->reader_ctx, model, &slot->reader));
    slot->runtime = language;
    return FLAME_OK;
}

void flm_handler_free(signal_handler *self)
{
    for (size_t i = 0; i < self->slot_count; i++) {
        sample_slot *slot = &self->slots[i];
        /* After a fork, a slot that was in use may have been left half changed. */
        if (slot->runtime && slot->state == SLOT_FREE)
            slot->runtime->reader->close(slot->reader);
        if (slot->state == SLOT_FREE)
            flame_context_free(slot->reader_ctx);
        flm_pool_free(&slot->pool);
        flm_free(self->ctx, slot->content, 1, sizeof *slot->content);
    }
    flm_free(self->ctx, self->slots, self->slot_count, sizeof *self->slots);
    flm_board_free(&self->labels);
}
