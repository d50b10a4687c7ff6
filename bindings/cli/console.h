/* Everything that the command says on standard error: errors, warnings and progress. */
#ifndef CLI_CONSOLE_H
#define CLI_CONSOLE_H

#include <libflame/flame.h>

#include <stdbool.h>

#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

typedef enum { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_USAGE = 2, EXIT_REGRESSION = 3 } exit_status;

/* Returns early unless all is well. */
#define PROCEED(call)                                                                              \
    do {                                                                                           \
        exit_status proceed_status = (call);                                                       \
        if (proceed_status != EXIT_DONE)                                                           \
            return proceed_status;                                                                 \
    } while (0)

typedef struct console {
    const char *program;
    bool quiet, strict;
    bool wants_progress, shows_progress;
    int64_t next_progress_ms;
} console;

/* Prints one line, in which no argument can smuggle a control character. Returns `status`. */
PRINTF_LIKE(3, 4)
exit_status console_fail(console *con, exit_status status, const char *format, ...);

/* Passes on a call's outcome: prints `err` if it failed, and picks the exit status. */
exit_status console_outcome(console *con, flame_status status, const flame_error *err);

/* Warns of the way that the command was called. Under --strict that is bad usage. */
PRINTF_LIKE(2, 3)
exit_status console_warn(console *con, const char *format, ...);

/* Shows a warning of the library. One that is only a remark never fails under --strict. */
exit_status console_pass_on(console *con, bool is_remark, const char *message);

/* Progress appears a second after the start, and only on a terminal. */
void console_start_progress(console *con);
void console_progress(console *con, uint64_t done, uint64_t total);

/* Says which of several steps begins: on a terminal in place, elsewhere on a line. 0 has no number.
 */
void console_step(console *con, const char *kind, long number, long count, const char *what);
void console_clear_progress(console *con);

/* As flame_error_set(), with a format. */
PRINTF_LIKE(3, 4)
flame_status error_printf(flame_error *err, flame_status status, const char *format, ...);

/* The words for an errno, from any thread. The argument gives them room until the block ends. */
#define ERRNO_TEXT(code) errno_text((code), (char[ERRNO_TEXT_SIZE]){0})
enum { ERRNO_TEXT_SIZE = 128 };
const char *errno_text(int code, char *buffer);

/* On a clock that only goes forward. */
int64_t now_ms(void);

/* An environment variable that is set and not empty, else NULL. */
const char *environment(const char *name);

#endif
