/* A source of the test's own, which replays stored samples. It takes no privilege. */
#include "clock.h"
#include "process/procfs.h"
#include "process/sleeper.h"
#include "sampler.h"
#include "support/support.h"

#include <signal.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

/* ---- The source ---- */

static struct {
    raw_sample sample;
    int32_t thread_count; /* each of which starts, has that sample, and ends */
    int32_t next_tid;
} script;

static flame_status drain_script(void *self, assembler *to, uint64_t *until, bool is_last)
{
    (void)self, (void)until, (void)is_last;
    thread_state *main_thread, *thread;
    TRY(flm_thread(&to->threads, 1, 1, &main_thread));
    flm_name_thread(&to->threads, main_thread, STR("app"));
    TRY(flm_space_read(&to->modules, &main_thread->process->space, getpid()));
    raw_value one = {.amount = 1};
    TRY(flm_add_metric(to, (flame_metric){.name = "samples"}, &one.metric));
    for (int32_t i = 0; i < script.thread_count; i++) {
        raw_sample sample = script.sample;
        sample.tid = 2 + script.next_tid++;
        sample.pid = sample.tid % 2 ? 1 : sample.tid;
        sample.values = &one;
        sample.value_count = 1;
        TRY(flm_thread(&to->threads, sample.pid, sample.tid, &thread));
        TRY(flm_thread_starts(&to->threads, thread, main_thread, true));
        TRY(flm_assemble(to, &sample));
        TRY(flm_note_exit(to, thread, 0));
    }
    return FLAME_OK;
}

static const source_type scripted = {.size = 1, .drain = drain_script};

/* By its switches, the process `script.sample.pid` ran for a second, and it gave no sample. */
static flame_status drain_long_run(void *self, assembler *to, uint64_t *until, bool is_last)
{
    (void)self, (void)until, (void)is_last;
    const uint64_t start = 1;
    thread_state *thread;
    to->account.period = NANOSECONDS_PER_MILLISECOND;
    TRY(flm_add_clock_metrics(to));
    TRY(flm_thread(&to->threads, script.sample.pid, script.sample.pid, &thread));
    TRY(flm_note_activity(to, thread, ACTIVITY_RUNNING, 0, start));
    return flm_note_exit(to, thread, start + NANOSECONDS_PER_SECOND);
}

static const source_type long_run = {.size = 1, .drain = drain_long_run};
static const source_type *played = &scripted;

/* ---- The tests ---- */

static flame_status read_script(void *user, const flame_args *args, flame_input *in,
                                flame_tree *into, flame_error *err)
{
    (void)user, (void)in;
    flame_sampler *sampler;
    source_request request = {.args = args, .err = err};
    TRY(flm_sampler_start(flame_tree_context(into), played, &request, &sampler));
    flame_status status = flm_sampler_drain(sampler, into);
    flame_sampler_free(sampler);
    return status;
}

static flame_tree *replay(const flame_context *ctx, flame_opts opts)
{
    flame_plugin producer = {sizeof producer, "script", .role = FLAME_READER, .read = read_script};
    flame_source source = {.size = sizeof source, .producer = &producer};
    flame_tree *tree;
    assert_ok(flame_read(ctx, &source, NULL, opts, &tree, NULL));
    return tree;
}

static machine_state stored;
static char stored_bytes[16 * 1024];
static volatile int sink;

static void store_machine(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    const mcontext_t *all = &((const ucontext_t *)context)->uc_mcontext;
    const architecture *arch = flm_own_architecture();
    stored = (machine_state){.arch = arch};
#if defined(__x86_64__)
    stored.pc = (uint64_t)all->gregs[REG_RIP];
    stored.registers[arch->sp] = (uint64_t)all->gregs[REG_RSP];
    stored.registers[arch->fp] = (uint64_t)all->gregs[REG_RBP];
    stored.known = 1U << arch->sp | 1U << arch->fp;
#elif defined(__aarch64__)
    stored.pc = all->pc;
    memcpy(stored.registers, all->regs, sizeof all->regs);
    stored.registers[arch->sp] = all->sp;
    stored.known = UINT32_MAX;
#else
    (void)all;
    return;
#endif
    stored.stack_start = stored.registers[arch->sp];
    size_t len = flm_read_memory(getpid(), stored.stack_start, stored_bytes, sizeof stored_bytes);
    stored.stack = (flame_str){stored_bytes, len};
}

__attribute__((noinline)) static void inner(void)
{
    raise(SIGUSR1);
    sink++;
}

__attribute__((noinline)) static void outer(void)
{
    inner();
    sink++;
}

START_TEST(stored_registers_and_bytes_are_unwound_and_named)
{
    struct sigaction action = {.sa_sigaction = store_machine, .sa_flags = SA_SIGINFO};
    sigaction(SIGUSR1, &action, NULL);
    outer();
    script.sample = (raw_sample){.cpu = FLAME_NONE, .stack.machine = &stored};
    script.thread_count = 2;
    flame_tree *tree = replay(NULL, NULL);
    char *folded;
    assert_ok(flame_emit_buffer(tree, "folded", NULL, &folded, NULL, NULL));
    assert_contains(folded, ";outer;inner;");
    ck_assert_int_eq(flame_tree_total(tree, 0), 2);
    flame_buffer_free(folded);
    flame_tree_free(tree);
}
END_TEST

START_TEST(a_stack_may_hold_captured_frames_and_a_sample_labels)
{
    const uint64_t chain[] = {(uintptr_t)inner};
    const captured_frame frames[] = {{.name = STR("pay")}, {.name = STR("checkout")}};
    const flame_label route = {sizeof route, STR("route"), .value = STR("/cart")};
    script.sample =
        (raw_sample){.cpu = FLAME_NONE,
                     .stack = {frames, COUNT(frames), .chain = {(const char *)chain, sizeof chain}},
                     .labels = &route,
                     .label_count = 1};
    script.thread_count = 3;
    flame_tree *tree = replay(NULL, FLAME_OPTS("group-by", "route"));
    assert_folded(tree, "/cart;app;inner;checkout;pay 3\n");
    flame_tree_free(tree);
}
END_TEST

START_TEST(threads_and_processes_that_have_ended_are_freed)
{
    size_t peaks[2];
    script.sample = (raw_sample){.cpu = FLAME_NONE};
    for (int i = 0; i < 2; i++) {
        test_heap *heap = test_heap_new();
        script.thread_count = i ? 30000 : 1000;
        flame_tree *tree = replay(test_heap_context(heap), NULL);
        ck_assert_int_eq(flame_tree_total(tree, 0), script.thread_count);
        flame_tree_free(tree);
        peaks[i] = test_heap_peak(heap);
        test_heap_free(heap);
    }
    ck_assert_uint_le(peaks[1], peaks[0] + peaks[0] / 20);
}
END_TEST

START_TEST(time_that_a_hypervisor_took_just_before_the_end_is_not_the_programs)
{
    const int64_t longest_tick = NANOSECONDS_PER_SECOND / 100;
    pid_t child = fork();
    if (!child)
        _exit(0);
    waitid(P_PID, (id_t)child, &(siginfo_t){0}, WEXITED | WNOWAIT);
    script.sample.pid = child;
    played = &long_run;
    flame_tree *tree = replay(NULL, NULL);
    played = &scripted;
    uint64_t used;
    ck_assert(flm_process_cpu(child, &used));
    waitpid(child, NULL, 0);
    ck_assert_int_ge(flame_tree_total(tree, 0), (int64_t)used);
    ck_assert_int_le(flame_tree_total(tree, 0), (int64_t)used + longest_tick);
    flame_tree_free(tree);
}
END_TEST

void add_tests(TCase *tests)
{
    if (flm_own_architecture())
        tcase_add_test(tests, stored_registers_and_bytes_are_unwound_and_named);
    tcase_add_test(tests, a_stack_may_hold_captured_frames_and_a_sample_labels);
    tcase_add_test(tests, threads_and_processes_that_have_ended_are_freed);
    tcase_add_test(tests, time_that_a_hypervisor_took_just_before_the_end_is_not_the_programs);
}
