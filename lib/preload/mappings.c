/* Telling of the code that is mapped. A short process is gone before anyone else could look. */
#include "preload/preload.h"

#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>

/* glibc has it from 2.32 on. */
extern char is_single_threaded __asm__("__libc_single_threaded") __attribute__((weak));

/* Readers never hold each other up, so a program may allocate inside its own dl_iterate_phdr(). */
static pthread_rwlock_t fork_guard = PTHREAD_RWLOCK_INITIALIZER;
static _Thread_local bool is_guard_held;

/* After a fork among threads, the dynamic linker's lock may be held by one that is gone. */
static bool had_threads_at_fork, may_ask_linker = true;

static _Atomic uint64_t told_changes; /* of the list of libraries, plus 1; or 0 if none was told */

static int note_changes(struct dl_phdr_info *info, size_t size, void *out)
{
    (void)size;
    *(uint64_t *)out = info->dlpi_adds + info->dlpi_subs + 1;
    return 1;
}

static uint64_t count_changes(void)
{
    uint64_t changes = told_changes ? told_changes : 1;
    if (may_ask_linker && pthread_rwlock_tryrdlock(&fork_guard) == 0) {
        dl_iterate_phdr(note_changes, &changes);
        pthread_rwlock_unlock(&fork_guard);
    }
    return changes;
}

/* "55d0c000-55d0d000 r-xp ..." */
static bool is_code(const char *line, const char *end)
{
    const char *gap = memchr(line, ' ', (size_t)(end - line));
    return gap && end - gap > 3 && gap[3] == 'x';
}

/* Returns the length of the lines that it has kept. */
static size_t read_code_lines(int file, char *text, size_t size)
{
    size_t kept = 0;
    size_t filled = 0;
    for (;;) {
        ssize_t got = read(file, text + filled, size - filled);
        if (got <= 0)
            return kept;
        char *line = text + kept;
        char *stop = text + filled + got;
        for (;;) {
            char *end = memchr(line, '\n', (size_t)(stop - line));
            if (!end)
                break;
            size_t len = (size_t)(end + 1 - line);
            if (is_code(line, end)) {
                memmove(text + kept, line, len);
                kept += len;
            }
            line += len;
        }
        memmove(text + kept, line, (size_t)(stop - line));
        filled = kept + (size_t)(stop - line);
    }
}

static bool send_mappings(void)
{
    char *text =
        mmap(NULL, HEAP_LONGEST_BODY, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (text == MAP_FAILED)
        return false;
    bool is_sent = false;
    int file = open("/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
    if (file >= 0) {
        body_part lines = {text, read_code_lines(file, text, HEAP_LONGEST_BODY)};
        close(file);
        if (memmem(text, lines.len, "/libpython3", strlen("/libpython3")))
            heap_self.runs_python = true;
        is_sent = heap_send((heap_record){.kind = HEAP_MAPPINGS}, lines, (body_part){0});
    }
    munmap(text, HEAP_LONGEST_BODY);
    return is_sent;
}

void heap_update_mappings(void)
{
    uint64_t changes = count_changes();
    if (changes != told_changes && send_mappings())
        told_changes = changes;
}

/* An update may wait for a lock of the thread that forks, so this does not wait for ever. */
void heap_hold_mappings(void)
{
    struct timespec limit;
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_sec++;
    if (pthread_rwlock_timedwrlock(&fork_guard, &limit) == 0)
        is_guard_held = true;
    had_threads_at_fork = !&is_single_threaded || !is_single_threaded;
}

void heap_release_mappings(void)
{
    if (!is_guard_held)
        return;
    is_guard_held = false;
    pthread_rwlock_unlock(&fork_guard);
}

void heap_reset_mappings(void)
{
    pthread_rwlock_init(&fork_guard, NULL);
    is_guard_held = false;
    if (had_threads_at_fork)
        may_ask_linker = false;
    told_changes = 0;
}
