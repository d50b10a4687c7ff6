/* Threads, their names and their processes' mappings, as records change them. */
#include "common/words.h"
#include "perf/session.h"

void flm_space_changed(session *self, address_space *space)
{
    space->version = ++self->versions;
}

void flm_name_thread(session *self, thread_state *thread, flame_str comm)
{
    size_t len = flm_min_size(comm.len, COMM_SIZE - 1);
    memmove(thread->comm, comm.data, len);
    thread->comm[len] = '\0';
    self->thread_epoch++;
}

static flame_status find_or_add(session *self, int32_t tid, thread_state **out)
{
    const flame_context *ctx = self->modules.ctx;
    uint32_t index = flm_map_get(&self->by_tid, (uint32_t)tid);
    if (index != FLAME_NONE) {
        *out = self->threads.items[index];
        return FLAME_OK;
    }
    TRY(VECTOR_RESERVE(ctx, &self->threads, self->threads.count + 1));
    thread_state *thread = flm_alloc(ctx, 1, sizeof *thread);
    if (!thread)
        return FLAME_ERR_MEMORY;
    *thread = (thread_state){.pid = tid, .tid = tid, .leader = thread};
    flm_name_thread(self, thread, tid == 0 ? STR("swapper") : STR(""));
    flm_space_changed(self, &thread->space);
    *out = self->threads.items[self->threads.count++] = thread;
    return flm_map_put(ctx, &self->by_tid, (uint32_t)tid, (uint32_t)self->threads.count - 1);
}

void flm_set_alive(thread_state *thread, bool is_alive)
{
    thread->leader->living_threads += (uint32_t)is_alive - (uint32_t)thread->is_alive;
    thread->is_alive = is_alive;
}

flame_status flm_thread(session *self, int32_t pid, int32_t tid, thread_state **out)
{
    thread_state *thread = self->last_thread, *leader;
    if (!thread || thread->tid != tid)
        TRY(find_or_add(self, tid, &thread));
    if (UNLIKELY(thread->pid != pid) && pid != -1) {
        TRY(find_or_add(self, pid, &leader));
        flm_set_alive(thread, false);
        thread->pid = pid;
        thread->leader = leader;
        thread->epoch = 0;
        flm_set_alive(thread, true);
    }
    *out = self->last_thread = thread;
    return FLAME_OK;
}

static flame_status take_thread(session *self, cursor *from, thread_state **out)
{
    int32_t pid = (int32_t)flm_take_u32(from), tid = (int32_t)flm_take_u32(from);
    return from->is_short ? FLAME_ERR_FORMAT : flm_thread(self, pid, tid, out);
}

/* "[usbnet]", as perf calls a module of the kernel unless the file lists its build id. */
static flame_str short_module_name(flame_str path, char name[COMM_SIZE])
{
    flame_str file = flm_base_name(path);
    size_t len = flm_str_find(file, ".ko");
    if (len > COMM_SIZE - sizeof "[]")
        return path;
    snprintf(name, COMM_SIZE, "[%.*s]", (int)len, file.data);
    for (char *dash = name; (dash = strchr(dash, '-'));)
        *dash = '_';
    return flm_str(name);
}

static flame_status map_kernel(session *self, module_kind kind, mapped_file file)
{
    char name[COMM_SIZE];
    flame_str anchor = file.path;
    if (flm_take_prefix(&anchor, KERNEL_NAME)) {
        file.path = STR(KERNEL_NAME);
        file.end = file.end ? file.end : UINT64_MAX;
        /* Without permission to see the kernel, perf records its address as 0. */
        if (file.offset && !(self->modules.kernel.anchor =
                                 flm_arena_keep(self->modules.ctx, &self->modules.texts, anchor)))
            return FLAME_ERR_MEMORY;
        self->modules.kernel.anchor_address = file.offset;
        if (file.build_id.len)
            TRY(flm_modules_expect(&self->modules, file.path, file.build_id));
    } else if (kind == MODULE_KERNEL && flm_str_starts(file.path, "__entry_SYSCALL_64")) {
        file.path = STR(KERNEL_NAME);
    } else if (kind == MODULE_KERNEL && !flm_modules_expected(&self->modules, file.path)) {
        file.path = short_module_name(file.path, name);
    }
    mapped_range added = {file.start, file.end, file.start, NULL};
    TRY(flm_module(&self->modules, kind, file.path, STR(""), 0, &added.module));
    flm_space_changed(self, &self->kernel);
    return flm_space_insert(self->modules.ctx, &self->kernel, added);
}

static flame_status track_mapping(session *self, perf_record record)
{
    enum { PROT_CODE = 4, IDENTITY_BYTES = 24 };
    cursor *from = &record.body;
    thread_state *thread;
    char build_id[BUILD_ID_SIZE] = "";
    TRY(take_thread(self, from, &thread));
    mapped_file file = {.start = flm_take_u64(from),
                        .pid = thread->pid,
                        .is_code = !(record.header.misc & PERF_RECORD_MISC_MMAP_DATA)};
    uint64_t len = flm_take_u64(from);
    file.end = len > UINT64_MAX - file.start ? UINT64_MAX : file.start + len;
    file.offset = flm_take_u64(from);
    if (record.header.type == PERF_RECORD_MMAP2) {
        flame_str identity = flm_take_bytes(from, IDENTITY_BYTES, 1);
        if (identity.len && (record.header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID))
            flm_build_id_text(identity.data + 4, (uint8_t)identity.data[0], build_id);
        else if (identity.len && self->is_sampler)
            file.inode = flm_word_at(identity, 1);
        file.is_code = flm_take_u32(from) & PROT_CODE;
        flm_take_u32(from);
    }
    file.path = flm_text_at(from);
    file.build_id = flm_str(build_id);
    if (from->is_short)
        return FLAME_ERR_FORMAT;
    int mode = record.header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
    if (mode == PERF_RECORD_MISC_KERNEL || mode == PERF_RECORD_MISC_GUEST_KERNEL)
        return mode == PERF_RECORD_MISC_KERNEL ? map_kernel(self, MODULE_KERNEL, file) : FLAME_OK;
    flm_space_changed(self, &thread->leader->space);
    return flm_space_map(&self->modules, &thread->leader->space, &file);
}

static flame_status track_kernel_symbol(session *self, cursor *from)
{
    mapped_file file = {.start = flm_take_u64(from)};
    file.end = file.start + flm_take_u32(from);
    flm_take_u32(from);
    file.path = flm_text_at(from);
    return from->is_short ? FLAME_ERR_FORMAT : map_kernel(self, MODULE_FUNCTION, file);
}

static void forget_mappings(session *self, address_space *space)
{
    VECTOR_FREE(self->modules.ctx, &space->mappings);
    *space = (address_space){0};
    flm_space_changed(self, space);
}

static flame_status start_thread(session *self, thread_state *thread, const thread_state *parent,
                                 bool is_described_later)
{
    flm_set_alive(thread, true);
    flm_name_thread(self, thread, flm_str(parent->comm));
    const address_space *model = &parent->leader->space;
    if (thread->leader != thread || model == &thread->space)
        return FLAME_OK;
    forget_mappings(self, &thread->space);
    for (size_t i = 0; !is_described_later && i < model->mappings.count; i++)
        TRY(VECTOR_PUSH(self->modules.ctx, &thread->space.mappings, model->mappings.items[i]));
    return FLAME_OK;
}

static void free_stacks(const flame_context *ctx, thread_state *thread)
{
    VECTOR_FREE(ctx, &thread->stack);
    VECTOR_FREE(ctx, &thread->unplaced);
    memset(&thread->stack, 0, sizeof thread->stack);
    memset(&thread->unplaced, 0, sizeof thread->unplaced);
}

static flame_status track_life(session *self, perf_record record)
{
    cursor *from = &record.body;
    int32_t pid = (int32_t)flm_take_u32(from), parent_pid = (int32_t)flm_take_u32(from);
    int32_t tid = (int32_t)flm_take_u32(from), parent_tid = (int32_t)flm_take_u32(from);
    thread_state *thread, *parent;
    TRY(from->is_short ? FLAME_ERR_FORMAT : flm_thread(self, pid, tid, &thread));
    if (record.header.type == PERF_RECORD_FORK) {
        TRY(flm_thread(self, parent_pid, parent_tid, &parent));
        return start_thread(self, thread, parent, record.header.misc & PERF_RECORD_MISC_FORK_EXEC);
    }
    TRY(flm_settle_waits(self, thread, self->latest_time));
    free_stacks(self->modules.ctx, thread);
    flm_set_alive(thread, false);
    /* Recorded across the machine, a thread may still have samples after this. */
    if (self->is_sampler && !thread->leader->living_threads)
        forget_mappings(self, &thread->leader->space);
    return FLAME_OK;
}

flame_status flm_track(session *self, perf_record record)
{
    thread_state *thread;
    switch (record.header.type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        return track_mapping(self, record);
    case PERF_RECORD_KSYMBOL:
        return track_kernel_symbol(self, &record.body);
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        return track_life(self, record);
    case PERF_RECORD_COMM:
        TRY(take_thread(self, &record.body, &thread));
        flm_set_alive(thread, true);
        flm_name_thread(self, thread, flm_text_at(&record.body));
        return FLAME_OK;
    default:
        return FLAME_OK;
    }
}

void flm_threads_free(session *self)
{
    const flame_context *ctx = self->modules.ctx;
    for (size_t i = 0; i < self->threads.count; i++) {
        thread_state *thread = self->threads.items[i];
        free_stacks(ctx, thread);
        VECTOR_FREE(ctx, &thread->space.mappings);
        VECTOR_FREE(ctx, &thread->deferred);
        flm_free(ctx, thread, 1, sizeof *thread);
    }
    VECTOR_FREE(ctx, &self->threads);
    VECTOR_FREE(ctx, &self->kernel.mappings);
    flm_map_free(ctx, &self->by_tid);
}
