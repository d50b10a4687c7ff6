/* The threads and processes of a recording, as they start, change and end. */
#ifndef FLM_NATIVE_THREADS_H
#define FLM_NATIVE_THREADS_H

#include "process/compilers.h"
#include "process/space.h"

enum { TASK_NAME_SIZE = 64 };

/* An ended thread may still have a few records, so this many are kept before they are freed. */
enum { KEPT_ENDED_THREADS = 512 };

/* For assemble/account.c. Times are in nanoseconds. */
typedef struct process_account {
    uint64_t own, children; /* of the kernel's two sums, what is accounted for */
    uint64_t own_by_kernel, children_by_kernel; /* no more than the kernel had at the last drain */
    uint64_t own_by_source; /* its clock at the time of the drain, if the source knows; or 0 */
    uint32_t times_missing;
    bool has_ended_children;
    bool is_unsettled; /* a child has gone, and the record of that is yet to come */
    bool is_final, is_closed;
} process_account;

typedef struct process_state {
    int32_t pid;
    int32_t parent; /* or 0 if that is not recorded */
    bool was_asked_for, has_had_children;
    char source_file[SOURCE_FILE_SIZE]; /* if it is a compiler, or the child of one */
    process_account account;
    uint64_t probed_since;     /* when it came to be sampled by ptrace, or 0 */
    uint32_t offered_version;  /* of the space, when ptrace last heard of it */
    char name[TASK_NAME_SIZE]; /* that of its main thread; empty if unknown */
    address_space space;
    uint32_t thread_count; /* in the table, the ended ones included */
    uint32_t living_threads;
    const struct runtime *runtime; /* or NULL */
    void *runtime_state;
    uint32_t searched_version; /* of the space, when a runtime was last looked for */
} process_state;

typedef struct thread_state {
    int32_t tid;
    char name[TASK_NAME_SIZE]; /* empty if unknown */
    process_state *process;
    bool has_ended;
    struct thread_history *history; /* the assembler's; NULL until it needs one */
} thread_state;

typedef struct thread_table {
    const flame_context *ctx;
    void (*free_history)(const flame_context *ctx, struct thread_history *history);
    void (*forget_runtime)(process_state *process);

    VECTOR(thread_state *) threads;
    VECTOR(process_state *) processes;
    id_map by_tid, by_pid;
    thread_state *last_found;
    int32_t first_pid;
    int32_t ended[KEPT_ENDED_THREADS]; /* a ring of ids */
    uint64_t ended_count;

    address_space kernel;
    uint32_t last_space_version;
    uint32_t naming_epoch; /* goes up when a thread gets another name or process */
} thread_table;

void flm_threads_free(thread_table *self);

/* Finds or adds a thread. A `pid` of -1 is not known. */
flame_status flm_thread(thread_table *self, int32_t pid, int32_t tid, thread_state **out);

/* NULL if the table has none. */
thread_state *flm_known_thread(const thread_table *self, int32_t tid);
process_state *flm_known_process(const thread_table *self, int32_t pid);

void flm_name_thread(thread_table *self, thread_state *thread, flame_str name);

/* The same, but a main thread does not give this name to its process. */
void flm_rename_thread_alone(thread_table *self, thread_state *thread, flame_str name);

/* Forgets any earlier process of the same id. `parent` may be NULL. */
void flm_process_starts(thread_table *self, process_state *process, process_state *parent);

/* A new thread has its parent's name, and a new process may have a copy of its mappings. */
flame_status flm_thread_starts(thread_table *self, thread_state *thread, const thread_state *parent,
                               bool copies_mappings);

/* This may free other threads that have ended, and their processes. */
void flm_thread_ends(thread_table *self, thread_state *thread);

/* For a thread that turns out to be alive, as a main thread is after another thread's exec. */
void flm_thread_lives(thread_state *thread);

/* Call it after a change of mappings. */
void flm_space_changed(thread_table *self, address_space *space);

#endif
