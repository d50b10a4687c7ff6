/*
 * Making one stack of Python's frames and the native ones.
 *
 * Each native frame of the evaluator runs one or more of Python's, which take its place. The native
 * frames between two evaluators are a "stretch". Where unwinding ended early, Python's remaining
 * frames follow what it found.
 */
#include "assemble/assembler.h"
#include "frames.h"
#include "plumbing.h"
#include "python.h"

typedef struct weaver {
    assembler *to;
    const raw_stack *raw;
    site_list *sites; /* the native frames, and after them the result so far */
    size_t first_unwound, native_count;
    size_t native, python; /* the first of each that has not been placed */
    const code_module *interpreter;
    bool keeps_interpreter;
} weaver;

/* The bytes of the stack that a native frame takes. */
typedef struct extent {
    uint64_t start, end;
} extent;

static const code_site *site_at(const weaver *self, size_t index)
{
    return &self->to->unwinder.sites.all.items[self->sites->items[index]];
}

static flame_str path_at(const weaver *self, size_t index)
{
    return flm_str(site_at(self, index)->code.module->path);
}

static flame_status symbol_at(const weaver *self, size_t index, flame_str *out)
{
    const char *symbol = NULL;
    code_place place = site_at(self, index)->code;
    if (place.module->kind == MODULE_FILE)
        TRY(flm_place_symbol(&self->to->modules, place, &symbol));
    *out = flm_plain_symbol(symbol);
    return FLAME_OK;
}

static flame_status add_site(weaver *self, site_id site)
{
    return VECTOR_PUSH(self->to->ctx, self->sites, site);
}

static flame_status add_captured(weaver *self, const captured_frame *frame)
{
    site_id site;
    TRY(flm_captured_site(&self->to->names, frame, &site));
    return add_site(self, site);
}

/* ---- Stretches ---- */

static bool is_in_interpreter(const weaver *self, size_t index)
{
    const code_module *module = site_at(self, index)->code.module;
    return module == self->interpreter ||
           (module->kind == MODULE_FILE && flm_is_python_binary(path_at(self, index)));
}

static flame_status is_plumbing(const weaver *self, size_t index, bool *out)
{
    /* Code without a file next to the interpreter is its own: compiled, or a stub for perf. */
    if (site_at(self, index)->code.module->kind == MODULE_JIT) {
        size_t neighbour = index + 1 < self->native_count ? index + 1 : index - 1;
        *out = neighbour < self->native_count && is_in_interpreter(self, neighbour);
        return FLAME_OK;
    }
    *out = is_in_interpreter(self, index);
    if (!*out || flm_is_python_binary(path_at(self, index)))
        return FLAME_OK;
    flame_str symbol;
    TRY(symbol_at(self, index, &symbol));
    *out = !flm_py_may_be_hosts(symbol);
    return FLAME_OK;
}

/* Of the plumbing in a stretch, the outermost frames that are worth showing; or SIZE_MAX. */
typedef struct landmarks {
    size_t collector, builtin;
} landmarks;

static flame_status find_landmarks(const weaver *self, size_t end, landmarks *out)
{
    *out = (landmarks){SIZE_MAX, SIZE_MAX};
    /* A builtin that calls Python back would only stand between a function and its callback. */
    bool seeks_builtin = self->python == 0;
    flame_str caller = STR("");
    for (size_t i = end; i-- > self->native && out->collector == SIZE_MAX;) {
        flame_str symbol = STR("");
        if (is_in_interpreter(self, i))
            TRY(symbol_at(self, i, &symbol));
        if (flm_py_is_collector(symbol))
            out->collector = i;
        else if (seeks_builtin && out->builtin == SIZE_MAX && flm_py_is_builtin(symbol, caller))
            out->builtin = i;
        caller = symbol;
    }
    return FLAME_OK;
}

/* By its symbol alone, as the calls that are inlined in it are plumbing again. */
static flame_status add_landmark(weaver *self, size_t index)
{
    captured_frame frame = {.module = path_at(self, index), .kind = FLAME_KIND_NATIVE};
    TRY(symbol_at(self, index, &frame.name));
    return add_captured(self, &frame);
}

static flame_status add_stretch(weaver *self, size_t end)
{
    landmarks marks;
    TRY(find_landmarks(self, end, &marks));
    for (; self->native < end; self->native++) {
        size_t index = self->native;
        bool is_hidden = false;
        if (!self->keeps_interpreter)
            TRY(is_plumbing(self, index, &is_hidden));
        if (!is_hidden)
            TRY(add_site(self, self->sites->items[index]));
        else if (index == marks.collector || index == marks.builtin)
            TRY(add_landmark(self, index));
    }
    return FLAME_OK;
}

/* What merely starts Python is left out, so that whole stacks and cut ones have the same root. */
static flame_status add_root_stretch(weaver *self)
{
    bool is_only_start = !self->keeps_interpreter;
    for (size_t i = self->native; is_only_start && i < self->native_count; i++) {
        bool has_code = site_at(self, i)->code.module->kind != MODULE_NO_CODE;
        if (has_code && !flm_is_c_library(path_at(self, i)))
            TRY(is_plumbing(self, i, &is_only_start));
    }
    return is_only_start ? FLAME_OK : add_stretch(self, self->native_count);
}

/* ---- Evaluators ---- */

/* Repeats one of the unwinder's steps. From the first that fails on, no frame has a known end. */
static extent measure(const code_site *site, machine_state *state)
{
    const unwind_rule by_frame_pointer = {2 * PY_WORD, -PY_WORD, -2 * PY_WORD, RULE_FROM_FP};
    if (!state->arch)
        return (extent){UINT64_MAX, UINT64_MAX};
    uint64_t start = state->registers[state->arch->sp];
    step_result outcome = STEP_LOST;
    if (site->general)
        outcome = flm_step_by_frame(state, site->general);
    else if (site->rule.kind == RULE_FROM_SP || site->rule.kind == RULE_FROM_FP)
        outcome = flm_step_by_rule(state, site->rule);
    else if (site->rule.kind == RULE_NONE)
        outcome = flm_step_by_rule(state, by_frame_pointer);
    if (outcome == STEP_TAKEN)
        return (extent){start, state->registers[state->arch->sp]};
    state->arch = NULL;
    return (extent){UINT64_MAX, UINT64_MAX};
}

static bool holds_word(const machine_state *machine, extent frame, uint64_t wanted)
{
    uint64_t word;
    for (uint64_t at = frame.start; at < frame.end && flm_load_word(machine, at, &word);
         at += PY_WORD) {
        if (word == wanted)
            return true;
    }
    return false;
}

/* What the symbols say of a stack's evaluators. */
typedef struct census {
    size_t count, outermost;
    int32_t frame_size;
} census;

static flame_status count_evaluators(weaver *self, census *out)
{
    *out = (census){0};
    for (size_t i = self->first_unwound; i < self->native_count; i++) {
        flame_str symbol;
        TRY(symbol_at(self, i, &symbol));
        if (!flm_py_is_evaluator(symbol))
            continue;
        out->count++;
        out->outermost = i;
        out->frame_size = site_at(self, i)->rule.frame_size;
        self->interpreter = site_at(self, i)->code.module;
    }
    return FLAME_OK;
}

/* Whether a native frame is the one that runs the next of Python's. */
static flame_status runs_next(const weaver *self, const census *known, size_t index, extent frame,
                              bool *out)
{
    uint64_t anchor = self->raw->captured[self->python].anchor;
    flame_str symbol;
    TRY(symbol_at(self, index, &symbol));
    if (!(anchor & ANCHOR_IS_FRAME)) {
        *out = anchor < frame.end && (anchor >= frame.start || flm_py_is_evaluator(symbol));
        return FLAME_OK;
    }
    /* One at the very leaf may be starting or ending, and then runs nothing. */
    bool is_idle = index == self->first_unwound && known->count == self->raw->captured_count + 1;
    const code_site *site = site_at(self, index);
    /* In a stripped build, the evaluator's rarely used parts lie outside its symbol. */
    bool is_cold_part = !symbol.len && site->code.module == self->interpreter &&
                        site->rule.frame_size == known->frame_size && self->raw->machine &&
                        holds_word(self->raw->machine, frame, anchor - ANCHOR_IS_FRAME);
    *out = flm_py_is_evaluator(symbol) ? !is_idle : is_cold_part;
    return FLAME_OK;
}

/* Adds the frames of one evaluator, or all that are left. */
static flame_status add_python(weaver *self, bool adds_all)
{
    const captured_frame *frames = self->raw->captured;
    uint64_t anchor = frames[self->python].anchor;
    for (; self->python < self->raw->captured_count; self->python++) {
        if (!adds_all && frames[self->python].anchor != anchor)
            break;
        TRY(add_captured(self, &frames[self->python]));
    }
    return FLAME_OK;
}

static flame_status weave(weaver *self)
{
    const raw_stack *raw = self->raw;
    machine_state state = raw->machine ? *raw->machine : (machine_state){0};
    bool is_whole = raw->machine && self->to->unwinder.outcome == STEP_AT_END;
    census known;
    TRY(count_evaluators(self, &known));
    for (size_t i = self->first_unwound; i < self->native_count; i++) {
        bool is_last = is_whole && known.count && i == known.outermost;
        bool runs_python;
        TRY(runs_next(self, &known, i, measure(site_at(self, i), &state), &runs_python));
        if (!runs_python && !is_last)
            continue;
        TRY(add_stretch(self, i + 1)); /* with the calls that are inlined in the evaluator */
        TRY(add_python(self, is_last));
        if (self->python == raw->captured_count)
            return add_root_stretch(self);
    }
    /* The last site may stand for the missing callers, which Python's frames are. */
    size_t end = self->native_count;
    if (end > self->native && site_at(self, end - 1)->code.module->kind == MODULE_NO_CODE)
        end--;
    TRY(add_stretch(self, end));
    return add_python(self, true);
}

/* A thread runs no Python code as the interpreter starts or ends, or if it is a library's own. */
static flame_status weave_without_python(weaver *self)
{
    for (size_t i = 0; i < self->native_count && !self->keeps_interpreter; i++) {
        flame_str symbol;
        TRY(symbol_at(self, i, &symbol));
        if (!flm_py_is_phase(symbol))
            continue;
        self->interpreter = site_at(self, i)->code.module;
        TRY(add_stretch(self, i));
        TRY(add_landmark(self, i));
        return add_root_stretch(self);
    }
    TRY(add_stretch(self, self->native_count));
    if (self->sites->count > self->native_count)
        return FLAME_OK;
    /* Plumbing is all that this stack has. */
    self->native = 0;
    self->keeps_interpreter = true;
    return add_stretch(self, self->native_count);
}

flame_status flm_python_weave(assembler *to, const raw_stack *stack)
{
    site_list *sites = &to->unwinder.stack;
    weaver self = {.to = to, .raw = stack, .sites = sites, .native_count = sites->count};
    self.keeps_interpreter = to->keeps_interpreter;
    for (size_t i = 0; stack->machine && i < flm_word_count(stack->chain); i++)
        self.first_unwound += flm_word_at(stack->chain, i) < CHAIN_LOWEST_MARK;
    TRY(stack->captured_count ? weave(&self) : weave_without_python(&self));
    if (!self.native_count)
        return FLAME_OK;
    sites->count -= self.native_count;
    memmove(sites->items, sites->items + self.native_count, sites->count * sizeof *sites->items);
    return FLAME_OK;
}
