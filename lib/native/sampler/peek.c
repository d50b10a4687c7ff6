/*
 * The stack of a thread that is waiting right now.
 *
 * /proc gives its stack pointer and instruction, and whoever may read that may read its memory.
 * That serves for a wait that began before sampling did, and where the kernel gives no stack at a
 * switch.
 */
#include "clock.h"
#include "common/words.h"
#include "sampler/sampler.h"

#include <inttypes.h>
#include <sys/uio.h>

enum { COPIED_BYTES = 64 * 1024, PAGE_BYTES = 4096 };

flame_str flm_read_task_file(int32_t pid, int32_t tid, const char *name, char *text, size_t size)
{
    char path[96];
    snprintf(path, sizeof path, "/proc/%" PRId32 "/task/%" PRId32 "/%s", pid, tid, name);
    FILE *file = flm_open_regular(path);
    size_t len = file ? fread(text, 1, size - 1, file) : 0;
    if (file)
        fclose(file);
    text[len] = '\0';
    return (flame_str){text, len};
}

static uint64_t take_last_number(flame_str *line)
{
    flame_str word = flm_str_last_word(line);
    *line = flm_str_trim_right(*line);
    return flm_take_prefix(&word, "0x") ? flm_hex_value(word) : 0;
}

/* Page by page, since a read that fails within one piece gives none of it. */
static size_t copy_stack(int32_t tid, uint64_t start, char *copy)
{
    struct iovec pages[COPIED_BYTES / PAGE_BYTES], whole = {copy, COPIED_BYTES};
    for (size_t i = 0; i < COUNT_OF(pages); i++) {
        pages[i].iov_base = (void *)(uintptr_t)start; /* NOLINT(performance-no-int-to-ptr) */
        pages[i].iov_len = PAGE_BYTES - (size_t)(start % PAGE_BYTES);
        start += pages[i].iov_len;
    }
    ssize_t got = process_vm_readv(tid, &whole, 1, pages, COUNT_OF(pages), 0);
    return got > 0 ? (size_t)got : 0;
}

static flame_status look_at(flame_sampler *self, const architecture *arch, thread_state *thread,
                            char *copy)
{
    session *replay = &self->session;
    char text[256];
    flame_str line = flm_read_task_file(thread->pid, thread->tid, "syscall", text, sizeof text);
    flm_take_suffix(&line, "\n");
    machine_state state = {.arch = arch, .pc = take_last_number(&line), .known = 1U << arch->sp};
    state.registers[arch->sp] = state.stack_start = take_last_number(&line);
    if (!state.pc)
        return FLAME_OK;
    state.stack = (flame_str){copy, copy_stack(thread->tid, state.stack_start, copy)};
    step_result outcome;
    replay->stack.count = 0;
    TRY(flm_append_unwound(replay, thread, &state, &outcome));
    if (outcome == STEP_LACKS_REGISTER && replay->stack.count < 2)
        return FLAME_OK;
    /* If the wait turns out to have ended before now, this was the stack of another. */
    return flm_keep_stack(replay, thread, flm_nanoseconds(CLOCK_MONOTONIC));
}

flame_status flm_sampler_look_at_waits(flame_sampler *self)
{
    session *replay = &self->session;
    const architecture *arch = flm_architecture(replay->events.events.items->attr.sample_regs_user);
    if (!arch || !replay->weighs_waits)
        return FLAME_OK;
    char *copy = flm_alloc(self->queue.ctx, COPIED_BYTES, 1);
    flame_status status = copy ? FLAME_OK : FLAME_ERR_MEMORY;
    for (size_t i = 0; status == FLAME_OK && i < replay->threads.count; i++) {
        thread_state *thread = replay->threads.items[i];
        if (thread->out_since && !thread->waits_there_at)
            status = look_at(self, arch, thread, copy);
    }
    flm_free(self->queue.ctx, copy, COPIED_BYTES, 1);
    return status;
}
