#include "sources/signal/labels.h"

#include "process/procfs.h"
#include "sources/signal/clocks.h"

/* Threads to come find this many ready, and need not allocate. */
enum { FIRST_ROOMS = 16 };

/* It stays in the list until the board is freed, so that nobody needs a lock. */
typedef struct thread_labels {
    struct thread_labels *next;
    _Atomic int32_t owner; /* or 0 */
    /* The other set is written, so that a signal always finds a whole one. */
    _Atomic uint32_t current;
    packed_labels sets[2];
} thread_labels;

static thread_labels *add_room(label_board *self, int32_t owner)
{
    thread_labels *room = flm_alloc_zeroed(self->ctx, 1, sizeof *room);
    if (!room)
        return NULL;
    room->owner = owner;
    room->next = self->first;
    while (!atomic_compare_exchange_weak(&self->first, &room->next, room))
        continue;
    return room;
}

flame_status flm_board_init(label_board *self, const flame_context *ctx)
{
    self->ctx = ctx;
    self->has_key = pthread_key_create(&self->key, NULL) == 0;
    for (int i = 0; i < FIRST_ROOMS; i++) {
        if (!add_room(self, 0))
            return FLAME_ERR_MEMORY;
    }
    return self->has_key ? FLAME_OK : FLAME_ERR_MEMORY;
}

void flm_board_free(label_board *self)
{
    if (self->has_key)
        pthread_key_delete(self->key);
    while (self->first) {
        thread_labels *room = self->first;
        self->first = room->next;
        flm_free(self->ctx, room, 1, sizeof *room);
    }
}

static thread_labels *take_room(label_board *self)
{
    int32_t tid = flm_own_tid();
    for (thread_labels *room = self->first; room; room = room->next) {
        int32_t vacant = 0;
        if (!room->owner && atomic_compare_exchange_strong(&room->owner, &vacant, tid))
            return room;
    }
    return add_room(self, tid);
}

flame_status flm_board_set(label_board *self, const flame_label *labels, size_t count)
{
    thread_labels *room = pthread_getspecific(self->key);
    if (UNLIKELY(!room)) {
        room = take_room(self);
        if (!room || pthread_setspecific(self->key, room) != 0)
            return FLAME_ERR_MEMORY;
    }
    uint32_t next = !atomic_load_explicit(&room->current, memory_order_relaxed);
    flame_status status = flm_pack_labels(labels, count, &room->sets[next]);
    if (status != FLAME_OK) /* no labels are better than those of the request before */
        flm_pack_labels(NULL, 0, &room->sets[next]);
    atomic_store_explicit(&room->current, next, memory_order_release);
    return status;
}

void flm_board_read_own(const label_board *self, packed_labels *out)
{
    const thread_labels *room = pthread_getspecific(self->key);
    out->count = 0;
    if (room)
        *out = room->sets[room->current];
}

void flm_board_read(const label_board *self, int32_t tid, packed_labels *out)
{
    const thread_labels *room = self->first;
    while (room && room->owner != tid)
        room = room->next;
    /* The kernel copies, as it does the stack: the thread may wake and write at any time. */
    if (!room ||
        flm_read_memory(tid, (uintptr_t)&room->sets[room->current], out, sizeof *out) < sizeof *out)
        out->count = 0;
}

void flm_board_sweep(label_board *self, bool (*is_alive)(void *user, int32_t tid), void *user)
{
    for (thread_labels *room = self->first; room; room = room->next) {
        int32_t owner = room->owner;
        if (!owner || is_alive(user, owner))
            continue;
        room->sets[room->current].count = 0;
        room->owner = 0;
    }
}
