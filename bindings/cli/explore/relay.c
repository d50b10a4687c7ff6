#include "explore/relay.h"

#include "process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BLOCK_SIZE = 16384, ORDER_HOLD = 'h', ORDER_PASS = 'p' };

/* ---- The relay's process ---- */

typedef struct relaying {
    int printed, control, held, terminal;
    bool is_holding;
} relaying;

/* Returns how much was written. */
static size_t write_all(int descriptor, const char *data, size_t len)
{
    size_t done = 0;

    for (ssize_t more; done < len && (more = write(descriptor, data + done, len - done)) > 0;)
        done += (size_t)more;
    return done;
}

static void pass_held(relaying *self)
{
    char block[BLOCK_SIZE];

    lseek(self->held, 0, SEEK_SET);
    for (ssize_t len; (len = read(self->held, block, sizeof block)) > 0;)
        write_all(self->terminal, block, (size_t)len);
    if (ftruncate(self->held, 0) == 0)
        lseek(self->held, 0, SEEK_SET);
}

/* Returns the bytes that there were: 0 for none at present, and -1 once no more can come. */
static ssize_t take_printed(relaying *self)
{
    char block[BLOCK_SIZE];
    ssize_t len = read(self->printed, block, sizeof block);

    if (len <= 0)
        return len < 0 && errno == EAGAIN ? 0 : -1;
    size_t kept = self->is_holding ? write_all(self->held, block, (size_t)len) : 0;
    if (kept < (size_t)len) { /* with a full disk, a torn screen is the smaller harm */
        if (self->is_holding)
            pass_held(self);
        write_all(self->terminal, block + kept, (size_t)len - kept);
    }
    return len;
}

static void obey(relaying *self)
{
    enum { MOST_WAITING_BLOCKS = 64 }; /* a program may never pause */
    char order = ORDER_PASS;

    if (read(self->control, &order, 1) != 1)
        self->control = -1;
    for (int i = 0; i < MOST_WAITING_BLOCKS && take_printed(self) > 0; i++)
        continue;
    self->is_holding = order == ORDER_HOLD;
    if (!self->is_holding)
        pass_held(self);
    write_all(self->control, &order, 1);
}

/* In a session of its own, the keys of the terminal send it no signal. */
_Noreturn static void run_relay(relaying self)
{
    setsid();
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (stream != self.terminal)
            close(stream);
    fcntl(self.printed, F_SETFL, O_NONBLOCK);
    while (self.printed >= 0 || self.control >= 0) {
        struct pollfd watched[] = {{self.printed, POLLIN, 0}, {self.control, POLLIN, 0}};
        poll(watched, COUNT_OF(watched), -1);
        if (watched[0].revents && take_printed(&self) < 0)
            self.printed = -1;
        if (watched[1].revents)
            obey(&self);
    }
    _exit(0);
}

/* ---- Our side ---- */

/* It is a grandchild, since a recording takes every child of ours for the program's. */
static int fork_relay(relaying start, int our_control, int our_printing)
{
    pid_t child = fork();

    if (child == 0) {
        close(our_control);
        close(our_printing);
        pid_t grandchild = fork();
        if (grandchild == 0)
            run_relay(start);
        _exit(grandchild < 0 ? EAGAIN : 0);
    }
    return child < 0 ? errno : process_wait(child);
}

static int start_process(relay *self, int terminal, int *printing)
{
    struct termios settings;
    struct winsize size = {0};
    int printed;
    int ends[2];

    tcgetattr(terminal, &settings);
    ioctl(terminal, TIOCGWINSZ, &size);
    settings.c_oflag &= ~(tcflag_t)OPOST; /* the real terminal does that later */
    self->held = scratch_file();
    if (!self->held || openpty(&printed, printing, NULL, &settings, &size) != 0 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return errno;
    int code = fork_relay((relaying){printed, ends[1], fileno(self->held), terminal, true}, ends[0],
                          *printing);
    close(printed);
    close(ends[1]);
    self->control = ends[0];
    return code;
}

static void redirect(relay *self, int stream, int to)
{
    if (!isatty(stream))
        return;
    self->streams[stream] = fcntl(stream, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    dup2(to, stream);
}

int relay_start(relay *self)
{
    int terminal = isatty(STDERR_FILENO) ? STDERR_FILENO : STDOUT_FILENO;
    int printing = -1;

    *self = (relay){-1, NULL, {-1, -1, -1}};
    int code = isatty(terminal) ? start_process(self, terminal, &printing) : 0;
    if (code != 0)
        return code;
    int nothing = open("/dev/null", O_RDONLY);
    redirect(self, STDIN_FILENO, nothing); /* or the program would take our keys */
    redirect(self, STDOUT_FILENO, printing);
    redirect(self, STDERR_FILENO, printing);
    close(nothing);
    close(printing);
    return 0;
}

static void give_order(const relay *self, char order)
{
    size_t got;

    if (write(self->control, &order, 1) == 1)
        read_descriptor(self->control, &order, 1, &got);
}

void relay_pass(const relay *self)
{
    give_order(self, ORDER_PASS);
}

void relay_hold(const relay *self)
{
    give_order(self, ORDER_HOLD);
}

bool relay_holds_any(const relay *self)
{
    struct stat info;

    return self->held && fstat(fileno(self->held), &info) == 0 && info.st_size > 0;
}

void relay_end(relay *self)
{
    relay_pass(self);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        if (self->streams[stream] < 0)
            continue;
        dup2(self->streams[stream], stream);
        close(self->streams[stream]);
        self->streams[stream] = -1;
    }
}
