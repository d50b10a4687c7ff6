/* Fails if it notices that it is being stopped: by EINTR, a short read or a lost signal. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <time.h>
#include <unistd.h>

static volatile sig_atomic_t received;

static void count(int number)
{
    (void)number;
    received++;
}

static int fail(const char *what)
{
    perror(what);
    return 1;
}

int main(void)
{
    static char block[1 << 20];
    struct epoll_event event;
    sigset_t never;
    int poller = epoll_create1(0);
    int random = open("/dev/urandom", O_RDONLY);
    int sent = 0;
    sigemptyset(&never);
    sigaddset(&never, SIGUSR2);
    signal(SIGUSR1, count);
    for (int round = 0; round < 1500; round++) {
        for (int i = 0; i < 40; i++, sent++)
            raise(SIGUSR1);
        if (round % 3 == 0 && epoll_wait(poller, &event, 1, 1) != 0)
            return fail("epoll_wait");
        if (sigtimedwait(&never, NULL, &(struct timespec){.tv_nsec = 20000}) >= 0 ||
            errno != EAGAIN)
            return fail("sigtimedwait");
        if (round % 30 == 0 && read(random, block, sizeof block) != sizeof block)
            return fail("read");
    }
    return received == sent ? 7 : fail("signals");
}
