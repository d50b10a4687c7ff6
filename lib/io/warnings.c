#include "io/warnings.h"

#include "api/error.h"
#include "io/stream.h"

#include <inttypes.h>

enum { KEPT_OF_A_KIND = 3, KEPT_IN_ALL = 60, TOLD_IN_FULL = 10 };

/* The last warning of a kind, or else the last of all; and how many of the kind are kept. */
static size_t find_last(const warning_log *log, uint64_t kind, size_t *kept)
{
    size_t last = log->count - 1;
    *kept = 0;
    for (size_t i = 0; i < log->count; i++) {
        if (log->items[i].kind == kind) {
            ++*kept;
            last = i;
        }
    }
    return last;
}

flame_status flm_warnings_add(const flame_context *ctx, warning_log *log, uint64_t kind,
                              flame_error **text)
{
    size_t kept;
    size_t last = find_last(log, kind, &kept);
    *text = NULL;
    if (kept == KEPT_OF_A_KIND || log->count == KEPT_IN_ALL) {
        log->items[last].unlisted++;
        return FLAME_OK;
    }
    TRY(VECTOR_PUSH(ctx, log, (kept_warning){.kind = kind}));
    *text = &log->items[log->count - 1].text;
    return FLAME_OK;
}

flame_status flm_warnings_append(const flame_context *ctx, warning_log *log,
                                 const warning_log *later, uint64_t lines_before)
{
    for (size_t i = 0; i < later->count; i++) {
        const kept_warning *next = &later->items[i];
        flame_error *text;
        TRY(flm_warnings_add(ctx, log, next->kind, &text));
        if (text) {
            log->items[log->count - 1].is_notice = next->is_notice;
            *text = next->text;
            text->line += text->line ? lines_before : 0;
        }
        size_t kept;
        log->items[find_last(log, next->kind, &kept)].unlisted += next->unlisted;
    }
    return FLAME_OK;
}

const flame_error *flm_warnings_first_fault(const warning_log *log)
{
    for (size_t i = 0; i < log->count; i++) {
        if (!log->items[i].is_notice)
            return &log->items[i].text;
    }
    return NULL;
}

static bool has_told(const warning_tally *tally, uint64_t kind)
{
    for (size_t i = 0; i < tally->kinds.count; i++) {
        if (tally->kinds.items[i] == kind)
            return true;
    }
    return false;
}

flame_status flm_warnings_deliver(const flame_context *ctx, const warning_log *log,
                                  const flame_source *source, warning_tally *tally)
{
    bool has_told_enough = tally->told >= TOLD_IN_FULL;
    for (size_t i = 0; source->warn && i < log->count; i++) {
        const kept_warning *kept = &log->items[i];
        if (!has_told(tally, kept->kind)) {
            TRY(VECTOR_PUSH(ctx, &tally->kinds, kept->kind));
        } else if (has_told_enough) {
            tally->withheld += 1 + kept->unlisted;
            continue;
        }
        tally->told++;
        flame_error text = kept->text;
        if (kept->unlisted)
            flm_error(&text, text.status, "%.380s (and %" PRIu64 " more like it)",
                      kept->text.message, kept->unlisted);
        flm_error_locate(&text, flm_source_name(source), kept->text.line, kept->text.offset);
        if (source->warn(source->user, &text) != 0)
            return FLAME_ERR_CALLBACK;
    }
    return FLAME_OK;
}
