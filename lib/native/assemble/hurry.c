/*
 * Keeping up with a runtime whose names are read from its memory, which ends with its process.
 *
 * Reading the symbols of the kernel and libc takes longer than many programs live. So that is put
 * off while a recording is too young to tell what it runs, and for the first seconds of such a
 * runtime.
 */
#include "assemble/assembler.h"
#include "clock.h"

/* A recording is young by the program's CPU time, which a busy machine stretches. */
enum { YOUNG_CPU_MS = 100, YOUNG_MS = 2000, RESTED_MS = 150 };

enum { LONGEST_POSTPONEMENT_MS = 10000 };

static bool is_within(const assembler *self, uint64_t since, uint64_t milliseconds)
{
    return since && flm_now(self) < since + milliseconds * NANOSECONDS_PER_MILLISECOND;
}

flame_status flm_allow_late_names(assembler *self, bool is_before_launch)
{
    /* The kernel's frames tell the kind of a wait, so they cannot be put off, and come first. */
    if (is_before_launch && self->weighs_waits && self->follows_switches &&
        !self->account.hides_kernel && self->modules.opens_files &&
        !self->modules.kernel.table.is_loaded)
        TRY(flm_load_kernel_symbols(&self->modules));
    self->hurry.allowed_at = flm_now(self);
    self->names.awaits_jit_names = true;
    self->names.needs_kernel_names = self->weighs_waits;
    return FLAME_OK;
}

static bool is_young(const assembler *self)
{
    return self->account.sampled < (uint64_t)YOUNG_CPU_MS * NANOSECONDS_PER_MILLISECOND &&
           is_within(self, self->hurry.allowed_at, YOUNG_MS);
}

static bool reads_memory(const assembler *self)
{
    for (size_t i = 0; i < self->threads.processes.count; i++) {
        const process_state *process = self->threads.processes.items[i];
        if (process->living_threads && process->runtime && process->runtime->step)
            return true;
    }
    return false;
}

bool flm_is_hurried(const assembler *self)
{
    return is_young(self) || reads_memory(self);
}

/* While the program rests, loading takes no processor from it. */
static bool has_rested(assembler *self)
{
    if (self->hurry.ran != self->account.sampled) {
        self->hurry.ran = self->account.sampled;
        self->hurry.ran_at = flm_now(self);
    }
    return self->hurry.ran && !is_within(self, self->hurry.ran_at, RESTED_MS);
}

void flm_plan_drain(assembler *self)
{
    if (!self->hurry.allowed_at)
        return;
    if (!self->hurry.needed_at && reads_memory(self))
        self->hurry.needed_at = flm_now(self);
    bool is_starting = is_young(self) && !has_rested(self);
    self->names.postpones_loading =
        is_starting || is_within(self, self->hurry.needed_at, LONGEST_POSTPONEMENT_MS);
}
