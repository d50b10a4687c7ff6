#include "plugin/messages.h"
#include "sources/perf_data/file.h"

#include <inttypes.h>
#include <sys/utsname.h>

enum { WORD = sizeof(uint64_t), PIPE_HEADER_BYTES = 16, HEADER_BYTES = 104 };
enum {
    FEATURE_BUILD_IDS = 2,
    FEATURE_RELEASE = 4,
    FEATURE_EVENT_NAMES = 12,
    FEATURE_FOLDER = 24,
    FEATURE_CLOCK = 29,
};

typedef struct file_section {
    uint64_t offset, size;
} file_section;

flame_status flm_file_damaged(perf_file *file, uint64_t offset, const char *what)
{
    if (file->is_piped)
        return flm_failf(file->in, FLAME_ERR_FORMAT,
                         "the recording is damaged at byte %" PRIu64 ": %s", offset, what);
    flame_input_read_at(file->in, offset, NULL, 0, &(size_t){0});
    return flm_failf(file->in, FLAME_ERR_FORMAT, "the recording is damaged: %s", what);
}

static file_section take_section(cursor *from)
{
    file_section section = {.offset = flm_take_u64(from)};
    section.size = flm_take_u64(from);
    return section;
}

/* `*out` is short if the file ends within the section. It lasts until the next call. */
static flame_status read_section(perf_file *file, file_section section, cursor *out)
{
    char last;
    size_t got = 0;
    *out = (cursor){"", NULL, true};
    out->end = out->at;
    if (section.size > SIZE_MAX / 2 || section.offset > INT64_MAX)
        return FLAME_OK;
    out->is_short = section.size != 0;
    if (section.size)
        TRY(flame_input_read_at(file->in, section.offset + section.size - 1, &last, 1, &got));
    if (!got)
        return FLAME_OK;
    TRY(VECTOR_RESERVE(file->translator.to->ctx, &file->scratch, (size_t)section.size));
    TRY(flame_input_read_at(file->in, section.offset, file->scratch.items, (size_t)section.size,
                            &got));
    *out = flm_cursor((flame_str){file->scratch.items, got});
    return FLAME_OK;
}

static flame_status add_event(perf_file *file, flame_str attr, flame_str ids)
{
    assembler *to = file->translator.to;
    event_set *set = &file->translator.events;
    TRY(flm_events_add(to->ctx, set, attr, ids));
    const struct perf_event_attr *added = &set->events.items[set->events.count - 1].attr;
    to->weighs_waits |= added->context_switch && to->metrics.samples == FLAME_NONE;
    to->follows_switches = to->weighs_waits;
    if ((added->sample_type & PERF_SAMPLE_STACK_USER) && !flm_architecture(added->sample_regs_user))
        return flame_error_set(file->err, FLAME_ERR_UNSUPPORTED,
                               "only stacks of x86-64 and aarch64 can be unwound");
    return FLAME_OK;
}

static flame_status read_events(perf_file *file, file_section all, uint64_t size)
{
    for (uint64_t at = 0; at < all.size; at += size) {
        char attr[sizeof(struct perf_event_attr)];
        cursor entry, ids;
        TRY(read_section(file, (file_section){all.offset + at, size}, &entry));
        if (entry.is_short || size < PERF_ATTR_SIZE_VER0 + sizeof(file_section))
            return FLAME_ERR_FORMAT;
        flame_str bytes = flm_take_bytes(&entry, size - sizeof(file_section), 1);
        bytes.len = flm_min_size(bytes.len, sizeof attr);
        bytes.data = memcpy(attr, bytes.data, bytes.len);
        TRY(read_section(file, take_section(&entry), &ids));
        TRY(ids.is_short ? FLAME_ERR_FORMAT
                         : add_event(file, bytes, (flame_str){ids.at, (size_t)(ids.end - ids.at)}));
    }
    return FLAME_OK;
}

static flame_str take_text(cursor *from)
{
    cursor text = flm_cursor(flm_take_bytes(from, flm_take_u32(from), 1));
    return flm_text_at(&text);
}

static void rename_event(event_set *set, uint32_t index, flame_str name)
{
    if (index < set->events.count && name.len && name.len < MAX_EVENT_BYTES)
        *(char *)mempcpy(set->events.items[index].name, name.data, name.len) = '\0';
}

static void read_event_names(event_set *set, cursor from)
{
    uint32_t count = flm_take_u32(&from), attr_size = flm_take_u32(&from);
    for (uint32_t i = 0; i < count && !from.is_short; i++) {
        flm_take_bytes(&from, attr_size, 1);
        uint32_t id_count = flm_take_u32(&from);
        flame_str name = take_text(&from), ids = flm_take_bytes(&from, id_count, WORD);
        rename_event(set, ids.len ? flm_map_get(&set->by_id, flm_word_at(ids, 0)) : i, name);
    }
}

static flame_status read_build_id(module_set *modules, perf_record record)
{
    enum { ID_ROOM = 24, HAS_SIZE = 1 << 15 };
    char text[BUILD_ID_SIZE];
    flm_take_u32(&record.body);
    flame_str id = flm_take_bytes(&record.body, ID_ROOM, 1);
    if (!id.len)
        return FLAME_OK;
    flm_build_id_text(
        id.data, record.header.misc & HAS_SIZE ? (uint8_t)id.data[BUILD_ID_BYTES] : BUILD_ID_BYTES,
        text);
    return flm_modules_expect(modules, flm_text_at(&record.body), flm_str(text));
}

static flame_status read_build_ids(module_set *modules, cursor from)
{
    struct perf_event_header header;
    while ((size_t)(from.end - from.at) >= sizeof header) {
        memcpy(&header, from.at, sizeof header);
        flame_str whole = flm_take_bytes(&from, header.size, 1);
        if (whole.len < sizeof header)
            break;
        TRY(read_build_id(modules, flm_record_at(whole.data)));
    }
    return FLAME_OK;
}

static flame_status read_feature(perf_file *file, uint64_t feature, cursor from)
{
    assembler *to = file->translator.to;
    struct utsname here;
    if (feature == FEATURE_BUILD_IDS)
        return read_build_ids(&to->modules, from);
    if (feature == FEATURE_EVENT_NAMES)
        read_event_names(&file->translator.events, from);
    if (feature == FEATURE_RELEASE)
        to->modules.kernel.is_this_release =
            uname(&here) == 0 && flm_str_is(take_text(&from), here.release);
    if (feature == FEATURE_CLOCK) {
        flm_take_u64(&from); /* its version, and which clock it is */
        uint64_t wall = flm_take_u64(&from), offset = wall - flm_take_u64(&from);
        to->clock_offset = offset < INT64_MAX / 2 ? (int64_t)offset : 0;
    }
    return FLAME_OK;
}

/* A file that is cut short has lost them, and does without. */
static flame_status read_features(perf_file *file, uint64_t present)
{
    const uint64_t wanted = 1U << FEATURE_BUILD_IDS | 1U << FEATURE_RELEASE |
                            1U << FEATURE_EVENT_NAMES | 1U << FEATURE_CLOCK;
    file_section entry = {file->end, sizeof entry};
    for (uint32_t feature = 0; feature <= FEATURE_CLOCK; feature++) {
        cursor bytes;
        if ((present & wanted) >> feature & 1) {
            TRY(read_section(file, entry, &bytes));
            TRY(read_section(file, take_section(&bytes), &bytes));
            if (bytes.at != bytes.end)
                TRY(read_feature(file, feature, bytes));
        }
        entry.offset += present >> feature & 1 ? sizeof entry : 0;
    }
    return FLAME_OK;
}

flame_status flm_read_header(perf_file *file)
{
    flame_str head;
    TRY(flame_input_peek(file->in, HEADER_BYTES, &head));
    if (flm_str_starts(head, "2ELIFREP"))
        return flame_error_set(file->err, FLAME_ERR_UNSUPPORTED, "it has another byte order");
    if (!flm_take_prefix(&head, "PERFILE2"))
        return flame_input_fail(file->in, FLAME_ERR_FORMAT,
                                "a perf recording starts with PERFILE2");
    cursor from = flm_cursor(head);
    file->end = UINT64_MAX;
    file->translator.to->modules.kernel.is_this_release = true;
    if ((file->is_piped = flm_take_u64(&from) == PIPE_HEADER_BYTES)) {
        file->start = PIPE_HEADER_BYTES;
        return FLAME_OK;
    }
    uint64_t event_size = flm_take_u64(&from);
    file_section events = take_section(&from), records = take_section(&from);
    take_section(&from);
    uint64_t features = flm_take_u64(&from);
    if (from.is_short)
        return flm_file_damaged(file, head.len, "it ends within its header");
    if (!event_size || !events.size) /* perhaps of a form that perf knows */
        return flame_error_set(file->err, FLAME_ERR_UNSUPPORTED, "its header lists no events");
    flame_status status = read_events(file, events, event_size);
    if (status == FLAME_ERR_FORMAT || records.offset > INT64_MAX || records.size > INT64_MAX)
        return flm_file_damaged(file, events.offset, "its events cannot be read");
    TRY(status);
    file->start = records.offset;
    file->is_folder = features >> FEATURE_FOLDER & 1;
    if (!records.size) /* perf fills that in, and adds the features, as it ends */
        return FLAME_OK;
    file->end = records.offset + records.size;
    return read_features(file, features);
}

flame_status flm_read_header_record(perf_file *file, perf_record record)
{
    enum { UPDATE_NAME = 2 };
    event_set *events = &file->translator.events;
    cursor *from = &record.body, sizes = *from;
    switch (record.header.type) {
    case RECORD_ATTR:
        flm_take_u32(&sizes);
        flame_str attr = flm_take_bytes(from, flm_take_u32(&sizes), 1);
        return attr.len < PERF_ATTR_SIZE_VER0
                   ? FLAME_ERR_FORMAT
                   : add_event(file, attr, (flame_str){from->at, (size_t)(from->end - from->at)});
    case RECORD_EVENT_UPDATE:
        if (flm_take_u64(from) == UPDATE_NAME) {
            uint32_t index = flm_map_get(&events->by_id, flm_take_u64(from));
            rename_event(events, index, flm_text_at(from));
        }
        return FLAME_OK;
    case RECORD_FEATURE:
        flm_take_u64(from);
        return read_feature(file, flm_take_u64(&sizes), *from);
    case RECORD_BUILD_ID:
        return read_build_id(&file->translator.to->modules, record);
    case RECORD_AUXTRACE_INFO:
    case RECORD_AUXTRACE:
        return flame_error_set(file->err, FLAME_ERR_UNSUPPORTED,
                               "it holds a processor's trace, such as Intel PT");
    default:
        return FLAME_OK;
    }
}
