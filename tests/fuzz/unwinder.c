/*
 * The unwinder. An input becomes the registers and the stack of samples in the dynamic loader,
 * whose call-frame information has rules of every kind. Its words are bent to point into code or
 * stack.
 */
#include "fuzz.h"
#include "perf_data.h"

#include <dlfcn.h>
#include <sys/auxv.h>

enum { CODE = 0x10000000, CODE_BYTES = 0x30000, STACK = 0x70000000, SAMPLES = 8 };

static uint64_t word_of(flame_str input, size_t index)
{
    uint32_t raw;
    memcpy(&raw, input.data + index % (input.len / sizeof raw) * sizeof raw, sizeof raw);
    const uint64_t kinds[] = {CODE + raw / 4 % CODE_BYTES, CODE + raw / 4 % CODE_BYTES,
                              STACK + raw / 4 % 512 * 8, (uint64_t)(int32_t)raw / 4};
    return kinds[raw % 4];
}

static void put_sample(FILE *out, flame_str input, size_t start, bool is_arm)
{
    size_t registers = is_arm ? 33 : 17, sp = is_arm ? 31 : 7, words = input.len / 4 % 1024 + 1;
    fuzz_put_perf_header(out, PERF_RECORD_SAMPLE, 8 * (4 + registers + words));
    fuzz_put_words(out, (uint64_t[]){0, PERF_SAMPLE_REGS_ABI_64}, 2);
    for (size_t i = 0; i < registers; i++)
        fuzz_put_words(out, &(uint64_t){i == sp ? STACK : word_of(input, start + i)}, 1);
    fuzz_put_words(out, &(uint64_t){8 * words}, 1);
    for (size_t i = 0; i < words; i++)
        fuzz_put_words(out, &(uint64_t){word_of(input, start + registers + i)}, 1);
    fuzz_put_words(out, &(uint64_t){8 * words}, 1);
}

void fuzz_unwinder(const flame_context *ctx, flame_str input)
{
    char path[256] = "", *recording;
    Dl_info loader;
    size_t len;
    if (input.len < 4)
        return;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    ck_assert(dladdr((void *)getauxval(AT_BASE), &loader));
    snprintf(path, sizeof path, "%s", loader.dli_fname);
    bool is_arm = input.len % 8 == 7;
    struct perf_event_attr event = {.size = sizeof event,
                                    .sample_period = 1,
                                    .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_REGS_USER |
                                                   PERF_SAMPLE_STACK_USER,
                                    .sample_regs_user = is_arm ? 0x1FFFFFFFF : 0xFF01FF};

    FILE *out = open_memstream(&recording, &len);
    ck_assert_ptr_nonnull(out);
    fuzz_put_perf_start(out, &event);
    fuzz_put_perf_header(out, PERF_RECORD_MMAP, 32 + sizeof path);
    fuzz_put_words(out, (uint64_t[]){0, CODE, CODE_BYTES, 0}, 4);
    fwrite(path, sizeof path, 1, out);
    for (size_t i = 0; i < SAMPLES; i++)
        put_sample(out, input, 41 * i, is_arm);
    fclose(out);

    flame_tree *tree =
        fuzz_read(ctx, (flame_str){recording, len}, "perf-data", FLAME_OPTS("no-inline", "true"));
    ck_assert_int_eq(flame_tree_total(tree, 0), SAMPLES);
    flame_tree_free(tree);
    free(recording);
}
