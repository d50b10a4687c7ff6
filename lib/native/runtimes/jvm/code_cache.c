/*
 * From an address to the blob of code that it lies in.
 *
 * The code cache is a few heaps of segments. A heap's map has a byte for each segment, which says
 * how far to go back towards the start of its block; a block is a small header and then a blob.
 */
#include "primitives/hash.h"
#include "runtimes/jvm/hotspot.h"

enum { HEADER_BYTES = 640, LARGEST_BLOB = 16 << 20, LARGEST_FRAME_WORDS = 1 << 17 };

/* ---- Heaps ---- */

static bool add_heap(hotspot *vm, uint64_t address)
{
    enum { SMALLEST_SHIFT = 5, LARGEST_SHIFT = 12 };
    const vm_layout *layout = &vm->layout;
    uint64_t memory = address + layout->heap.memory.offset;
    uint64_t map = address + layout->heap.segment_map.offset;
    code_heap heap = {.start = flm_jvm_peek(vm->pid, memory, layout->heap.low_limit),
                      .end = flm_jvm_peek(vm->pid, memory, layout->heap.high_limit),
                      .segment_map = flm_jvm_peek(vm->pid, map, layout->heap.low),
                      .segment_shift = flm_jvm_peek(vm->pid, address, layout->heap.segment_shift)};
    if (heap.segment_shift < SMALLEST_SHIFT || heap.segment_shift > LARGEST_SHIFT)
        return false;
    vm->heaps[vm->heap_count++] = heap;
    return true;
}

static bool find_heaps(hotspot *vm)
{
    const vm_layout *layout = &vm->layout;
    vm->heap_count = 0;
    if (!layout->statics.heaps.bytes)
        return add_heap(vm, flm_jvm_peek(vm->pid, 0, layout->statics.only_heap));
    uint64_t array = flm_jvm_peek(vm->pid, 0, layout->statics.heaps);
    uint64_t count = flm_jvm_peek(vm->pid, array, layout->array.length);
    uint64_t items = flm_jvm_peek(vm->pid, array, layout->array.items);
    for (size_t i = 0; i < count && i < MOST_CODE_HEAPS; i++) {
        if (!add_heap(vm, flm_jvm_peek_word(vm->pid, items + i * WORD)))
            return false;
    }
    return true;
}

/* While it is being generated, the interpreter has spare room that other code gets later. */
static void find_interpreter(hotspot *vm)
{
    const vm_layout *layout = &vm->layout;
    vm->interpreter_seen_at = flm_nanoseconds(CLOCK_MONOTONIC);
    uint64_t queue = flm_jvm_peek(vm->pid, 0, layout->statics.interpreter);
    uint64_t start = flm_jvm_peek(vm->pid, queue, layout->interpreter.start);
    uint64_t length = flm_jvm_peek(vm->pid, queue, layout->interpreter.length);
    if (!start || !length)
        return;
    vm->interpreter_start = start;
    vm->interpreter_end = start + length;
}

bool flm_jvm_has_started(hotspot *vm)
{
    const vm_layout *layout = &vm->layout;
    if (!vm->has_started || vm->to->sampled_at > vm->interpreter_seen_at) {
        find_interpreter(vm);
        flm_jvm_last_unloading(vm); /* the sooner it is noticed, the fewer samples are in doubt */
    }
    if (vm->has_started || !vm->interpreter_start)
        return vm->has_started;
    vm->call_stub_return = flm_jvm_peek(vm->pid, 0, layout->statics.call_stub_return);
    vm->version = flm_jvm_peek(vm->pid, 0, layout->statics.version);
    if (!layout->statics.heaps.bytes)
        vm->version = JAVA_8; /* which gives HotSpot's own version, 25 */
    vm->has_started = vm->version && find_heaps(vm) && flm_jvm_heap_at(vm, vm->interpreter_start) &&
                      flm_jvm_heap_at(vm, vm->call_stub_return);
    if (vm->has_started)
        flm_jvm_watch_unloading(vm);
    return vm->has_started;
}

const code_heap *flm_jvm_heap_at(const hotspot *vm, uint64_t address)
{
    for (size_t i = 0; i < vm->heap_count; i++) {
        if (address >= vm->heaps[i].start && address < vm->heaps[i].end)
            return &vm->heaps[i];
    }
    return NULL;
}

/* 0 if the address is in no block. */
static uint64_t block_start(const hotspot *vm, const code_heap *heap, uint64_t address)
{
    enum { FREE = 0xFF, WINDOW = 1024 };
    uint8_t hops[WINDOW] = {0};
    uint64_t segment = (address - heap->start) >> heap->segment_shift;
    uint64_t lowest = segment - flm_min_u64(segment, LARGEST_BLOB >> heap->segment_shift);
    uint64_t window_start = UINT64_MAX;
    for (;;) {
        if (segment < window_start) {
            window_start = segment - flm_min_u64(segment, WINDOW - 1);
            size_t len = (size_t)(segment - window_start) + 1;
            if (flm_read_memory(vm->pid, heap->segment_map + window_start, hops, len) != len)
                return 0;
        }
        uint8_t hop = hops[segment - window_start];
        if (!hop)
            return heap->start + (segment << heap->segment_shift);
        if (hop == FREE || hop > segment - lowest)
            return 0;
        segment -= hop;
    }
}

/* ---- Reading a blob ---- */

typedef struct blob_header {
    uint64_t start;
    flame_str fields;
    char bytes[HEADER_BYTES];
    flame_str name;
    char name_bytes[64];
    bool is_method;
    uint64_t identity;
} blob_header;

static bool read_header(const hotspot *vm, uint64_t address, blob_header *out)
{
    const vm_layout *layout = &vm->layout;
    const code_heap *heap = flm_jvm_heap_at(vm, address);
    uint64_t block_at = heap ? block_start(vm, heap, address) : 0;
    if (!block_at)
        return false;
    flame_str block = {out->bytes, flm_read_memory(vm->pid, block_at, out->bytes, HEADER_BYTES)};
    if (block.len <= layout->block.size.offset || !flm_jvm_field(block, layout->block.is_used))
        return false;
    out->start = block_at + layout->block.size.offset;
    out->fields = flm_str_from(block, (size_t)layout->block.size.offset);
    uint64_t size = flm_jvm_field(out->fields, layout->blob.size);
    if (size > LARGEST_BLOB || address - out->start >= size)
        return false;
    uint64_t name_at = flm_jvm_field(out->fields, layout->blob.name);
    out->name = flm_jvm_peek_text(vm->pid, name_at, out->name_bytes, sizeof out->name_bytes);
    out->is_method = flm_str_ends(out->name, "nmethod");
    /* No two compilations have the same id. */
    uint64_t id = out->is_method ? flm_jvm_field(out->fields, layout->compiled.compile_id) : 0;
    const uint64_t parts[] = {out->start, name_at, id};
    out->identity = flm_hash(parts, sizeof parts, 0);
    return flm_jvm_is_name(out->name);
}

static bool copy_range(hotspot *vm, uint64_t start, uint64_t end, byte_buffer *to)
{
    return start <= end && flm_jvm_copy(vm, start, end - start, to);
}

/* Up to Java 22 a blob holds all of its tables. */
static void copy_inner_tables(hotspot *vm, flame_str fields, code_blob *blob)
{
    const vm_layout *layout = &vm->layout;
    uint64_t methods = blob->start + flm_jvm_field(fields, layout->compiled.metadata);
    uint64_t scopes = layout->compiled.scopes_address.bytes
                          ? flm_jvm_field(fields, layout->compiled.scopes_address)
                          : blob->start + flm_jvm_field(fields, layout->compiled.scopes_offset);
    uint64_t places = blob->start + flm_jvm_field(fields, layout->compiled.places);
    uint64_t end = blob->start + flm_jvm_field(fields, layout->compiled.dependencies);
    copy_range(vm, methods, scopes, &blob->scope_methods);
    copy_range(vm, scopes, places, &blob->scopes);
    copy_range(vm, places, end, &blob->places);
}

/* Java 23 has places and scopes outside the code cache, and Java 25 their methods too. */
static void copy_outer_tables(hotspot *vm, flame_str fields, code_blob *blob)
{
    const vm_layout *layout = &vm->layout;
    uint64_t data = flm_jvm_field(fields, layout->compiled.immutable_data);
    uint64_t places = data + flm_jvm_field(fields, layout->compiled.places);
    uint64_t scopes = data + flm_jvm_field(fields, layout->compiled.scopes_offset);
    uint64_t end = data + flm_jvm_field(fields, layout->compiled.immutable_size);
    copy_range(vm, places, scopes, &blob->places);
    copy_range(vm, scopes, end, &blob->scopes);
    if (layout->blob.mutable_data.bytes) {
        data = flm_jvm_field(fields, layout->blob.mutable_data);
        copy_range(vm, data + flm_jvm_field(fields, layout->blob.relocation_size),
                   data + flm_jvm_field(fields, layout->blob.mutable_size), &blob->scope_methods);
    } else {
        data = blob->start + flm_jvm_field(fields, layout->blob.data_offset);
        copy_range(vm, data + flm_jvm_field(fields, layout->compiled.metadata), blob->end,
                   &blob->scope_methods);
    }
}

static bool read_compiled_method(hotspot *vm, flame_str fields, code_blob *blob)
{
    const vm_layout *layout = &vm->layout;
    blob->method = flm_jvm_field(fields, layout->compiled.method);
    java_method *method = flm_jvm_method(vm, blob->method);
    if (!method)
        return false;
    blob->site = flm_jvm_method_site(vm, method, NO_BYTECODE, RUNS_COMPILED);
    blob->stubs_start = blob->start + flm_jvm_field(fields, layout->compiled.stubs);
    blob->original_pc_at = flm_jvm_field(fields, layout->compiled.original_pc);
    if (layout->compiled.immutable_data.bytes)
        copy_outer_tables(vm, fields, blob);
    else
        copy_inner_tables(vm, fields, blob);
    uint64_t code_end = blob->start + flm_jvm_field(fields, layout->blob.data_offset);
    return code_end <= blob->end && copy_range(vm, blob->code_start, code_end, &blob->code);
}

static bool read_blob(hotspot *vm, const blob_header *header, code_blob *blob)
{
    const vm_layout *layout = &vm->layout;
    flame_str fields = header->fields;
    blob->identity = header->identity;
    blob->start = header->start;
    blob->end = blob->start + flm_jvm_field(fields, layout->blob.size);
    blob->code_start = layout->blob.code_address.bytes
                           ? flm_jvm_field(fields, layout->blob.code_address)
                           : blob->start + flm_jvm_field(fields, layout->blob.code_offset);
    /* Either may be -1, for none. */
    uint64_t frame_words = flm_jvm_field(fields, layout->blob.frame_words);
    uint64_t prologue = flm_jvm_field(fields, layout->blob.frame_complete);
    blob->frame_bytes = frame_words <= LARGEST_FRAME_WORDS ? frame_words * WORD : 0;
    blob->prologue_end = blob->code_start + (prologue < INT16_MAX ? prologue : 0);
    if (header->is_method)
        return read_compiled_method(vm, fields, blob);
    blob->is_adapter = flm_str_contains(header->name, "adapters");
    char name[sizeof header->name_bytes + sizeof "[]"];
    snprintf(name, sizeof name, "[%.*s]", (int)header->name.len, header->name.data);
    blob->site = flm_jvm_named_site(vm, flm_str(name));
    return true;
}

/* ---- Keeping blobs ---- */

static void free_blob(const flame_context *ctx, code_blob *blob)
{
    VECTOR_FREE(ctx, &blob->code);
    VECTOR_FREE(ctx, &blob->places);
    VECTOR_FREE(ctx, &blob->scopes);
    VECTOR_FREE(ctx, &blob->scope_methods);
    flm_map_free(ctx, &blob->scope_sites);
    flm_free(ctx, blob, 1, sizeof *blob);
}

void flm_jvm_free_blobs(hotspot *vm)
{
    for (size_t i = 0; i < vm->blobs.count; i++)
        free_blob(vm->ctx, vm->blobs.items[i]);
    VECTOR_FREE(vm->ctx, &vm->blobs);
}

/* The index of the first blob that ends after `address`. */
static size_t first_past(const hotspot *vm, uint64_t address)
{
    size_t low = 0;
    size_t high = vm->blobs.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (vm->blobs.items[middle]->end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* It takes the place of those that it overlaps. There must be room for one more. */
static void insert(hotspot *vm, code_blob *blob)
{
    code_blob **all = vm->blobs.items;
    size_t first = first_past(vm, blob->start);
    size_t end = first;
    for (; end < vm->blobs.count && all[end]->start < blob->end; end++) {
        if (flm_jvm_is_recent(vm, all[end]->sighting))
            blob->sighting.doubted_until = flm_nanoseconds(CLOCK_MONOTONIC);
        free_blob(vm->ctx, all[end]);
    }
    memmove(all + first + 1, all + end, (vm->blobs.count - end) * sizeof(code_blob *));
    all[first] = blob;
    vm->blobs.count = vm->blobs.count - (end - first) + 1;
}

static code_blob *add_blob(hotspot *vm, const blob_header *header, uint64_t now)
{
    if (!flm_jvm_ok(vm, VECTOR_RESERVE(vm->ctx, &vm->blobs, vm->blobs.count + 1)))
        return NULL;
    code_blob *blob = flm_alloc_zeroed(vm->ctx, 1, sizeof *blob);
    if (!blob) {
        vm->failure = FLAME_ERR_MEMORY;
        return NULL;
    }
    blob->sighting.seen_at = now;
    if (!read_blob(vm, header, blob) || vm->failure != FLAME_OK) {
        free_blob(vm->ctx, blob);
        return NULL;
    }
    insert(vm, blob);
    return blob;
}

static code_blob *look_again(hotspot *vm, uint64_t address, code_blob *known)
{
    uint64_t now = flm_nanoseconds(CLOCK_MONOTONIC);
    blob_header header;
    if (!read_header(vm, address, &header))
        return known && flm_jvm_is_recent(vm, known->sighting) ? known : NULL;
    if (!known || known->identity != header.identity)
        return add_blob(vm, &header, now);
    known->sighting.seen_at = now;
    return known;
}

code_blob *flm_jvm_blob_at(hotspot *vm, uint64_t address)
{
    size_t index = first_past(vm, address);
    code_blob *blob = NULL;
    if (index < vm->blobs.count && vm->blobs.items[index]->start <= address)
        blob = vm->blobs.items[index];
    if (!blob || !flm_jvm_is_confirmed(vm, blob->sighting))
        blob = look_again(vm, address, blob);
    return blob && !flm_jvm_is_doubted(vm, blob->sighting) ? blob : NULL;
}
