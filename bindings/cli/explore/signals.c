#include "explore/signals.h"

#include "console.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

static const int fatal_signals[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGILL,  SIGTRAP,  SIGABRT,
                                    SIGBUS,  SIGFPE,  SIGUSR1, SIGSEGV, SIGUSR2,  SIGALRM,
                                    SIGTERM, SIGXCPU, SIGPROF, SIGSYS,  SIGVTALRM};

static struct {
    volatile sig_atomic_t is_guarding;
    int device;
    struct termios settings;
    char farewell[256];
    int causes[2]; /* a pipe of wake_cause bytes */
} guard;

static void restore_and_die(int number)
{
    if (guard.is_guarding && write(guard.device, guard.farewell, strlen(guard.farewell)) >= 0)
        tcsetattr(guard.device, TCSANOW, &guard.settings);
    signal(number, SIG_DFL);
    raise(number);
}

static void wake(wake_cause cause)
{
    int earlier = errno;
    char byte = (char)cause;

    if (write(guard.causes[1], &byte, 1) < 0) /* a full pipe will wake it anyway */
        errno = earlier;
}

static void pass_to_wait(int number)
{
    wake(number == SIGTSTP ? WOKEN_TO_SUSPEND : WOKEN_BY_RESIZE);
}

/* What is ignored, as under nohup, stays so. */
static void replace_handler(int number, void (*from)(int), void (*to)(int))
{
    struct sigaction present;

    if (sigaction(number, NULL, &present) == 0 && present.sa_handler == from)
        sigaction(number, &(struct sigaction){.sa_handler = to, .sa_flags = SA_RESTART}, NULL);
}

bool signals_guard(int device)
{
    if (tcgetattr(device, &guard.settings) != 0)
        return false;
    if (!guard.causes[1] && pipe2(guard.causes, O_CLOEXEC | O_NONBLOCK) != 0)
        return false;
    guard.device = device;
    guard.is_guarding = true;
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
        replace_handler(fatal_signals[i], SIG_DFL, restore_and_die);
    replace_handler(SIGTSTP, SIG_DFL, pass_to_wait);
    replace_handler(SIGWINCH, SIG_DFL, pass_to_wait);
    return true;
}

/* The other handlers stay, as a recording may have set them aside to put them back later. */
void signals_release(void)
{
    guard.is_guarding = false;
    replace_handler(SIGTSTP, pass_to_wait, SIG_DFL);
    replace_handler(SIGWINCH, pass_to_wait, SIG_DFL);
}

void signals_restore_by(const char *const *sequences)
{
    *guard.farewell = '\0';
    for (; *sequences; sequences++)
        strncat(guard.farewell, *sequences, sizeof guard.farewell - strlen(guard.farewell) - 1);
}

wake_cause signals_wait(void)
{
    struct pollfd watched[] = {{guard.device, POLLIN, 0}, {guard.causes[0], POLLIN, 0}};
    char cause;

    while (poll(watched, COUNT_OF(watched), -1) < 0 && errno == EINTR)
        continue;
    if (watched[0].revents & ~POLLIN)
        return WOKEN_BY_HANGUP;
    return read(guard.causes[0], &cause, 1) == 1 ? (wake_cause)cause : WOKEN_BY_INPUT;
}

void signals_wake(void)
{
    wake(WOKEN_BY_CALL);
}

void signals_suspend(void)
{
    replace_handler(SIGTSTP, pass_to_wait, SIG_DFL);
    raise(SIGTSTP);
    replace_handler(SIGTSTP, SIG_DFL, pass_to_wait);
}
