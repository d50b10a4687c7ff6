/* Usage: long_writes CALL [interrupted]
 * Sends a child long messages, each by one call, and fails if a call or a byte falls short. With a
 * second argument a handler interrupts it, and it fails unless that cuts a call short. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MESSAGE_BYTES = 8 << 20, MESSAGES = 12, FIRST_PART = 3 << 20 };
enum { CUT_SHORT = 3, GARBLED = 4, NEVER_CUT = 5 };

static char message[MESSAGE_BYTES], received[MESSAGE_BYTES];

static ssize_t send_from(const char *call, int to, size_t done)
{
    struct iovec parts[] = {
        {message, FIRST_PART}, {message, 0}, {message + FIRST_PART, MESSAGE_BYTES - FIRST_PART}};
    if (done || strcmp(call, "write") == 0)
        return write(to, message + done, MESSAGE_BYTES - done);
    if (strcmp(call, "writev") == 0)
        return writev(to, parts, 3);
    if (strcmp(call, "sendmsg") == 0)
        return sendmsg(to, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 3}, 0);
    return send(to, message, MESSAGE_BYTES, 0);
}

static int receive_all(int from, int is_socket)
{
    for (int i = 0; i < MESSAGES; i++) {
        if (is_socket && recv(from, received, MESSAGE_BYTES, MSG_WAITALL) != MESSAGE_BYTES)
            return CUT_SHORT;
        for (size_t done = 0; !is_socket && done < MESSAGE_BYTES;) {
            ssize_t got = read(from, received + done, MESSAGE_BYTES - done);
            if (got <= 0)
                return CUT_SHORT;
            done += (size_t)got;
        }
        if (memcmp(received, message, MESSAGE_BYTES) != 0)
            return GARBLED;
    }
    return 0;
}

static void do_nothing(int signal)
{
    (void)signal;
}

int main(int argc, char **argv)
{
    int ends[2], status, cuts = 0, is_interrupted = argc > 2;
    int is_socket = strncmp(argv[1], "send", 4) == 0;
    for (size_t i = 0; i < MESSAGE_BYTES; i++)
        message[i] = (char)(i % 251);
    if (is_socket ? socketpair(AF_UNIX, SOCK_STREAM, 0, ends) : pipe(ends))
        return 1;
    if (fork() == 0) {
        close(ends[1]);
        return receive_all(ends[0], is_socket);
    }
    close(ends[0]);
    struct sigaction action = {.sa_handler = is_interrupted ? do_nothing : SIG_IGN,
                               .sa_flags = SA_RESTART};
    sigaction(SIGALRM, &action, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 700}, {0, 700}}, NULL);
    for (int i = 0; i < MESSAGES; i++) {
        for (size_t done = 0; done < MESSAGE_BYTES; cuts += done < MESSAGE_BYTES) {
            ssize_t sent = send_from(argv[1], ends[1], done);
            if (sent <= 0)
                return CUT_SHORT;
            done += (size_t)sent;
        }
    }
    wait(&status);
    if (is_interrupted != (cuts > 0))
        return cuts ? CUT_SHORT : NEVER_CUT;
    return WEXITSTATUS(status);
}
