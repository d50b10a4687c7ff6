/*
 * jit STEP...: a JIT compiler in miniature. It prints its id.
 *
 *   run=MS        runs the code for so long
 *   map=NAME      appends a line for it to the perf map
 *   rewrite=NAME  writes the map anew
 *   dump=NAME     lists it in a jitdump, which is written only at the end
 *   flush         writes the jitdump so far
 *   move          moves it, and says so in the jitdump
 *   age           dates the map back an hour
 *   owner=UID     gives the map away
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

enum { CODE_BYTES = 256 };

__attribute__((section("model"), noinline)) static void count_down(long count)
{
    for (volatile long left = count; left > 0; left--)
        continue;
}
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
extern char __start_model[], __stop_model[];

static char *code;
static char map_path[64];
static FILE *dump;
static uint64_t code_index;

static uint64_t now(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static void place_code(char *at)
{
    code = at;
    memcpy(code, __start_model, (size_t)(__stop_model - __start_model));
    __builtin___clear_cache(code, code + CODE_BYTES);
}

static void run(uint64_t milliseconds)
{
    uint64_t end = now(CLOCK_PROCESS_CPUTIME_ID) + milliseconds * 1000000;
    while (now(CLOCK_PROCESS_CPUTIME_ID) < end)
        ((void (*)(long))code)(200000);
}

static void write_map(const char *mode, const char *name)
{
    FILE *map = fopen(map_path, mode);
    fprintf(map, "%" PRIxPTR " %x %s\n", (uintptr_t)code, CODE_BYTES, name);
    fclose(map);
}

static void open_dump(void)
{
    char path[64];
    snprintf(path, sizeof path, "jit-%d.dump", getpid());
    dump = fopen(path, "w+");
    const uint32_t header[10] = {0x4A695444, 1, sizeof header, 0, 0, (uint32_t)getpid()};
    fwrite(header, sizeof header, 1, dump);
    if (mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED)
        abort();
}

static void write_record(uint32_t type, const uint64_t *words, size_t count, const char *text)
{
    size_t size = 16 + 8 * count + strlen(text) + 1;
    const uint64_t header[] = {type | (uint64_t)size << 32, now(CLOCK_MONOTONIC)};
    fwrite(header, sizeof header, 1, dump);
    fwrite(words, sizeof *words, count, dump);
    fwrite(text, strlen(text) + 1, 1, dump);
}

static void write_load(const char *name)
{
    uint64_t at = (uintptr_t)code;
    if (!dump)
        open_dump();
    code_index++;
    write_record(2, (uint64_t[]){at, 1, at, 40 + code_index}, 4, "/src/oven.toy");
    write_record(0, (uint64_t[]){0, at, at, CODE_BYTES, code_index}, 5, name);
}

static void move(void)
{
    uint64_t from = (uintptr_t)code;
    uint64_t to = from + CODE_BYTES;
    place_code(code + CODE_BYTES);
    write_record(1, (uint64_t[]){0, to, from, to, CODE_BYTES, code_index}, 6, "");
}

static int take_step(const char *step, const char *value)
{
    struct timeval earlier = {time(NULL) - 3600, 0};
    if (strcmp(step, "run") == 0)
        run(strtoull(value, NULL, 10));
    else if (strcmp(step, "map") == 0)
        write_map("a", value);
    else if (strcmp(step, "rewrite") == 0)
        write_map("w", value);
    else if (strcmp(step, "dump") == 0)
        write_load(value);
    else if (strcmp(step, "flush") == 0)
        fflush(dump);
    else if (strcmp(step, "move") == 0)
        move();
    else if (strcmp(step, "age") == 0)
        return utimes(map_path, (struct timeval[]){earlier, earlier});
    else
        return chown(map_path, (uid_t)strtol(value, NULL, 10), (gid_t)-1);
    return 0;
}

int main(int argc, char **argv)
{
    snprintf(map_path, sizeof map_path, "/tmp/perf-%d.map", getpid());
    unlink(map_path);
    count_down(argc);
    place_code(
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    printf("%d\n", getpid());
    for (int i = 1; i < argc; i++) {
        char *value = argv[i];
        const char *step = strsep(&value, "=");
        if (take_step(step, value) != 0)
            return 1;
    }
    return 0;
}
