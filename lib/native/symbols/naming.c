#include "symbols/naming.h"

#include "names/unsymbolized.h"

#include <inttypes.h>

frame_namer flm_namer(module_set *modules, const flame_args *args)
{
    return (frame_namer){.modules = modules,
                         .naming = flm_perf_naming(args, NULL),
                         .tidier = flm_tidier(args, NULL),
                         .shows_inlined = !flame_args_int(args, "no-inline"),
                         .keeps_lines = flame_args_int(args, "keep-lines")};
}

void flm_namer_use(frame_namer *namer, flame_tree *tree)
{
    flm_perf_naming_free(&namer->naming);
    flm_tidier_free(&namer->tidier);
    namer->naming.scratch = namer->tidier.name = (byte_buffer){0};
    namer->naming.tree = namer->tidier.tree = tree;
}

void flm_namer_free(frame_namer *namer)
{
    if (!namer->modules)
        return;
    flm_namer_use(namer, NULL);
    VECTOR_FREE(namer->modules->ctx, &namer->calls);
    VECTOR_FREE(namer->modules->ctx, &namer->file);
    VECTOR_FREE(namer->modules->ctx, &namer->name);
}

flame_status flm_locate_frame(frame_namer *namer, const source_call *call, flame_frame *frame)
{
    if (!call->file)
        return FLAME_OK;
    frame->line = call->line;
    frame->start_line = call->start_line;
    frame->file = flm_str(call->file);
    if (call->file[0] == '/' || !call->folder || call->folder[0] != '/')
        return FLAME_OK;
    flm_take_prefix(&frame->file, "./");
    return BUFFER_JOIN(namer->modules->ctx, &namer->file, &frame->file, flm_str(call->folder),
                       STR("/"), frame->file);
}

/* For "srcline": "file.c:12", or else the module, as perf prints them. */
static flame_status add_source_line(frame_namer *namer, const code_module *module,
                                    const source_call *call, flame_frame_id *frame)
{
    char place[512];
    const char *file = flm_base_name(flm_str(call->file ? call->file : module->path)).data;
    if (call->file)
        snprintf(place, sizeof place, "%.400s:%" PRIu32, file, call->line);
    else
        snprintf(place, sizeof place, "%.400s[0]", file);
    return flm_perf_add_place(&namer->naming, flm_str(place), frame);
}

/* A recording of our own keeps them unasked, unless it is to leave debug information alone. */
static bool keeps_lines(const frame_namer *namer)
{
    return namer->keeps_lines || (namer->modules->is_live && namer->shows_inlined);
}

/* Keeps what it takes to name a frame later, and meanwhile tells its function from others. */
static flame_status describe_unnamed(frame_namer *namer, code_place place, const spelling *how,
                                     flame_frame *frame)
{
    uint64_t start;
    frame->address = place.offset;
    TRY(flm_function_start(namer->modules, place, &start));
    if (!start || namer->naming.names_addresses)
        return FLAME_OK;
    TRY(flm_name_by_start(namer->modules->ctx, frame->module, start, &namer->name));
    TRY(flm_buffer_append(namer->modules->ctx, &namer->name, how->suffix.data, how->suffix.len));
    frame->name = flm_buffer_str(&namer->name);
    return FLAME_OK;
}

/* "fopen@@GLIBC_2.2.5" */
static flame_str without_version(flame_str symbol)
{
    size_t at = flm_str_find(symbol, "@");
    return at && at != NOT_FOUND && !flm_str_contains(symbol, "/") ? flm_str_prefix(symbol, at)
                                                                   : symbol;
}

static flame_status push_call(frame_namer *namer, code_place place, perf_frame printed,
                              source_call call, bool is_jvm, frame_list *out)
{
    const flame_context *ctx = namer->modules->ctx;
    const code_module *module = place.module;
    bool is_own_file = namer->modules->is_live && module->kind == MODULE_FILE;
    flame_frame frame;
    spelling how;
    bool is_symbol;
    if (call.name && module->kind != MODULE_JIT)
        TRY(flm_demangle(namer->modules, call.name, &call.name));
    printed.symbol = flm_str(call.name ? call.name : "[unknown]");
    if (is_own_file && !flm_str_ends(printed.symbol, "@plt"))
        printed.symbol = without_version(printed.symbol);
    TRY(flm_perf_describe(&namer->naming, &printed, &frame, &how, &is_symbol));
    how.jvm = is_jvm;
    if (namer->naming.keeps_addresses || namer->keeps_lines || is_own_file)
        frame.build_id = flm_str(module->build_id);
    if (is_own_file && !is_symbol)
        TRY(describe_unnamed(namer, place, &how, &frame));
    if (keeps_lines(namer))
        TRY(flm_locate_frame(namer, &call, &frame));
    if (is_symbol) {
        TRY(flm_tidier_push(&namer->tidier, frame, &how, ctx, out));
    } else {
        TRY(VECTOR_PUSH(ctx, out, FLAME_NONE));
        TRY(flame_tree_intern(namer->naming.tree, &frame, &out->items[out->count - 1]));
    }
    if (!namer->naming.source_lines || module->kind == MODULE_NO_CODE)
        return FLAME_OK;
    return add_source_line(namer, module, &call, &out->items[out->count - 1]);
}

static flame_str in_hexadecimal(uint64_t value, char digits[2 * sizeof(uint64_t)])
{
    size_t start = 2 * sizeof value;
    do
        digits[--start] = "0123456789abcdef"[value % 16];
    while ((value /= 16));
    return (flame_str){digits + start, 2 * sizeof value - start};
}

/* Whether callers know a function such as "__snprintf" by its symbol. "f.cold" is only a part. */
static bool is_public_alias(const char *symbol, const char *defined)
{
    return symbol && defined[0] == '_' && !flm_is_mangled(defined) &&
           symbol[strcspn(symbol, ".@")] != '.' && strspn(symbol, "_") <= strspn(defined, "_") &&
           !flm_str_starts(flm_str(symbol), "__GI_");
}

flame_status flm_name_place(frame_namer *namer, code_place place, bool is_jvm, frame_list *out,
                            bool *is_named)
{
    char digits[2 * sizeof(uint64_t)];
    perf_frame printed = {.address = in_hexadecimal(place.offset, digits),
                          .module = flm_str(place.module->path),
                          .has_symbol = true};
    bool wants_lines = keeps_lines(namer) || namer->naming.source_lines;
    const char *symbol;
    TRY(flm_place_symbol(namer->modules, place, &symbol));
    call_list *calls = &namer->calls;
    calls->count = 0;
    if (place.module->kind == MODULE_FILE && (namer->shows_inlined || wants_lines))
        TRY(flm_module_calls(namer->modules, place.module, place.offset - place.is_return,
                             wants_lines, calls));

    source_call function = calls->count ? calls->items[calls->count - 1] : (source_call){0};
    if (!namer->shows_inlined && namer->naming.source_lines && calls->count)
        function = calls->items[0];
    if (!namer->shows_inlined || !function.name ||
        (namer->modules->is_live && is_public_alias(symbol, function.name)))
        function.name = symbol;
    *is_named = function.name != NULL;
    for (size_t i = 0; namer->shows_inlined && i + 1 < calls->count; i++) {
        printed.is_inlined = true;
        if (calls->items[i].name)
            TRY(push_call(namer, place, printed, calls->items[i], is_jvm, out));
    }
    printed.is_inlined = false;
    return push_call(namer, place, printed, function, is_jvm, out);
}

flame_status flm_name_call(frame_namer *namer, code_place place, source_call call, bool is_jvm,
                           frame_list *out)
{
    char digits[2 * sizeof(uint64_t)];
    perf_frame printed = {.address = in_hexadecimal(place.offset, digits),
                          .module = flm_str(place.module->path),
                          .has_symbol = true};
    return push_call(namer, place, printed, call, is_jvm, out);
}

size_t flm_outermost_first(const frame_list *list, flame_frame_id *frames, size_t capacity)
{
    size_t count = flm_min_size(list->count, capacity);
    for (size_t i = 0; i < count; i++)
        frames[i] = list->items[list->count - 1 - i];
    return count;
}
