/* Warnings and errors that say where in an input they arose. */
#include "io/input.h"
#include "primitives/hash.h"

static input_place here(const flame_input *in)
{
    uint64_t offset = flm_input_offset(in) ? flm_input_offset(in) : in->read_at;
    return (input_place){in->line, in->line ? 0 : offset + 1};
}

PRINTF_LIKE(4, 0)
static flame_status fail(flame_input *in, input_place place, flame_status status,
                         const char *format, va_list values)
{
    if (in->status == FLAME_OK) {
        in->status = flm_error_v(in->err, status, format, values);
        flm_error_locate(in->err, in->name, place.line, place.offset);
        in->next_break = in->break_count;
    }
    return in->status;
}

/* `kind` is any text that is the same for warnings that should be summed up together. */
PRINTF_LIKE(4, 0)
static flame_status warn(flame_input *in, input_place place, const char *kind, const char *format,
                         va_list values)
{
    if (in->settings.strict || in->status != FLAME_OK)
        return fail(in, place, FLAME_ERR_FORMAT, format, values);

    flame_error *text;
    if (flm_warnings_add(in->home, &in->warnings, flm_hash(kind, strlen(kind), 0), &text) !=
        FLAME_OK)
        return flame_input_fail(in, FLAME_ERR_MEMORY, NULL);
    if (text) {
        flm_error_v(text, FLAME_ERR_FORMAT, format, values);
        text->line = place.line;
        text->offset = place.offset;
    }
    return FLAME_OK;
}

#define RETURN_WITH_VALUES(call)                                                                   \
    va_list values;                                                                                \
    va_start(values, format);                                                                      \
    flame_status result = (call);                                                                  \
    va_end(values);                                                                                \
    return result

flame_status flm_input_warn(flame_input *in, const char *format, ...)
{
    RETURN_WITH_VALUES(warn(in, here(in), format, format, values));
}

flame_status flm_input_warn_at(flame_input *in, input_place place, const char *format, ...)
{
    RETURN_WITH_VALUES(warn(in, place, format, format, values));
}

flame_status flm_input_notice(flame_input *in, const char *format, ...)
{
    size_t count = in->warnings.count;
    va_list values;
    va_start(values, format);
    flame_status status = warn(in, (input_place){0}, format, format, values);
    va_end(values);
    if (in->warnings.count > count)
        in->warnings.items[count].is_notice = true;
    return status;
}

flame_status flm_input_fail(flame_input *in, flame_status status, const char *format, ...)
{
    RETURN_WITH_VALUES(fail(in, here(in), status, format, values));
}

flame_status flm_input_fail_at(flame_input *in, input_place place, flame_status status,
                               const char *format, ...)
{
    RETURN_WITH_VALUES(fail(in, place, status, format, values));
}

flame_status flm_input_fail_by(flame_input *in, input_place place, flame_status status,
                               const flame_error *cause)
{
    flm_input_fail_at(in, place, status, "%s",
                      cause->status ? cause->message : flame_status_text(status));
    in->err->os_error = cause->os_error;
    return in->status;
}

PRINTF_LIKE(3, 4)
static flame_status warn_of_kind(flame_input *in, const char *kind, const char *format, ...)
{
    RETURN_WITH_VALUES(warn(in, here(in), kind, format, values));
}

flame_status flame_input_warn(flame_input *in, const char *message)
{
    return in && message ? warn_of_kind(in, message, "%s", message) : FLAME_ERR_ARGUMENT;
}

flame_status flame_input_remark(flame_input *in, const char *message)
{
    if (!in || !message)
        return FLAME_ERR_ARGUMENT;
    /* The same remark on many inputs differs in its figures, but opens alike. */
    enum { OPENING_BYTES = 16 };
    flame_error *text;
    if (flm_warnings_add(in->home, &in->warnings,
                         flm_hash(message, strnlen(message, OPENING_BYTES), 0), &text) != FLAME_OK)
        return flame_input_fail(in, FLAME_ERR_MEMORY, NULL);
    if (text) {
        flm_error(text, FLAME_OK, "%s", message);
        in->warnings.items[in->warnings.count - 1].is_notice = true;
    }
    return in->status;
}

flame_status flame_input_fail(flame_input *in, flame_status status, const char *message)
{
    if (!in || status == FLAME_OK)
        return FLAME_ERR_ARGUMENT;
    return flm_input_fail(in, status, "%s", message ? message : flame_status_text(status));
}

void flame_input_set_line(flame_input *in, uint64_t line)
{
    if (in)
        in->line = line;
}

flame_status flm_input_check_depth(flame_input *in, size_t depth)
{
    if (depth <= in->settings.max_depth)
        return FLAME_OK;
    return flm_input_fail(in, FLAME_ERR_LIMIT,
                          "a stack is deeper than %zu frames; raise `max-depth` to allow that",
                          in->settings.max_depth);
}
