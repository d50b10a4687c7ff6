/* Files that no reader takes, and what to tell the user who brings one. */
#include "front/detect.h"

#define NEEDS_XML                                                                                  \
    "; reading it takes the optional XML library (FLAME_WITH_XML): link libflamegraph-xml, which " \
    "is "                                                                                          \
    "libflame-xml to pkg-config, and call flame_xml_register()"
#define SIGNATURE(literal) "" literal, sizeof(literal) - 1

/* A signature is at the very start; a marker, if there is one, anywhere in the head. */
static const struct {
    const char *signature;
    size_t len;
    const char *marker, *advice;
} hints[] = {
    {SIGNATURE("PERFILE2"), NULL,
     "this is perf's binary recording; turn it into text with \"perf script -i FILE\""},
    {SIGNATURE("FLR\0"), NULL,
     "this is a JFR recording; convert it with async-profiler's \"jfrconv -o collapsed FILE\""},
    {SIGNATURE("Nettrace"), NULL,
     "this is a .NET trace; convert it with \"dotnet-trace convert --format speedscope FILE\""},
    {SIGNATURE("\0\0\0\0\0\0\0\0\3\0\0\0\0\0\0\0"), NULL,
     "this is a gperftools profile; convert it with \"pprof -proto PROGRAM FILE\""},
    {SIGNATURE("heap profile:"), NULL,
     "this is a legacy heap profile; convert it with \"pprof -proto PROGRAM FILE\""},
    {SIGNATURE("heap_v2/"), NULL,
     "this is a jemalloc profile; convert it with \"jeprof --collapsed PROGRAM FILE\""},
    {SIGNATURE("# callgrind format"), NULL,
     "this is callgrind's output, which has calls but no stacks to draw"},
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
     "this is a program, not a profile; record one with \"perf record -g\""},
    {SIGNATURE("<"), "<trace-query-result", "this is an export of Instruments" NEEDS_XML},
    {SIGNATURE("<!DOCTYPE html"), NULL, "this is a web page, and not one that libflame wrote"},
    {SIGNATURE("<"), "<svg", "this is an SVG" NEEDS_XML},
};

const char *flm_foreign_format(flame_str head)
{
    while (head.len && (flm_is_blank(head.data[0]) || head.data[0] == '\n' || head.data[0] == '\r'))
        head = flm_str_from(head, 1);
    for (size_t i = 0; i < COUNT_OF(hints); i++) {
        if (head.len >= hints[i].len && memcmp(head.data, hints[i].signature, hints[i].len) == 0 &&
            (!hints[i].marker || flm_str_contains(head, hints[i].marker)))
            return hints[i].advice;
    }
    return NULL;
}
