/* Reading the ring. Each record is copied out before it is looked at, and checked. */
#include "clock.h"
#include "process/sleeper.h"
#include "sources/heap/heap.h"

#define LARGEST_BLOCK (UINT64_C(1) << 56)

static void copy_out(const heap_ring *ring, uint32_t position, void *out, size_t len)
{
    size_t first = heap_first_part(position, len);
    memcpy(out, ring->bytes + position % HEAP_RING_BYTES, first);
    memcpy((char *)out + first, ring->bytes, len - first);
}

static void wake_writers(heap_ring *ring)
{
    if (atomic_exchange(&ring->has_waiters, false))
        heap_wake_all(&ring->read_to);
}

static flame_status take_thread(flame_str *body, heap_thread *out)
{
    if (body->len < sizeof *out)
        return FLAME_ERR_FORMAT;
    memcpy(out, body->data, sizeof *out);
    out->name[HEAP_NAME_SIZE - 1] = '\0';
    *body = flm_str_from(*body, sizeof *out);
    return FLAME_OK;
}

static flame_status take_start(heap_source *self, recorded_process *process,
                               const heap_record *record, flame_str body)
{
    thread_table *table = &self->to->threads;
    heap_thread started;
    thread_state *thread;
    TRY(take_thread(&body, &started));
    TRY(flm_heap_close_program(self, process, process->blocks.has_exited));
    memcpy(process->name, started.name, sizeof process->name);
    if (process->is_dead) /* unless its id is in use again */
        process->is_dead = flm_heap_has_died(record->pid);
    if (!process->is_dead) /* else the last look was after this start, and holds */
        process->unseen_name[0] = '\0';
    TRY(flm_thread(table, record->pid, record->pid, &thread));
    flm_thread_lives(thread);
    flm_process_starts(table, thread->process, NULL);
    flm_name_thread(table, thread, flm_str(started.name));
    if (record->flags & HEAP_HAS_OWN_MALLOC)
        flm_heap_note_own_malloc(self, started.name);
    return FLAME_OK;
}

/* Up or down by the block's number, so that sums stay unbiased. */
static int64_t round_evenly(double value, uint64_t number)
{
    double fraction = (double)(number * UINT64_C(0x9E3779B97F4A7C15) >> 32) / 0x1p32;
    int64_t whole = (int64_t)value;
    return whole + (fraction < value - (double)whole);
}

static machine_state machine_of(const heap_thread *caller, flame_str stack)
{
    const architecture *arch = flm_own_architecture();
    machine_state machine = {.arch = arch,
                             .pc = caller->pc & arch->address_mask,
                             .known = 1U << arch->sp | 1U << arch->fp,
                             .stack = stack,
                             .stack_start = caller->sp,
                             .is_at_call = true};
    machine.registers[arch->sp] = caller->sp;
    machine.registers[arch->fp] = caller->fp;
    return machine;
}

static flame_status name_thread(heap_source *self, const heap_record *record, flame_str name)
{
    thread_state *thread;
    TRY(flm_thread(&self->to->threads, record->pid, record->tid, &thread));
    flm_thread_lives(thread);
    if (!flm_str_equal(flm_str(thread->name), name))
        flm_rename_thread_alone(&self->to->threads, thread, name);
    return FLAME_OK;
}

static flame_status take_allocation(heap_source *self, recorded_process *process,
                                    const heap_record *record, flame_str body)
{
    heap_thread caller;
    TRY(take_thread(&body, &caller));
    if (record->tid <= 0 || caller.size > LARGEST_BLOCK || caller.interval > UINT32_MAX ||
        body.len > MOST_STACK_BYTES)
        return FLAME_ERR_FORMAT;
    machine_state machine = machine_of(&caller, body);
    raw_sample sample = {.pid = record->pid,
                         .tid = record->tid,
                         .cpu = FLAME_NONE,
                         .time = self->time,
                         .stack.machine = &machine};
    flame_str thread_name = flm_str(caller.name);
    if (record->flags & HEAP_WAITS) {
        TRY(flm_heap_capture(self, process, record->tid, &sample.stack, &thread_name));
        self->ring->read_to = self->read_to;
        wake_writers(self->ring);
    } else if (process->reader) {
        self->late_stacks++;
    }
    TRY(name_thread(self, record, thread_name));
    flame_labels_id labels;
    TRY(flm_heap_place(self, process, &sample, &labels));

    double blocks = heap_blocks_meant(caller.size, caller.interval);
    heap_block block = {.number = record->block,
                        .time = self->time,
                        .bytes = round_evenly(blocks * (double)caller.size, record->block)};
    flm_weigh_unnamed(&self->to->modules, block.bytes);
    block.variance = (double)block.bytes * ((double)block.bytes - (double)caller.size);
    flame_status status = flm_ledger_allocate(&self->ledger, &process->blocks, block,
                                              round_evenly(blocks, record->block), labels);
    self->lost_allocations += status == FLAME_ERR_LIMIT;
    return status == FLAME_ERR_LIMIT ? FLAME_OK : status;
}

static flame_status take_record(heap_source *self, const heap_record *record, flame_str body)
{
    recorded_process *process;
    flame_status status = flm_heap_process(self, record->pid, &process);
    TRY(status == FLAME_ERR_LIMIT ? FLAME_ERR_FORMAT : status);
    switch (record->kind) {
    case HEAP_START:
        return take_start(self, process, record, body);
    case HEAP_MAPPINGS:
        return flm_heap_map(self, record->pid, body);
    case HEAP_ALLOCATE:
        return take_allocation(self, process, record, body);
    case HEAP_FREE:
        return flm_ledger_release(&self->ledger, &process->blocks, record->block, self->time);
    case HEAP_EXIT:
        return flm_heap_note_exit(self, process);
    default:
        return FLAME_ERR_FORMAT;
    }
}

/* FLAME_ERR_FORMAT is damage. */
static flame_status read_records(heap_source *self, uint32_t end, uint64_t until)
{
    uint64_t now = flm_now(self->to);
    if (end - self->read_to > HEAP_RING_BYTES)
        return FLAME_ERR_FORMAT;
    while (self->read_to != end) {
        heap_record record;
        copy_out(self->ring, self->read_to, &record, sizeof record);
        if (record.body_len > HEAP_LONGEST_BODY || record.pid <= 0 ||
            heap_record_len(record.body_len) > end - self->read_to)
            return FLAME_ERR_FORMAT;
        /* A process in another time namespace has another clock. */
        uint64_t time = record.time - (uint64_t)self->to->namespace_offset;
        if (time > self->time && time <= now)
            self->time = time;
        if (self->time > until)
            return FLAME_OK;
        copy_out(self->ring, self->read_to + (uint32_t)sizeof record, self->body, record.body_len);
        self->read_to += heap_record_len(record.body_len);
        TRY(take_record(self, &record, (flame_str){self->body, record.body_len}));
        self->ring->read_to = self->read_to;
    }
    return FLAME_OK;
}

flame_status flm_heap_read_ring(heap_source *self, uint64_t until)
{
    heap_ring *ring = self->ring;
    bool was_stalled = ring->is_stalled;
    uint32_t end = ring->written_to;
    if (self->is_damaged || self->to->is_over || end == self->read_to)
        return FLAME_OK;
    flame_status status = read_records(self, end, until);
    self->is_damaged = status == FLAME_ERR_FORMAT;
    if (self->is_damaged)
        ring->is_closed = true;
    if (was_stalled)
        ring->is_stalled = false;
    wake_writers(ring);
    return self->is_damaged ? FLAME_OK : status;
}
