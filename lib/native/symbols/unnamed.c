/* The one remark on what lacked symbols. */
#include "common/messages.h"
#include "symbols/modules.h"

enum { MOST_LISTED = 4, LONGEST_NAME = 40 };

typedef enum { NOT_FOUND_HERE, OTHER_BUILD, STRIPPED, NO_KERNEL_LIST, NO_JIT_MAP, CAUSES } cause;

static const struct {
    const char *state, *remedy;
} causes[CAUSES] = {
    {"not found", "give the recorded files with `symfs=DIR`"},
    {"another build", ""},
    {"stripped", "install debug files, or give `debug-dir=DIR`"},
    {"no kallsyms", "set kernel.kptr_restrict=0, or give `kallsyms=FILE`"},
    {"JIT code", "have it write /tmp/perf-PID.map, as node --perf-basic-prof does"},
};

void flm_count_unnamed(module_set *set, code_module *module, bool is_leaf)
{
    module->unnamed.leaves += is_leaf;
    module->unnamed.stacks += module->unnamed.last_stack != set->stacks;
    module->unnamed.last_stack = set->stacks;
}

static cause cause_of(const code_module *module)
{
    if (module->kind == MODULE_KERNEL)
        return NO_KERNEL_LIST;
    if (module->kind == MODULE_JIT)
        return NO_JIT_MAP;
    return module->image || module->debug ? STRIPPED
           : module->has_other_build      ? OTHER_BUILD
                                          : NOT_FOUND_HERE;
}

/* A nameless caller in a library that has names, such as libc's start, hides nothing. */
static bool is_worth_telling(const module_set *set, const code_module *module)
{
    uint64_t hidden = module->unnamed.has_names ? module->unnamed.leaves : module->unnamed.stacks;
    return module->kind < MODULE_FUNCTION && hidden &&
           (module->has_other_build ||
            (module->kind != MODULE_VDSO && hidden >= set->stacks / 100));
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
        for (; at > 0 && listed[at - 1]->unnamed.stacks < module->unnamed.stacks; at--) {
            if (at < MOST_LISTED)
                listed[at] = listed[at - 1];
        }
        if (at < MOST_LISTED)
            listed[at] = module;
    }
    return count;
}

const char *flm_unnamed_remark(module_set *set, const char *counted)
{
    const code_module *listed[MOST_LISTED];
    size_t count = set->opens_files ? choose(set, listed) : 0;
    if (!count)
        return NULL;
    char text[1024], *end = text;
    bool is_met[CAUSES] = {false};
    for (size_t i = 0; i < count && i < MOST_LISTED; i++) {
        cause why = cause_of(listed[i]);
        is_met[why == OTHER_BUILD ? NOT_FOUND_HERE : why] = true;
        end += sprintf(end, "%s%.*s (%s, %.0f%%%s%s)", i ? ", " : "", LONGEST_NAME,
                       flm_base_name(flm_str(listed[i]->path)).data, causes[why].state,
                       100.0 * (double)listed[i]->unnamed.stacks / (double)set->stacks,
                       i ? "" : " of ", i ? "" : counted);
    }
    if (count > MOST_LISTED)
        end += sprintf(end, " and %zu more", count - MOST_LISTED);
    for (int why = 0; why < CAUSES; why++) {
        if (is_met[why])
            end += sprintf(end, "; %s", causes[why].remedy);
    }
    flm_errorf(&set->remark, FLAME_OK, "symbols are missing in %s", text);
    return set->remark.message;
}
