/*
 * Feeds the CPython reader memory that is made up, for every version that it knows.
 *
 * The memory starts as a sound interpreter, which must be read right and with few system calls.
 * Then words of it are replaced at random, and the reader must neither crash, leak nor hang.
 */
#if __has_include("runtimes/python/python.h")
#include "primitives/unicode.h"
#include "runtimes/python/python.h"

#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

#define REQUIRE(condition) require(condition, #condition)

enum { WORD = 8, DEPTH = 300, PTHREAD_TID = 48, ROUNDS = 60, SAMPLES_PER_ROUND = 6 };
enum { SAMPLES_IN_DOUBT = 8 };

static uint64_t heap[1 << 14], sound_heap[COUNT_OF(heap)];
static size_t used, calls;
static python_layout layout;
static uint64_t name_of_leaf;
static struct {
    const char *name;
    uint64_t address;
} types[16];

/* The reader's system calls come here, to be counted. */
ssize_t __real_process_vm_readv(pid_t, const struct iovec *, size_t, const struct iovec *, size_t,
                                size_t);
ssize_t __wrap_process_vm_readv(pid_t pid, const struct iovec *ours, size_t our_count,
                                const struct iovec *theirs, size_t their_count, size_t flags)
{
    calls++;
    return __real_process_vm_readv(pid, ours, our_count, theirs, their_count, flags);
}

/* Only weaving needs the assembler. */
flame_status flm_python_weave(struct assembler *to, const raw_stack *stack)
{
    abort();
}

static void require(bool holds, const char *text)
{
    if (holds)
        return;
    printf("3.%u: %s\n", layout.minor, text);
    exit(1);
}

static uint64_t new_block(size_t size)
{
    used += (size + WORD - 1) / WORD;
    REQUIRE(used < COUNT_OF(heap));
    return (uintptr_t)&heap[used - (size + WORD - 1) / WORD];
}

static void put_bytes(uint64_t address, const void *data, size_t len)
{
    memcpy((char *)heap + (address - (uintptr_t)heap), data, len);
}

static void put(uint64_t address, uint64_t value)
{
    put_bytes(address, &value, sizeof value);
}

/* As in CPython, objects of one kind share their type. */
static uint64_t type_of(const char *type_name, int type_flag)
{
    size_t i = 0;
    while (types[i].name && strcmp(types[i].name, type_name) != 0)
        i++;
    if (types[i].name)
        return types[i].address;
    uint64_t type = new_block(layout.type_flags + WORD), name = new_block(WORD);
    put_bytes(name, type_name, strlen(type_name));
    put(type + layout.type_name, name);
    put(type + layout.type_flags, UINT64_C(1) << type_flag);
    types[i].name = type_name;
    types[i].address = type;
    return type;
}

static uint64_t new_object(const char *type_name, int type_flag, size_t size)
{
    uint64_t object = new_block(size);
    put(object + layout.object_type, type_of(type_name, type_flag));
    return object;
}

static uint64_t new_str(const char *text)
{
    uint64_t str = new_object("str", 28, layout.str_ascii_data + strlen(text) + 1);
    put(str + layout.str_length, strlen(text));
    put(str + layout.str_state, 0x19U << layout.str_kind_bit);
    put_bytes(str + layout.str_ascii_data, text, strlen(text));
    return str;
}

static uint64_t new_dict(uint64_t hash, uint64_t key, uint64_t value)
{
    uint64_t dict = new_object("dict", 29, 64), keys = new_block(128);
    put(dict + layout.dict_keys, keys);
    put(keys + WORD, layout.minor < 11 ? 8 : 0x0303);
    put(keys + layout.keys_count, 1);
    put_bytes(keys + layout.keys_indices + WORD, (uint64_t[]){hash, key, value}, 3 * WORD);
    return dict;
}

/* All of it is on line 12. */
static uint64_t new_code(uint64_t name)
{
    uint64_t code = new_object("code", 0, 256), lines = new_object("bytes", 27, 64);
    put(lines + layout.object_size, 2);
    put(lines + layout.bytes_data, layout.minor == 9 ? 0x0200 : layout.minor == 10 ? 0x0210 : 0xE7);
    put(code + layout.code_name, name);
    put(code + layout.code_file, new_str("app.py"));
    put(code + layout.code_lines, lines);
    put(code + layout.code_first_line, 10);
    return code;
}

static uint64_t new_frames(void)
{
    uint64_t globals = new_dict(0, new_str("__name__"), new_str("app"));
    name_of_leaf = new_str("leaf");
    uint64_t codes[] = {new_code(new_str("caller")), new_code(name_of_leaf)};
    uint64_t caller = 0;
    for (int i = 0; i < DEPTH; i++) {
        uint64_t frame = new_block(112), code = codes[i == DEPTH - 1];
        put(frame + layout.frame_previous, caller);
        put(frame + layout.frame_code, code);
        put(frame + layout.frame_globals, globals);
        put(frame + layout.frame_instruction, layout.minor < 11 ? 0 : code + layout.code_bytecode);
        caller = frame;
    }
    return caller;
}

static uint64_t new_modules(uint64_t pthread)
{
    uint64_t type = new_block(1024), thread = new_block(64), module = new_object("module", 0, 64);
    put(thread + layout.object_type, type);
    put(type + layout.type_dict_offset, 32);
    put(thread + 32, new_dict(0, new_str("_name"), new_str("worker")));
    uint64_t active = new_dict(pthread, new_block(WORD), thread);
    put(module + layout.module_dict, new_dict(0, new_str("_active"), active));
    return new_dict(0, new_str("threading"), module);
}

static uint64_t new_runtime(void)
{
    memset(heap, 0, sizeof heap);
    used = 0;
    memset(types, 0, sizeof types);
    uint64_t runtime = new_block(1024), interpreter = new_block(layout.interp_modules + 4096);
    uint64_t state = new_block(256), pthread = new_block(64), frame = new_frames();
    uint64_t gil = layout.interp_gil ? new_block(64) : runtime + layout.runtime_gil;
    put(runtime + layout.runtime_interpreters, interpreter);
    put(interpreter + layout.interp_threads, state);
    put(interpreter + layout.interp_modules, new_modules(pthread));
    if (layout.interp_gil)
        put(interpreter + layout.interp_gil, gil);
    put(gil + layout.gil_holder, state);
    put(gil + layout.gil_locked, 1);
    put(state + layout.state_interp, interpreter);
    put(state + layout.state_pthread, pthread);
    put(pthread + PTHREAD_TID, (uint64_t)getpid());
    if (layout.cframe_previous) {
        uint64_t cframe = new_block(32);
        put(cframe + layout.cframe_frame, frame);
        frame = cframe;
    }
    put(state + layout.state_frame, frame);
    return runtime;
}

static capture resolve(void *reader)
{
    capture taken;
    REQUIRE(flm_python_runtime.reader->resolve(reader, &taken) == FLAME_OK);
    for (size_t i = 0; i < taken.frame_count; i++) {
        REQUIRE(flm_utf8_is_valid(taken.frames[i].name));
        REQUIRE(flm_utf8_is_valid(taken.frames[i].file));
        REQUIRE(flm_utf8_is_valid(taken.frames[i].module));
    }
    REQUIRE(flm_utf8_is_valid(taken.thread_name));
    return taken;
}

static void copy(void *reader)
{
    calls = 0;
    REQUIRE(flm_python_runtime.reader->copy(reader, getpid(), NULL) == FLAME_OK);
}

static void read_sound_memory(void *reader)
{
    for (int i = 0; i < SAMPLES_IN_DOUBT + 3; i++) {
        copy(reader);
        REQUIRE(i == 0 || calls <= (i <= SAMPLES_IN_DOUBT ? 3 : 1));
        capture taken = resolve(reader);
        REQUIRE(taken.frame_count == DEPTH);
        REQUIRE(flm_str_is(taken.frames[0].name, "leaf") && taken.frames[0].line == 12);
        REQUIRE(flm_str_is(taken.frames[1].name, "caller"));
        REQUIRE(flm_str_is(taken.frames[1].module, "app"));
        REQUIRE(flm_str_is(taken.frames[1].file, "app.py"));
        REQUIRE(flm_str_is(taken.thread_name, "worker"));
        REQUIRE(layout.is_free_threaded || flm_str_is(taken.labels[0].value, "held"));
    }
    /* Other code takes the same addresses, right after a copy. */
    copy(reader);
    put_bytes(name_of_leaf + layout.str_ascii_data, "next", 4);
    REQUIRE(!flm_str_is(resolve(reader).frames[0].name, "next"));
    copy(reader);
    REQUIRE(!flm_str_is(resolve(reader).frames[0].name, "leaf"));
    copy(reader);
    put_bytes(name_of_leaf + layout.str_ascii_data, "last", 4);
    REQUIRE(flm_str_is(resolve(reader).frames[0].name, "next"));
}

/* Two functions take turns at one address. The first is seen by chance several times running, and
 * is back by the time that a sample of the second is resolved. */
static void read_code_that_takes_turns(void *reader)
{
    for (int i = 0; i < SAMPLES_IN_DOUBT - 1; i++) {
        copy(reader);
        resolve(reader);
    }
    put_bytes(name_of_leaf + layout.str_ascii_data, "next", 4);
    copy(reader);
    put_bytes(name_of_leaf + layout.str_ascii_data, "leaf", 4);
    REQUIRE(flm_str_is(resolve(reader).frames[0].name, "next"));
}

static uint64_t random_number(void)
{
    static uint64_t state = 1;
    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
    return state;
}

/* Pointers to other things in the heap are the most harmful, as they make circles. */
static void spoil_a_word(void)
{
    size_t at = random_number() % used, other = random_number() % used;
    while (!sound_heap[at] && random_number() % 64)
        at = random_number() % used;
    while (!sound_heap[other])
        other = random_number() % used;
    const uint64_t values[] = {0,
                               UINT64_MAX,
                               random_number(),
                               random_number() % 70000,
                               (uintptr_t)&heap[at],
                               sound_heap[other],
                               sound_heap[other] + 1};
    heap[at] = values[random_number() % COUNT_OF(values)];
}

int main(void)
{
    uint32_t version;
    uint64_t published[PUBLISHED_WORDS];
    REQUIRE(fread(published, sizeof published, 1, stdin) == 1);
    REQUIRE(fread(&version, sizeof version, 1, stdin) == 1);
    REQUIRE(flm_python_layout(version, published, &layout));
    for (int round = 0; round < ROUNDS; round++) {
        void *reader;
        python_process process = {new_runtime(), layout, PTHREAD_TID};
        REQUIRE(flm_python_reader_new(NULL, getpid(), &process, &reader) == FLAME_OK);
        if (round % 4 == 0)
            read_sound_memory(reader);
        if (round % 4 == 2)
            read_code_that_takes_turns(reader);
        memcpy(sound_heap, heap, sizeof heap);
        for (int i = 0; i < SAMPLES_PER_ROUND; i++) {
            for (int k = 0; k < 1 << (2 * i); k++)
                spoil_a_word();
            copy(reader);
            spoil_a_word();
            resolve(reader);
        }
        flm_python_runtime.reader->close(reader);
    }
    puts("survived");
    return 0;
}
#else
int main(void)
{
    return 1;
}
#endif
