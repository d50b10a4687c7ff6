/*
 * The files of a JIT compiler. An input becomes both the jitdump and the perf map of a process,
 * which has samples at the addresses and times that the input's words spell.
 */
#include "fuzz.h"
#include "perf_data.h"

#include <sys/stat.h>
#include <unistd.h>

enum { PID = 7, SAMPLES = 32, PATH_BYTES = 64 };

static void write_file(const char *path, flame_str content)
{
    FILE *file = fopen(path, "w");
    ck_assert_ptr_nonnull(file);
    ck_assert_uint_eq(fwrite(content.data, 1, content.len, file), content.len);
    ck_assert_int_eq(fclose(file), 0);
}

static void put_mapping(FILE *out, uint64_t start, uint64_t size, const char path[PATH_BYTES])
{
    fuzz_put_perf_header(out, PERF_RECORD_MMAP, 32 + PATH_BYTES);
    fuzz_put_words(out, (uint64_t[]){PID | (uint64_t)PID << 32, start, size, 0}, 4);
    fwrite(path, PATH_BYTES, 1, out);
}

static void put_recording(FILE *out, flame_str input, const char dump[PATH_BYTES])
{
    struct perf_event_attr event = {.size = sizeof event,
                                    .sample_period = 1,
                                    .sample_type =
                                        PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME};
    fuzz_put_perf_start(out, &event);
    put_mapping(out, 1, INT64_MAX, (char[PATH_BYTES]){"//anon"});
    put_mapping(out, 0, 1, dump);
    for (size_t i = 0; i < SAMPLES; i++) {
        uint64_t word;
        memcpy(&word, input.data + i * sizeof word % (input.len - sizeof word), sizeof word);
        fuzz_put_perf_header(out, PERF_RECORD_SAMPLE, 24);
        fuzz_put_words(out, (uint64_t[]){word % INT64_MAX + 1, PID | (uint64_t)PID << 32, i + 1},
                       3);
    }
}

void fuzz_jitdump(const flame_context *ctx, flame_str input)
{
    char root[] = "/tmp/flame-fuzz-XXXXXX";
    char folder[PATH_BYTES], map[PATH_BYTES], dump[PATH_BYTES] = "", *recording;
    size_t len;
    if (input.len <= sizeof(uint64_t))
        return;
    ck_assert_ptr_nonnull(mkdtemp(root));
    snprintf(folder, sizeof folder, "%s/tmp", root);
    snprintf(map, sizeof map, "%s/tmp/perf-%d.map", root, PID);
    snprintf(dump, sizeof dump, "%s/jit-%d.dump", root, PID);
    ck_assert_int_eq(mkdir(folder, S_IRWXU), 0);
    write_file(map, input);
    write_file(dump, input);

    FILE *out = open_memstream(&recording, &len);
    ck_assert_ptr_nonnull(out);
    put_recording(out, input, dump);
    fclose(out);
    flame_tree *tree = fuzz_read(ctx, (flame_str){recording, len}, "perf-data",
                                 FLAME_OPTS("symfs", root, "keep-lines", "true"));
    ck_assert_int_eq(unlink(map) | unlink(dump) | rmdir(folder) | rmdir(root), 0);
    ck_assert_int_eq(flame_tree_total(tree, 0), SAMPLES);
    flame_tree_free(tree);
    free(recording);
}

/* A record's first word is its type and size, and its second its time. */
#define RECORD(type, words, time) ((type) | (uint64_t)(16 + 8 * (words)) << 32), (time)

size_t fuzz_each_jitdump_seed(fuzz_seed_fn take, void *user)
{
    /* clang-format off */
    static const uint64_t dump[] = {
        0x14A695444, 40, 0, 0, 0,
        RECORD(2, 5, 1), 0x1000, 1, 0x1000, 12, 'a',
        RECORD(0, 6, 1), PID, 0x1000, 0x1000, 0x100, 1, 'f',
        RECORD(1, 6, 9), PID, 0x2000, 0x1000, 0x2000, 0x100, 1,
        RECORD(0, 6, 12), PID, 0x1000, 0x1000, 0x80, 2, 'g',
    };
    /* clang-format on */
    static const char map[] = "0 7fffffffffffffff all\n1000 100 JS:*f /a.js:1:2\n1000 80 a->b\n";
    take(user, (flame_str){(const char *)dump, sizeof dump});
    take(user, (flame_str){map, sizeof map - 1});
    return 2;
}
