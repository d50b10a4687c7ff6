/*
 * Node.js. All of V8's code links its frames, and a function's frame holds its closure and, unless
 * it is optimised, its bytecode. So the copied stack and the live heap give the names, and the
 * program is started with nothing added.
 */
#include "runtimes/node/names.h"
#include "runtimes/node/v8.h"
#include "symbols/jit/jit.h"

#define HOW_TO_START                                                                               \
    "start it as `node --perf-basic-prof --interpreted-frames-native-stack ...` to have its "      \
    "JavaScript named"

/* Closures come and go without end, so past this many, all that is known is learnt anew. */
enum { MOST_REMEMBERED = 1 << 17 };

typedef struct node_process {
    v8_heap heap;
    const code_module *binary; /* that holds V8 */
    bool has_layout;
    v8_functions functions;
    v8_code_list code;
    v8_frames frames;
} node_process;

static void forget_heap(node_process *self)
{
    const flame_context *ctx = self->heap.ctx;
    flm_map_free(ctx, &self->heap.types);
    flm_node_functions_free(ctx, &self->functions);
    flm_node_code_free(ctx, &self->code);
    flm_node_frames_free(ctx, &self->frames);
}

static void forget(void *state)
{
    node_process *self = state;
    forget_heap(self);
    flm_free(self->heap.ctx, self, 1, sizeof *self);
}

/* ---- Telling Node.js ---- */

static bool has_name_of_node(const code_module *module)
{
    flame_str name = flm_base_name(flm_str(module->path));
    return flm_str_is(name, "node") || flm_str_is(name, "nodejs") ||
           flm_str_starts(name, "libnode.so");
}

static flame_status detect(assembler *to, const process_state *process, void **state)
{
    enum { SMALLEST_V8 = 16 << 20 };
    const address_space *space = &process->space;
    /* A program that has Node.js built in may have any name. It is the first file. */
    bool may_have_any_name = space->jit != NULL;
    for (size_t i = 0; to->modules.is_live && i < space->mappings.count; i++) {
        code_module *module = space->mappings.items[i].module;
        if (module->kind != MODULE_FILE)
            continue;
        bool may_hold = may_have_any_name || has_name_of_node(module);
        may_have_any_name = false;
        if (!may_hold || module->is_without_v8)
            continue;
        TRY(flm_module_open(&to->modules, module));
        if (!module->image || module->image->size < SMALLEST_V8)
            continue;
        node_process found = {.heap.ctx = to->ctx, .binary = module};
        found.has_layout = flm_node_layout(module->image, &found.heap.layout);
        module->is_without_v8 = !found.heap.layout.major;
        if (module->is_without_v8)
            continue;
        *state = flm_alloc(to->ctx, 1, sizeof found);
        if (!*state)
            return FLAME_ERR_MEMORY;
        memcpy(*state, &found, sizeof found);
        break;
    }
    return FLAME_OK;
}

/* ---- Stepping ---- */

static bool can_read(const node_process *self)
{
    return self->has_layout && !self->heap.is_refused;
}

static v8_slots slots_of(const v8_layout *layout, const machine_state *machine)
{
    uint64_t frame = machine->registers[machine->arch->fp];
    uint64_t bytecode_at = frame + (uint64_t)(int64_t)layout->frame_bytecode;
    v8_slots slots = {0};
    flm_load_word(machine, frame + (uint64_t)(int64_t)layout->frame_context, &slots.context);
    flm_load_word(machine, frame + (uint64_t)(int64_t)layout->frame_function, &slots.closure);
    flm_load_word(machine, bytecode_at, &slots.bytecode);
    for (size_t i = 0; i < COUNT_OF(slots.feedback); i++)
        flm_load_word(machine, bytecode_at - (i + 1) * V8_WORD, &slots.feedback[i]);
    return slots;
}

static code_place place_of(assembler *to, const machine_state *machine)
{
    uint64_t address = machine->pc - machine->is_at_call;
    return flm_space_find(&to->modules, &to->sampled->process->space, address);
}

static bool is_in_v8(const node_process *self, assembler *to, const machine_state *machine)
{
    const code_module *module = place_of(to, machine).module;
    return module == self->binary || module->kind == MODULE_JIT;
}

/* Steps out of a leaf as if it had no frame of its own. False unless that leads to V8's code. */
static bool leave_frameless(const node_process *self, assembler *to, machine_state *machine)
{
    const architecture *arch = machine->arch;
    unwind_rule rule = {.kind = RULE_FROM_SP};
    if (arch->return_address >= arch->count) { /* it is on the stack, perhaps under the pointer */
        uint64_t top = 0;
        flm_load_word(machine, machine->registers[arch->sp], &top);
        rule.frame_size = top == machine->registers[arch->fp] ? 2 * V8_WORD : V8_WORD;
        rule.return_at = -V8_WORD;
    }
    if (machine->is_at_call || flm_step_by_rule(machine, rule) != STEP_TAKEN)
        return false;
    return is_in_v8(self, to, machine);
}

static bool follows_javascript(const assembler *to)
{
    const site_list *stack = &to->unwinder.stack;
    return stack->count &&
           to->unwinder.sites.all.items[stack->items[stack->count - 1]].code.module ==
               &to->names.captures;
}

/* For code that cannot be named from memory. A perf map, if there is one, says it better. */
static flame_status push_stand_in(assembler *to, const machine_state *machine, flame_str name,
                                  bool *is_known)
{
    code_place place = place_of(to, machine);
    jit_answer listed = {0};
    if (place.module->kind == MODULE_JIT)
        TRY(flm_jit_find(&to->modules, place, to->sampled_at, &listed));
    *is_known = !listed.call.name;
    if (!*is_known || !name.len)
        return FLAME_OK;
    site_id site;
    TRY(flm_captured_site(&to->names, &(captured_frame){name, .kind = FLAME_KIND_JIT}, &site));
    return VECTOR_PUSH(to->ctx, &to->unwinder.stack, site);
}

static flame_status push_optimised(node_process *self, assembler *to, const machine_state *machine,
                                   bool *is_known)
{
    code_place place = place_of(to, machine);
    if (place.module->kind != MODULE_JIT)
        return FLAME_OK;
    return flm_node_push_optimised(&self->heap, &self->functions, &self->code, to, place.offset,
                                   is_known);
}

/* On its way in or out, a function whose site has just been pushed has its caller's frame. */
static flame_status leave_if_in_passing(node_process *self, assembler *to, machine_state *machine,
                                        const v8_slots *slots, bool *has_left)
{
    machine_state caller = *machine;
    if (!slots->closure || !leave_frameless(self, to, &caller))
        return FLAME_OK;
    v8_frame owner;
    TRY(flm_node_find_frame(&self->heap, &self->functions, &self->frames, to, slots, &owner));
    const site_list *stack = &to->unwinder.stack;
    *has_left = owner.site != FLAME_NONE && owner.site != stack->items[stack->count - 1];
    if (*has_left)
        *machine = caller;
    return FLAME_OK;
}

static flame_status push_function(node_process *self, assembler *to, const machine_state *machine,
                                  const v8_slots *slots, bool *is_known)
{
    /* Many of V8's helpers run in their caller's frame. */
    if (!machine->is_at_call && place_of(to, machine).module == self->binary) {
        machine_state caller = *machine;
        if (leave_frameless(self, to, &caller))
            TRY(push_optimised(self, to, &caller, is_known));
        if (*is_known)
            return FLAME_OK;
    }
    if (!slots->closure) /* the frame is only being set up */
        return push_stand_in(to, machine, STR(""), is_known);
    v8_frame frame;
    TRY(flm_node_find_frame(&self->heap, &self->functions, &self->frames, to, slots, &frame));
    if (frame.site == FLAME_NONE)
        return push_stand_in(to, machine, STR("(unknown function)"), is_known);
    *is_known = true;
    /* Optimised code has no frame for Array's map between a function and its callback. */
    if (frame.is_builtin && follows_javascript(to))
        return FLAME_OK;
    return VECTOR_PUSH(to->ctx, &to->unwinder.stack, frame.site);
}

/* Any other is a stub, whose time is its caller's. */
static flame_str name_of_frame_type(const v8_layout *layout, uint64_t type)
{
    if (type && type == (uint64_t)layout->regexp_frame)
        return STR("(regular expression)");
    return type && type == (uint64_t)layout->wasm_frame ? STR("(WebAssembly)") : STR("");
}

static flame_status step(void *state, assembler *to, machine_state *machine, bool *is_known,
                         step_result *outcome)
{
    node_process *self = state;
    if (!can_read(self) || !is_in_v8(self, to, machine) || !machine->stack.len ||
        !(machine->known >> machine->arch->fp & 1))
        return FLAME_OK;
    if (self->frames.all.count + self->functions.sites.count + self->heap.types.count >
        MOST_REMEMBERED)
        forget_heap(self);
    self->heap.tid = to->sampled->process->pid;

    v8_slots slots = slots_of(&self->heap.layout, machine);
    bool is_stub = slots.context && !(slots.context & 1);
    bool has_left = false;
    if (!is_stub)
        TRY(push_optimised(self, to, machine, is_known));
    if (*is_known && !machine->is_at_call)
        TRY(leave_if_in_passing(self, to, machine, &slots, &has_left));
    if (is_stub)
        TRY(push_stand_in(to, machine, name_of_frame_type(&self->heap.layout, slots.context / 2),
                          is_known));
    else if (!*is_known)
        TRY(push_function(self, to, machine, &slots, is_known));
    if (*is_known)
        *outcome = has_left ? STEP_TAKEN : flm_follow_frame_pointer(machine);
    return FLAME_OK;
}

static void observe(void *state, assembler *to)
{
    const node_process *self = state;
    const code_module *jit = to->sampled->process->space.jit;
    if (can_read(self) || (jit && jit->unnamed.has_names))
        return;
    flm_advise(&to->advice,
               self->has_layout
                   ? "the memory of Node.js may not be read; record as root, or " HOW_TO_START
                   : "this build of Node.js does not publish its layout; " HOW_TO_START);
}

const runtime flm_node_runtime = {.detect = detect,
                                  .step = step,
                                  .steps_in_binaries = true,
                                  .observe = observe,
                                  .forget = forget,
                                  .respell = flm_respell_v8};
