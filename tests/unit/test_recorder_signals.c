/* The recorder among threads, signals and forks. */
#include "support/recording.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 8, LEAVES = 400, LEAST_ADDS = 400000, LEAST_SIGNALS = 500, LEAST_DRAINS = 50 };

static void on_signal(int number, void (*handler)(int))
{
    struct sigaction action = {.sa_handler = handler};
    ck_assert_int_eq(sigaction(number, &action, NULL), 0);
}

/* ---- Many threads ---- */

/* All relaxed, so that the books order nothing and ThreadSanitizer judges the recorder alone. */
static atomic_int kept[LEAVES], lost, adds, signals, nested_signals, faults, finished;

static int bump(atomic_int *counter, int amount)
{
    return atomic_fetch_add_explicit(counter, amount, memory_order_relaxed);
}

static void add_next(void)
{
    int turn = bump(&adds, 1);
    int leaf = turn % 2 ? turn / 2 % LEAVES : 0;
    uint64_t stack[] = {(uint64_t)leaf, 1001, 1002, 1003};
    int64_t value = 1 + turn % 3;

    int saved_errno = errno;
    errno = EDOM;
    flame_status status = flame_recorder_add(recorder, 0, stack, COUNT(stack), &value, 1);
    bump(&faults, errno != EDOM || (status != FLAME_OK && status != FLAME_ERR_LIMIT));
    errno = saved_errno;
    bump(status == FLAME_OK ? &kept[leaf] : &lost, (int)value);
}

static void inner_handler(int number)
{
    (void)number;
    add_next();
    bump(&nested_signals, 1);
}

static void outer_handler(int number)
{
    (void)number;
    int saved_errno = errno;
    /* ThreadSanitizer runs a handler with every signal blocked. */
    sigset_t inner;
    sigemptyset(&inner);
    sigaddset(&inner, SIGUSR2);
    pthread_sigmask(SIG_UNBLOCK, &inner, NULL);

    int before = bump(&nested_signals, 0);
    add_next();
    raise(SIGUSR2);
    add_next();
    bump(&signals, bump(&nested_signals, 0) > before);
    errno = saved_errno;
}

static void *keep_adding(void *unused)
{
    while (!bump(&finished, 0)) {
        for (int i = 0; i < 500; i++)
            add_next();
        sched_yield();
    }
    return unused;
}

static void assert_books_balance(void)
{
    int64_t drained[LEAVES] = {0}, drained_lost = 0;
    for (flame_node_id node = 1; node < flame_tree_stat(tree, FLAME_STAT_NODES); node++) {
        int64_t id, self;
        flame_frame frame = {.size = sizeof frame};
        assert_ok(flame_tree_column(tree, FLAME_COLUMN_FRAME, 0, node, 1, &id));
        assert_ok(flame_tree_column(tree, FLAME_COLUMN_SELF, 0, node, 1, &self));
        assert_ok(flame_tree_frame(tree, (flame_frame_id)id, &frame));
        if (frame.kind == FLAME_KIND_LOST)
            drained_lost += self;
        else if (frame.address < LEAVES)
            drained[frame.address] += self;
        else
            ck_assert_int_eq(self, 0);
    }
    ck_assert_int_eq(drained_lost, lost);
    for (int leaf = 0; leaf < LEAVES; leaf++)
        ck_assert_int_eq(drained[leaf], kept[leaf]);
}

START_TEST(added_equals_drained_plus_lost)
{
    pthread_t threads[THREADS];
    start(FLAME_OPTS("max-bytes", "16K")); /* too small for all the stacks */
    on_signal(SIGUSR1, outer_handler);
    on_signal(SIGUSR2, inner_handler);
    for (int i = 0; i < THREADS; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, keep_adding, NULL), 0);

    for (int drains = 0; drains < LEAST_DRAINS || bump(&adds, 0) < LEAST_ADDS ||
                         bump(&signals, 0) < LEAST_SIGNALS || bump(&lost, 0) == 0;
         drains++) {
        for (int i = 0; i < THREADS; i++)
            pthread_kill(threads[i], SIGUSR1);
        assert_ok(flame_recorder_drain(recorder, tree, NULL, NULL, NULL));
    }
    bump(&finished, 1);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);

    assert_ok(flame_recorder_drain(recorder, tree, NULL, NULL, NULL));
    ck_assert_int_eq(faults, 0);
    assert_books_balance();
    stop();
}
END_TEST

/* ---- An add that is stopped halfway, by a fault as it reads its stack ---- */

static uint64_t *trap;
static size_t page_size;
static sem_t trapped, released;

static void set_trap(void (*handler)(int))
{
    page_size = (size_t)sysconf(_SC_PAGESIZE);
    trap = mmap(NULL, page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert_ptr_ne(trap, MAP_FAILED);
    *trap = 0xa;
    ck_assert_int_eq(mprotect(trap, page_size, PROT_NONE), 0);
    on_signal(SIGSEGV, handler);
}

static void *add_one(void *address)
{
    flame_recorder_add(recorder, 0, address, 1, &(int64_t){1}, 1);
    return NULL;
}

static void add_and_go_on(int number)
{
    (void)number;
    mprotect(trap, page_size, PROT_READ);
    add_one(&(uint64_t){0xa});
}

static void wait_for_release(int number)
{
    (void)number;
    sem_post(&trapped);
    sem_wait(&released);
    mprotect(trap, page_size, PROT_READ);
}

static pthread_t start_stuck_add(void)
{
    pthread_t thread;
    sem_init(&trapped, 0, 0);
    sem_init(&released, 0, 0);
    set_trap(wait_for_release);
    ck_assert_int_eq(pthread_create(&thread, NULL, add_one, trap), 0);
    sem_wait(&trapped);
    return thread;
}

START_TEST(an_add_may_interrupt_an_add)
{
    start(NULL);
    set_trap(add_and_go_on);
    add_one(trap);
    assert_ok(flame_recorder_drain(recorder, tree, NULL, NULL, NULL));
    assert_folded(tree, "0xa 2\n");
    stop();
}
END_TEST

START_TEST(a_half_done_add_holds_up_neither_other_adds_nor_a_forked_child)
{
    start(NULL);
    pthread_t stuck = start_stuck_add();
    add_one(&(uint64_t){0xa});

    pid_t child = fork();
    if (child == 0) {
        flame_recorder_after_fork(recorder);
        flame_recorder_add(recorder, 0, &(uint64_t){0xc}, 1, &(int64_t){42}, 1);
        flame_recorder_drain(recorder, tree, NULL, NULL, NULL);
        flame_recorder_drain(recorder, tree, NULL, NULL, NULL);
        _exit((int)flame_tree_total(tree, 0));
    }
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert(WIFEXITED(status));
    ck_assert_int_eq(WEXITSTATUS(status), 42);

    sem_post(&released);
    assert_ok(flame_recorder_drain(recorder, tree, NULL, NULL, NULL));
    assert_folded(tree, "0xa 2\n");
    pthread_join(stuck, NULL);
    stop();
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, added_equals_drained_plus_lost);
    tcase_add_test(tests, an_add_may_interrupt_an_add);
    tcase_add_test(tests, a_half_done_add_holds_up_neither_other_adds_nor_a_forked_child);
}
