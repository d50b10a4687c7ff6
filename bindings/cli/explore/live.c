/* flame record --live. The recording lends its tree now and then, and a thread shows copies. */
#include "explore/explore.h"
#include "explore/explorer.h"
#include "explore/relay.h"
#include "explore/signals.h"
#include "steps.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

/* A large picture is renewed less often, so that it takes a fiftieth of a processor at most. */
enum { RECENT_SECONDS = 5, RENEWAL_MS = 500, REST_PER_WORK = 50 };

typedef struct snapshot {
    flame_tree *tree; /* NULL if there are no samples to show */
    flame_error failure;
    int64_t cost_us;
} snapshot;

/* There is one screen, so there is one of these. */
static struct {
    const plan *work;
    relay output;
    pthread_t thread;
    bool has_relay, has_thread;

    _Atomic bool is_over, is_paused, shows_all;
    _Atomic int64_t due_ms; /* when the next snapshot is wanted */
    _Atomic bool has_fresh; /* while it is set, `fresh` is the screen's */
    snapshot fresh;
} live;

static int64_t thread_time_us(void)
{
    struct timespec used;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (int64_t)used.tv_sec * 1000000 + used.tv_nsec / 1000;
}

/* ---- On the recording's thread ---- */

/* By the clock, so that a program that has gone idle is seen to be. */
static flame_status select_recent(const flame_tree *tree, snapshot *out)
{
    struct timespec now;
    struct tm parts;
    char range[64];

    clock_gettime(CLOCK_REALTIME, &now);
    now.tv_sec -= RECENT_SECONDS;
    size_t len = strftime(range, sizeof range, "%Y-%m-%dT%H:%M:%S", gmtime_r(&now.tv_sec, &parts));
    snprintf(range + len, sizeof range - len, ".%03ldZ..", now.tv_nsec / 1000000);
    return flame_tree_transform(tree, "time", FLAME_OPTS("time", range), &out->tree, NULL);
}

static void take_snapshot(const flame_tree *tree)
{
    if (live.is_paused || live.has_fresh || now_ms() < live.due_ms)
        return;
    int64_t start = thread_time_us();
    snapshot taken = {0};
    if (live.shows_all)
        flame_tree_copy(tree, &taken.tree, &taken.failure);
    else
        select_recent(tree, &taken);
    for (size_t i = 0; taken.tree && i < live.work->step_count; i++)
        apply_step(&live.work->steps[i], &taken.tree, NULL, &taken.failure);
    taken.cost_us = thread_time_us() - start;
    live.fresh = taken;
    live.has_fresh = true;
    signals_wake();
}

/* ---- On the screen's thread ---- */

static void describe_state(const explorer *self, char *state, size_t size)
{
    char stretch[32] = "all";

    if (!live.shows_all)
        snprintf(stretch, sizeof stretch, "last %d s", RECENT_SECONDS);
    snprintf(state, size, "%s: %s%s%s", live.is_paused ? "paused" : "live", stretch,
             self->scene.source ? "" : ", no samples",
             relay_holds_any(&live.output) ? " · O shows output" : "");
}

static void show_output(void)
{
    terminal_step_aside();
    relay_pass(&live.output);
    terminal_await_enter();
    relay_hold(&live.output);
}

/* False if the key is not one of these. */
static bool press_live_key(const explorer *self, int key)
{
    if (self->is_typing || self->text.text || self->picker.values)
        return false;
    if (key == 'O') {
        show_output();
    } else if (key == ' ') {
        live.is_paused = !live.is_paused;
    } else if (key == 'w') {
        live.shows_all = !live.shows_all;
        live.is_paused = false;
    } else {
        return false;
    }
    live.due_ms = 0;
    return true;
}

/* Frees the tree that was on view. */
static void show_snapshot(explorer *self, flame_tree **shown)
{
    explorer_detach(self);
    scene_set_source(&self->scene, live.fresh.tree);
    flame_tree_free(*shown);
    *shown = live.fresh.tree;
    if (live.fresh.failure.status != FLAME_OK)
        self->message = live.fresh.failure;
}

static void *show(void *user)
{
    explorer self = explorer_new(NULL, &live.work->outputs.explored, live.work->args);
    flame_tree *shown = NULL;
    char state[128];

    self.live_state = state;
    while (!live.is_over) {
        int64_t start = thread_time_us();
        bool is_renewed = live.has_fresh && !live.is_paused;
        if (is_renewed)
            show_snapshot(&self, &shown);
        describe_state(&self, state, sizeof state);
        explorer_draw(&self);
        if (is_renewed) {
            int64_t rest_ms =
                (live.fresh.cost_us + thread_time_us() - start) * REST_PER_WORK / 1000;
            live.due_ms = now_ms() + (rest_ms > RENEWAL_MS ? rest_ms : RENEWAL_MS);
            live.has_fresh = false;
        }
        press pressed = terminal_wait();
        if (pressed.key == PRESS_HANGUP) /* SIGHUP decides whether the recording goes on */
            break;
        if (!press_live_key(&self, pressed.key) && !explorer_press(&self, pressed))
            kill(getpid(), SIGINT);
    }
    live.is_paused = true;
    explorer_free(&self);
    flame_tree_free(shown);
    return user;
}

/* ---- Its life ---- */

exit_status live_begin(const plan *work, console *con, recording *program)
{
    int code = relay_start(&live.output);

    if (code != 0)
        return console_fail(con, EXIT_FAILED, "cannot hold the program's output back: %s",
                            ERRNO_TEXT(code));
    live.has_relay = true;
    live.work = work;
    PROCEED(terminal_open(con));
    code = pthread_create(&live.thread, NULL, show, NULL);
    live.has_thread = code == 0;
    if (code != 0) {
        terminal_close();
        return console_fail(con, EXIT_FAILED, "cannot start a thread: %s", ERRNO_TEXT(code));
    }
    program->watch = take_snapshot;
    return EXIT_DONE;
}

void live_end(void)
{
    if (live.has_thread) {
        live.is_over = true;
        signals_wake();
        pthread_join(live.thread, NULL);
        live.has_thread = false;
        terminal_close();
        flame_tree_free(live.has_fresh ? live.fresh.tree : NULL);
    }
    if (live.has_relay)
        relay_end(&live.output);
}
