#include "options/pattern.h"

#include "api/error.h"
#include "api/untracked.h"
#include "options/options.h"
#include "primitives/str.h"
#include "primitives/unicode.h"

#if FLAME_WITH_PCRE2

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum { DEFAULT_STEPS = 10000000, HEAP_LIMIT_KB = 256 * 1024 };

struct pattern {
    const flame_context *ctx;
    const char *option;
    pcre2_general_context *memory;
    pcre2_code *code;
    pcre2_code
        *for_valid_text; /* or NULL; `code` checks the rest of a text anew after each match */
    pcre2_match_context *limits;
    pcre2_match_data *match;
};

static void *allocate(size_t size, void *user)
{
    return flm_untracked_resize(((const pattern *)user)->ctx, NULL, size);
}

static void release(void *block, void *user)
{
    (void)user;
    flm_untracked_free(block);
}

static flame_status compile(pattern *compiled, const char *source, flame_error *err)
{
    pcre2_compile_context *settings = pcre2_compile_context_create(compiled->memory);
    if (!settings)
        return FLAME_ERR_MEMORY;
    int code;
    PCRE2_SIZE offset;
    uint32_t flags = flm_utf8_is_valid(flm_str(source)) ? PCRE2_UTF | PCRE2_MATCH_INVALID_UTF : 0;
    compiled->code =
        pcre2_compile((PCRE2_SPTR)source, PCRE2_ZERO_TERMINATED, flags, &code, &offset, settings);
    if (compiled->code && flags)
        compiled->for_valid_text = pcre2_compile((PCRE2_SPTR)source, PCRE2_ZERO_TERMINATED,
                                                 PCRE2_UTF, &code, &offset, settings);
    pcre2_compile_context_free(settings);
    if (compiled->code && (compiled->for_valid_text || !flags))
        return FLAME_OK;
    if (code == PCRE2_ERROR_HEAP_FAILED)
        return FLAME_ERR_MEMORY;

    PCRE2_UCHAR reason[128];
    pcre2_get_error_message(code, reason, sizeof reason);
    return flm_error(err, FLAME_ERR_OPTION, "`%s`: bad pattern \"%.*s%s\": %s at character %zu",
                     compiled->option, EXCERPT(flm_str(source)), (const char *)reason, offset);
}

static flame_status prepare(pattern *compiled, const flame_args *args, const char *source,
                            flame_error *err)
{
    compiled->memory = pcre2_general_context_create(allocate, release, compiled);
    if (!compiled->memory)
        return FLAME_ERR_MEMORY;
    TRY(compile(compiled, source, err));
    compiled->limits = pcre2_match_context_create(compiled->memory);
    compiled->match = pcre2_match_data_create_from_pattern(compiled->code, compiled->memory);
    if (!compiled->limits || !compiled->match)
        return FLAME_ERR_MEMORY;

    int64_t steps = flame_args_int(args, "max-backtrack");
    pcre2_set_match_limit(compiled->limits, steps ? (uint32_t)steps : DEFAULT_STEPS);
    pcre2_set_heap_limit(compiled->limits, HEAP_LIMIT_KB);
    return FLAME_OK;
}

flame_status flm_pattern_new(const flame_context *ctx, const flame_args *args, const char *option,
                             const char *source, pattern **out, flame_error *err)
{
    *out = flm_alloc(ctx, 1, sizeof **out);
    if (!*out)
        return FLAME_ERR_MEMORY;
    **out = (pattern){.ctx = ctx, .option = option};
    flame_status status = prepare(*out, args, source, err);
    if (status != FLAME_OK) {
        flm_pattern_free(*out);
        *out = NULL;
    }
    return status;
}

void flm_pattern_free(pattern *compiled)
{
    if (!compiled)
        return;
    pcre2_match_data_free(compiled->match);
    pcre2_match_context_free(compiled->limits);
    pcre2_code_free(compiled->code);
    pcre2_code_free(compiled->for_valid_text);
    pcre2_general_context_free(compiled->memory);
    flm_free(compiled->ctx, compiled, 1, sizeof *compiled);
}

static flame_status match_failure(const pattern *compiled, int code, flame_str text,
                                  flame_error *err)
{
    if (code == PCRE2_ERROR_NOMEMORY)
        return FLAME_ERR_MEMORY;
    if (code == PCRE2_ERROR_MATCHLIMIT || code == PCRE2_ERROR_HEAPLIMIT ||
        code == PCRE2_ERROR_DEPTHLIMIT)
        return flm_error(err, FLAME_ERR_LIMIT,
                         "`%s`: the pattern backtracks too much on \"%.*s%s\"; simplify it or "
                         "raise `max-backtrack`",
                         compiled->option, EXCERPT(text));
    PCRE2_UCHAR reason[128];
    pcre2_get_error_message(code, reason, sizeof reason);
    return flm_error(err, FLAME_ERR_OPTION, "`%s`: %s", compiled->option, (const char *)reason);
}

flame_status flm_pattern_matches(pattern *compiled, flame_str text, bool *matches, flame_error *err)
{
    int code = pcre2_match(compiled->code, (PCRE2_SPTR)text.data, text.len, 0, 0, compiled->match,
                           compiled->limits);
    *matches = code >= 0;
    return code >= PCRE2_ERROR_NOMATCH ? FLAME_OK : match_failure(compiled, code, text, err);
}

flame_status flm_pattern_replace(pattern *compiled, flame_str text, flame_str replacement,
                                 byte_buffer *result, flame_error *err)
{
    const uint32_t flags =
        PCRE2_SUBSTITUTE_GLOBAL | PCRE2_SUBSTITUTE_UNSET_EMPTY | PCRE2_SUBSTITUTE_OVERFLOW_LENGTH;
    const pcre2_code *suited = compiled->for_valid_text && flm_utf8_is_valid(text)
                                   ? compiled->for_valid_text
                                   : compiled->code;
    for (PCRE2_SIZE len = text.len + 1;;) {
        TRY(VECTOR_RESERVE(compiled->ctx, result, len));
        len = result->capacity;
        int code = pcre2_substitute(suited, (PCRE2_SPTR)text.data, text.len, 0, flags,
                                    compiled->match, compiled->limits, (PCRE2_SPTR)replacement.data,
                                    replacement.len, (PCRE2_UCHAR *)result->items, &len);
        if (code >= 0) {
            result->count = len;
            return FLAME_OK;
        }
        bool needs_room =
            code == PCRE2_ERROR_NOMEMORY && len != PCRE2_UNSET && len > result->capacity;
        if (!needs_room)
            return match_failure(compiled, code, text, err);
    }
}

#else

flame_status flm_pattern_new(const flame_context *ctx, const flame_args *args, const char *option,
                             const char *source, pattern **out, flame_error *err)
{
    (void)ctx, (void)args, (void)source;
    *out = NULL;
    return flm_error(err, FLAME_ERR_UNSUPPORTED,
                     "`%s` needs patterns, and this library was built with FLAME_WITH_PCRE2=OFF",
                     option);
}

void flm_pattern_free(pattern *compiled)
{
    (void)compiled;
}

flame_status flm_pattern_matches(pattern *compiled, flame_str text, bool *matches, flame_error *err)
{
    (void)compiled, (void)text, (void)err;
    *matches = false;
    return FLAME_ERR_UNSUPPORTED;
}

flame_status flm_pattern_replace(pattern *compiled, flame_str text, flame_str replacement,
                                 byte_buffer *result, flame_error *err)
{
    (void)compiled, (void)text, (void)replacement, (void)result, (void)err;
    return FLAME_ERR_UNSUPPORTED;
}

#endif

flame_status flm_pattern_check(const flame_context *ctx, const flame_args *args, const char *option,
                               const char *source, flame_error *err)
{
    pattern *compiled = NULL;
    flame_status status =
        source ? flm_pattern_new(ctx, args, option, source, &compiled, err) : FLAME_OK;
    flm_pattern_free(compiled);
    return status;
}
