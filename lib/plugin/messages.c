#include "plugin/messages.h"

#include <stdarg.h>
#include <stdio.h>

#define FORMAT_INTO(message, format)                                                               \
    char message[sizeof(flame_error){0}.message];                                                  \
    va_list values;                                                                                \
    va_start(values, format);                                                                      \
    vsnprintf(message, sizeof(message), format, values);                                           \
    va_end(values)

flame_status flm_failf(flame_input *in, flame_status status, const char *format, ...)
{
    FORMAT_INTO(message, format);
    return flame_input_fail(in, status, message);
}

flame_status flm_warnf(flame_input *in, const char *format, ...)
{
    FORMAT_INTO(message, format);
    return flame_input_warn(in, message);
}

flame_status flm_remarkf(flame_input *in, const char *format, ...)
{
    FORMAT_INTO(message, format);
    return flame_input_remark(in, message);
}

flame_status flm_errorf(flame_error *err, flame_status status, const char *format, ...)
{
    FORMAT_INTO(message, format);
    return flame_error_set(err, status, message);
}
