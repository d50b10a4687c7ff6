/* All of the plug-ins but their work, which is what the command knows before it loads elfutils. */
#include "names/perf.h"
#include "plugins.h"
#include "primitives/str.h"

#define FILE_OPTIONS                                                                               \
    STRING_OPTION("symfs", NULL, "Look for binaries below this folder, as if it were the root"),   \
        LIST_OPTION("debug-dir", "Look for binaries and their debug files in this folder too"),    \
        STRING_OPTION("kallsyms", NULL,                                                            \
                      "Take the kernel's symbols from this copy of /proc/kallsyms"),               \
        BOOL_OPTION("debuginfod", "Fetch missing symbols from the servers in DEBUGINFOD_URLS"),    \
        BOOL_OPTION("no-files", "Open none of the files that a profile names")
#define NO_INLINE_OPTION BOOL_OPTION("no-inline", "Leave inlined calls out, which is quicker")
#define KEEP_LINES_OPTION BOOL_OPTION("keep-lines", "Keep each frame's file and line")

static const flame_option perf_data_options[] = {PERF_OPTIONS, FILE_OPTIONS, NO_INLINE_OPTION,
                                                 KEEP_LINES_OPTION};
static const flame_option symbolize_options[] = {FILE_OPTIONS, NO_INLINE_OPTION};
static const flame_option inline_options[] = {
    BOOL_OPTION("context", "With inline, add the file and line to each name"), FILE_OPTIONS};
static const flame_option symbolizer_options[] = {FILE_OPTIONS, NO_INLINE_OPTION, KEEP_LINES_OPTION,
                                                  KEEP_ADDRESSES_OPTION};
#define SAMPLER_OPTIONS                                                                            \
    INT_OPTION("frequency", NULL, "1..100000",                                                     \
               "About so many samples a second of CPU time; by default 999, by ptrace up to 149, " \
               "by signal 99"),                                                                    \
        CHOICE_OPTION("method", "perf", "perf|ptrace|signal|auto",                                 \
                      "How to sample. A recording's default is auto: perf, and ptrace where that " \
                      "is refused or for Python; signal for the calling process itself"),          \
        STRING_OPTION("event", NULL,                                                               \
                      "Sample this in place of the clock, by perf's name: page-faults, "           \
                      "context-switches, cycles or a tracepoint"),                                 \
        BOOL_OPTION("off-cpu", "Weigh waits too, in the metrics wall and off-cpu"),                \
        BOOL_OPTION("keep-interpreter", "Keep the native frames of Python's own interpreter"),     \
        SIZE_OPTION("stack-bytes", "32K", "0..60K",                                                \
                    "How much of a stack each sample copies; 0 follows frame pointers alone"),     \
        INT_OPTION("threads", "1", "1..256",                                                       \
                   "Above 1, a thread empties the kernel's buffers while symbols are being read"), \
        PERF_NAMING_OPTIONS, FILE_OPTIONS, NO_INLINE_OPTION, KEEP_LINES_OPTION
#define RECORDING_OPTIONS                                                                          \
    STRING_OPTION("duration", NULL, "End the recording after this time, such as 10s or 2m"),       \
        STRING_OPTION("every", NULL,                                                               \
                      "Hand over what has been recorded at this interval, such as 10s"),           \
        BOOL_OPTION("heap",                                                                        \
                    "Sample allocations, in the metrics peak, live, allocated and allocations"),   \
        SIZE_OPTION("heap-interval", "512K", "1..1G",                                              \
                    "With heap, the most bytes between samples, on average; 1 is exact")
static const flame_option sampler_options[] = {SAMPLER_OPTIONS};
static const flame_option recording_options[] = {RECORDING_OPTIONS};
static const flame_option producer_options[] = {RECORDING_OPTIONS, SAMPLER_OPTIONS};

const flame_plugin flm_recording_producer = {PLUGIN(FLAME_READER, "record", "A running program"),
                                             WITH_OPTIONS(producer_options)};

static int32_t probe_perf_data(void *user, const void *head, size_t len)
{
    (void)user;
    flame_str text = {head, len};
    return flm_str_starts(text, "PERFILE2") || flm_str_starts(text, "2ELIFREP") ? 100 : 0;
}

const flame_plugin flm_native_declared[NATIVE_PLUGINS + 1] = {
    [NATIVE_PERF_DATA] =
        {
            PLUGIN(FLAME_READER, "perf-data", "Linux perf: the recording itself, perf.data"),
            WITH_OPTIONS(perf_data_options),
            .flags = FLAME_PLUGIN_BINARY,
            .probe = probe_perf_data,
            .main_file = "data",
        },
    [NATIVE_SYMBOLIZE] =
        {
            PLUGIN(FLAME_TRANSFORM, "symbolize",
                   "Name the frames that have only a module and an address, from its file"),
            WITH_OPTIONS(symbolize_options),
            .needs = FLAME_NEEDS_ADDRESSES,
        },
    [NATIVE_INLINE] =
        {
            PLUGIN(FLAME_TRANSFORM, "inline", "Show inlined functions, from debug information"),
            WITH_OPTIONS(inline_options),
            .needs = FLAME_NEEDS_ADDRESSES,
        },
    [NATIVE_DEMANGLE] = {PLUGIN(FLAME_TRANSFORM, "demangle",
                                "Decode the symbols of C++, Rust, D and OCaml")},
    [NATIVE_SYMBOLIZER] = {PLUGIN(FLAME_CORE, "symbolizer", "Turning addresses into names"),
                           WITH_OPTIONS(symbolizer_options)},
    [NATIVE_SAMPLER] = {PLUGIN(FLAME_CORE, "sampler", "Sampling a program"),
                        WITH_OPTIONS(sampler_options)},
    [NATIVE_RECORDING] = {PLUGIN(FLAME_CORE, "recording", "Running a recording"),
                          WITH_OPTIONS(recording_options)},
};
