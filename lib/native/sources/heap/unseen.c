/* Telling of what a heap profile lacks. */
#include "primitives/words.h"
#include "process/procfs.h"
#include "sources/heap/heap.h"

#include <inttypes.h>
#include <stdlib.h>

/* A process is worth a remark once it has this much more memory than we see, and this many times.
 */
enum { LEAST_UNSEEN_BYTES = 64 << 20, LEAST_UNSEEN_TIMES = 3 };

#define USE_FAULTS "`event=page-faults` shows where memory is first touched"
#define USE_PPROF "for Go's heap, give flame a profile from runtime/pprof"

/* Each kind is told once, so that a build with many such programs leaves room for other remarks. */
static void note(heap_source *self, const char *name, const char *fact)
{
    flame_error text;
    for (size_t i = 0; i < self->to->notes.count; i++) {
        if (strstr(self->to->notes.items[i].message, fact))
            return;
    }
    flm_errorf(&text, FLAME_OK, "the heap of %s cannot be seen: %s", name, fact);
    flm_note_once(self->to, text.message);
}

void flm_heap_note_unrecorded(heap_source *self, const char *name)
{
    note(self, name,
         "it is static, set-uid or run without LD_PRELOAD. Link it dynamically; or " USE_FAULTS
         "; " USE_PPROF);
}

void flm_heap_note_own_malloc(heap_source *self, const char *name)
{
    note(self, name, "its binary has its own malloc. Link that dynamically; or " USE_FAULTS);
}

flame_status flm_heap_note_own_heap(heap_source *self, const char *name, code_module *module,
                                    bool is_program)
{
    if (flm_str_is(flm_base_name(flm_str(module->path)), "libjvm.so"))
        note(self, name,
             "only the JVM's native memory is here. For Java's objects, record with "
             "-XX:StartFlightRecording, and give flame the .jfr file");
    if (!is_program || module->kind != MODULE_FILE)
        return FLAME_OK;
    TRY(flm_module_open(&self->to->modules, module));
    if (module->image && flm_has_section(module->image, ".go.buildinfo"))
        note(self, name, "only what its C code allocates is here; " USE_PPROF);
    return FLAME_OK;
}

void flm_heap_weigh_process(heap_source *self, const recorded_process *process)
{
    char text[256];
    if (*process->unseen_name || !*process->name || process->blocks.has_exited)
        return;
    /* "SIZE RESIDENT SHARED ...", in pages */
    flame_str line = flm_read_task_file(process->pid, process->pid, "statm", text, sizeof text);
    flm_first_word(&line);
    int64_t pages = strtoll(flm_first_word(&line).data, NULL, 10);
    pages -= strtoll(flm_first_word(&line).data, NULL, 10);
    if (pages * getpagesize() <= self->largest.resident)
        return;
    self->largest.resident = pages * getpagesize();
    memcpy(self->largest.name, process->name, sizeof self->largest.name);
}

void flm_heap_remarks(const void *source, remark_list *out)
{
    const heap_source *self = source;
    int64_t resident = self->largest.resident;
    int64_t peak = self->ledger.peak;
    if (self->is_damaged)
        flm_errorf(flm_next_remark(out), FLAME_OK,
                   "the program overwrote the memory that it shares with the recorder, so the "
                   "profile ends early");
    if (self->lost_allocations || self->lost_frees)
        flm_errorf(flm_next_remark(out), FLAME_OK,
                   "%" PRIu64 " allocations and %" PRIu64 " sampled frees were lost, as the "
                   "recorder stood still or was full; peak and live are not to be trusted",
                   self->lost_allocations, self->lost_frees);
    if (self->late_stacks)
        flm_errorf(flm_next_remark(out), FLAME_OK,
                   "%" PRIu64 " samples lack Python's frames, as the recorder stood still",
                   self->late_stacks);
    if (resident - peak >= LEAST_UNSEEN_BYTES && resident / LEAST_UNSEEN_TIMES >= peak)
        flm_errorf(flm_next_remark(out), FLAME_OK,
                   "%s took %" PRId64 " MB, but malloc had at most %" PRId64 " MB; the rest is "
                   "from mmap or another allocator, such as Python's for small objects (set "
                   "PYTHONMALLOC=malloc); " USE_FAULTS,
                   self->largest.name, resident / 1000000, peak / 1000000);
}
