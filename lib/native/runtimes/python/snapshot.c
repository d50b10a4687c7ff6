#include "snapshot.h"

#include <errno.h>
#include <sys/uio.h>

enum {
    PAGE = 4096, /* the smallest that any machine has */
    MOST_PIECES = 8192,
    PIECES_PER_CALL = 256,
    MOST_IDLE_SAMPLES = 3, /* a guess costs about a quarter of a call of its own */
};

void flm_snapshot_free(snapshot *self)
{
    VECTOR_FREE(self->ctx, &self->pieces);
    VECTOR_FREE(self->ctx, &self->bytes);
    flm_map_free(self->ctx, &self->by_page);
}

void flm_snapshot_begin(snapshot *self, int32_t tid)
{
    for (size_t i = 0; i < self->pieces.count; i++)
        flm_map_remove(&self->by_page, self->pieces.items[i].span.start / PAGE);
    self->tid = tid;
    self->pieces.count = 0;
    self->fetched = 0;
    self->bytes.count = 0;
    self->status = FLAME_OK;
}

static bool succeeds(snapshot *self, flame_status status)
{
    if (status != FLAME_OK)
        self->status = status;
    return status == FLAME_OK;
}

static bool may_be_mapped(uint64_t address, size_t len)
{
    const uint64_t end_of_programs = UINT64_C(1) << 57;
    return address >= PAGE && address < end_of_programs && len < end_of_programs;
}

static uint64_t end_within_page(uint64_t start, uint64_t end)
{
    uint64_t page_end = (start / PAGE + 1) * PAGE;
    return end < page_end ? end : page_end;
}

static void widen(uint64_t *start, uint64_t *end, memory_span by)
{
    *start = by.start < *start ? by.start : *start;
    *end = by.end > *end ? by.end : *end;
}

/* The oldest piece that holds a span; or else the last of its page, or FLAME_NONE. */
static uint32_t find_piece(const snapshot *self, memory_span span, bool *holds_it)
{
    uint32_t index = flm_map_get(&self->by_page, span.start / PAGE);
    *holds_it = false;
    while (index != FLAME_NONE) {
        const memory_piece *piece = &self->pieces.items[index];
        *holds_it = piece->span.start <= span.start && span.end <= piece->span.end;
        if (*holds_it || piece->next == FLAME_NONE)
            break;
        index = piece->next;
    }
    return index;
}

static void want_span(snapshot *self, memory_span span, bool is_guess)
{
    bool is_held;
    uint32_t last = find_piece(self, span, &is_held);
    if (is_held)
        return;
    if (last != FLAME_NONE && last >= self->fetched) {
        memory_span *wanted = &self->pieces.items[last].span;
        widen(&wanted->start, &wanted->end, span);
        wanted->idle_samples = (uint32_t)flm_min_size(wanted->idle_samples, span.idle_samples);
        return;
    }
    uint32_t index = (uint32_t)self->pieces.count;
    memory_piece piece = {
        .span = span, .used_start = UINT64_MAX, .next = FLAME_NONE, .was_guessed = is_guess};
    if (index == MOST_PIECES || !succeeds(self, VECTOR_PUSH(self->ctx, &self->pieces, piece)))
        return;
    if (last != FLAME_NONE)
        self->pieces.items[last].next = index;
    else
        succeeds(self, flm_map_put(self->ctx, &self->by_page, span.start / PAGE, index));
}

void flm_want(snapshot *self, uint64_t address, size_t len)
{
    if (!may_be_mapped(address, len))
        return;
    for (uint64_t end = address + len; address < end; address = end_within_page(address, end))
        want_span(self, (memory_span){address, end_within_page(address, end), 0}, true);
}

void flm_want_spans(snapshot *self, const span_list *spans)
{
    for (size_t i = 0; i < spans->count; i++)
        want_span(self, spans->items[i], true);
}

static size_t read_into(snapshot *self, struct iovec ours, const struct iovec *theirs, size_t count)
{
    ssize_t got = process_vm_readv(self->tid, &ours, 1, theirs, count, 0);
    if (got < 0 && errno == ESRCH && self->tid != self->pid) {
        self->tid = self->pid; /* the thread has ended since it was copied */
        got = process_vm_readv(self->tid, &ours, 1, theirs, count, 0);
    }
    return got > 0 ? (size_t)got : 0;
}

/* A call ends at the first piece that is not mapped, which is then passed over. */
static void fetch_some(snapshot *self)
{
    struct iovec theirs[PIECES_PER_CALL];
    memory_piece *pieces = self->pieces.items + self->fetched;
    size_t count = flm_min_size(self->pieces.count - self->fetched, PIECES_PER_CALL);
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        memory_span span = pieces[i].span;
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        theirs[i] = (struct iovec){(void *)(uintptr_t)span.start, (size_t)(span.end - span.start)};
        total += theirs[i].iov_len;
    }
    size_t got = 0;
    if (succeeds(self, VECTOR_RESERVE(self->ctx, &self->bytes, self->bytes.count + total))) {
        struct iovec ours = {self->bytes.items + self->bytes.count, total};
        got = read_into(self, ours, theirs, count);
    }
    for (size_t i = 0; i < count; i++) {
        self->fetched++;
        if (got < theirs[i].iov_len)
            break;
        pieces[i].is_there = true;
        pieces[i].at = self->bytes.count;
        self->bytes.count += theirs[i].iov_len;
        got -= theirs[i].iov_len;
    }
}

void flm_fetch_wanted(snapshot *self)
{
    while (self->fetched < self->pieces.count)
        fetch_some(self);
}

void flm_needed_spans(snapshot *self, span_list *out)
{
    out->count = 0;
    for (size_t i = 0; i < self->pieces.count; i++) {
        const memory_piece *piece = &self->pieces.items[i];
        memory_span span = piece->span;
        span.idle_samples = piece->used_end ? 0 : span.idle_samples + 1;
        if (!piece->was_guessed)
            span = (memory_span){piece->used_start, piece->used_end, 0};
        if (piece->is_there && span.start < span.end && span.idle_samples <= MOST_IDLE_SAMPLES)
            succeeds(self, VECTOR_PUSH(self->ctx, out, span));
    }
}

static bool peek_span(snapshot *self, memory_span span, char *out)
{
    bool is_held;
    uint32_t index = find_piece(self, span, &is_held);
    if (!is_held) {
        uint64_t page = span.start / PAGE * PAGE;
        want_span(self, (memory_span){page, page + PAGE, 0}, false);
        index = find_piece(self, span, &is_held);
    }
    if (!is_held)
        return false;
    if (index >= self->fetched)
        flm_fetch_wanted(self);
    memory_piece *piece = &self->pieces.items[index];
    if (!piece->is_there)
        return false;
    widen(&piece->used_start, &piece->used_end, span);
    memcpy(out, self->bytes.items + piece->at + (span.start - piece->span.start),
           (size_t)(span.end - span.start));
    return true;
}

bool flm_peek(snapshot *self, uint64_t address, void *out, size_t len)
{
    if (!may_be_mapped(address, len))
        return false;
    uint64_t in_stack = address - self->stack_start;
    if (in_stack < self->stack.len && len <= self->stack.len - in_stack) {
        memcpy(out, self->stack.data + in_stack, len);
        return true;
    }
    for (uint64_t at = address, end = address + len; at < end; at = end_within_page(at, end)) {
        memory_span span = {at, end_within_page(at, end), 0};
        if (!peek_span(self, span, (char *)out + (at - address)))
            return false;
    }
    return true;
}
