/* The transforms that give frames better names: symbolize, inline and demangle. */
#include "names/unsymbolized.h"
#include "plugins.h"
#include "primitives/hash.h"
#include "primitives/words.h"
#include "symbols/naming.h"

#include <libflame/ops.h>

#include <inttypes.h>

enum { CALLS_OTHERS = 1, IS_EXPANDED = 2 };

typedef struct renamer renamer;
typedef flame_status (*rename_fn)(renamer *self, flame_frame frame, uint8_t facts);

struct renamer {
    const flame_tree *tree;
    flame_tree *into;
    module_set modules;
    frame_namer namer;
    rename_fn rename;
    bool adds_context, counts_from_image;
    uint8_t *facts;    /* by frame */
    id_map expanded;   /* the places of inlined frames */
    frame_list frames; /* the answer, leaf first */
    byte_buffer name;
    flame_status failure;
};

static flame_frame frame_of(const flame_tree *tree, flame_frame_id id)
{
    flame_frame frame = {.size = sizeof frame};
    flame_tree_frame(tree, id, &frame);
    return frame;
}

static uint32_t node_cell(const flame_tree *tree, int32_t column, flame_node_id node)
{
    int64_t value = 0;
    flame_tree_column(tree, column, 0, node, 1, &value);
    return (uint32_t)value;
}

static uint64_t place_key(const flame_frame *frame)
{
    return flm_hash(frame->module.data, flm_min_size(frame->module.len, 4096), frame->address);
}

static flame_status gather_facts(renamer *self)
{
    const flame_tree *tree = self->tree;
    for (flame_node_id node = 1; node < flame_tree_stat(tree, FLAME_STAT_NODES); node++) {
        flame_frame_id id = node_cell(tree, FLAME_COLUMN_FRAME, node);
        flame_frame_id caller =
            node_cell(tree, FLAME_COLUMN_FRAME, node_cell(tree, FLAME_COLUMN_PARENT, node));
        flame_frame frame = frame_of(tree, id);
        bool is_inlined = frame.flags & FLAME_FRAME_INLINED;
        if (is_inlined && !(self->facts[id] & IS_EXPANDED))
            TRY(flm_map_put(self->modules.ctx, &self->expanded, place_key(&frame), id));
        self->facts[id] |= is_inlined ? IS_EXPANDED : 0;
        /* The kernel interrupts a program; it is not called from there. */
        if (caller != FLAME_NONE && frame.kind != FLAME_KIND_KERNEL)
            self->facts[caller] |= is_inlined ? IS_EXPANDED : CALLS_OTHERS;
    }
    return FLAME_OK;
}

static flame_status push(renamer *self, const flame_frame *frame)
{
    TRY(VECTOR_PUSH(self->modules.ctx, &self->frames, FLAME_NONE));
    return flame_tree_intern(self->into, frame, &self->frames.items[self->frames.count - 1]);
}

/* A name of NULL keeps the frame's. */
static flame_status push_call(renamer *self, flame_frame frame, source_call call, bool is_inlined)
{
    if (call.name) {
        TRY(flm_demangle(&self->modules, call.name, &call.name));
        frame.name = flm_str(call.name);
    }
    frame.flags |= is_inlined ? FLAME_FRAME_INLINED : 0;
    TRY(flm_locate_frame(&self->namer, &call, &frame));
    if (self->adds_context && call.file && call.line) {
        char line[16];
        snprintf(line, sizeof line, ":%" PRIu32, call.line);
        TRY(BUFFER_JOIN(self->modules.ctx, &self->name, &frame.name, frame.name, STR(":"),
                        flm_base_name(frame.file), flm_str(line)));
    }
    return push(self, &frame);
}

static flame_status push_calls(renamer *self, flame_frame frame, code_place place,
                               const char *symbol)
{
    call_list *calls = &self->namer.calls;
    TRY(flm_module_calls(&self->modules, place.module, place.offset - place.is_return, true,
                         calls));
    for (size_t i = 0; self->namer.shows_inlined && i + 1 < calls->count; i++) {
        if (calls->items[i].name)
            TRY(push_call(self, frame, calls->items[i], true));
    }
    source_call function = calls->count ? calls->items[calls->count - 1] : (source_call){0};
    function.name = symbol;
    return push_call(self, frame, function, false);
}

static flame_status find_place(renamer *self, const flame_frame *frame, uint8_t facts,
                               code_place *out)
{
    module_kind kind = flm_str_is(frame->module, "[vdso]")        ? MODULE_VDSO
                       : flm_str_starts(frame->module, "[kernel") ? MODULE_KERNEL
                       : flm_str_starts(frame->module, "[")       ? MODULE_NO_CODE
                       : flm_str_ends(frame->module, ".map")      ? MODULE_JIT
                                                                  : MODULE_FILE;
    /* Some producers give the address after a call and some its last byte. One less suits both. */
    *out = (code_place){.offset = frame->address, .is_return = facts & CALLS_OTHERS};
    TRY(flm_module(&self->modules, kind, frame->module, frame->build_id, 0, &out->module));
    TRY(flm_module_open(&self->modules, out->module));
    if (self->counts_from_image)
        out->offset = flm_module_offset(out->module, out->offset);
    return FLAME_OK;
}

static bool has_place(const flame_frame *frame)
{
    return frame->address && frame->module.len && frame->module.len < 4096;
}

static bool lacks_name(const flame_frame *frame)
{
    flame_str name = frame->name;
    return !name.len || flm_is_named_after_module(name, frame->module) ||
           flm_is_named_by_start(name) || flm_str_is(name, "[unknown]") || flm_str_is(name, "??") ||
           (flm_str_starts(name, "[") && flm_str_ends(name, ">]")) ||
           (flm_take_prefix(&name, "0x") && flm_all_hex(name));
}

static flame_status symbolize_frame(renamer *self, flame_frame frame, uint8_t facts)
{
    code_place place = {0};
    const char *symbol = NULL;
    if (!has_place(&frame))
        return push(self, &frame);
    if (lacks_name(&frame)) {
        TRY(find_place(self, &frame, facts, &place));
        TRY(flm_place_symbol(&self->modules, place, &symbol));
        if (!symbol)
            flm_count_unnamed(&self->modules, place.module, true);
    }
    flm_weigh_unnamed(&self->modules, 1);
    return symbol ? push_calls(self, frame, place, symbol) : push(self, &frame);
}

static flame_status expand_frame(renamer *self, flame_frame frame, uint8_t facts)
{
    code_place place = {0};
    bool is_expanded =
        (facts & IS_EXPANDED) || flm_map_get(&self->expanded, place_key(&frame)) != FLAME_NONE;
    if (has_place(&frame) && !is_expanded)
        TRY(find_place(self, &frame, facts, &place));
    frame.address = 0; /* so that it is never expanded again */
    if (!place.module)
        return push(self, &frame);
    if (place.module->has_other_build)
        flm_count_unnamed(&self->modules, place.module, true);
    flm_weigh_unnamed(&self->modules, 1);
    return push_calls(self, frame, place, NULL);
}

/* The symbol may follow "module`", and come before "@plt", "+0x1f" or a place. */
static flame_status demangle_frame(renamer *self, flame_frame frame, uint8_t facts)
{
    (void)facts;
    const flame_context *ctx = self->modules.ctx;
    flame_str symbol = flm_str_from(frame.name, flm_str_find_last(frame.name, '`') + 1);
    if (!flm_is_mangled(symbol.data))
        return push(self, &frame);
    symbol.len = strcspn(symbol.data, "@+ :(");
    flm_take_suffix(&symbol, "_[k]");
    const char *decoded = flm_arena_keep(ctx, &self->modules.texts, symbol);
    TRY(decoded ? flm_demangle(&self->modules, decoded, &decoded) : FLAME_ERR_MEMORY);
    TRY(BUFFER_JOIN(ctx, &self->name, &frame.name, flm_before(frame.name, symbol), flm_str(decoded),
                    flm_after(frame.name, symbol)));
    return push(self, &frame);
}

static int32_t rewrite(void *user, flame_tree *into, flame_frame_id id, flame_frame_id *frames,
                       size_t capacity, size_t *count)
{
    (void)into;
    renamer *self = user;
    self->frames.count = 0;
    self->failure = self->rename(self, frame_of(self->tree, id), self->facts[id]);
    *count = flm_outermost_first(&self->frames, frames, capacity);
    return self->failure;
}

static flame_status rename_all(renamer *self, const flame_args *args)
{
    TRY(flm_modules_init(&self->modules, flame_tree_context(self->into), args));
    self->namer = flm_namer(&self->modules, args);
    self->adds_context = flame_args_int(args, "context");
    self->counts_from_image =
        flm_str_is(flm_str(flame_tree_get_meta(self->tree, ADDRESS_BASE_KEY)), "image");
    TRY(self->facts ? gather_facts(self) : FLAME_ERR_MEMORY);
    flame_status status = flame_tree_rewrite(self->tree, self->into, rewrite, self);
    TRY(status == FLAME_ERR_CALLBACK ? self->failure : status);
    const char *remark = flm_unnamed_remark(&self->modules, "addresses");
    return remark ? flame_tree_warn(self->into, remark) : FLAME_OK;
}

static flame_status transform(rename_fn rename, const flame_args *args, const flame_tree *tree,
                              flame_tree *into)
{
    const flame_context *ctx = flame_tree_context(into);
    size_t frame_count = (size_t)flame_tree_stat(tree, FLAME_STAT_FRAMES);
    renamer self = {tree, into, .rename = rename, .facts = flm_alloc_zeroed(ctx, frame_count, 1)};
    flame_status status = rename_all(&self, args);
    flm_free(ctx, self.facts, frame_count, 1);
    flm_map_free(ctx, &self.expanded);
    VECTOR_FREE(ctx, &self.frames);
    VECTOR_FREE(ctx, &self.name);
    flm_namer_free(&self.namer);
    flm_modules_free(&self.modules);
    return status;
}

#define TRANSFORM(name, rename)                                                                    \
    flame_status name(void *user, const flame_args *args, const flame_tree *tree,                  \
                      flame_tree *into, flame_error *err)                                          \
    {                                                                                              \
        (void)user, (void)err;                                                                     \
        return transform(rename, args, tree, into);                                                \
    }
TRANSFORM(flm_native_symbolize, symbolize_frame)
TRANSFORM(flm_native_inline, expand_frame)
TRANSFORM(flm_native_demangle, demangle_frame)
