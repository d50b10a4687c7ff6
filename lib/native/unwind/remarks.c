/* Telling how many stacks could not be unwound to their end, and what would help. */
#include "unwind/unwinder.h"

#define LEAST_PERCENT_WORTH_TELLING 0.5

/* In a short run, one sample at the start of a thread would be a percent. */
enum { FEWEST_SAMPLES_WORTH_TELLING = 3 };

static pointer_state commonest_pointer_state(const unwinder *self)
{
    const uint64_t *counts = self->tally.cut_by_pointers;
    pointer_state commonest = POINTERS_ABSENT;
    for (pointer_state state = commonest; state < POINTER_STATES; state++) {
        if (counts[state] > counts[commonest])
            commonest = state;
    }
    return commonest;
}

static void remark_on_cuts(const unwinder *self, double percent, remark_list *out)
{
    static const char *const live_remedies[POINTER_STATES] = {
        "build with frame pointers", "give the libraries that it calls frame pointers too",
        "raise kernel.perf_event_max_stack"};
    static const char *const recorded_remedies[POINTER_STATES] = {
        "build with frame pointers and record with -g", "record with -g",
        "raise kernel.perf_event_max_stack"};
    bool is_live = self->sites.modules->is_live;
    const char *larger_copy =
        is_live ? "give `stack-bytes=60K`, or " : "record with --call-graph dwarf,65528, or ";
    if (2 * self->tally.cut_with_small_copy <= self->tally.cut_short)
        larger_copy = "";
    flm_errorf(flm_next_remark(out), FLAME_OK,
               "stacks are cut short in %.0f%% of samples, which hold too little of them; %s%s",
               percent, larger_copy,
               (is_live ? live_remedies : recorded_remedies)[commonest_pointer_state(self)]);
}

static const code_module *module_with_most_strays(const module_set *modules)
{
    const code_module *most = &modules->nowhere;
    for (size_t i = 0; i < modules->modules.count; i++) {
        if (modules->modules.items[i]->strays.all > most->strays.all)
            most = modules->modules.items[i];
    }
    return most;
}

static const char *cause_of_strays(const module_set *modules, const code_module *module)
{
    if (module->kind == MODULE_JIT)
        return "keeps no frame pointers";
    if (module->kind > MODULE_VDSO)
        return "is in no known mapping";
    if (!modules->opens_files)
        return "was not opened, because of `no-files`";
    if (!module->image)
        return modules->is_live ? "was replaced or deleted before it could be read"
                                : "is not at hand; give the recorded files with `symfs=DIR`";
    if (module->go_table && !modules->is_live)
        return "switches stacks; record Go with -g";
    if (2 * module->strays.without_rule > module->strays.all)
        return "has neither call-frame information nor frame pointers there; build it with either";
    return "switches stacks there, or describes its frames wrongly";
}

static void remark_on_strays(const module_set *modules, double percent, remark_list *out)
{
    const code_module *module = module_with_most_strays(modules);
    const char *name =
        module->kind <= MODULE_VDSO ? flm_base_name(flm_str(module->path)).data : "code";
    flm_errorf(flm_next_remark(out), FLAME_OK,
               "unwinding stops early in %.0f%% of samples, most often in %s%.40s, which %s",
               percent, module->kind == MODULE_JIT ? "JIT " : "", name,
               cause_of_strays(modules, module));
}

static bool is_worth_telling(uint64_t count, double percent)
{
    return count >= FEWEST_SAMPLES_WORTH_TELLING && percent >= LEAST_PERCENT_WORTH_TELLING;
}

void flm_remark_on_unwinding(const unwinder *self, remark_list *out)
{
    double cut_short = flm_percent(self->tally.cut_short, self->tally.unwound);
    double strayed = flm_percent(self->tally.strayed, self->tally.unwound);
    if (is_worth_telling(self->tally.cut_short, cut_short))
        remark_on_cuts(self, cut_short, out);
    if (is_worth_telling(self->tally.strayed, strayed))
        remark_on_strays(self->sites.modules, strayed, out);
}
