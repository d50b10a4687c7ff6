#include "process/sleeper.h"

#include "primitives/words.h"
#include "process/procfs.h"

#include <stdlib.h>
#include <sys/syscall.h>

const architecture *flm_own_architecture(void)
{
    return flm_architecture(SAMPLED_REGISTERS);
}

static uint64_t take_last_number(flame_str *line)
{
    flame_str word = flm_str_last_word(line);
    *line = flm_str_trim_right(*line);
    return flm_take_prefix(&word, "0x") ? flm_hex_value(word) : 0;
}

/* The parent of a vfork has the same state as a thread that waits for a disk. */
static bool starts_a_process(long call)
{
    enum { CLONE3_CALL = 435 };
#ifdef SYS_vfork
    if (call == SYS_vfork)
        return true;
#endif
    return call == SYS_clone || call == CLONE3_CALL;
}

/* "NUMBER ARGUMENTS... STACK-POINTER INSTRUCTION", or "running". */
bool flm_look_at_sleeper(int32_t pid, int32_t tid, size_t stack_bytes, sleeper *out)
{
    char text[256];
    const architecture *arch = flm_own_architecture();
    flame_str line = flm_read_task_file(pid, tid, "syscall", text, sizeof text);
    flm_take_suffix(&line, "\n");
    uint64_t pc = take_last_number(&line);
    uint64_t sp = take_last_number(&line);
    if (!pc || !arch)
        return false;
    size_t len = flm_read_memory(tid, sp, out->bytes, flm_min_size(stack_bytes, sizeof out->bytes));
    out->machine = (machine_state){.arch = arch,
                                   .pc = pc,
                                   .known = 1U << arch->sp,
                                   .stack = {out->bytes, len},
                                   .stack_start = sp};
    out->machine.registers[arch->sp] = sp;
    out->waits_for_disk =
        flm_task_status(pid, tid).state == 'D' && !starts_a_process(strtol(text, NULL, 10));
    return true;
}

/* "[<0>] do_nanosleep+0x6a/0x150" */
size_t flm_kernel_frames(int32_t pid, int32_t tid, sleeper *seen,
                         captured_frame out[MOST_KERNEL_FRAMES])
{
    flame_str text =
        flm_read_task_file(pid, tid, "stack", seen->kernel_text, sizeof seen->kernel_text);
    size_t count = 0;
    for (flame_str line; count < MOST_KERNEL_FRAMES && flm_str_split(&text, '\n', &line);) {
        flm_first_word(&line);
        flame_str function = flm_first_word(&line);
        size_t offset = flm_str_find(function, "+");
        if (offset != NOT_FOUND)
            out[count++] = (captured_frame){.name = flm_str_prefix(function, offset),
                                            .module = STR(KERNEL_NAME),
                                            .kind = FLAME_KIND_KERNEL};
    }
    return count;
}
