/* Setting up the ring, and serving it. */
#include "clock.h"
#include "process/sleeper.h"
#include "run/environment.h"
#include "sources/heap/heap.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define LIBRARY_NAME HEAP_LIBRARY_STEM ".so.1"

/* Writers call by a futex, which cannot be polled. So a drain is always due, and itself sleeps
 * for this long; or briefly, when the program is about to end. */
enum { SERVE_TIME = 50 * NANOSECONDS_PER_MILLISECOND, BRIEF_TIME = NANOSECONDS_PER_MILLISECOND };

/* How long the child of a fork may take to tell of itself. A fork that failed looks the same. */
enum { FORK_PATIENCE_MS = 200 };

#define MOST_LOST (UINT64_C(1) << 60)

/* ---- Starting ---- */

static flame_status fail(flame_error *err, const char *what)
{
    int code = errno;
    flm_errorf(err, FLAME_ERR_IO, "cannot %s: %s", what,
               strerror(code)); /* NOLINT(concurrency-mt-unsafe): not for a known code */
    err->os_error = code;
    return FLAME_ERR_IO;
}

/* It is sealed, so that no program can make our reads fault. */
static flame_status make_ring(heap_source *self, flame_error *err)
{
    struct stat info;
    self->ring_file = memfd_create(HEAP_RING_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    self->always_due = eventfd(1, EFD_CLOEXEC);
    if (self->ring_file < 0 || self->always_due < 0 ||
        ftruncate(self->ring_file, sizeof(heap_ring)) != 0 ||
        fcntl(self->ring_file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0 ||
        fstat(self->ring_file, &info) != 0)
        return fail(err, "make memory to share with the program");
    heap_ring *ring =
        mmap(NULL, sizeof *ring, PROT_READ | PROT_WRITE, MAP_SHARED, self->ring_file, 0);
    if (ring == MAP_FAILED)
        return fail(err, "map memory to share with the program");
    self->ring = ring;
    self->ring_inode = info.st_ino;

    pthread_mutexattr_t shared;
    pthread_mutexattr_init(&shared);
    pthread_mutexattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&shared, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&ring->turn, &shared);
    pthread_mutexattr_destroy(&shared);
    ring->version = HEAP_RING_VERSION;
    return FLAME_OK;
}

static flame_status check_request(const source_request *request)
{
    static const char *const others[] = {"off-cpu", "frequency"};
    if (request->pid_count)
        return flm_errorf(request->err, FLAME_ERR_OPTION,
                          "`heap` must start the program, and cannot attach; `event=page-faults` "
                          "shows where a running one first touches memory");
    if (flame_args_string(request->args, "event", 0))
        return flm_errorf(request->err, FLAME_ERR_OPTION, "give either `heap` or `event`");
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        if (flame_args_int(request->args, others[i]))
            return flm_errorf(request->err, FLAME_ERR_OPTION,
                              "`%s` is about time, and does not go with `heap`", others[i]);
    }
    if (!flm_own_architecture())
        return flm_errorf(request->err, FLAME_ERR_UNSUPPORTED, "`heap` needs x86-64 or aarch64");
    return FLAME_OK;
}

static flame_status start(void *source, assembler *to, const source_request *request)
{
    heap_source *self = source;
    self->to = to;
    self->ledger.to = to;
    self->ring_file = -1;
    self->always_due = -1;
    self->library_file = -1;
    self->time = to->starts_at;
    to->weighs_time = false;
    to->weighed = "the allocated bytes";
    TRY(check_request(request));
    TRY(make_ring(self, request->err));
    self->ring->longest_interval = (uint32_t)flame_args_int(request->args, "heap-interval");
    self->ring->stack_bytes = (uint32_t)flame_args_int(request->args, "stack-bytes");
    return FLAME_OK;
}

/* It lies beside this library. A program that links us statically has it there or in ../lib. */
static flame_status find_library(heap_source *self, char path[PATH_MAX], flame_error *err)
{
    static const char *const folders[] = {"", "../lib/"};
    Dl_info us = {.dli_fname = ""};
    char ours[PATH_MAX];
    dladdr(folders, &us);
    bool is_placed = realpath(us.dli_fname, ours) || realpath("/proc/self/exe", ours);
    for (size_t i = 0; is_placed && self->library_file < 0 && i < COUNT_OF(folders); i++) {
        int folder_len = (int)(strrchr(ours, '/') + 1 - ours);
        snprintf(path, PATH_MAX, "%.*s%s" LIBRARY_NAME, folder_len, ours, folders[i]);
        self->library_file = open(path, O_RDONLY | O_CLOEXEC);
    }
    if (self->library_file < 0)
        return fail(err, "find " LIBRARY_NAME ", which belongs beside libflamegraph-native");
    if (strpbrk(path, " :")) /* LD_PRELOAD has no way to quote those */
        snprintf(path, PATH_MAX, "/proc/%d/fd/%d", getpid(), self->library_file);
    return FLAME_OK;
}

static flame_status prepare_launch(void *source, launch_environment *environment, flame_error *err)
{
    heap_source *self = source;
    char text[PATH_MAX];
    TRY(find_library(self, text, err));
    TRY(flm_environment_prepend(environment, "LD_PRELOAD", text, ":"));
    snprintf(text, sizeof text, "%" PRIu64 ":/proc/%d/fd/%d", self->ring_inode, getpid(),
             self->ring_file);
    return flm_environment_set(environment, HEAP_RING_VARIABLE, text);
}

/* ---- Ending ---- */

static void stop(void *source)
{
    heap_ring *ring = ((heap_source *)source)->ring;
    ring->is_closed = true;
    heap_wake_all(&ring->read_to);
}

static void free_source(void *source)
{
    heap_source *self = source;
    if (!self->to)
        return;
    if (self->ring) {
        stop(self);
        munmap(self->ring, sizeof *self->ring);
    }
    const int files[] = {self->ring_file, self->always_due, self->library_file};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (files[i] >= 0)
            close(files[i]);
    }
    flm_heap_free_processes(self);
    flm_ledger_free(&self->ledger);
}

static flame_status finish(heap_source *self)
{
    heap_ring *ring = self->ring;
    uint64_t lost = ring->lost_allocations % MOST_LOST;
    self->lost_allocations += lost;
    self->lost_frees = ring->lost_frees;
    TRY(flm_ledger_add_lost(&self->ledger, (int64_t)(ring->lost_bytes % MOST_LOST), (int64_t)lost));
    TRY(flm_heap_bury(self, true));
    stop(self);
    return flm_ledger_finish(&self->ledger);
}

/* ---- Draining ---- */

static int descriptor(const void *source)
{
    return ((const heap_source *)source)->always_due;
}

static bool is_first_exiting(const heap_source *self)
{
    uint32_t index = flm_map_get(&self->by_pid, (uint32_t)self->to->threads.first_pid);
    return index != FLAME_NONE && self->processes.items[index].blocks.has_exited;
}

static flame_status serve(heap_source *self)
{
    uint64_t start = flm_now(self->to);
    for (;;) {
        self->ring->bell = 0;
        TRY(flm_heap_read_ring(self, UINT64_MAX));
        bool is_ending = is_first_exiting(self) && start < self->time + SERVE_TIME;
        uint64_t end = start + (is_ending ? BRIEF_TIME : SERVE_TIME);
        uint64_t now = flm_now(self->to);
        if (now >= end)
            return FLAME_OK;
        heap_sleep_on(&self->ring->bell, 0, (long)(end - now));
    }
}

/* A daemon's parent may be gone before its child has told of itself. */
static flame_status await_survivors(heap_source *self)
{
    size_t living = 0;
    for (int waited = 0; waited < FORK_PATIENCE_MS; waited++) {
        TRY(flm_heap_vet_threads(self, &living));
        bool expects_child = self->ring->forks_under_way != 0;
        if (living || (!expects_child && self->ring->written_to == self->read_to))
            return FLAME_OK;
        poll(NULL, 0, 1);
        TRY(flm_heap_read_ring(self, UINT64_MAX));
    }
    return flm_heap_vet_threads(self, &living);
}

static flame_status drain(void *source, assembler *to, uint64_t *until, bool is_last)
{
    heap_source *self = source;
    TRY(flm_ledger_add_metrics(&self->ledger));
    if (!to->threads.first_pid)
        return FLAME_OK;
    TRY(flm_heap_look_at_processes(self));
    TRY(flm_heap_read_ring(self, is_last ? *until : UINT64_MAX));
    TRY(flm_heap_bury(self, false));
    if (to->is_over)
        return FLAME_OK;
    if (is_last) {
        TRY(finish(self));
        return flm_heap_vet_threads(self, &(size_t){0});
    }
    if (self->processes.count)
        TRY(serve(self));
    return await_survivors(self);
}

const source_type flm_heap_source = {.size = sizeof(heap_source),
                                     .is_live = true,
                                     .start = start,
                                     .prepare_launch = prepare_launch,
                                     .descriptor = descriptor,
                                     .drain = drain,
                                     .stop = stop,
                                     .remarks = flm_heap_remarks,
                                     .free = free_source};
