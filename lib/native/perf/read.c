/* The reader of perf.data: it streams the records through the queue into a session. */
#include "common/messages.h"
#include "perf/file.h"
#include "perf/queue.h"
#include "plugins.h"

#include <limits.h>
#include <zstd.h>

/* Without rounds, as in old files and folders, records are sorted within this many blocks. */
enum { MOST_BLOCKS = 96 };

/* The input, or one of the files that `perf record --threads` puts beside it. */
typedef struct record_source {
    FILE *file; /* NULL for the input */
    record_feed plain, inflated;
    ZSTD_DStream *inflater;
    uint64_t next, latest;
    bool has_ended;
} record_source;

typedef struct perf_data_reader {
    perf_file file;
    session session;
    record_queue queue;
    VECTOR(record_source) sources;
    size_t most_blocks, peeked;
    uint64_t latest, latest_of_last_round;
    bool is_cut_short;
} perf_data_reader;

static flame_status explain(perf_data_reader *self, flame_status status, uint64_t offset)
{
    if (status != FLAME_ERR_FORMAT)
        return status;
    return flm_file_damaged(&self->file, offset, "a record's size or fields cannot be right");
}

static flame_status replay_until(perf_data_reader *self, uint64_t time)
{
    flame_status status = flm_queue_until(&self->queue, time, flm_replay, &self->session);
    return explain(self, status, self->queue.failed_at);
}

static flame_status make_room(perf_data_reader *self, record_feed *feed, char **room,
                              size_t *capacity)
{
    while (self->queue.blocks_in_use > self->most_blocks + 2 * self->sources.count &&
           self->queue.waiting.count) {
        flame_status status = flm_queue_halve(&self->queue, flm_replay, &self->session);
        TRY(explain(self, status, self->queue.failed_at));
    }
    TRY(flame_input_progress(self->file.in));
    return flm_feed_room(&self->queue, feed, room, capacity);
}

static flame_status take_record(perf_data_reader *self, record_source *source, record_feed *feed,
                                queued_record entry)
{
    perf_record record = flm_record_at(entry.bytes);
    /* A round has emptied every buffer, so nothing that follows is older than the round before. */
    if (record.header.type == RECORD_FINISHED_ROUND && self->sources.count == 1) {
        uint64_t safe = self->latest_of_last_round;
        self->latest_of_last_round = self->latest;
        return replay_until(self, safe);
    }
    if (record.header.type == RECORD_TRACING_DATA)
        feed->to_skip = flm_take_u32(&record.body);
    if (record.header.type >= RECORD_ATTR)
        return explain(self, flm_read_header_record(&self->file, record), entry.offset);
    if (!self->session.events.events.count)
        return flm_file_damaged(&self->file, entry.offset, "a record comes before any event");
    const perf_event *event = flm_event_of(&self->session.events, record);
    entry.time = event ? flm_time_of(event, record) : 0;
    if (entry.time == 0 || entry.time == UINT64_MAX)
        return explain(self, flm_replay(&self->session, record), entry.offset);
    source->latest = entry.time;
    self->latest = entry.time > self->latest ? entry.time : self->latest;
    return flm_queue_add(&self->queue, entry);
}

/* The compressed records of one source are one stream, and the records in it may span them. */
static flame_status inflate_record(perf_data_reader *self, record_source *source,
                                   queued_record outer)
{
    perf_record record = flm_record_at(outer.bytes);
    flame_str packed = {record.body.at, (size_t)(record.body.end - record.body.at)};
    if (record.header.type == RECORD_COMPRESSED_2)
        packed = flm_take_bytes(&record.body, flm_take_u64(&record.body), 1);
    if (!source->inflater && !(source->inflater = ZSTD_createDStream()))
        return FLAME_ERR_MEMORY;
    ZSTD_inBuffer from = {packed.data, packed.len, 0};
    ZSTD_outBuffer to;
    do {
        char *room;
        to.pos = 0;
        TRY(make_room(self, &source->inflated, &room, &to.size));
        to.dst = room;
        if (ZSTD_isError(ZSTD_decompressStream(source->inflater, &to, &from)))
            return flm_file_damaged(&self->file, outer.offset, "a record cannot be decompressed");
        source->inflated.filled += to.pos;
        for (queued_record inner;;) {
            TRY(explain(self, flm_feed_next(&source->inflated, &inner), outer.offset));
            if (!inner.bytes)
                break;
            inner.offset = outer.offset;
            TRY(take_record(self, source, &source->inflated, inner));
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

static flame_status fill(perf_data_reader *self, record_source *source)
{
    const perf_file *file = &self->file;
    char *room;
    size_t capacity, got;
    TRY(make_room(self, &source->plain, &room, &capacity));
    if (source->file) {
        got = fread(room, 1, capacity, source->file);
    } else if (file->is_piped) {
        TRY(read_pipe(self, room, capacity, &got));
    } else {
        uint64_t left = file->end - source->next;
        TRY(flame_input_read_at(file->in, source->next, room,
                                left < capacity ? (size_t)left : capacity, &got));
        self->is_cut_short |= !got && left;
    }
    source->next += got;
    source->plain.filled += got;
    source->has_ended = !got;
    self->is_cut_short |= !got && source->plain.filled > source->plain.taken;
    return FLAME_OK;
}

static flame_status read_block(perf_data_reader *self, record_source *source)
{
    TRY(fill(self, source));
    for (queued_record entry;;) {
        flame_status status = flm_feed_next(&source->plain, &entry);
        /* A file that was never finished may end in zeros. */
        if (status != FLAME_OK && self->file.end == UINT64_MAX && !self->file.is_piped) {
            source->has_ended = self->is_cut_short = true;
            return FLAME_OK;
        }
        TRY(explain(self, status, entry.offset));
        if (!entry.bytes)
            return FLAME_OK;
        uint32_t type = flm_record_at(entry.bytes).header.type;
        TRY(type == RECORD_COMPRESSED || type == RECORD_COMPRESSED_2
                ? inflate_record(self, source, entry)
                : take_record(self, source, &source->plain, entry));
    }
}

static flame_status open_sources(perf_data_reader *self)
{
    const flame_context *ctx = self->queue.ctx;
    const perf_file *file = &self->file;
    record_source own = {.next = file->start, .plain.offset = file->start};
    if (file->is_piped)
        own.plain = (record_feed){.to_skip = file->start};
    TRY(VECTOR_PUSH(ctx, &self->sources, own));
    const char *main_path = flame_input_path(file->in);
    while (file->is_folder && main_path && self->session.modules.opens_files) {
        char path[PATH_MAX + 32];
        snprintf(path, sizeof path, "%s.%zu", main_path, self->sources.count - 1);
        TRY(VECTOR_RESERVE(ctx, &self->sources, self->sources.count + 1));
        FILE *part = flm_open_regular(path);
        if (!part)
            break;
        self->sources.items[self->sources.count++] = (record_source){.file = part};
    }
    if (file->is_folder && self->sources.count == 1)
        return flame_input_fail(file->in, FLAME_ERR_FORMAT,
                                "perf record --threads put the samples in the files beside this "
                                "one; give their folder");
    return FLAME_OK;
}

static record_source *furthest_behind(const perf_data_reader *self)
{
    record_source *found = NULL;
    for (record_source *each = self->sources.items;
         each < self->sources.items + self->sources.count; each++) {
        if (!each->has_ended && (!found || each->latest < found->latest))
            found = each;
    }
    return found;
}

static flame_status refuse_filter(perf_data_reader *self)
{
    const event_set *set = &self->session.events;
    char names[256] = "";
    for (size_t i = 0, len = 0; i < set->events.count && len < sizeof names; i++)
        len += (size_t)snprintf(names + len, sizeof names - len, "%s%s", i ? ", " : "",
                                set->events.items[i].name);
    return flm_failf(self->file.in, FLAME_ERR_FORMAT,
                     "there are no samples of the event \"%.100s\"; it has %s",
                     self->session.event_filter, names);
}

static flame_status read_all(perf_data_reader *self, const flame_args *args, flame_tree *into)
{
    session *replay = &self->session;
    flame_input *in = self->file.in;
    TRY(flm_session_init(replay, self->queue.ctx, args));
    flm_session_use(replay, into);
    replay->event_filter = flame_args_string(args, "event-filter", 0);
    /* Samples of other events would break up the calls of a flame chart. */
    replay->reads_first_event_only =
        flame_tree_stat(into, FLAME_STAT_TIME_ORDERED) && !flame_args_string(args, "metric", 0);
    TRY(flm_read_header(&self->file));
    TRY(open_sources(self));
    for (record_source *source; (source = furthest_behind(self));)
        TRY(read_block(self, source));
    TRY(replay_until(self, UINT64_MAX));
    TRY(flm_session_finish(replay, self->latest));

    if (self->is_cut_short)
        TRY(flame_input_warn(in, "the recording is cut short, as when perf is killed; "
                                 "the samples up to here are read"));
    else if (replay->event_filter && replay->count_metric == FLAME_NONE)
        return refuse_filter(self);
    const char *remark;
    for (size_t i = 0; (remark = flm_session_remark(replay, i)); i++)
        TRY(flame_input_remark(in, remark));
    return FLAME_OK;
}

flame_status flm_native_read_perf_data(void *user, const flame_args *args, flame_input *in,
                                       flame_tree *into, flame_error *err)
{
    (void)user;
    const flame_context *ctx = flame_input_context(in);
    uint64_t allowed = (uint64_t)flame_args_int(args, "max-input") / 4 / BLOCK_BYTES;
    perf_data_reader self = {.file = {.in = in, .session = &self.session, .err = err},
                             .queue.ctx = ctx,
                             .most_blocks = allowed < MOST_BLOCKS ? (size_t)allowed : MOST_BLOCKS};
    flame_status status = read_all(&self, args, into);
    for (size_t i = 0; i < self.sources.count; i++) {
        ZSTD_freeDStream(self.sources.items[i].inflater);
        if (self.sources.items[i].file)
            fclose(self.sources.items[i].file);
    }
    VECTOR_FREE(ctx, &self.sources);
    VECTOR_FREE(ctx, &self.file.scratch);
    flm_queue_release_all(&self.queue);
    flm_session_free(&self.session);
    return status;
}
