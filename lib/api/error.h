/* Filling in errors. Messages name the remedy, and write an option as `key` or `key=value`. */
#ifndef FLM_API_ERROR_H
#define FLM_API_ERROR_H

#include "primitives/macros.h"

#include <stdarg.h>

/* Formats a message, made safe to print, and returns `status`. `err` may be NULL. No %f: it
 * would follow the locale. */
PRINTF_LIKE(3, 4)
flame_status flm_error(flame_error *err, flame_status status, const char *format, ...);
PRINTF_LIKE(3, 0)
flame_status flm_error_v(flame_error *err, flame_status status, const char *format, va_list values);

/* FLAME_ERR_IO with the message "cannot ACTION NAME: reason". */
flame_status flm_error_os(flame_error *err, int os_error, const char *action, const char *name);

/* Sets the place, and unless `name` is NULL puts "name:line: ", "name: byte offset: " or "name: "
 * before the message. */
void flm_error_locate(flame_error *err, const char *name, uint64_t line, uint64_t offset);

/*
 * Ends a public call. Internal functions write a message to a zeroed `cause` only where the
 * status alone would not do; this passes it on, or makes one from the status.
 */
flame_status flm_error_finish(flame_error *err, flame_status status, const flame_error *cause);

/* The arguments of "%.*s%s" that quote the start of a flame_str. */
enum { EXCERPT_BYTES = 60 };
#define EXCERPT(str)                                                                               \
    (int)flm_min_size((str).len, EXCERPT_BYTES), (str).data, (str).len > EXCERPT_BYTES ? "..." : ""

#endif
