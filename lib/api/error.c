#include "api/error.h"

#include "primitives/str.h"
#include "primitives/unicode.h"

#include <libflame/plugin.h>

#include <inttypes.h>
#include <stdio.h>

enum { MESSAGE_BYTES = sizeof((flame_error){0}.message), NAME_BYTES = 160 };

uint32_t flame_version(void)
{
    return FLAME_VERSION;
}

const char *flame_status_text(flame_status status)
{
    static const char *const texts[] = {
        [FLAME_OK] = "no error",
        [FLAME_ERR_MEMORY] = "out of memory",
        [FLAME_ERR_ARGUMENT] = "invalid argument",
        [FLAME_ERR_OPTION] = "invalid option",
        [FLAME_ERR_FORMAT] = "unreadable input",
        [FLAME_ERR_IO] = "input or output failed",
        [FLAME_ERR_OVERFLOW] = "the weights add up to more than 64 bits can hold",
        [FLAME_ERR_LIMIT] = "a limit was passed",
        [FLAME_ERR_MISMATCH] = "the metrics do not match",
        [FLAME_ERR_UNSUPPORTED] = "not supported by this build",
        [FLAME_ERR_CALLBACK] = "stopped by a callback",
    };
    return status >= 0 && (size_t)status < COUNT_OF(texts) ? texts[status] : "unknown error";
}

flame_status flame_error_set(flame_error *err, flame_status status, const char *message)
{
    if (!err)
        return status;
    flame_error result = {.status = status};
    flame_str rest = flm_str(message ? message : flame_status_text(status));
    size_t len = 0;
    while (rest.len && len + UTF8_MAX_BYTES < MESSAGE_BYTES) {
        uint32_t character = flm_utf8_next(&rest);
        if (flm_is_control(character))
            character = character == '\t' || character == '\n' ? ' ' : REPLACEMENT_CHARACTER;
        len += flm_utf8_encode(character, result.message + len);
    }
    *err = result;
    return status;
}

flame_status flm_error_v(flame_error *err, flame_status status, const char *format, va_list values)
{
    if (!err)
        return status;
    /* Longer than a message, so that a character cut in half here is not reached there. */
    char text[MESSAGE_BYTES + UTF8_MAX_BYTES];
    vsnprintf(text, sizeof text, format, values);
    return flame_error_set(err, status, text);
}

flame_status flm_error(flame_error *err, flame_status status, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    flm_error_v(err, status, format, values);
    va_end(values);
    return status;
}

/* The end of a long path says the most, and must leave room for the cause. */
static const char *short_name(const char *name, const char **ellipsis)
{
    size_t len = strlen(name);
    *ellipsis = len > NAME_BYTES ? "..." : "";
    if (len > NAME_BYTES) {
        for (name += len - NAME_BYTES; (*name & 0xC0) == 0x80;)
            name++;
    }
    return name;
}

flame_status flm_error_os(flame_error *err, int os_error, const char *action, const char *name)
{
    char buffer[128] = "unknown error";
#ifdef __GLIBC__
    const char *reason = strerror_r(os_error, buffer, sizeof buffer);
#else
    const char *reason = buffer;
    strerror_r(os_error, buffer, sizeof buffer);
#endif
    const char *ellipsis;
    name = short_name(name, &ellipsis);
    flm_error(err, FLAME_ERR_IO, "cannot %s %s%s: %s", action, ellipsis, name, reason);
    if (err)
        err->os_error = os_error;
    return FLAME_ERR_IO;
}

void flm_error_locate(flame_error *err, const char *name, uint64_t line, uint64_t offset)
{
    err->line = line;
    err->offset = offset;
    if (!name)
        return;
    char place[32] = "";
    if (line)
        snprintf(place, sizeof place, ":%" PRIu64, line);
    else if (offset)
        snprintf(place, sizeof place, ": byte %" PRIu64, offset);

    const char *ellipsis;
    name = short_name(name, &ellipsis);
    flame_error located;
    flm_error(&located, err->status, "%s%s%s: %s", ellipsis, name, place, err->message);
    memcpy(err->message, located.message, sizeof err->message);
}

flame_status flm_error_finish(flame_error *err, flame_status status, const flame_error *cause)
{
    if (status == FLAME_OK || !err)
        return status;
    if (!cause || cause->status == FLAME_OK)
        return flame_error_set(err, status, NULL);
    *err = *cause;
    err->status = status;
    return status;
}
