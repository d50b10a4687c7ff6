/* The scripts that the command can act as. The build makes a link for each SCRIPT line. */
#include "scripts.h"

#include <string.h>

#define SAME(flag)                                                                                 \
    {                                                                                              \
        .name = (flag)                                                                             \
    }
#define END                                                                                        \
    {                                                                                              \
        .name = NULL                                                                               \
    }

static const script_flag flamegraph_flags[] = {
    SAME("title"),    SAME("subtitle"), SAME("width"),      SAME("height"),    SAME("minwidth"),
    SAME("fonttype"), SAME("fontsize"), SAME("fontwidth"),  SAME("countname"), SAME("nametype"),
    SAME("colors"),   SAME("bgcolors"), SAME("hash"),       SAME("random"),    SAME("cp"),
    SAME("reverse"),  SAME("inverted"), SAME("flamechart"), SAME("negate"),    SAME("notes"),
    SAME("encoding"), SAME("total"),    SAME("factor"),     SAME("nameattr"),  END,
};

static const script_flag difffolded_flags[] = {
    {"n", "--normalize", NULL},
    {"s", "--strip-hex", NULL},
    END,
};

static const script_flag perf_flags[] = {
    SAME("pid"), SAME("tid"),     SAME("inline"),  SAME("all"),   SAME("kernel"),
    SAME("jit"), SAME("context"), SAME("srcline"), SAME("addrs"), SAME("event-filter"),
    END,
};

/* In a name such as java.util.Map.get, the parts ahead of the class and the method. */
#define SHORTEN_PACKAGES "--rename=\\G(\\w)\\w*\\.(?=[^.]+\\.[^.])=>$1."

static const script_flag jstack_flags[] = {
    {"include-tname", "", "Put each stack below its thread's name (the default)"},
    {"no-include-tname", "--ungroup", "Leave thread names out"},
    {"include-tid", "--tid", NULL},
    {"no-include-tid", "--no-tid", "Merge threads that differ only in their ids (the default)"},
    {"shorten-pkgs", SHORTEN_PACKAGES, "Shorten the names of packages to their initials"},
    {"no-shorten-pkgs", "", "Keep the names of packages whole (the default)"},
    END,
};

#define SCRIPT(name, ...)                                                                          \
    {                                                                                              \
        name, __VA_ARGS__                                                                          \
    }
#define COLLAPSE(format) "--from=" format " --to=folded"

static const script scripts[] = {
    SCRIPT("flamegraph.pl",
           "--from=folded --to=svg --minwidth=0.1 --diff-color=self --width-from=after",
           flamegraph_flags, false),
    SCRIPT("difffolded.pl", "diff --keep-roots " COLLAPSE("folded"), difffolded_flags, true),
    SCRIPT("stackcollapse.pl", COLLAPSE("dtrace"), NULL, false),
    SCRIPT("stackcollapse-perf.pl", COLLAPSE("perf"), perf_flags, false),
    SCRIPT("stackcollapse-pmc.pl", COLLAPSE("pmcstat"), NULL, false),
    SCRIPT("stackcollapse-bpftrace.pl", COLLAPSE("bpftrace") " --includeoffset", NULL, false),
    SCRIPT("stackcollapse-stap.pl", COLLAPSE("stap"), NULL, false),
    SCRIPT("stackcollapse-gdb.pl", COLLAPSE("gdb"), NULL, false),
    SCRIPT("stackcollapse-jstack.pl", COLLAPSE("jstack"), jstack_flags, false),
    SCRIPT("stackcollapse-sample.awk", COLLAPSE("sample"), NULL, false),
    SCRIPT("stackcollapse-sample.pl", COLLAPSE("sample"), NULL, false),
    SCRIPT("stackcollapse-vtune.pl", COLLAPSE("vtune"), NULL, false),
    SCRIPT("stackcollapse-vsprof.pl", COLLAPSE("vsprof"), NULL, false),
    SCRIPT("stackcollapse-chrome-tracing.py", COLLAPSE("trace-event"), NULL, false),
    SCRIPT("stackcollapse-recursive.pl", COLLAPSE("folded") " --fold-recursion", NULL, false),
};

const script *script_at(size_t index)
{
    return index < COUNT_OF(scripts) ? &scripts[index] : NULL;
}

const script *script_for_path(const char *path)
{
    const char *slash = strrchr(path, '/');

    for (size_t i = 0; i < COUNT_OF(scripts); i++)
        if (strcmp(scripts[i].name, slash ? slash + 1 : path) == 0)
            return &scripts[i];
    return NULL;
}
