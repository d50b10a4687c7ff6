/* The records that tell of threads, their names and their processes' mappings. */
#include "primitives/words.h"
#include "sources/perf/translator.h"

enum { MODULE_NAME_SIZE = 64 };

static flame_status take_thread(assembler *to, cursor *from, thread_state **out)
{
    int32_t pid = (int32_t)flm_take_u32(from);
    int32_t tid = (int32_t)flm_take_u32(from);
    return from->is_short ? FLAME_ERR_FORMAT : flm_thread(&to->threads, pid, tid, out);
}

/* "[usbnet]", as perf calls a module of the kernel unless the file lists its build id. */
static flame_str short_module_name(flame_str path, char name[MODULE_NAME_SIZE])
{
    flame_str file = flm_base_name(path);
    size_t len = flm_str_find(file, ".ko");
    if (len > MODULE_NAME_SIZE - sizeof "[]")
        return path;
    snprintf(name, MODULE_NAME_SIZE, "[%.*s]", (int)len, file.data);
    for (char *each = name; *each; each++) {
        if (*each == '-')
            *each = '_';
    }
    return flm_str(name);
}

/* The kernel's own mapping names a symbol, and where it was. */
static flame_status note_kernel(module_set *modules, flame_str anchor, const mapped_file *file)
{
    modules->kernel.anchor_address = file->offset;
    if (file->offset) { /* it is 0 without permission to see the kernel */
        modules->kernel.anchor = flm_arena_keep(modules->ctx, &modules->texts, anchor);
        if (!modules->kernel.anchor)
            return FLAME_ERR_MEMORY;
    }
    if (!file->build_id.len)
        return FLAME_OK;
    return flm_modules_expect(modules, STR(KERNEL_NAME), file->build_id);
}

static flame_status map_kernel(assembler *to, module_kind kind, mapped_file file)
{
    char name[MODULE_NAME_SIZE];
    flame_str anchor = file.path;
    if (flm_take_prefix(&anchor, KERNEL_NAME)) {
        TRY(note_kernel(&to->modules, anchor, &file));
        file.path = STR(KERNEL_NAME);
        file.end = file.end ? file.end : UINT64_MAX;
    } else if (kind == MODULE_KERNEL && flm_str_starts(file.path, "__entry_SYSCALL_64")) {
        file.path = STR(KERNEL_NAME);
    } else if (kind == MODULE_KERNEL && !flm_modules_expected(&to->modules, file.path)) {
        file.path = short_module_name(file.path, name);
    }
    mapped_range added = {file.start, file.end, file.start, NULL};
    TRY(flm_module(&to->modules, kind, file.path, STR(""), 0, &added.module));
    flm_space_changed(&to->threads, &to->threads.kernel);
    return flm_space_insert(to->ctx, &to->threads.kernel, added);
}

bool flm_parse_mapping(perf_record record, bool is_live, char build_id[BUILD_ID_SIZE],
                       mapped_file *out)
{
    enum { PROT_CODE = 4, IDENTITY_BYTES = 24 };
    cursor *from = &record.body;
    mapped_file file = {.pid = (int32_t)flm_take_u32(from),
                        .is_code = !(record.header.misc & PERF_RECORD_MISC_MMAP_DATA)};
    flm_take_u32(from);
    file.start = flm_take_u64(from);
    *build_id = '\0';
    uint64_t len = flm_take_u64(from);
    file.end = len > UINT64_MAX - file.start ? UINT64_MAX : file.start + len;
    file.offset = flm_take_u64(from);
    if (record.header.type == PERF_RECORD_MMAP2) {
        flame_str identity = flm_take_bytes(from, IDENTITY_BYTES, 1);
        if (identity.len && (record.header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID))
            flm_build_id_text(identity.data + 4, (uint8_t)identity.data[0], build_id);
        else if (identity.len && is_live)
            file.inode = flm_word_at(identity, 1);
        file.is_code = flm_take_u32(from) & PROT_CODE;
        flm_take_u32(from);
    }
    file.path = flm_text_at(from);
    file.build_id = flm_str(build_id);
    *out = file;
    return !from->is_short;
}

static flame_status track_mapping(assembler *to, perf_record record, uint64_t time)
{
    thread_state *thread;
    char build_id[BUILD_ID_SIZE];
    mapped_file file;
    if (!flm_parse_mapping(record, to->modules.is_live, build_id, &file))
        return FLAME_ERR_FORMAT;
    TRY(take_thread(to, &record.body, &thread));
    file.pid = thread->process->pid;
    file.time = time + (uint64_t)to->clock_offset;
    int mode = record.header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
    if (mode == PERF_RECORD_MISC_KERNEL)
        return map_kernel(to, MODULE_KERNEL, file);
    if (mode == PERF_RECORD_MISC_GUEST_KERNEL)
        return FLAME_OK;
    flm_space_changed(&to->threads, &thread->process->space);
    return flm_space_map(&to->modules, &thread->process->space, &file);
}

static flame_status track_kernel_symbol(assembler *to, cursor *from)
{
    mapped_file file = {.start = flm_take_u64(from)};
    file.end = file.start + flm_take_u32(from);
    flm_take_u32(from);
    file.path = flm_text_at(from);
    return from->is_short ? FLAME_ERR_FORMAT : map_kernel(to, MODULE_FUNCTION, file);
}

static flame_status track_life(perf_translator *self, perf_record record)
{
    thread_table *threads = &self->to->threads;
    cursor *from = &record.body;
    int32_t pid = (int32_t)flm_take_u32(from);
    int32_t parent_pid = (int32_t)flm_take_u32(from);
    int32_t tid = (int32_t)flm_take_u32(from);
    int32_t parent_tid = (int32_t)flm_take_u32(from);
    if (from->is_short)
        return FLAME_ERR_FORMAT;
    thread_state *thread, *parent;
    TRY(flm_thread(threads, pid, tid, &thread));
    if (record.header.type == PERF_RECORD_EXIT)
        return flm_note_exit(self->to, thread, self->latest_time);
    TRY(flm_thread(threads, parent_pid, parent_tid, &parent));
    /* perf sets this flag on a process that was there before it, and then lists its mappings. */
    bool is_described_later = record.header.misc & PERF_RECORD_MISC_FORK_EXEC;
    return flm_thread_starts(threads, thread, parent, !is_described_later);
}

static flame_status track_name(perf_translator *self, perf_record record)
{
    assembler *to = self->to;
    cursor *from = &record.body;
    thread_state *thread;
    TRY(take_thread(to, from, &thread));
    flm_thread_lives(thread);
    flm_name_thread(&to->threads, thread, flm_text_at(from));
    bool is_exec = record.header.misc & PERF_RECORD_MISC_COMM_EXEC;
    return is_exec ? flm_note_exec(to, thread, self->latest_time) : FLAME_OK;
}

flame_status flm_track(perf_translator *self, perf_record record)
{
    switch (record.header.type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        return track_mapping(self->to, record, self->latest_time);
    case PERF_RECORD_KSYMBOL:
        return track_kernel_symbol(self->to, &record.body);
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        return track_life(self, record);
    case PERF_RECORD_COMM:
        return track_name(self, record);
    default:
        return FLAME_OK;
    }
}
