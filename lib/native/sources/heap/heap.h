/* The source that samples allocations, through the library in lib/preload. */
#ifndef FLM_NATIVE_HEAP_H
#define FLM_NATIVE_HEAP_H

#include "sources/heap/ledger.h"
#include "sources/heap/ring.h"
#include "sources/source.h"

typedef struct recorded_process {
    int32_t pid;
    char name[HEAP_NAME_SIZE]; /* as it was last known to be recorded by; or empty */
    block_set blocks;

    /* An id in the ring may be anything, as one from another namespace is. Only a process that
     * /proc shows to be ours is waited for, read or ended. */
    bool is_ours;
    bool is_dead;
    char unseen_name[HEAP_NAME_SIZE]; /* of the program that it runs without our library */

    const runtime *runtime;
    void *reader;
    uint32_t searched_version; /* of its space, when an interpreter was last looked for */
    uint64_t maps_read_at;
} recorded_process;

typedef struct heap_source {
    assembler *to;
    heap_ring *ring;
    int ring_file, always_due;
    uint64_t ring_inode;
    int library_file; /* or -1 */

    uint32_t read_to;
    uint64_t time; /* of the last record */
    bool is_damaged;
    char body[HEAP_LONGEST_BODY]; /* a copy, which the program cannot change */

    VECTOR(recorded_process) processes;
    id_map by_pid;
    bool has_first;
    heap_ledger ledger;

    uint64_t lost_allocations, lost_frees, late_stacks;
    struct {
        char name[HEAP_NAME_SIZE];
        int64_t resident; /* bytes of its own */
    } largest;            /* of the processes */
} heap_source;

/* ---- records.c ---- */

/* Takes what the ring holds, up to the first record that is later than `until`. */
flame_status flm_heap_read_ring(heap_source *self, uint64_t until);

/* ---- stacks.c ---- */

/* Gives a process the mappings that it has listed. */
flame_status flm_heap_map(heap_source *self, int32_t pid, flame_str lines);

/* Copies an interpreter's frames from a thread that waits for that. */
flame_status flm_heap_capture(heap_source *self, recorded_process *process, int32_t tid,
                              raw_stack *stack, flame_str *thread_name);

/* Puts a sample's frames in `to->frames`, without those of the allocator. */
flame_status flm_heap_place(heap_source *self, recorded_process *process, const raw_sample *sample,
                            flame_labels_id *labels);

/* ---- processes.c ---- */

/* Finds or adds one, which lasts until the next is added. FLAME_ERR_LIMIT for too many. */
flame_status flm_heap_process(heap_source *self, int32_t pid, recorded_process **out);

/* Looks it up in /proc, unless it is known to be. */
bool flm_heap_is_ours(heap_source *self, recorded_process *process);

flame_status flm_heap_note_exit(heap_source *self, recorded_process *process);

/* Ends the program that a process has run: by an exec, or for good. */
flame_status flm_heap_close_program(heap_source *self, recorded_process *process, bool has_leaked);

bool flm_heap_has_died(int32_t pid);

/* Sets `is_dead`. Read the ring between this and the next, as their last records may be in it. */
flame_status flm_heap_look_at_processes(heap_source *self);
flame_status flm_heap_bury(heap_source *self, bool buries_all);

/* Leaves as living in the assembler's table only the main threads of our processes. */
flame_status flm_heap_vet_threads(heap_source *self, size_t *living);

void flm_heap_free_processes(heap_source *self);

/* ---- unseen.c ---- */

/* These leave remarks on memory that does not come through the preloaded library. */
void flm_heap_note_unrecorded(heap_source *self, const char *name);
void flm_heap_note_own_malloc(heap_source *self, const char *name);
flame_status flm_heap_note_own_heap(heap_source *self, const char *name, code_module *module,
                                    bool is_program);
void flm_heap_weigh_process(heap_source *self, const recorded_process *process);
void flm_heap_remarks(const void *source, remark_list *out);

#endif
