/* The one remark on what lacked symbols, or inlined calls and lines. */
#include "plugin/messages.h"
#include "symbols/modules.h"

#include <stdarg.h>

enum { MOST_LISTED = 3, LONGEST_NAME = 32 };

#define SMALLEST_SHARE 0.01

typedef enum {
    NOT_FOUND_HERE,
    OTHER_BUILD,
    GONE,
    STRIPPED,
    NO_KERNEL_LIST,
    NO_JIT_MAP,
    BEYOND_JIT_MAP,
    CAUSES
} cause;

static const struct {
    const char *state, *remedy;
} causes[CAUSES] = {
    {"not found", "give the recorded files with `symfs=DIR`"},
    {"another build", "give the recorded files with `symfs=DIR`"},
    {"replaced or deleted", "give a copy with `debug-dir=DIR`"},
    {"stripped", "install debug files, or give `debug-dir=DIR`"},
    {"no kallsyms", "set kernel.kptr_restrict=0, or give `kallsyms=FILE`"},
    {"JIT code", "have it write /tmp/perf-PID.map, as node --perf-basic-prof does"},
    {"JIT code that the map lacks", NULL},
};

static const char *const info_problems[INFO_PROBLEMS] = {
    [INFO_STAYS_COMPRESSED] = "a compressed section is damaged, or too large",
    [INFO_IS_IN_PACKAGE] = "this elfutils cannot read .dwp files; 0.191 and later can",
    [INFO_LACKS_SPLIT_FILE] = "no .dwo file of this build was found; give `debug-dir=DIR`",
    [INFO_LACKS_SUPPLEMENT] = "its supplement from dwz was not found; give `debug-dir=DIR`",
    [INFO_HAS_CHANGED] = "its file changed while it was being read",
};

static const char *const fetch_outcomes[] = {
    [FETCH_ANSWERED] = NULL,
    [FETCH_FAILED] = "a server in DEBUGINFOD_URLS did not answer",
    [FETCH_HAS_NO_SERVER] = "nothing was fetched, as DEBUGINFOD_URLS names no server",
    [FETCH_HAS_NO_LIBRARY] = "nothing was fetched, as libdebuginfod is not installed",
};

void flm_count_unnamed(module_set *set, code_module *module, bool is_leaf)
{
    if (is_leaf)
        set->unnamed.at_leaf = module;
    if (module->unnamed.is_in_stack)
        return;
    module->unnamed.is_in_stack = true;
    module->unnamed.next_in_stack = set->unnamed.in_stack;
    set->unnamed.in_stack = module;
}

void flm_weigh_unnamed(module_set *set, int64_t weight)
{
    set->unnamed.total += (double)weight;
    for (code_module *at = set->unnamed.in_stack; at; at = at->unnamed.next_in_stack) {
        at->unnamed.is_in_stack = false;
        at->unnamed.stacks += (double)weight;
        if (at == set->unnamed.at_leaf)
            at->unnamed.leaves += (double)weight;
    }
    set->unnamed.in_stack = NULL;
    set->unnamed.at_leaf = NULL;
}

static cause cause_of(const module_set *set, const code_module *module)
{
    if (module->kind == MODULE_KERNEL)
        return NO_KERNEL_LIST;
    if (module->kind == MODULE_JIT)
        return module->unnamed.has_names ? BEYOND_JIT_MAP : NO_JIT_MAP;
    if (module->debug || (module->image && !module->image->is_from_memory))
        return STRIPPED;
    if (set->is_live && !set->symfs)
        return GONE;
    return module->has_other_build ? OTHER_BUILD : NOT_FOUND_HERE;
}

/* A nameless caller in a library that has names, such as libc's start, hides nothing. */
static bool is_worth_telling(const module_set *set, const code_module *module)
{
    double hidden = module->unnamed.has_names ? module->unnamed.leaves : module->unnamed.stacks;
    return module->kind < MODULE_FUNCTION && hidden > 0 &&
           (module->has_other_build ||
            (module->kind != MODULE_VDSO && hidden >= SMALLEST_SHARE * set->unnamed.total));
}

/* Keeps the heaviest in `listed`, and returns how many there are in all. */
static size_t choose(const module_set *set, const code_module *listed[MOST_LISTED])
{
    size_t count = 0;
    for (size_t i = 0; i < set->modules.count; i++) {
        const code_module *module = set->modules.items[i];
        if (!is_worth_telling(set, module))
            continue;
        size_t at = flm_min_size(count++, MOST_LISTED);
        for (; at > 0 && listed[at - 1]->unnamed.leaves < module->unnamed.leaves; at--) {
            if (at < MOST_LISTED)
                listed[at] = listed[at - 1];
        }
        if (at < MOST_LISTED)
            listed[at] = module;
    }
    return count;
}

typedef struct remark {
    char text[sizeof((flame_error){0}).message];
    size_t len;
} remark;

PRINTF_LIKE(2, 3)
static void say(remark *self, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    vsnprintf(self->text + self->len, sizeof self->text - self->len, format, values);
    va_end(values);
    self->len = strlen(self->text);
}

static void say_name(remark *self, const code_module *module)
{
    say(self, "%.*s", LONGEST_NAME, flm_base_name(flm_str(module->path)).data);
}

static void begin_clause(remark *self)
{
    say(self, "%s", self->len ? "; " : "");
}

/* The share is that of the module's own unnamed code, not of all that it calls. */
static void say_share(remark *self, const module_set *set, const code_module *module,
                      const char **counted)
{
    double share = module->unnamed.leaves / set->unnamed.total;
    if (share < SMALLEST_SHARE / 2) {
        say(self, "%s", module->unnamed.stacks > module->unnamed.leaves ? "callers" : "under 1%");
        return;
    }
    say(self, "%.0f%%", 100 * share);
    if (*counted)
        say(self, " of %s", *counted);
    *counted = NULL;
}

static void say_unnamed(remark *self, const module_set *set, const char *counted)
{
    const code_module *listed[MOST_LISTED];
    size_t count = choose(set, listed), shown = flm_min_size(count, MOST_LISTED);
    bool may_be_served = false;
    for (size_t i = 0; i < shown; i++) {
        say(self, "%s", i ? ", " : "symbols are missing in ");
        say_name(self, listed[i]);
        say(self, " (%s, ", causes[cause_of(set, listed[i])].state);
        say_share(self, set, listed[i], &counted);
        say(self, ")");
        may_be_served |= listed[i]->kind == MODULE_FILE && *listed[i]->build_id;
    }
    if (count > shown)
        say(self, " and %zu more", count - shown);
    if (may_be_served && !set->fetches)
        say(self, "; `debuginfod` fetches a distribution's");
    else if (may_be_served && set->last_fetch == FETCH_ANSWERED)
        say(self, "; no server has them");
    for (size_t i = 0; i < shown; i++) {
        const char *remedy = causes[cause_of(set, listed[i])].remedy;
        if (remedy && !strstr(self->text, remedy))
            say(self, "; %s", remedy);
    }
}

static info_problem problem_of(const code_module *module)
{
    const elf_file *file = flm_dwarf_file(module);
    return file && file->is_incomplete ? INFO_HAS_CHANGED : module->info_problem;
}

static void say_unread_info(remark *self, const module_set *set)
{
    size_t count = 0;
    for (size_t i = 0; i < set->modules.count; i++) {
        const code_module *module = set->modules.items[i];
        if (!module->has_tried_info || !problem_of(module))
            continue;
        count++;
        if (count > 1)
            continue;
        begin_clause(self);
        say(self, "inlined calls are missing in ");
        say_name(self, module);
        say(self, " (%s)", info_problems[problem_of(module)]);
    }
    if (count > 1)
        say(self, " and %zu more", count - 1);
}

const char *flm_unnamed_remark(module_set *set, const char *counted)
{
    remark self = {0};
    if (!set->opens_files)
        return NULL;
    say_unnamed(&self, set, counted);
    if (fetch_outcomes[set->last_fetch]) {
        begin_clause(&self);
        say(&self, "%s", fetch_outcomes[set->last_fetch]);
    }
    say_unread_info(&self, set);
    if (!self.len)
        return NULL;
    flm_errorf(&set->remark, FLAME_OK, "%s", self.text);
    return set->remark.message;
}
