/* Java Flight Recorder files, of the JDK and of async-profiler: their chunks and records. */
#include "formats/jfr/reader.h"
#include "plugin/messages.h"
#include "tree/metrics.h"

enum { HEADER_BYTES = 68, STATE_AT = 64, CHECKPOINT = 1 };
#define MAGIC STR("FLR\0")

static uint64_t big_endian(const uint8_t *bytes, size_t len)
{
    uint64_t value = 0;
    for (size_t i = 0; i < len; i++)
        value = value << 8 | bytes[i];
    return value;
}

static uint32_t wanted_type(const jfr_reader *self, uint64_t id)
{
    uint32_t type = id > CHECKPOINT ? flm_map_get(&self->chunk.type_index, id) : FLAME_NONE;
    return type != FLAME_NONE && self->uses.items[type].is_wanted ? type : FLAME_NONE;
}

/* Events come before their constants, so they are only listed while the pools are indexed. */
static flame_status scan_records(jfr_reader *self)
{
    jfr_chunk *chunk = &self->chunk;
    struct {
        uint64_t id;
        uint32_t type;
    } recent[64] = {{.type = FLAME_NONE}};
    self->found.count = 0;
    for (const uint8_t *at = chunk->start + HEADER_BYTES; at < chunk->end;) {
        jfr_cursor from = {at, chunk->end};
        uint64_t size = flm_jfr_number(&from), id = flm_jfr_number(&from);
        if (!from.at || size < (uint64_t)(from.at - at) || size > (uint64_t)(chunk->end - at))
            return flm_jfr_fail(chunk, at, "a record's size cannot be right");
        at += size;
        from.end = at;
        if (id == CHECKPOINT)
            TRY(flm_jfr_index_pools(chunk, from));
        size_t slot = id % COUNT_OF(recent);
        if (recent[slot].id != id) {
            recent[slot].id = id;
            recent[slot].type = wanted_type(self, id);
        }
        uint32_t type = recent[slot].type;
        if (type == FLAME_NONE)
            continue;
        TRY(VECTOR_PUSH(chunk->in->ctx, &self->found,
                        (found_event){type, (uint32_t)(from.at - chunk->start),
                                      (uint32_t)(at - chunk->start)}));
    }
    return FLAME_OK;
}

static flame_status read_chunk(jfr_reader *self, uint64_t metadata_at)
{
    jfr_chunk *chunk = &self->chunk;
    flm_jfr_clear(chunk);
    flm_map_free(chunk->in->ctx, &self->labels);
    TRY(flm_jfr_read_metadata(chunk, flm_jfr_at(chunk, metadata_at)));
    TRY(flm_jfr_choose_events(self));
    TRY(scan_records(self));
    TRY(flm_jfr_stacks_begin(&self->stacks));
    TRY(flm_jfr_add_metrics(self));
    return flm_jfr_add_events(self);
}

/* `*is_open` tells that the chunk was still being written, so that anything may follow it. */
static flame_status take_chunk(jfr_reader *self, flame_str bytes, bool *is_open)
{
    flame_input *in = self->chunk.in;
    if (bytes.len < HEADER_BYTES)
        return flm_input_warn(in, "the recording is cut short in a chunk's header");
    const uint8_t *header = (const uint8_t *)bytes.data;
    uint64_t major = big_endian(header + 4, 2), size = big_endian(header + 8, 8);
    uint64_t metadata_at = big_endian(header + 24, 8);
    if (major != 1 && major != 2)
        return flm_input_fail(in, FLAME_ERR_FORMAT, "this is JFR of format %u.%u; %s",
                              (unsigned)major, (unsigned)big_endian(header + 6, 2),
                              major
                                  ? "it is newer than this library"
                                  : "record with JDK 9 or later, OpenJDK 8u272, or async-profiler");
    jfr_chunk *chunk = &self->chunk;
    *is_open = !metadata_at || (header[STATE_AT] && header[7]);
    chunk->file_offset = flm_input_offset(in);
    chunk->start_ns = (int64_t)big_endian(header + 32, 8);
    if (chunk->start_ns != chunk->end_ns) /* another recording, with threads of its own */
        self->calls.count = 0;
    chunk->end_ns = (int64_t)((uint64_t)chunk->start_ns + big_endian(header + 40, 8));
    chunk->start_ticks = big_endian(header + 48, 8);
    chunk->ticks_per_second = big_endian(header + 56, 8);
    if (!metadata_at)
        return flm_input_warn(
            in, "this chunk was never finished, and has no names yet; stop the profiler first");
    if (size < HEADER_BYTES || size > UINT32_MAX || metadata_at >= size || !chunk->ticks_per_second)
        return flm_input_fail(in, FLAME_ERR_FORMAT,
                              "the recording is damaged: a chunk's header cannot be right");
    TRY(flame_input_peek(in, (size_t)size, &bytes));
    if (bytes.len < size)
        return flm_input_warn(in,
                              "the recording is cut short: its last chunk has %zu of its %zu "
                              "bytes, and cannot be read",
                              bytes.len, (size_t)size);
    chunk->start = (const uint8_t *)bytes.data;
    chunk->end = chunk->start + size;
    TRY(read_chunk(self, metadata_at));
    flame_input_skip(in, (size_t)size);
    return FLAME_OK;
}

static bool starts_chunk(flame_str bytes)
{
    return flm_str_equal(flm_str_prefix(bytes, flm_min_size(bytes.len, MAGIC.len)), MAGIC);
}

static flame_status read_chunks(jfr_reader *self)
{
    flame_input *in = self->chunk.in;
    bool is_open = false;
    for (uint64_t last = UINT64_MAX; flm_input_offset(in) != last;) {
        flame_str bytes;
        last = flm_input_offset(in);
        TRY(flame_input_peek(in, HEADER_BYTES, &bytes));
        if (starts_chunk(bytes))
            TRY(take_chunk(self, bytes, &is_open));
        else if (bytes.len && !is_open)
            TRY(flm_input_warn(in, "expected a chunk of JFR, which starts with FLR, so the "
                                   "recording is cut short here"));
    }
    uint32_t column = flm_jfr_default_column(self);
    if (column == FLAME_NONE)
        return flm_warnings_first_fault(&in->warnings)
                   ? FLAME_OK
                   : flm_input_fail_at(
                         in, (input_place){0}, FLAME_ERR_FORMAT,
                         "it has no events with stacks to draw; record with settings=profile");
    flm_metric_make_default(self->stacks.tree, column);
    if (!self->truncated)
        return FLAME_OK;
    return flm_remarkf(in,
                       "the JVM cut %u%% of the stacks short, which are below [truncated]; give it "
                       "-XX:FlightRecorderOptions:stackdepth=2048",
                       (unsigned)((100 * self->truncated + self->placed - 1) / self->placed));
}

static flame_status read_jfr(void *user, const flame_args *args, flame_input *in, flame_tree *into,
                             flame_error *err)
{
    (void)user, (void)args, (void)err;
    jfr_reader self = {.chunk.in = in,
                       .stacks = {.chunk = &self.chunk, .tree = into},
                       .sorter = {in, into, flm_jfr_place_event, .user = &self}};
    memset(self.columns, 0xFF, sizeof self.columns);
    flame_status status = read_chunks(&self);
    VECTOR_FREE(in->ctx, &self.other_kinds);
    VECTOR_FREE(in->ctx, &self.calls);
    VECTOR_FREE(in->ctx, &self.uses);
    VECTOR_FREE(in->ctx, &self.found);
    VECTOR_FREE(in->ctx, &self.sorter.waiting);
    flm_map_free(in->ctx, &self.labels);
    flm_jfr_stacks_free(&self.stacks);
    flm_jfr_free(&self.chunk);
    return status;
}

static int32_t probe_jfr(void *user, const void *head, size_t len)
{
    (void)user;
    return starts_chunk((flame_str){head, len}) ? 100 : 0;
}

const flame_plugin flm_read_jfr = {
    PLUGIN(FLAME_READER, "jfr", "Java Flight Recorder, from the JDK or async-profiler"),
    .flags = FLAME_PLUGIN_BINARY | FLAME_PLUGIN_CHECKS_DEPTH,
    .probe = probe_jfr,
    .read = read_jfr,
};
