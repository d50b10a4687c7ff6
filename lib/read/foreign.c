/* Files that no reader takes, and what to tell the user who brings one. */
#include "read/detect.h"

#define NEEDS_XML                                                                                  \
    "; reading it takes the optional XML library (FLAME_WITH_XML): link libflamegraph-xml, which " \
    "is "                                                                                          \
    "libflame-xml to pkg-config, and call flame_xml_register()"
#define SIGNATURE(literal) "" literal, sizeof(literal) - 1

#define TO_COLLAPSED "; record with \"-o collapsed\" or \"-o jfr\""
#define WEB_PAGE                                                                                   \
    "this is a web page, and not one that libflame wrote; give the profile that it was made "      \
    "from, "                                                                                       \
    "which for async-profiler is that of \"-o collapsed\""
#define JFR_PRINT "this is the output of \"jfr print\"; give the .jfr recording itself"
#define XDEBUG "; record with xdebug.mode=trace and xdebug.trace_format=3, which writes folded text"
#define BPFTRACE "this is the output of bpftrace -f json; run it without that flag"
#define CPROFILE "; give the file that \"python -m cProfile -o FILE\" writes"
#define PYINSTRUMENT                                                                               \
    "this is pyinstrument's JSON; save the profile with \"pyinstrument -r speedscope\", and add "  \
    "\"--load FILE\" for a session that is saved already"
#define STACKPROF "this is a stackprof profile; convert it with \"stackprof --stackcollapse FILE\""

/* A signature is at the very start. A marker, if there is one, is anywhere in the head; one that
 * opens with a line end also matches at its start. */
typedef struct hint {
    const char *signature;
    size_t len;
    const char *marker;
    const char *advice; /* NULL for that of the row above */
} hint;

/* These settle the matter, even where a reader of text would have a go. */
static const hint sure_hints[] = {
    {SIGNATURE("<!DOCTYPE html"), NULL, WEB_PAGE},
    {SIGNATURE("<!DOCTYPE HTML"), NULL, WEB_PAGE},
    {SIGNATURE("<!doctype html"), NULL, WEB_PAGE},
    {SIGNATURE("<"), "</head>", WEB_PAGE},
    {SIGNATURE("<"), "\n<html", WEB_PAGE},
    {SIGNATURE(""), "\n--- Execution profile ---", "this is async-profiler's text" TO_COLLAPSED},
    {SIGNATURE("--- "), "\n  [ 0] ", "this is async-profiler's text" TO_COLLAPSED},
    {SIGNATURE(""), "\n  ----------  -------  -------  ---",
     "this is async-profiler's text" TO_COLLAPSED},
    {SIGNATURE(""), "\nTRACE START [", "this is Xdebug's trace" XDEBUG},
    {SIGNATURE("desc: "), "\ntime_unit: ", "this is massif's output; open it with ms_print"},
    {SIGNATURE("v "), "\nX ",
     "this is heaptrack's data; convert it with \"heaptrack_print --print-flamegraph OUT FILE\""},
    {SIGNATURE("v "), "\nx ", NULL},
    {SIGNATURE("{"), "\"frame_records\"", PYINSTRUMENT},
    {SIGNATURE("{"), "\"root_frame\"", PYINSTRUMENT},
    {SIGNATURE(""), "\n   ncalls  tottime  percall  cumtime", "this is cProfile's report" CPROFILE},
    {SIGNATURE("\4\10{"), "missed_samples", STACKPROF},
    {SIGNATURE("{"), "\"missed_samples\"", STACKPROF},
    {SIGNATURE("MOJ\1"), NULL,
     "this is Austin's MOJO format; convert it with \"mojo2austin FILE OUT\""},
    {SIGNATURE("MOJ\2"), NULL, NULL},
    {SIGNATURE("MOJ\3"), NULL, NULL},
    {SIGNATURE("MOJ\4"), NULL, NULL},
    {SIGNATURE("SIMPLEPERF"), NULL,
     "this is simpleperf's protobuf; convert the recording with its pprof_proto_generator.py"},
    {SIGNATURE(""), " {\n  startTime = ", JFR_PRINT},
    {SIGNATURE(""), " {\r\n  startTime = ", JFR_PRINT},
    {SIGNATURE("{"), "\"recording\": {", JFR_PRINT},
    {SIGNATURE("<"), "\n<recording", JFR_PRINT},
    {SIGNATURE("{"), "\"threadDump\"",
     "this is a Java thread dump in JSON; take it with Thread.dump_to_file -format=plain"},
    {SIGNATURE(""), "\n{\"type\": \"attached_probes\"", BPFTRACE},
    {SIGNATURE(""), "\n{\"type\": \"map\", \"data\"", BPFTRACE},
};

/* These yield to any reader that is confident. */
static const hint hints[] = {
    {SIGNATURE("PERFILE2"), NULL,
     "this is perf's binary recording; link libflamegraph-native and call flame_native_register(), "
     "or turn it into text with \"perf script -i FILE\""},
    {SIGNATURE("SQLite format 3"), NULL,
     "this is an SQLite database; if it is a store of profiles, link libflamegraph-store and call "
     "flame_store_register()"},
    {SIGNATURE("Nettrace"), NULL,
     "this is a .NET trace; convert it with \"dotnet-trace convert --format speedscope FILE\""},
    {SIGNATURE("\0\0\0\0\0\0\0\0\3\0\0\0\0\0\0\0"), NULL,
     "this is a gperftools profile; convert it with \"pprof -proto PROGRAM FILE\""},
    {SIGNATURE("heap profile:"), NULL,
     "this is a legacy heap profile; convert it with \"pprof -proto PROGRAM FILE\""},
    {SIGNATURE("heap_v2/"), NULL,
     "this is a jemalloc profile; convert it with \"jeprof --collapsed PROGRAM FILE\""},
    {SIGNATURE("gmon"), NULL, "this is gprof's output, which has calls but no stacks to draw"},
    {SIGNATURE("v8-version,"), NULL,
     "this is a V8 log; record with \"node --cpu-prof\" instead of --prof"},
    {SIGNATURE("\x28\xB5\x2F\xFD"), NULL,
     "this is compressed with zstd; pipe it in through \"zstd -dc\""},
    {SIGNATURE("\xFD\x37zXZ"), NULL, "this is compressed with xz; pipe it in through \"xz -dc\""},
    {SIGNATURE("BZh"), "1AY&SY", "this is compressed with bzip2; pipe it in through \"bzip2 -dc\""},
    {SIGNATURE("PK\3\4"), NULL,
     "this is a zip archive; unpack it and give the files or their folder"},
    {SIGNATURE("\177ELF"), NULL,
     "this is a program, not a profile; record one with \"flame record -- PROGRAM\""},
    {SIGNATURE("<"), "<trace-query-result", "this is an export of Instruments" NEEDS_XML},
    {SIGNATURE("<"), "<svg", "this is an SVG" NEEDS_XML},
};

static bool has_marker(flame_str head, const char *marker)
{
    return flm_str_contains(head, marker) ||
           (marker[0] == '\n' && flm_str_starts(head, marker + 1));
}

static const char *find_advice(const hint *table, size_t count, flame_str head)
{
    const char *advice = NULL;
    for (const hint *row = table; row < table + count; row++) {
        advice = row->advice ? row->advice : advice;
        if (head.len >= row->len && memcmp(head.data, row->signature, row->len) == 0 &&
            (!row->marker || has_marker(head, row->marker)))
            return advice;
    }
    return NULL;
}

const char *flm_foreign_format(flame_str head, bool only_if_sure)
{
    enum { TELLING_BYTES = 4096 }; /* every input is searched for the sure ones */
    flame_str start = flm_str_prefix(head, flm_min_size(head.len, TELLING_BYTES));
    const char *advice = find_advice(sure_hints, COUNT_OF(sure_hints), start);
    while (head.len && (flm_is_blank(head.data[0]) || head.data[0] == '\n' || head.data[0] == '\r'))
        head = flm_str_from(head, 1);
    if (!advice && head.data != start.data)
        advice = find_advice(sure_hints, COUNT_OF(sure_hints),
                             flm_str_prefix(head, flm_min_size(head.len, TELLING_BYTES)));
    return advice || only_if_sure ? advice : find_advice(hints, COUNT_OF(hints), head);
}
