#include "run/programs.h"

#include "clock.h"
#include "process/census.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

enum { STREAM_COUNT = 3, SIGNALLED = 128 };
enum { GRACE_TIME = NANOSECONDS_PER_SECOND / 2, CHECK_EVERY_MS = 2 };

/* Hosts often ignore these two, and a program should start as it does from a shell. */
static int spawn(const char *const *argv, char *const *environment,
                 const posix_spawn_file_actions_t *actions, pid_t *out)
{
    posix_spawnattr_t attributes;
    int code = posix_spawnattr_init(&attributes);
    if (code != 0)
        return code;
    sigset_t restored;
    sigemptyset(&restored);
    sigaddset(&restored, SIGPIPE);
    sigaddset(&restored, SIGXFSZ);
    posix_spawnattr_setsigdefault(&attributes, &restored);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
    code = posix_spawnp(out, argv[0], actions, &attributes, (char *const *)argv, environment);
    posix_spawnattr_destroy(&attributes);
    return code;
}

int flm_launch(const char *const *argv, char *const *environment, const int32_t *streams,
               pid_t *out)
{
    posix_spawn_file_actions_t actions;
    int code = posix_spawn_file_actions_init(&actions);
    if (code != 0)
        return code;
    for (int i = 0; code == 0 && streams && i < STREAM_COUNT; i++) {
        if (streams[i] >= 0)
            code = posix_spawn_file_actions_adddup2(&actions, streams[i], i);
    }
    if (code == 0)
        code = spawn(argv, environment, &actions, out);
    posix_spawn_file_actions_destroy(&actions);
    return code;
}

bool flm_has_exited(pid_t child)
{
    siginfo_t info = {0};
    if (waitid(P_PID, (id_t)child, &info, WEXITED | WNOHANG | WNOWAIT) != 0)
        return true;
    return info.si_pid != 0 && info.si_code != CLD_TRAPPED; /* as it is while it is sampled */
}

int flm_wait_for(pid_t child)
{
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return WIFEXITED(status) ? WEXITSTATUS(status) : SIGNALLED + WTERMSIG(status);
}

/* An id is taken for ours only while the records, which have just been read, say that it lives. */
static bool is_running(const process_state *process)
{
    return process->living_threads && !process->account.is_closed &&
           flm_status_number(process->pid, "Threads:") >
               (flm_task_status(process->pid, process->pid).state == 'Z');
}

typedef struct ending {
    flame_sampler *sampler;
    flame_tree *tree;
    id_map asked; /* the processes that have had SIGTERM */
    id_list found;
} ending;

static flame_status signal_all(ending *self, bool is_patient, size_t *running)
{
    thread_table *table = &self->sampler->assembler.threads;
    *running = 0;
    TRY(flm_sampler_drain(self->sampler, self->tree));
    self->found.count = 0;
    TRY(flm_find_new_threads(table, &self->found));
    for (size_t i = 0; i < table->processes.count; i++) {
        const process_state *process = table->processes.items[i];
        if (!is_running(process))
            continue;
        ++*running;
        if (!is_patient) {
            kill(process->pid, SIGKILL);
        } else if (flm_map_get(&self->asked, (uint32_t)process->pid) == FLAME_NONE) {
            kill(process->pid, SIGTERM);
            TRY(flm_map_put(table->ctx, &self->asked, (uint32_t)process->pid, 0));
        }
    }
    return FLAME_OK;
}

flame_status flm_end_program(pid_t child, flame_sampler *sampler, flame_tree *tree)
{
    ending self = {.sampler = sampler, .tree = tree};
    const flame_context *ctx = sampler->assembler.ctx;
    uint64_t start = flm_nanoseconds(CLOCK_MONOTONIC);
    flame_status status = FLAME_OK;
    /* Two rounds must find none, as a process may start another and end between two looks. Some
     * cannot be killed, such as another user's. */
    for (int quiet_rounds = 0; status == FLAME_OK && quiet_rounds < 2;) {
        uint64_t elapsed = flm_nanoseconds(CLOCK_MONOTONIC) - start;
        size_t running;
        status = signal_all(&self, elapsed < GRACE_TIME, &running);
        quiet_rounds = running && elapsed < 3 * (uint64_t)GRACE_TIME ? 0 : quiet_rounds + 1;
        poll(NULL, 0, CHECK_EVERY_MS);
    }
    if (!flm_has_exited(child))
        kill(child, SIGKILL);
    flm_map_free(ctx, &self.asked);
    VECTOR_FREE(ctx, &self.found);
    return status;
}
