/* The source that reads perf.data: it streams the records through the queue. */
#include "clock.h"
#include "plugin/messages.h"
#include "plugins.h"
#include "sampler.h"
#include "sources/perf/queue.h"
#include "sources/perf_data/file.h"
#include "sources/perf_data/windows.h"

#include <inttypes.h>
#include <limits.h>
#include <zstd.h>

/* Without rounds, as in old files and folders, records are sorted within this many blocks. */
enum { MOST_BLOCKS = 96 };
/* Beyond the blocks that stay in the processor's caches, large records are left in the file. */
enum { CACHED_BLOCKS = 6, LARGE_RECORD = 2048 };

/* The input, or one of the files that `perf record --threads` puts beside it. */
typedef struct record_stream {
    FILE *file; /* NULL for the input */
    record_feed plain, inflated;
    ZSTD_DStream *inflater;
    uint64_t next, latest;
    bool has_ended;
} record_stream;

typedef struct perf_data_reader {
    perf_file file;
    record_queue queue;
    VECTOR(record_stream) streams;
    record_windows windows;
    record_feed small_records; /* copies of those that lie among records left in the file */
    size_t most_blocks, peeked;
    uint64_t earliest, latest, latest_of_last_round;
    bool is_cut_short, has_chosen_metric;
} perf_data_reader;

static flame_status explain(perf_data_reader *self, flame_status status, uint64_t offset)
{
    if (status != FLAME_ERR_FORMAT)
        return status;
    return flm_file_damaged(&self->file, offset, "a record's size or fields cannot be right");
}

static flame_status replay_until(perf_data_reader *self, uint64_t time)
{
    flame_status status =
        flm_queue_until(&self->queue, time, flm_translate, &self->file.translator);
    return explain(self, status, self->queue.failed_at);
}

static bool is_queue_full(const perf_data_reader *self)
{
    const record_queue *queue = &self->queue;
    size_t blocks = queue->blocks_in_use;
    if (self->windows.in)
        blocks += queue->waiting.count * sizeof(queued_record) / BLOCK_BYTES;
    return queue->waiting.count && blocks > self->most_blocks + 2 * self->streams.count + 1;
}

static flame_status make_room(perf_data_reader *self, record_feed *feed, char **room,
                              size_t *capacity)
{
    while (is_queue_full(self)) {
        flame_status status = flm_queue_halve(&self->queue, flm_translate, &self->file.translator);
        TRY(explain(self, status, self->queue.failed_at));
    }
    TRY(flame_input_progress(self->file.in));
    return flm_feed_room(&self->queue, feed, room, capacity);
}

/* So that the block is free for the next bytes, while it is still in the processor's cache. */
static flame_status part_from_block(perf_data_reader *self, queued_record *entry)
{
    if (entry->size < LARGE_RECORD)
        return flm_feed_copy(&self->queue, &self->small_records, entry);
    entry->bytes = NULL;
    entry->block = NULL;
    return FLAME_OK;
}

static flame_status take_record(perf_data_reader *self, record_stream *stream, record_feed *feed,
                                queued_record entry)
{
    perf_record record = flm_record_at(entry.bytes);
    /* A round has emptied every buffer, so nothing that follows is older than the round before. */
    if (record.header.type == RECORD_FINISHED_ROUND && self->streams.count == 1) {
        uint64_t safe = self->latest_of_last_round;
        self->latest_of_last_round = self->latest;
        return replay_until(self, safe);
    }
    if (record.header.type == RECORD_TRACING_DATA)
        feed->to_skip = flm_take_u32(&record.body);
    if (record.header.type >= RECORD_ATTR)
        return explain(self, flm_read_header_record(&self->file, record), entry.offset);
    if (!self->file.translator.events.events.count)
        return flm_file_damaged(&self->file, entry.offset, "a record comes before any event");
    const perf_event *event = flm_event_of(&self->file.translator.events, record);
    entry.time = event ? flm_time_of(event, record) : 0;
    if (entry.time == 0 || entry.time == UINT64_MAX)
        return explain(self, flm_translate(&self->file.translator, record), entry.offset);
    stream->latest = entry.time;
    if (UNLIKELY(!self->earliest))
        self->earliest = entry.time;
    self->latest = entry.time > self->latest ? entry.time : self->latest;
    if (self->windows.in && feed == &self->streams.items[0].plain &&
        self->queue.blocks_in_use > CACHED_BLOCKS)
        TRY(part_from_block(self, &entry));
    return flm_queue_add(&self->queue, entry);
}

/* The compressed records of one file are one zstd stream, and the records in it may span them. */
static flame_status inflate_record(perf_data_reader *self, record_stream *stream,
                                   queued_record outer)
{
    perf_record record = flm_record_at(outer.bytes);
    flame_str packed = {record.body.at, (size_t)(record.body.end - record.body.at)};
    if (record.header.type == RECORD_COMPRESSED_2)
        packed = flm_take_bytes(&record.body, flm_take_u64(&record.body), 1);
    if (!stream->inflater && !(stream->inflater = ZSTD_createDStream()))
        return FLAME_ERR_MEMORY;
    ZSTD_inBuffer from = {packed.data, packed.len, 0};
    ZSTD_outBuffer to;
    do {
        char *room;
        to.pos = 0;
        TRY(make_room(self, &stream->inflated, &room, &to.size));
        to.dst = room;
        if (ZSTD_isError(ZSTD_decompressStream(stream->inflater, &to, &from)))
            return flm_file_damaged(&self->file, outer.offset, "a record cannot be decompressed");
        stream->inflated.filled += to.pos;
        for (queued_record inner;;) {
            TRY(explain(self, flm_feed_next(&stream->inflated, &inner), outer.offset));
            if (!inner.bytes)
                break;
            inner.offset = outer.offset;
            TRY(take_record(self, stream, &stream->inflated, inner));
        }
    } while (from.pos < from.size || to.pos == to.size);
    return FLAME_OK;
}

/* What is peeked at is consumed only at the next call, so that a recording which has to go to
 * perf after all is still whole. */
static flame_status read_pipe(perf_data_reader *self, char *room, size_t capacity, size_t *got)
{
    enum { HEAD_BYTES = 64 * 1024 };
    flame_str bytes;
    flame_input_skip(self->file.in, self->peeked);
    TRY(flame_input_peek(self->file.in, HEAD_BYTES, &bytes));
    *got = self->peeked = flm_min_size(bytes.len, capacity);
    if (*got)
        memcpy(room, bytes.data, *got);
    return FLAME_OK;
}

static flame_status fill(perf_data_reader *self, record_stream *stream)
{
    const perf_file *file = &self->file;
    char *room;
    size_t capacity, got;
    TRY(make_room(self, &stream->plain, &room, &capacity));
    if (stream->file) {
        got = fread(room, 1, capacity, stream->file);
    } else if (file->is_piped) {
        TRY(read_pipe(self, room, capacity, &got));
    } else {
        uint64_t left = file->end - stream->next;
        TRY(flame_input_read_at(file->in, stream->next, room,
                                left < capacity ? (size_t)left : capacity, &got));
        self->is_cut_short |= !got && left;
    }
    stream->next += got;
    stream->plain.filled += got;
    stream->has_ended = !got;
    self->is_cut_short |= !got && stream->plain.filled > stream->plain.taken;
    return FLAME_OK;
}

static flame_status read_block(perf_data_reader *self, record_stream *stream)
{
    TRY(fill(self, stream));
    for (queued_record entry;;) {
        flame_status status = flm_feed_next(&stream->plain, &entry);
        /* A file that was never finished may end in zeros. */
        if (status != FLAME_OK && self->file.end == UINT64_MAX && !self->file.is_piped) {
            stream->has_ended = self->is_cut_short = true;
            return FLAME_OK;
        }
        TRY(explain(self, status, entry.offset));
        if (!entry.bytes)
            return FLAME_OK;
        uint32_t type = flm_record_at(entry.bytes).header.type;
        TRY(type == RECORD_COMPRESSED || type == RECORD_COMPRESSED_2
                ? inflate_record(self, stream, entry)
                : take_record(self, stream, &stream->plain, entry));
    }
}

static bool has_copies_of_stacks(const event_set *set)
{
    for (size_t i = 0; i < set->events.count; i++) {
        if (set->events.items[i].attr.sample_type & PERF_SAMPLE_STACK_USER)
            return true;
    }
    return false;
}

static flame_status open_streams(perf_data_reader *self)
{
    const flame_context *ctx = self->queue.ctx;
    const perf_file *file = &self->file;
    record_stream own = {.next = file->start, .plain.offset = file->start};
    if (file->is_piped)
        own.plain = (record_feed){.to_skip = file->start};
    else if (has_copies_of_stacks(&file->translator.events))
        self->windows.in = file->in;
    TRY(VECTOR_PUSH(ctx, &self->streams, own));
    const char *main_path = flame_input_path(file->in);
    while (file->is_folder && main_path && file->translator.to->modules.opens_files) {
        char path[PATH_MAX + 32];
        snprintf(path, sizeof path, "%s.%zu", main_path, self->streams.count - 1);
        TRY(VECTOR_RESERVE(ctx, &self->streams, self->streams.count + 1));
        FILE *part = flm_open_regular(path);
        if (!part)
            break;
        self->streams.items[self->streams.count++] = (record_stream){.file = part};
    }
    if (file->is_folder && self->streams.count == 1)
        return flame_input_fail(file->in, FLAME_ERR_FORMAT,
                                "perf record --threads put the samples in the files beside this "
                                "one; give their folder");
    return FLAME_OK;
}

static record_stream *furthest_behind(const perf_data_reader *self)
{
    record_stream *found = NULL;
    for (record_stream *each = self->streams.items;
         each < self->streams.items + self->streams.count; each++) {
        if (!each->has_ended && (!found || each->latest < found->latest))
            found = each;
    }
    return found;
}

static flame_status refuse_filter(perf_data_reader *self)
{
    const event_set *set = &self->file.translator.events;
    char names[256] = "";
    for (size_t i = 0, len = 0; i < set->events.count && len < sizeof names; i++)
        len += (size_t)snprintf(names + len, sizeof names - len, "%s%s", i ? ", " : "",
                                set->events.items[i].name);
    return flm_failf(self->file.in, FLAME_ERR_FORMAT,
                     "there are no samples of the event \"%.100s\"; it has %s",
                     self->file.translator.event_filter, names);
}

static flame_status warn_of_throttling(const perf_data_reader *self)
{
    const double least_percent = 1;
    uint64_t throttled = self->file.translator.throttled_time;
    uint64_t length = self->latest - self->earliest;
    if (flm_percent(throttled, length) < least_percent)
        return FLAME_OK;
    return flm_warnf(self->file.in,
                     "the kernel throttled sampling for %" PRIu64 " ms of a recording of %" PRIu64
                     " ms, and that time has no samples; record with a lower -F",
                     throttled / NANOSECONDS_PER_MILLISECOND, length / NANOSECONDS_PER_MILLISECOND);
}

static flame_status start(void *source, assembler *to, const source_request *request)
{
    perf_data_reader *self = source;
    const flame_args *args = request->args;
    uint64_t allowed = (uint64_t)flame_args_int(args, "max-input") / 4 / BLOCK_BYTES;
    self->most_blocks = allowed < MOST_BLOCKS ? (size_t)allowed : MOST_BLOCKS;
    self->queue =
        (record_queue){.ctx = to->ctx, .read_again = flm_read_record_again, .file = &self->windows};
    self->has_chosen_metric = flame_args_string(args, "metric", 0) != NULL;
    self->file =
        (perf_file){.in = request->input,
                    .err = request->err,
                    .translator = {.to = to,
                                   .event_filter = flame_args_string(args, "event-filter", 0),
                                   .inlines_only_unwound = true}};
    return FLAME_OK;
}

static flame_status drain(void *source, assembler *to, uint64_t *until, bool is_last)
{
    (void)is_last;
    perf_data_reader *self = source;
    perf_translator *translator = &self->file.translator;
    /* Samples of other events would break up the calls of a flame chart. */
    translator->reads_first_event_only =
        flame_tree_stat(to->tree, FLAME_STAT_TIME_ORDERED) && !self->has_chosen_metric;
    TRY(flm_read_header(&self->file));
    TRY(open_streams(self));
    for (record_stream *next = furthest_behind(self); next; next = furthest_behind(self))
        TRY(read_block(self, next));
    TRY(replay_until(self, UINT64_MAX));
    TRY(flm_translator_finish(translator));
    *until = self->latest;

    TRY(warn_of_throttling(self));
    if (self->is_cut_short)
        return flame_input_warn(self->file.in, "the recording is cut short, as when perf is "
                                               "killed; the samples up to here are read");
    if (translator->event_filter && to->metrics.samples == FLAME_NONE)
        return refuse_filter(self);
    return FLAME_OK;
}

static void list_remarks(const void *source, remark_list *out)
{
    const perf_data_reader *self = source;
    if (self->file.translator.lost_records)
        flm_errorf(flm_next_remark(out), FLAME_OK,
                   "the kernel had no room for %" PRIu64 " samples; record with a larger -m",
                   self->file.translator.lost_records);
}

static void free_reader(void *source)
{
    perf_data_reader *self = source;
    for (size_t i = 0; i < self->streams.count; i++) {
        ZSTD_freeDStream(self->streams.items[i].inflater);
        if (self->streams.items[i].file)
            fclose(self->streams.items[i].file);
    }
    VECTOR_FREE(self->queue.ctx, &self->streams);
    VECTOR_FREE(self->queue.ctx, &self->file.scratch);
    flm_windows_free(self->queue.ctx, &self->windows);
    flm_queue_release_all(&self->queue);
    flm_translator_free(&self->file.translator);
}

static const source_type perf_data_source = {.size = sizeof(perf_data_reader),
                                             .start = start,
                                             .drain = drain,
                                             .remarks = list_remarks,
                                             .free = free_reader};

flame_status flm_native_read_perf_data(void *user, const flame_args *args, flame_input *in,
                                       flame_tree *into, flame_error *err)
{
    (void)user;
    source_request request = {.args = args, .input = in, .err = err};
    flame_sampler *sampler;
    TRY(flm_sampler_start(flame_input_context(in), &perf_data_source, &request, &sampler));
    flame_status status = flm_sampler_drain(sampler, into);
    if (status == FLAME_OK)
        status = flm_sampler_tell(sampler, in);
    flame_sampler_free(sampler);
    return status;
}
