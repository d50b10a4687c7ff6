/* Interpreters whose frames cannot be read. A note names a profiler that can, and that we read. */
#include "assemble/assembler.h"
#include "primitives/words.h"

typedef struct interpreter {
    const char *files[4]; /* how their names start; a version or an extension may follow */
    const char *advice;
} interpreter;

#define ADVICE(language, command)                                                                  \
    "the functions of " language " programs are not shown, only its runtime's; `flame` reads the " \
    "output of " command

static const interpreter interpreters[] = {
    {{"ruby", "libruby"}, ADVICE("Ruby", "`rbspy record --format speedscope`")},
    {{"php", "libphp", "php-fpm", "php-cgi"}, ADVICE("PHP", "Excimer, and of Xdebug's profiler")},
    {{"perl", "libperl"}, ADVICE("Perl", "`nytprofcalls`, from Devel::NYTProf")},
    {{"luajit", "libluajit"}, ADVICE("LuaJIT", "`luajit -jp=G`")},
    {{"lua", "liblua"},
     ADVICE("Lua", "any profiler that writes callgrind files, as lua-callgrind does")},
    {{"libR"}, ADVICE("R", "Rprof, once the package profile has made pprof of it")},
    {{"libcoreclr"},
     "the functions of .NET programs are named if you set DOTNET_PerfMapEnabled=1; `flame` also "
     "reads the output of `dotnet-trace collect --format speedscope`"},
    {{"beam"},
     "the functions of Erlang and Elixir programs are named if you set ERL_FLAGS=\"+JPperf true\"; "
     "`flame` also reads the output of eflambe"},
    {{"pypy", "libpypy"}, ADVICE("PyPy", "vmprof, once vmprof-firefox-converter has converted it")},
    {{"libjulia"}, ADVICE("Julia", "PProf.jl")},
};

typedef struct interpreted_process {
    const flame_context *ctx;
    const code_module *modules[COUNT_OF(interpreters)]; /* each may be NULL */
} interpreted_process;

/* "ruby", "ruby3.1" and "libruby-3.1.so.3", but not "rubyfmt" or "php-format". */
static bool is_file_of(flame_str name, const char *start)
{
    if (!start || !flm_take_prefix(&name, start))
        return false;
    bool has_dash = flm_take_prefix(&name, "-");
    return !name.len || flm_is_digit(name.data[0]) || (name.data[0] == '.' && !has_dash);
}

static size_t interpreter_in(const code_module *module)
{
    flame_str name = flm_base_name(flm_str(module->path));
    for (size_t i = 0; module->kind == MODULE_FILE && i < COUNT_OF(interpreters); i++) {
        for (size_t k = 0; k < COUNT_OF(interpreters[i].files); k++) {
            if (is_file_of(name, interpreters[i].files[k]))
                return i;
        }
    }
    return NOT_FOUND;
}

static flame_status detect(assembler *to, const process_state *process, void **state)
{
    const address_space *space = &process->space;
    for (size_t i = 0; to->modules.is_live && i < space->mappings.count; i++) {
        size_t index = interpreter_in(space->mappings.items[i].module);
        if (index == NOT_FOUND)
            continue;
        if (!*state)
            *state = flm_alloc_zeroed(to->ctx, 1, sizeof(interpreted_process));
        interpreted_process *self = *state;
        if (!self)
            return FLAME_ERR_MEMORY;
        self->ctx = to->ctx;
        /* A library comes after the small program that starts it. */
        self->modules[index] = space->mappings.items[i].module;
    }
    return FLAME_OK;
}

/* A program may link an interpreter and never run it, so only stacks that pass through it count. */
static void observe(void *state, assembler *to)
{
    const interpreted_process *self = state;
    const code_module *jit = to->sampled->process->space.jit;
    const site_list *stack = &to->unwinder.stack;
    if (jit && jit->unnamed.has_names)
        return;
    for (size_t i = 0; i < stack->count; i++) {
        const code_module *module = to->unwinder.sites.all.items[stack->items[i]].code.module;
        for (size_t k = 0; k < COUNT_OF(interpreters); k++) {
            if (self->modules[k] && (module == self->modules[k] || module == jit)) {
                flm_advise(&to->advice, interpreters[k].advice);
                return;
            }
        }
    }
}

static void forget(void *state)
{
    interpreted_process *self = state;
    flm_free(self->ctx, self, 1, sizeof *self);
}

const runtime flm_other_runtimes = {.detect = detect, .observe = observe, .forget = forget};
