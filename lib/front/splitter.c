#include "front/splitter.h"

/* The lock is held for one read, which is over sooner than a sleeping thread would wake. */
enum { SPINS_BEFORE_SLEEPING = 4000 };

typedef struct share_stream {
    byte_stream stream;
    splitter *from;
    size_t share;
    flame_str head_left;
    bool is_mid_record; /* then it keeps the lock between reads */
    size_t last_block;  /* whose lines are yet to be noted, or NOT_FOUND */
    uint64_t noted_lines;
    flame_input *const *reader;
} share_stream;

static uint64_t count_lines(flame_str text)
{
    scan_fn scan = flm_scanner(0);
    uint16_t offsets[SCAN_ROOM];
    uint64_t lines = 0;
    for (size_t at = 0; at < text.len; at += SCAN_BYTES)
        lines += scan(text.data + at, flm_min_size(text.len - at, SCAN_BYTES), '\n', offsets);
    return lines;
}

void flm_splitter_init(splitter *self, flame_input *in, boundary_fn boundary, size_t head_len)
{
    *self = (splitter){.in = in,
                       .boundary = boundary,
                       .head = {in->cursor, head_len},
                       .lock = PTHREAD_MUTEX_INITIALIZER};
    self->head_lines = count_lines(self->head);
    flame_input_skip(in, head_len);
}

void flm_splitter_free(splitter *self)
{
    pthread_mutex_destroy(&self->lock);
    VECTOR_FREE(self->in->ctx, &self->carried);
    VECTOR_FREE(self->in->ctx, &self->blocks);
}

/* The lines handed out since the last call. The reader has counted most of them, which saves a
 * scan; one that failed may overstate them, which only moves later lines further back. */
static uint64_t take_new_lines(share_stream *self)
{
    const flame_input *in = *self->reader;
    uint64_t before = self->noted_lines;
    uint64_t lines =
        in->line + count_lines((flame_str){in->cursor, (size_t)(in->end - in->cursor)});
    self->noted_lines = lines > before ? lines : before;
    return self->noted_lines - before;
}

static void take_lock(share_stream *self)
{
    splitter *from = self->from;
    uint64_t lines = self->last_block == NOT_FOUND ? 0 : take_new_lines(self);
    bool has_lock = self->is_mid_record;
    for (int spin = 0; !has_lock && spin < SPINS_BEFORE_SLEEPING; spin++)
        has_lock = pthread_mutex_trylock(&from->lock) == 0;
    if (!has_lock)
        pthread_mutex_lock(&from->lock);
    if (self->last_block != NOT_FOUND)
        from->blocks.items[self->last_block].lines += lines;
    self->last_block = NOT_FOUND;
}

/* Fills the buffer, at least by half unless the input ends, so that a pipe's dribs cost no cuts. */
static size_t gather(splitter *self, char *buffer, size_t capacity)
{
    byte_buffer *carried = &self->carried;
    size_t len = flm_min_size(carried->count, capacity);
    if (len) {
        memcpy(buffer, carried->items, len);
        memmove(carried->items, carried->items + len, carried->count -= len);
    }
    for (size_t got = 1; got && (len == 0 || len < capacity / 2); len += got)
        got = flm_input_pull(self->in, buffer + len, capacity - len);
    return len;
}

static size_t last_boundary(const share_stream *self, flame_str block)
{
    size_t start = 0;
    if (self->is_mid_record) {
        const char *line_end = memchr(block.data, '\n', block.len);
        start = line_end ? (size_t)(line_end - block.data) + 1 : block.len;
    }
    size_t boundary = self->from->boundary(flm_str_from(block, start));
    return boundary ? start + boundary : 0;
}

static flame_status deal(share_stream *self, char *buffer, size_t capacity, size_t *got)
{
    splitter *from = self->from;
    if (atomic_load(&from->stopped) && !self->is_mid_record)
        return FLAME_OK;
    size_t len = gather(from, buffer, capacity);
    size_t boundary = from->carried.count ? 0 : last_boundary(self, (flame_str){buffer, len});
    self->is_mid_record = len && !boundary;
    *got = boundary ? boundary : len;
    TRY(flm_buffer_append(from->in->ctx, &from->carried, buffer + *got, len - *got));

    if (!from->blocks.count || from->blocks.items[from->blocks.count - 1].share != self->share)
        TRY(VECTOR_PUSH(from->in->ctx, &from->blocks, (dealt_block){self->share, 0}));
    self->last_block = from->blocks.count - 1;
    return FLAME_OK;
}

static flame_status read_share(byte_stream *stream, char *buffer, size_t capacity, size_t *got,
                               flame_error *err)
{
    (void)err;
    share_stream *self = (share_stream *)stream;
    *got = flm_min_size(self->head_left.len, capacity);
    if (*got) {
        memcpy(buffer, self->head_left.data, *got);
        self->head_left = flm_str_from(self->head_left, *got);
        return FLAME_OK;
    }
    take_lock(self);
    flame_status status = deal(self, buffer, capacity, got);
    if (!self->is_mid_record)
        pthread_mutex_unlock(&self->from->lock);
    return status;
}

static void close_share(byte_stream *stream)
{
    share_stream *self = (share_stream *)stream;
    take_lock(self);
    /* No other share could make sense of the rest of this record. */
    if (self->is_mid_record)
        atomic_store(&self->from->stopped, true);
    pthread_mutex_unlock(&self->from->lock);
    flm_free(self->from->in->ctx, self, 1, sizeof *self);
}

flame_status flm_splitter_share(splitter *self, size_t share, flame_input *const *reader,
                                byte_stream **out)
{
    share_stream *stream = flm_alloc(self->in->ctx, 1, sizeof *stream);
    if (!stream)
        return FLAME_ERR_MEMORY;
    *stream = (share_stream){.stream = {read_share, close_share},
                             .from = self,
                             .share = share,
                             .head_left = self->head,
                             .last_block = NOT_FOUND,
                             .noted_lines = self->head_lines,
                             .reader = reader};
    *out = &stream->stream;
    return FLAME_OK;
}

uint64_t flm_splitter_line(const splitter *self, size_t share, uint64_t line)
{
    uint64_t seen = self->head_lines; /* by the share */
    uint64_t unseen = 0;
    uint64_t ahead_of_line = 0;
    for (size_t i = 0; i < self->blocks.count && seen < line; i++) {
        const dealt_block *block = &self->blocks.items[i];
        if (block->share != share) {
            unseen += block->lines;
        } else {
            seen += block->lines;
            ahead_of_line = unseen;
        }
    }
    return line + ahead_of_line;
}
