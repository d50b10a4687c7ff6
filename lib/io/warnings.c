#include "io/warnings.h"

#include "base/error.h"

#include <inttypes.h>

enum { KEPT_OF_A_KIND = 3, KEPT_IN_ALL = 60 };

flame_status flm_warnings_add(const flame_context *ctx, warning_log *log, uint64_t kind,
                              flame_error **text)
{
    size_t kept = 0;
    size_t last = log->count - 1;
    for (size_t i = 0; i < log->count; i++) {
        if (log->items[i].kind == kind) {
            kept++;
            last = i;
        }
    }
    *text = NULL;
    if (kept == KEPT_OF_A_KIND || log->count == KEPT_IN_ALL) {
        log->items[last].unlisted++;
        return FLAME_OK;
    }
    TRY(VECTOR_PUSH(ctx, log, (kept_warning){.kind = kind}));
    *text = &log->items[log->count - 1].text;
    return FLAME_OK;
}

flame_status flm_warnings_deliver(const warning_log *log, const flame_source *source,
                                  const char *name)
{
    for (size_t i = 0; source->warn && i < log->count; i++) {
        const kept_warning *kept = &log->items[i];
        flame_error text = kept->text;
        if (kept->unlisted)
            flm_error(&text, text.status, "%.380s (and %" PRIu64 " more like it)",
                      kept->text.message, kept->unlisted);
        flm_error_locate(&text, name, kept->text.line, kept->text.offset);
        if (source->warn(source->user, &text) != 0)
            return FLAME_ERR_CALLBACK;
    }
    return FLAME_OK;
}
