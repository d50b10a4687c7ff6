/* The start of a process, its forks and its end. */
#include "preload/preload.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

heap_process heap_self;
_Thread_local bool heap_is_inside;
_Thread_local unsigned heap_inner_calls;

static bool has_allocator;
static int (*is_python_finalizing)(void);

/* ---- Starting ---- */

static void send_thread(heap_record_kind kind, uint16_t flags)
{
    heap_thread thread = {0};
    prctl(PR_GET_NAME, thread.name);
    heap_send((heap_record){.kind = (uint16_t)kind, .flags = flags},
              (body_part){&thread, sizeof thread}, (body_part){0});
}

static void tell_of_start(void)
{
    send_thread(HEAP_START, heap_self.has_own_malloc ? HEAP_HAS_OWN_MALLOC : 0);
}

/* The flag stays set through the fork, so that other handlers' allocations take no lock of ours. */
static _Thread_local bool is_forking;

static void before_fork(void)
{
    is_forking = heap_self.is_recorded && !heap_is_inside;
    if (!is_forking)
        return;
    heap_is_inside = true;
    heap_hold_mappings();
    heap_self.ring->forks_under_way++;
}

static void after_fork_in_parent(void)
{
    if (!is_forking)
        return;
    heap_release_mappings();
    heap_is_inside = false;
}

static void after_fork_in_child(void)
{
    if (!is_forking) {
        heap_self.is_recorded = false;
        return;
    }
    heap_self.pid = getpid();
    heap_forget_blocks();
    heap_reset_mappings();
    heap_is_inside = false;
    visit entered;
    if (heap_enter(&entered)) {
        tell_of_start();
        heap_leave(&entered);
    }
    heap_self.ring->forks_under_way--;
}

/* A program that embeds Python may go on after it, so only Python's own binary ends with it. */
static void look_for_python(void)
{
    char path[PATH_MAX] = "";
    heap_self.runs_python = dlsym(RTLD_DEFAULT, "_PyRuntime") != NULL;
    if (!heap_self.runs_python || readlink("/proc/self/exe", path, sizeof path - 1) < 0 ||
        strncmp(strrchr(path, '/'), "/python", strlen("/python")) != 0)
        return;
    void *found = dlsym(RTLD_DEFAULT, "Py_IsFinalizing");
    if (!found)
        found = dlsym(RTLD_DEFAULT, "_Py_IsFinalizing"); /* before 3.13 */
    memcpy(&is_python_finalizing, &found, sizeof found);
}

static void find_allocator(void)
{
    heap_find_allocator();
    unsigned calls = heap_inner_calls;
    free(malloc(1));
    heap_self.has_own_malloc = heap_inner_calls == calls;
    heap_find_operators();
    look_for_python();
    dlerror(); /* NOLINT(concurrency-mt-unsafe): it clears what our failed searches left */
    has_allocator = true;
}

static void join_recording(void)
{
    heap_self.pid = getpid();
    if (!heap_open_ring())
        return;
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
    heap_self.is_recorded = true;
    tell_of_start();
    heap_update_mappings();
}

/* It runs before there is a second thread, since starting one allocates. */
__attribute__((constructor)) void heap_start(void)
{
    if (heap_self.pid || heap_is_inside)
        return;
    int error = errno;
    heap_is_inside = true;
    if (!has_allocator)
        find_allocator();
    if (environ) /* the dynamic linker may allocate before libc has started */
        join_recording();
    heap_is_inside = false;
    errno = error;
}

/* ---- Our own work ---- */

bool heap_enter(visit *out)
{
    if (heap_is_inside || !heap_self.is_recorded)
        return false;
    heap_is_inside = true;
    out->error = errno;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &out->cancel_state);
    /* Python frees its globals as it ends, and those are where its programs leak. */
    bool has_ended = is_python_finalizing && is_python_finalizing();
    if (has_ended)
        send_thread(HEAP_EXIT, 0);
    if (!has_ended && !heap_self.ring->is_closed)
        return true;
    heap_self.is_recorded = false;
    heap_leave(out);
    return false;
}

void heap_leave(const visit *entered)
{
    pthread_setcancelstate(entered->cancel_state, NULL);
    errno = entered->error;
    heap_is_inside = false;
}

/* ---- Ending ---- */

__attribute__((destructor)) void heap_tell_of_exit(void)
{
    visit entered;
    bool shares_parents_memory = getpid() != heap_self.pid; /* as after a vfork */
    if (shares_parents_memory || !heap_enter(&entered))
        return;
    send_thread(HEAP_EXIT, 0);
    heap_leave(&entered);
}
