/* What /proc and the kernel tell of a live process. Whatever cannot be read is empty or 0. */
#ifndef FLM_NATIVE_PROCFS_H
#define FLM_NATIVE_PROCFS_H

#include "primitives/memory.h"
#include "primitives/str.h"

typedef VECTOR(int32_t) id_list;

/* Reads the start of a file, and ends it with a NUL. */
flame_str flm_read_small_file(const char *path, char *text, size_t size);

/* The same for a file below /proc/PID/task/TID. */
flame_str flm_read_task_file(int32_t pid, int32_t tid, const char *name, char *text, size_t size);

/* These append. */
flame_status flm_list_threads(const flame_context *ctx, int32_t pid, id_list *out);
flame_status flm_list_children(const flame_context *ctx, int32_t pid, int32_t tid, id_list *out);

typedef struct task_status {
    char name[64];
    char state; /* as ps shows it; 0 if the thread is gone */
    int32_t parent;
    uint32_t threads, cpu;
    uint64_t mapped_bytes, start_stack;
    uint64_t started;      /* in nanoseconds since boot */
    uint64_t system_cpu;   /* nanoseconds in the kernel, as its ticks have found */
    uint64_t children_cpu; /* nanoseconds, of those that its process has waited for */
} task_status;

task_status flm_task_status(int32_t pid, int32_t tid);

static inline bool flm_is_dead(const task_status *status)
{
    return status->state == 0 || status->state == 'Z' || status->state == 'X';
}

/* The CPU time of all the threads that a process has had. False once it has been waited for. */
bool flm_process_cpu(int32_t pid, uint64_t *nanoseconds);

/* Copies another process's memory, up to the first page that is not there. Returns how much. */
size_t flm_read_memory(int32_t tid, uint64_t address, void *out, size_t len);

#endif
