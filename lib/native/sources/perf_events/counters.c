#include "sources/perf_events/counters.h"

#include "plugin/messages.h"
#include "primitives/words.h"
#include "process/procfs.h"
#include "sources/perf_events/perf_events.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* Faults are too many to sample each. This is prime, to match no loop. */
enum { FAULT_PERIOD = 13 };

typedef struct named_counter {
    const char *name, *alias;
    uint32_t type;
    uint64_t config;
    uint32_t period;
    bool is_in_kernel;
} named_counter;

#define SOFTWARE(kind) .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_##kind
#define HARDWARE(kind) .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_##kind
#define CACHE(name, cache, operation, result)                                                      \
    {                                                                                              \
        name, .type = PERF_TYPE_HW_CACHE,                                                          \
              .config = PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##operation << 8 |    \
                        PERF_COUNT_HW_CACHE_RESULT_##result << 16                                  \
    }
#define CACHE_EVENTS(name, cache)                                                                  \
    CACHE(name "-loads", cache, READ, ACCESS), CACHE(name "-load-misses", cache, READ, MISS),      \
        CACHE(name "-stores", cache, WRITE, ACCESS),                                               \
        CACHE(name "-store-misses", cache, WRITE, MISS)

/* The most useful come first, as a message has room for only some. */
static const named_counter counters[] = {
    {"cpu-clock", "task-clock", SOFTWARE(CPU_CLOCK)},
    {"page-faults", "faults", SOFTWARE(PAGE_FAULTS), FAULT_PERIOD},
    {"context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES), 1, true},
    {"cycles", "cpu-cycles", HARDWARE(CPU_CYCLES)},
    {"instructions", HARDWARE(INSTRUCTIONS)},
    {"cache-misses", HARDWARE(CACHE_MISSES)},
    {"branch-misses", HARDWARE(BRANCH_MISSES)},
    {"major-faults", SOFTWARE(PAGE_FAULTS_MAJ), 1},
    {"minor-faults", SOFTWARE(PAGE_FAULTS_MIN), FAULT_PERIOD},
    {"cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS), 1, true},
    {"cache-references", HARDWARE(CACHE_REFERENCES)},
    {"branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS)},
    {"ref-cycles", HARDWARE(REF_CPU_CYCLES)},
    {"bus-cycles", HARDWARE(BUS_CYCLES)},
    {"stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND)},
    {"stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND)},
    CACHE_EVENTS("L1-dcache", L1D),
    CACHE_EVENTS("LLC", LL),
    CACHE_EVENTS("dTLB", DTLB),
    CACHE_EVENTS("L1-icache", L1I),
    CACHE_EVENTS("iTLB", ITLB),
    {"alignment-faults", SOFTWARE(ALIGNMENT_FAULTS), 1},
    {"emulation-faults", SOFTWARE(EMULATION_FAULTS), 1},
};

/* ---- Refusing ---- */

static bool is_here(const named_counter *each)
{
    struct perf_event_attr attr = {.size = sizeof attr,
                                   .type = each->type,
                                   .config = each->config,
                                   .sample_period = INT32_MAX,
                                   .exclude_kernel = !each->is_in_kernel,
                                   .exclude_hv = true};
    return flm_try_event(attr, -1) == 0;
}

static flame_status refuse(flame_status status, const char *problem, const char *name,
                           flame_error *err)
{
    char list[150] = "";
    size_t len = 0;
    for (size_t i = 0; i < COUNT_OF(counters); i++) {
        bool fits = len + strlen(counters[i].name) + sizeof ", " <= sizeof list;
        if (fits && is_here(&counters[i]))
            len += (size_t)snprintf(list + len, sizeof list - len, "%s, ", counters[i].name);
    }
    if (!len)
        return flm_errorf(err, status, "%s \"%.40s\", nor may any be sampled here", problem, name);
    return flm_errorf(err, status, "%s \"%.40s\"; it has %sand tracepoints as GROUP:NAME", problem,
                      name, list);
}

flame_status flm_refuse_counter(const counter *wanted, flame_error *err)
{
    return refuse(FLAME_ERR_UNSUPPORTED, "this machine lacks the event", wanted->name, err);
}

/* ---- Names ---- */

/* ":u" and ":k". Precision, ":p", is taken and not used, as stacks are unwound from the interrupt.
 */
static void take_modifiers(flame_str *name, counter *out)
{
    const char *colon = memrchr(name->data, ':', name->len);
    if (!colon)
        return;
    size_t len = (size_t)(colon - name->data);
    flame_str modifiers = flm_str_from(*name, len + 1);
    if (!modifiers.len || !flm_all_of(modifiers, "ukpP"))
        return;
    bool wants_user = flm_str_contains(modifiers, "u");
    bool wants_kernel = flm_str_contains(modifiers, "k");
    out->excludes_user = wants_kernel && !wants_user;
    out->excludes_kernel = wants_user && !wants_kernel;
    name->len = len;
}

static flame_status find_tracepoint(flame_str group, flame_str name, counter *out, flame_error *err)
{
    static const char *const folders[] = {"/sys/kernel/tracing/events",
                                          "/sys/kernel/debug/tracing/events"};
    const char *folder = folders[access(folders[0], F_OK) != 0 && errno == ENOENT];
    if (access(folder, X_OK) != 0) {
        err->os_error = errno;
        return flm_errorf(err, FLAME_ERR_IO,
                          "tracepoints are listed in %s, which cannot be read; use sudo, after "
                          "\"sudo mount -t tracefs none /sys/kernel/tracing\" if it is missing",
                          folders[0]);
    }
    char path[2 * MAX_EVENT_BYTES];
    char id[32];
    snprintf(path, sizeof path, "%s/%.*s/%.*s/id", folder, (int)group.len, group.data,
             (int)name.len, name.data);
    if (strchr(out->name, '/') || !flm_read_small_file(path, id, sizeof id).len)
        return flm_errorf(err, FLAME_ERR_OPTION,
                          "this machine lacks the tracepoint \"%.60s\"; %s lists those that it has",
                          out->name, folder);
    out->type = PERF_TYPE_TRACEPOINT;
    out->config = strtoull(id, NULL, 10);
    out->period = 1;
    out->is_in_kernel = true;
    return FLAME_OK;
}

static const named_counter *find_named(flame_str name)
{
    for (size_t i = 0; i < COUNT_OF(counters); i++) {
        const named_counter *each = &counters[i];
        if (flm_str_is(name, each->name) || (each->alias && flm_str_is(name, each->alias)))
            return each;
    }
    return NULL;
}

flame_status flm_find_counter(const char *text, counter *out, flame_error *err)
{
    *out = (counter){0};
    flame_str name = flm_str(text ? text : counters[0].name);
    take_modifiers(&name, out);
    const named_counter *known = find_named(name);
    if (known == counters && (out->excludes_user || out->excludes_kernel))
        return flm_errorf(err, FLAME_ERR_OPTION, "the clock takes neither :u nor :k");
    if (known == counters)
        return FLAME_OK;
    if (known) {
        snprintf(out->name, sizeof out->name, "%s", known->name);
        out->type = known->type;
        out->config = known->config;
        out->period = known->period;
        out->is_in_kernel = known->is_in_kernel;
        return FLAME_OK;
    }
    snprintf(out->name, sizeof out->name, "%.*s", (int)name.len, name.data);
    flame_str group;
    if (flm_str_contains(name, ":") && flm_str_split(&name, ':', &group))
        return find_tracepoint(group, name, out, err);
    if (!flm_take_prefix(&name, "r") || !name.len || !flm_all_of(name, "0123456789abcdefABCDEF"))
        return refuse(FLAME_ERR_OPTION, "this machine knows no event", text, err);
    out->type = PERF_TYPE_RAW;
    out->config = strtoull(name.data, NULL, 16);
    return FLAME_OK;
}
