#include "assemble/stack_names.h"

#include "primitives/hash.h"
#include "symbols/jit/jit.h"

#include <inttypes.h>

void flm_stack_namer_free(stack_namer *self)
{
    if (!self->sites)
        return;
    const flame_context *ctx = self->sites->modules->ctx;
    flm_namer_free(&self->namer);
    flm_map_free(ctx, &self->captures.places[0]);
    VECTOR_FREE(ctx, &self->by_site);
    VECTOR_FREE(ctx, &self->frames);
    VECTOR_FREE(ctx, &self->captured);
    VECTOR_FREE(ctx, &self->file);
}

void flm_stack_namer_use(stack_namer *self, flame_tree *tree)
{
    flm_namer_use(&self->namer, tree);
    self->tree_epoch++;
    self->frames.count = 0;
}

/* ---- Captured frames ---- */

static flame_status keep_text(module_set *modules, flame_str *text)
{
    text->data = flm_arena_keep(modules->ctx, &modules->texts, text->len ? *text : STR(""));
    return text->data ? FLAME_OK : FLAME_ERR_MEMORY;
}

flame_status flm_captured_site(stack_namer *self, const captured_frame *frame, site_id *out)
{
    module_set *modules = self->sites->modules;
    id_map *known = &self->captures.places[0];
    const uint32_t numbers[] = {frame->line, frame->start_line, frame->kind, frame->flags};
    uint64_t key = flm_hash(numbers, sizeof numbers, 0);
    key = flm_hash(frame->name.data, frame->name.len, key);
    key = flm_hash(frame->module.data, frame->module.len, key);
    key = flm_hash(frame->file.data, frame->file.len, key);
    *out = flm_map_get(known, key);
    if (*out != FLAME_NONE)
        return FLAME_OK;
    captured_frame kept = *frame;
    TRY(keep_text(modules, &kept.name));
    TRY(keep_text(modules, &kept.module));
    TRY(keep_text(modules, &kept.file));
    code_place place = {.module = &self->captures, .offset = self->captured.count};
    TRY(VECTOR_PUSH(modules->ctx, &self->captured, kept));
    TRY(flm_add_site(self->sites, place, out));
    return flm_map_put(modules->ctx, known, key, *out);
}

static flame_status name_captured(stack_namer *self, const captured_frame *captured)
{
    flame_frame frame = {.size = sizeof frame,
                         .name = captured->name,
                         .module = captured->module,
                         .file = captured->file,
                         .line = captured->line,
                         .start_line = captured->start_line,
                         .kind = captured->kind,
                         .flags = captured->flags};
    if (frame.kind == FLAME_KIND_JIT && self->namer.naming.mark_jit)
        frame.flags |= FLAME_FRAME_MARKED;
    flame_frame_id id;
    TRY(flame_tree_intern(self->namer.naming.tree, &frame, &id));
    return VECTOR_PUSH(self->sites->modules->ctx, &self->frames, id);
}

/* ---- Threads ---- */

typedef struct number_text {
    char text[sizeof ":-2147483648"];
} number_text;

static flame_str spell(const char *prefix, int32_t number, number_text *room)
{
    snprintf(room->text, sizeof room->text, "%s%" PRId32, prefix, number);
    return flm_str(room->text);
}

static flame_str name_or_id(const char *name, int32_t id, number_text *room)
{
    return *name ? flm_str_trim(flm_str(name)) : spell(":", id, room);
}

flame_status flm_describe_thread(stack_namer *self, const thread_state *thread, uint32_t cpu,
                                 thread_face *face)
{
    const process_state *process = thread->process;
    number_text room[5];
    perf_thread named = {.comm = name_or_id(thread->name, thread->tid, &room[0]),
                         .pid = spell("", process->pid, &room[1]),
                         .tid = spell("", thread->tid, &room[2]),
                         .cpu = cpu == FLAME_NONE ? STR("") : spell("", (int32_t)cpu, &room[3])};
    flame_str process_name = name_or_id(process->name, process->pid, &room[4]);
    face->runtime = flm_runtime_of(thread);
    /* Our own recordings start at the process, so that a pool's threads merge. */
    perf_naming *naming = &self->namer.naming;
    perf_thread root = named;
    if (self->sites->modules->is_live && !naming->tid && !naming->pid)
        root.comm = process_name;
    TRY(flm_perf_intern_root(naming, &root, &face->root));
    return flm_perf_intern_labels(naming->tree, &named, process_name, &face->labels);
}

/* ---- Stacks ---- */

/* The frames from `first` on become those of a site. */
static void assign_frames(stack_namer *self, site_id site, site_frames named, size_t first)
{
    named.tree_epoch = self->tree_epoch;
    named.first = (uint32_t)first;
    named.count = (uint32_t)(self->frames.count - first);
    if (named.count == 1)
        named.first = self->frames.items[--self->frames.count];
    self->by_site.items[site] = named;
}

static flame_status push_late_frame(stack_namer *self, site_id site)
{
    self->has_late_frames = true;
    return VECTOR_PUSH(self->sites->modules->ctx, &self->frames, LATE_FRAME | site);
}

/* In a recording of our own, a function reads as its author wrote it. Else it is as perf has it. */
static flame_status name_jit_call(stack_namer *self, code_place code, const source_call *call,
                                  const runtime *its_runtime)
{
    const module_set *modules = self->sites->modules;
    for (size_t i = 0; modules->is_live && call->name && flm_runtime_at(i); i++) {
        captured_frame frame = {0};
        if (flm_runtime_at(i)->respell)
            TRY(flm_runtime_at(i)->respell(modules->ctx, call, &self->file, &frame));
        if (frame.name.len)
            return name_captured(self, &frame);
    }
    bool is_jvm = its_runtime && its_runtime->jit_spelling.jvm;
    return flm_name_call(&self->namer, code, *call, is_jvm, &self->frames);
}

static flame_status name_jit_site(stack_namer *self, site_id site, const runtime *its_runtime,
                                  uint64_t time, bool may_wait)
{
    module_set *modules = self->sites->modules;
    code_place code = self->sites->all.items[site].code;
    jit_answer answer;
    TRY(flm_jit_find(modules, code, time ? time : JIT_LATEST, &answer));
    bool waits = may_wait && answer.may_change;
    site_frames named = {.is_named = waits || answer.call.name,
                         .is_jit = true,
                         .is_dated = flm_jit_is_dated(modules, code.module),
                         .runtime = its_runtime,
                         .answer_key = waits ? 0 : answer.key};
    const site_frames *before = &self->by_site.items[site];
    if (before->tree_epoch == self->tree_epoch && before->runtime == its_runtime &&
        before->answer_key == named.answer_key)
        return FLAME_OK;
    size_t first = self->frames.count;
    if (waits)
        TRY(push_late_frame(self, site));
    else
        TRY(name_jit_call(self, code, &answer.call, its_runtime));
    assign_frames(self, site, named, first);
    return FLAME_OK;
}

static bool is_postponed(const stack_namer *self, const code_module *module)
{
    if (!self->postpones_loading)
        return false;
    if (module->kind == MODULE_KERNEL)
        return !self->needs_kernel_names && !self->sites->modules->kernel.table.is_loaded;
    return module->kind == MODULE_FILE && !module->table.is_loaded;
}

static flame_status name_site(stack_namer *self, site_id site, const runtime *its_runtime,
                              uint64_t time, bool may_be_late)
{
    code_place code = self->sites->all.items[site].code;
    if (code.module->kind == MODULE_JIT)
        return name_jit_site(self, site, its_runtime, time, may_be_late && self->awaits_jit_names);
    size_t first = self->frames.count;
    site_frames named = {.is_named = true};
    if (may_be_late && is_postponed(self, code.module))
        TRY(push_late_frame(self, site));
    else if (code.module == &self->captures)
        TRY(name_captured(self, &self->captured.items[code.offset]));
    else
        TRY(flm_name_place(&self->namer, code, false, &self->frames, &named.is_named));
    assign_frames(self, site, named, first);
    return FLAME_OK;
}

static inline bool is_current(const stack_namer *self, const site_frames *named,
                              const runtime *its_runtime)
{
    return named->tree_epoch == self->tree_epoch &&
           (LIKELY(!named->is_jit) || (named->runtime == its_runtime && !named->is_dated));
}

flame_status flm_name_stack(stack_namer *self, const thread_face *face, const site_list *stack,
                            frame_list *out)
{
    module_set *modules = self->sites->modules;
    while (UNLIKELY(self->by_site.count < self->sites->all.count))
        TRY(VECTOR_PUSH(modules->ctx, &self->by_site, (site_frames){0}));
    TRY(VECTOR_RESERVE(modules->ctx, out, stack->count + 1));
    size_t count = 0;
    for (size_t i = 0; i < stack->count; i++) {
        site_id site = stack->items[i];
        const site_frames *named = &self->by_site.items[site];
        if (UNLIKELY(!is_current(self, named, face->runtime)))
            TRY(name_site(self, site, face->runtime, self->time, true));
        if (UNLIKELY(!named->is_named))
            flm_count_unnamed(modules, self->sites->all.items[site].code.module, i == 0);
        if (named->count == 1) {
            out->items[count++] = named->first;
            continue;
        }
        TRY(VECTOR_RESERVE(modules->ctx, out, count + named->count + stack->count - i));
        for (uint32_t k = 0; k < named->count; k++)
            out->items[count++] = self->frames.items[named->first + k];
    }
    out->count = count;
    const perf_naming *naming = &self->namer.naming;
    if (face->root != FLAME_NONE && !(naming->skips_callers && flm_perf_skip_callers(naming, out)))
        out->items[out->count++] = face->root;
    return FLAME_OK;
}

/* ---- Frames that are named late ---- */

bool flm_has_late_frames(const stack_namer *self, const flame_frame_id *frames, size_t count,
                         const code_module **jit)
{
    bool has_any = false;
    *jit = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!(frames[i] & LATE_FRAME))
            continue;
        const code_module *module = self->sites->all.items[frames[i] & ~LATE_FRAME].code.module;
        has_any = true;
        if (module->kind == MODULE_JIT)
            *jit = module;
    }
    return has_any;
}

flame_status flm_name_late_frame(stack_namer *self, flame_frame_id frame, uint64_t time,
                                 frame_list *out)
{
    module_set *modules = self->sites->modules;
    if (!(frame & LATE_FRAME))
        return VECTOR_PUSH(modules->ctx, out, frame);
    site_id site = frame & ~LATE_FRAME;
    const site_frames *named = &self->by_site.items[site];
    if (!is_current(self, named, named->runtime) || (named->count == 1 && named->first == frame))
        TRY(name_site(self, site, named->runtime, time, false));
    if (!named->is_named)
        flm_count_unnamed(modules, self->sites->all.items[site].code.module, !out->count);
    if (named->count == 1)
        return VECTOR_PUSH(modules->ctx, out, named->first);
    for (uint32_t i = 0; i < named->count; i++)
        TRY(VECTOR_PUSH(modules->ctx, out, self->frames.items[named->first + i]));
    return FLAME_OK;
}
