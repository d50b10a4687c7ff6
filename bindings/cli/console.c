#include "console.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { PROGRESS_DELAY_MS = 1000, PROGRESS_PERIOD_MS = 100, MESSAGE_SIZE = 1024 };

PRINTF_LIKE(3, 0)
static void set_message(flame_error *err, flame_status status, const char *format, va_list args)
{
    char text[MESSAGE_SIZE];

    vsnprintf(text, sizeof text, format, args);
    flame_error_set(err, status, text);
}

flame_status error_printf(flame_error *err, flame_status status, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    set_message(err, status, format, args);
    va_end(args);
    return status;
}

/* The length of the library's `key` or `key=value` at the start of a text, or 0. */
static size_t option_length(const char *text, size_t *key_len)
{
    const char *end = text[0] == '`' ? strchr(text + 1, '`') : NULL;

    *key_len = end ? strspn(text + 1, "abcdefghijklmnopqrstuvwxyz0123456789-_") : 0;
    return *key_len && strchr("=`", text[1 + *key_len]) ? (size_t)(end + 1 - text) : 0;
}

/* What stands in double quotes is the user's own text. */
static void spell_as_flags(const char *text, char out[MESSAGE_SIZE])
{
    size_t used = 0, len, key_len;
    bool is_quoted = false;

    for (const char *at = text; *at && used + 1 < MESSAGE_SIZE; at += len) {
        bool starts_word = at == text || strchr(" (", at[-1]);
        len = starts_word && !is_quoted ? option_length(at, &key_len) : 0;
        if (len) {
            bool is_format = strncmp(at, "`format=", key_len + 2) == 0;
            bool has_value = len > key_len + 2;
            snprintf(out + used, MESSAGE_SIZE - used, "--%.*s%s%.*s", (int)key_len,
                     is_format ? "from" : at + 1, has_value ? " " : "",
                     has_value ? (int)(len - key_len - 3) : 0, at + key_len + 2);
            used += strlen(out + used);
        } else {
            is_quoted ^= *at == '"';
            out[used++] = *at;
            len = 1;
        }
    }
    out[used] = '\0';
}

PRINTF_LIKE(3, 0)
static void say(console *con, const char *prefix, const char *format, va_list args)
{
    flame_error safe;
    char text[MESSAGE_SIZE];

    set_message(&safe, FLAME_ERR_ARGUMENT, format, args);
    spell_as_flags(safe.message, text);
    console_clear_progress(con);
    fprintf(stderr, "%s: %s%s\n", con->program, prefix, text);
}

exit_status console_fail(console *con, exit_status status, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    say(con, "", format, args);
    va_end(args);
    return status;
}

exit_status console_outcome(console *con, flame_status status, const flame_error *err)
{
    if (status == FLAME_OK)
        return EXIT_DONE;
    return console_fail(con, status == FLAME_ERR_OPTION ? EXIT_USAGE : EXIT_FAILED, "%s",
                        err->message);
}

exit_status console_warn(console *con, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    if (con->strict || !con->quiet)
        say(con, con->strict ? "" : "warning: ", format, args);
    va_end(args);
    return con->strict ? EXIT_USAGE : EXIT_DONE;
}

exit_status console_pass_on(console *con, bool is_remark, const char *message)
{
    if (!is_remark)
        return console_warn(con, "%s", message);
    return con->quiet ? EXIT_DONE : console_fail(con, EXIT_DONE, "note: %s", message);
}

int64_t now_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

void console_start_progress(console *con)
{
    con->wants_progress = !con->quiet && isatty(STDERR_FILENO);
    con->next_progress_ms = now_ms() + PROGRESS_DELAY_MS;
}

void console_progress(console *con, uint64_t done, uint64_t total)
{
    if (!con->wants_progress || now_ms() < con->next_progress_ms)
        return;
    con->next_progress_ms = now_ms() + PROGRESS_PERIOD_MS;
    con->shows_progress = true;

    char share[16] = "";
    if (total > 0 && done <= total)
        snprintf(share, sizeof share, " (%.0f%%)", 100.0 * (double)done / (double)total);
    fprintf(stderr, "\r%s: read %.1f MiB%s\033[K", con->program, (double)done / (1 << 20), share);
}

void console_step(console *con, const char *kind, long number, long count, const char *what)
{
    char counted[64] = "";
    flame_error safe;

    if (con->quiet)
        return;
    if (number)
        snprintf(counted, sizeof counted, " %ld of %ld", number, count);
    error_printf(&safe, FLAME_ERR_ARGUMENT, "%s%s: %.50s", kind, counted, what);
    console_clear_progress(con);
    con->shows_progress = isatty(STDERR_FILENO);
    fprintf(stderr, "%s: %s%s", con->program, safe.message, con->shows_progress ? "" : "\n");
}

void console_clear_progress(console *con)
{
    if (con->shows_progress)
        fputs("\r\033[K", stderr);
    con->shows_progress = false;
}

const char *errno_text(int code, char *buffer)
{
#ifdef __GLIBC__
    return strerror_r(code, buffer, ERRNO_TEXT_SIZE);
#else
    return strerror_r(code, buffer, ERRNO_TEXT_SIZE) == 0 ? buffer : "unknown error";
#endif
}

const char *environment(const char *name)
{
    const char *value = getenv(name); /* NOLINT(concurrency-mt-unsafe): nothing sets any */

    return value && *value ? value : NULL;
}
