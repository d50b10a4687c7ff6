#include "process/procfs.h"

#include "clock.h"
#include "primitives/words.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

typedef struct task_path {
    char text[96];
} task_path;

static task_path path_of(int32_t pid, int32_t tid, const char *name)
{
    task_path path;
    snprintf(path.text, sizeof path.text, "/proc/%" PRId32 "/task/%" PRId32 "/%s", pid, tid, name);
    return path;
}

flame_str flm_read_small_file(const char *path, char *text, size_t size)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = file < 0 ? 0 : read(file, text, size - 1);
    if (file >= 0)
        close(file);
    size_t len = got > 0 ? (size_t)got : 0;
    text[len] = '\0';
    return (flame_str){text, len};
}

flame_str flm_read_task_file(int32_t pid, int32_t tid, const char *name, char *text, size_t size)
{
    return flm_read_small_file(path_of(pid, tid, name).text, text, size);
}

flame_status flm_list_threads(const flame_context *ctx, int32_t pid, id_list *out)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%" PRId32 "/task", pid);
    DIR *tasks = opendir(path);
    if (!tasks)
        return FLAME_OK;
    flame_status status = FLAME_OK;
    while (status == FLAME_OK) {
        /* NOLINTNEXTLINE(concurrency-mt-unsafe): the stream is ours alone */
        const struct dirent *entry = readdir(tasks);
        if (!entry)
            break;
        if (flm_is_digit(entry->d_name[0]))
            status = VECTOR_PUSH(ctx, out, (int32_t)strtol(entry->d_name, NULL, 10));
    }
    closedir(tasks);
    return status;
}

flame_status flm_list_children(const flame_context *ctx, int32_t pid, int32_t tid, id_list *out)
{
    FILE *file = fopen(path_of(pid, tid, "children").text, "re");
    if (!file)
        return FLAME_OK;
    flame_status status = FLAME_OK;
    char word[16];
    while (status == FLAME_OK && fscanf(file, "%15s", word) == 1)
        status = VECTOR_PUSH(ctx, out, (int32_t)strtol(word, NULL, 10));
    fclose(file);
    return status;
}

/* "4711 (a name) S 4700 ..." */
task_status flm_task_status(int32_t pid, int32_t tid)
{
    enum {
        STATE = 3,
        PARENT = 4,
        SYSTEM = 15,
        CHILDREN_USER = 16,
        CHILDREN_SYSTEM = 17,
        THREADS = 20,
        STARTED = 22,
        MAPPED_BYTES = 23,
        START_STACK = 28,
        CPU = 39
    };
    char text[1024];
    task_status status = {0};
    flame_str line = flm_read_task_file(pid, tid, "stat", text, sizeof text);
    size_t open = flm_str_find(line, "(");
    size_t close = flm_str_find_last(line, ')');
    if (open == NOT_FOUND || close == NOT_FOUND || close < open)
        return status;
    memcpy(status.name, text + open + 1, flm_min_size(close - open - 1, sizeof status.name - 1));

    flame_str rest = flm_str_from(line, close + 1);
    status.state = flm_first_word(&rest).data[0];
    uint64_t fields[CPU + 1] = {0};
    for (int i = STATE + 1; i <= CPU; i++)
        fields[i] = strtoull(flm_first_word(&rest).data, NULL, 10);
    uint64_t tick = NANOSECONDS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
    status.parent = (int32_t)fields[PARENT];
    status.system_cpu = fields[SYSTEM] * tick;
    status.children_cpu = (fields[CHILDREN_USER] + fields[CHILDREN_SYSTEM]) * tick;
    status.started = fields[STARTED] * tick;
    status.threads = (uint32_t)fields[THREADS];
    status.mapped_bytes = fields[MAPPED_BYTES];
    status.start_stack = fields[START_STACK];
    status.cpu = (uint32_t)fields[CPU];
    return status;
}

bool flm_process_cpu(int32_t pid, uint64_t *nanoseconds)
{
    clockid_t clock;
    struct timespec used;
    if (pid <= 0 || clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) != 0)
        return false;
    *nanoseconds = (uint64_t)used.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)used.tv_nsec;
    return true;
}

size_t flm_read_memory(int32_t tid, uint64_t address, void *out, size_t len)
{
    struct iovec ours = {out, len};
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    struct iovec theirs = {(void *)(uintptr_t)address, len};
    ssize_t got = process_vm_readv(tid, &ours, 1, &theirs, 1, 0);
    return got > 0 ? (size_t)got : 0;
}
