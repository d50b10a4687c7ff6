/* Usage: flame_fuzz                          lists the targets
 *        flame_fuzz --TARGET --seeds FOLDER  writes a target's seeds
 *        flame_fuzz --TARGET [ARGUMENT...]   runs libFuzzer, which skips what starts with "--" */
#include "fuzz.h"

#include <stdarg.h>
#include <stdio.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t len, size_t capacity, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t len, size_t capacity);

static const char *target;

/* These two take the place of Check's runner, so that a failed assertion is a crash. */
void _mark_point(const char *file, int line) /* NOLINT: the name is Check's */
{
    (void)file;
    (void)line;
}

/* NOLINTNEXTLINE: the name is Check's */
void _ck_assert_failed(const char *file, int line, const char *expr, const char *msg, ...)
{
    fprintf(stderr, "%s:%d: %s: ", file, line, expr);
    va_list arguments;
    va_start(arguments, msg);
    if (msg)
        vfprintf(stderr, msg, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    abort();
}

static void write_seed(void *folder, flame_str seed)
{
    static unsigned number;
    char path[4096];
    snprintf(path, sizeof path, "%s/seed-%u", (const char *)folder, number++);
    FILE *file = fopen(path, "wb");
    ck_assert_msg(file && fwrite(seed.data, 1, seed.len, file) == seed.len && fclose(file) == 0,
                  "cannot write %s", path);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    char **words = *argv;
    if (*argc < 2 || strncmp(words[1], "--", 2) != 0) {
        for (int i = 0; fuzz_target(i); i++)
            puts(fuzz_target(i));
        fflush(stdout);
        _Exit(EXIT_SUCCESS);
    }
    target = words[1] + 2;
    if (*argc == 4 && strcmp(words[2], "--seeds") == 0)
        _Exit(fuzz_each_seed(target, write_seed, words[3]) ? EXIT_SUCCESS : EXIT_FAILURE);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len)
{
    fuzz_run(target, (flame_str){(const char *)data, len});
    return 0;
}

static bool is_digit(uint8_t byte)
{
    return byte >= '0' && byte <= '9';
}

/* Now and then puts a number at the edge of a range in the place of another. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t len, size_t capacity, unsigned seed)
{
    static const char *const edges[] = {
        "0",
        "1",
        "-1",
        "0.000000001",
        "1e18",
        "1e308",
        "2147483648",
        "4294967295",
        "9223372036",
        "9223372036854775",
        "4611686018427387904",
        "9223372036854775807",
        "-9223372036854775807",
        "-9223372036854775808",
        "18446744073709551615",
    };
    uint64_t state = seed;
    size_t start = test_random(&state, 4) ? len : test_random(&state, (uint32_t)len);
    while (start < len && !is_digit(data[start]))
        start++;
    size_t end = start;
    while (end < len && is_digit(data[end]))
        end++;
    const char *edge = edges[test_random(&state, COUNT(edges))];
    size_t edge_len = strlen(edge), new_len = len - (end - start) + edge_len;
    if (start == len || new_len > capacity)
        return LLVMFuzzerMutate(data, len, capacity);
    memmove(data + start + edge_len, data + end, len - end);
    memcpy(data + start, edge, edge_len); /* NOLINT(bugprone-not-null-terminated-result) */
    return new_len;
}
