/* The list of built-ins. */
#include "dispatch/plugins.h"
#include "primitives/str.h"

/* In each role the most used come first: help shows them so, and the earlier wins a tied bid. */
#define BUILTINS(X)                                                                                \
    X(flm_read_perf)                                                                               \
    X(flm_read_folded)                                                                             \
    X(flm_read_pprof)                                                                              \
    X(flm_read_jfr)                                                                                \
    X(flm_read_otlp)                                                                               \
    X(flm_read_go)                                                                                 \
    X(flm_read_firefox)                                                                            \
    X(flm_read_heapprofile)                                                                        \
    X(flm_read_cpuprofile)                                                                         \
    X(flm_read_speedscope)                                                                         \
    X(flm_read_trace_event)                                                                        \
    X(flm_read_json)                                                                               \
    X(flm_read_html)                                                                               \
    X(flm_read_cprofile)                                                                           \
    X(flm_read_callgrind)                                                                          \
    X(flm_read_dhat)                                                                               \
    X(flm_read_dtrace)                                                                             \
    X(flm_read_bpftrace)                                                                           \
    X(flm_read_bcc)                                                                                \
    X(flm_read_jstack)                                                                             \
    X(flm_read_gdb)                                                                                \
    X(flm_read_sample)                                                                             \
    X(flm_read_stap)                                                                               \
    X(flm_read_pmcstat)                                                                            \
    X(flm_read_vtune)                                                                              \
    X(flm_read_vsprof)                                                                             \
    X(flm_emit_svg)                                                                                \
    X(flm_emit_html)                                                                               \
    X(flm_emit_term)                                                                               \
    X(flm_emit_top)                                                                                \
    X(flm_emit_tree)                                                                               \
    X(flm_emit_callers)                                                                            \
    X(flm_emit_source)                                                                             \
    X(flm_emit_markdown)                                                                           \
    X(flm_emit_csv)                                                                                \
    X(flm_emit_series)                                                                             \
    X(flm_emit_info)                                                                               \
    X(flm_emit_folded)                                                                             \
    X(flm_emit_pprof)                                                                              \
    X(flm_emit_otlp)                                                                               \
    X(flm_emit_json)                                                                               \
    X(flm_emit_speedscope)                                                                         \
    X(flm_transform_focus)                                                                         \
    X(flm_transform_exclude)                                                                       \
    X(flm_transform_hide)                                                                          \
    X(flm_transform_base)                                                                          \
    X(flm_transform_callers)                                                                       \
    X(flm_transform_reverse)                                                                       \
    X(flm_transform_rename)                                                                        \
    X(flm_transform_short_names)                                                                   \
    X(flm_transform_prune)                                                                         \
    X(flm_transform_limit_depth)                                                                   \
    X(flm_transform_fold_recursion)                                                                \
    X(flm_transform_ungroup)                                                                       \
    X(flm_transform_granularity)                                                                   \
    X(flm_transform_scale)                                                                         \
    X(flm_transform_label)                                                                         \
    X(flm_transform_time)                                                                          \
    X(flm_transform_group_by)                                                                      \
    X(flm_transform_set_time)                                                                      \
    X(flm_transform_set_label)                                                                     \
    X(flm_transform_drop_label)                                                                    \
    X(flm_read_options)                                                                            \
    X(flm_tree_options)                                                                            \
    X(flm_merge_options)                                                                           \
    X(flm_diff_options)                                                                            \
    X(flm_table_options)                                                                           \
    X(flm_view_options)                                                                            \
    X(flm_emit_options)                                                                            \
    X(flm_recorder_options)

#define DECLARE(name) extern const flame_plugin name;
BUILTINS(DECLARE)

#define POINT_TO(name) &(name),
static const flame_plugin *const builtins[] = {BUILTINS(POINT_TO)};

const char *flm_optional_home(const char *name)
{
    static const char *const xml[] = {"svg", "xctrace"};
    static const char *const native[] = {"perf-data", "symbolize", "demangle", "inline"};
    return flm_str_is_any(flm_str(name), xml, COUNT_OF(xml))         ? "xml"
           : flm_str_is_any(flm_str(name), native, COUNT_OF(native)) ? "native"
                                                                     : NULL;
}

bool flm_is_builtin(const flame_plugin *plugin)
{
    size_t index = 0;
    while (index < COUNT_OF(builtins) && builtins[index] != plugin)
        index++;
    return index < COUNT_OF(builtins);
}

const flame_plugin *flm_builtin(size_t index)
{
    return index < COUNT_OF(builtins) ? builtins[index] : NULL;
}
