/* Instruments' XML export: rows of a weight and a backtrace, any part of which may be a reference.
 */
#include "document.h"
#include "plugin/labels.h"
#include "plugins.h"
#include "primitives/words.h"

#include <inttypes.h>
#include <stdio.h>

/* Those from TIME on matter only to a tree that keeps samples. */
typedef enum {
    WEIGHT,
    BACKTRACE,
    FRAME,
    BINARY,
    PATH,
    TIME,
    THREAD,
    PROCESS,
    CORE,
    STATE,
    OTHER
} part_kind;

/* Where a string stands in the reader's pool. */
typedef struct pooled {
    size_t start, len;
} pooled;

/* An element that later ones may refer to. */
typedef struct part {
    int64_t id; /* 0 if it has none */
    part_kind kind;
    int64_t value;  /* a weight, a time, a frame's id, a load address or a backtrace's number */
    pooled content; /* a backtrace's frames, a path, or how Instruments shows it */
    pooled uuid;
} part;

typedef struct reader {
    xml_document doc;
    xml_array parts; /* by rising id */
    xml_array pool;

    size_t open[OTHER]; /* 1 + the index of the part of each kind that is being defined, or 0 */
    part row[OTHER];    /* the latest of each kind in this row or frame; of kind OTHER if none */
    bool counts_cycles;

    xml_array stack;  /* leaf first */
    xml_array leaves; /* per backtrace: its node, once it has one */
    flame_node_id last_leaf;
    xml_array frame_name;
    uint64_t frame_address;
    uint32_t frame_line;
    size_t weighed_rows, unweighed_rows;
} reader;

enum { WEIGHT_METRIC, SAMPLES_METRIC, METRIC_COUNT };

static part_kind kind_of(const reader *r, const char *name)
{
    static const char *const names[] = {"weight", "backtrace",   "frame",  "binary",
                                        "path",   "sample-time", "thread", "process",
                                        "core",   "thread-state"};
    part_kind end = flame_tree_stat(r->doc.tree, FLAME_STAT_KEEPS) ? OTHER : TIME;
    for (part_kind kind = WEIGHT; kind < end; kind++) {
        if (strcmp(name, names[kind]) == 0)
            return kind;
    }
    return strcmp(name, "cycle-weight") == 0 ? WEIGHT : OTHER;
}

static uint64_t parse_address(flame_str text)
{
    uint64_t address = 0;
    return flm_take_prefix(&text, "0x") && flm_text_hex(text, &address) ? address : 0;
}

static flame_status keep(reader *r, flame_str text, pooled *out)
{
    *out = (pooled){r->pool.count, text.len};
    return flm_xml_append(&r->doc, &r->pool, text.data, text.len, 1);
}

static flame_str kept(const reader *r, pooled text)
{
    return (flame_str){text.len ? (const char *)r->pool.items + text.start : "", text.len};
}

static const part *find_part(const reader *r, int64_t id)
{
    const part *parts = r->parts.items;
    size_t low = 0;
    size_t high = r->parts.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (parts[middle].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low < r->parts.count && parts[low].id == id ? &parts[low] : NULL;
}

static flame_status use_part(reader *r, const part *used)
{
    r->row[used->kind] = *used;
    if (used->kind != FRAME)
        return FLAME_OK;
    flame_frame_id frame = (flame_frame_id)used->value;
    TRY(flm_xml_append(&r->doc, &r->stack, &frame, 1, sizeof frame));
    return flm_xml_check_depth(&r->doc, r->stack.count, "frames in a stack");
}

static flame_status follow_reference(reader *r, const xml_element *element, part_kind kind,
                                     flame_str reference)
{
    int64_t id = 0;
    const part *found = flm_text_integer(reference, &id) && id > 0 ? find_part(r, id) : NULL;
    if (!found || found->kind != kind)
        return flm_failf(r->doc.in, FLAME_ERR_FORMAT, "ref=\"%.*s\" names no earlier <%s>",
                         reference.len < 20 ? (int)reference.len : 20, reference.data,
                         element->name);
    return use_part(r, found);
}

/* Adds a part, of kind OTHER until it is whole so that it cannot refer to itself. */
static flame_status add_part(reader *r, const xml_element *element, part_kind kind, part **out)
{
    int64_t last_id = r->parts.count ? ((part *)r->parts.items)[r->parts.count - 1].id : 0;
    part fresh = {.id = last_id, .kind = OTHER};
    flame_str id = flm_xml_attribute(element, "id");
    if (id.data && (!flm_text_integer(id, &fresh.id) || fresh.id <= last_id))
        return flm_failf(r->doc.in, FLAME_ERR_FORMAT,
                         "expected the id of this <%s> to be a number above %lld", element->name,
                         (long long)last_id);
    TRY(flm_xml_append(&r->doc, &r->parts, &fresh, 1, sizeof fresh));
    r->open[kind] = r->parts.count;
    *out = (part *)r->parts.items + r->parts.count - 1;
    return FLAME_OK;
}

static flame_status start_frame(reader *r, const xml_element *element)
{
    flame_str address = flm_xml_attribute(element, "addr");
    flame_str name = flm_xml_attribute(element, "name");
    if (!name.data)
        name = address;
    r->frame_address = parse_address(address);
    r->frame_line = 0;
    r->row[BINARY] = r->row[PATH] = (part){.kind = OTHER};
    r->frame_name.count = 0;
    return flm_xml_append(&r->doc, &r->frame_name, name.data, name.len, 1);
}

static flame_status start_binary(reader *r, const xml_element *element, part *binary)
{
    flame_str path = flm_xml_attribute(element, "path");
    binary->value = (int64_t)parse_address(flm_xml_attribute(element, "load-addr"));
    TRY(keep(r, path.len ? path : flm_xml_attribute(element, "name"), &binary->content));
    return keep(r, flm_xml_attribute(element, "UUID"), &binary->uuid);
}

static flame_status start_other(reader *r, const xml_element *element)
{
    int64_t line = 0;
    if (strcmp(element->name, "row") == 0) {
        for (part_kind kind = WEIGHT; kind < OTHER; kind++)
            r->row[kind] = (part){.kind = OTHER};
    } else if (strcmp(element->name, "source") == 0) {
        if (flm_text_integer(flm_xml_attribute(element, "line"), &line) && line == (uint32_t)line)
            r->frame_line = (uint32_t)line;
    } else if (strcmp(element->name, "text-addresses") == 0 && r->open[BACKTRACE]) {
        return flm_failf(r->doc.in, FLAME_ERR_UNSUPPORTED,
                         "these backtraces are bare addresses; export the time-profile table "
                         "with xctrace 14.3 or later");
    }
    return FLAME_OK;
}

static flame_status on_start(void *user, const xml_element *element, bool *wants_text)
{
    reader *r = user;
    part_kind kind = kind_of(r, element->name);
    if (kind == OTHER)
        return start_other(r, element);
    if (r->open[kind])
        return flm_failf(r->doc.in, FLAME_ERR_FORMAT, "one <%s> inside another", element->name);
    flame_str reference = flm_xml_attribute(element, "ref");
    if (reference.data)
        return follow_reference(r, element, kind, reference);

    part *fresh = NULL;
    TRY(add_part(r, element, kind, &fresh));
    *wants_text = kind == WEIGHT || kind == PATH || kind == TIME || kind == CORE;
    if (kind > TIME && kind != CORE)
        return keep(r, flm_xml_attribute(element, "fmt"), &fresh->content);
    if (kind == WEIGHT)
        r->counts_cycles = strcmp(element->name, "weight") != 0;
    if (kind == BACKTRACE)
        r->stack.count = 0;
    if (kind == FRAME)
        return start_frame(r, element);
    return kind == BINARY ? start_binary(r, element, fresh) : FLAME_OK;
}

static flame_status finish_frame(reader *r, part *finished)
{
    const part *binary = &r->row[BINARY];
    uint64_t load_address = (uint64_t)binary->value;
    flame_frame frame = {
        .size = sizeof frame,
        .name = {r->frame_name.items, r->frame_name.count},
        .module = kept(r, binary->content),
        .build_id = kept(r, binary->uuid),
        .file = kept(r, r->row[PATH].content),
        .address = r->frame_address - (r->frame_address >= load_address ? load_address : 0),
        .line = r->frame_line,
        .kind = FLAME_KIND_NATIVE,
    };
    flame_frame_id id = 0;
    TRY(flame_tree_intern(r->doc.tree, &frame, &id));
    finished->value = id;
    return FLAME_OK;
}

/* Keeps the stack's frames in the pool: in time order each use may lead to another node. */
static flame_status finish_backtrace(reader *r, part *finished)
{
    finished->value = (int64_t)r->leaves.count;
    TRY(flm_xml_append(&r->doc, &r->leaves, &(flame_node_id){FLAME_NONE}, 1,
                       sizeof(flame_node_id)));
    return keep(r, (flame_str){r->stack.items, r->stack.count * sizeof(flame_frame_id)},
                &finished->content);
}

static flame_status finish_part(reader *r, part_kind kind, flame_str text)
{
    part *finished = (part *)r->parts.items + r->open[kind] - 1;
    r->open[kind] = 0;
    finished->kind = kind;
    if (kind == WEIGHT && !flm_text_integer(text, &finished->value))
        return flm_failf(r->doc.in, FLAME_ERR_FORMAT, "expected a whole number as the weight");
    if (kind == TIME && !flm_text_integer(text, &finished->value))
        finished->value = FLAME_NO_TIME;
    if (kind == PATH || kind == CORE)
        TRY(keep(r, flm_text_trim(text), &finished->content));
    if (kind == FRAME)
        TRY(finish_frame(r, finished));
    if (kind == BACKTRACE)
        TRY(finish_backtrace(r, finished));
    return use_part(r, finished);
}

static flame_status add_metrics(const reader *r)
{
    flame_metric weight = {.size = sizeof weight, .name = "time", .unit = "nanoseconds"};
    flame_metric cycles = {.size = sizeof cycles, .name = "cycles"};
    flame_metric samples = {.size = sizeof samples, .name = "samples"};
    TRY(flame_tree_add_metric(r->doc.tree, r->counts_cycles ? &cycles : &weight, NULL));
    return flame_tree_add_metric(r->doc.tree, &samples, NULL);
}

/* A sample that has no backtrace is the root's. In time order, only the last one's call goes on. */
static flame_status find_leaf(reader *r, flame_node_id *out)
{
    *out = FLAME_ROOT;
    if (r->row[BACKTRACE].kind != BACKTRACE)
        return FLAME_OK;
    flame_node_id *known = (flame_node_id *)r->leaves.items + r->row[BACKTRACE].value;
    if (*known == FLAME_NONE ||
        (flame_tree_stat(r->doc.tree, FLAME_STAT_TIME_ORDERED) && *known != r->last_leaf)) {
        flame_str frames = kept(r, r->row[BACKTRACE].content);
        for (flame_frame_id frame; frames.len; frames.len -= sizeof frame) {
            memcpy(&frame, frames.data + frames.len - sizeof frame, sizeof frame);
            TRY(flame_tree_descend(r->doc.tree, *out, frame, out));
        }
        *known = *out;
    }
    *out = *known;
    return FLAME_OK;
}

/* Instruments shows a thread as "Main Thread 0x84c1 (kiln, pid: 41)", and a process as "kiln (41)".
 */
static flame_status label_row(const reader *r, flame_labels_id *out)
{
    enum { LONGEST_SHOWN = 1024 };
    flame_str thread = kept(r, r->row[THREAD].content), process = kept(r, r->row[PROCESS].content);
    flame_str pid = STR(""), owner;
    thread.len = flm_min_size(thread.len, LONGEST_SHOWN);
    process.len = flm_min_size(process.len, LONGEST_SHOWN);
    flm_take_group(&process, "()", &pid);
    flm_take_group(&thread, "()", &owner);
    flame_str digits = flm_take_hex_digits(&thread, "0x");
    char tid[24] = "";
    if (digits.len)
        snprintf(tid, sizeof tid, "%" PRIu64, flm_hex_value(digits));
    return INTERN_LABELS(r->doc.tree, out, {"process", process}, {"pid", pid},
                         {"thread", flm_str_trim(thread)}, {"tid", flm_str(tid)},
                         {"cpu", kept(r, r->row[CORE].content)},
                         {"state", kept(r, r->row[STATE].content)});
}

static flame_status finish_row(reader *r)
{
    if (r->row[WEIGHT].kind != WEIGHT) {
        r->unweighed_rows++;
        return FLAME_OK;
    }
    if (r->weighed_rows++ == 0)
        TRY(add_metrics(r));

    const int64_t values[METRIC_COUNT] = {
        [WEIGHT_METRIC] = r->row[WEIGHT].value, [SAMPLES_METRIC] = 1};
    flame_sample sample = {.size = sizeof sample};
    if (r->row[TIME].kind == TIME && r->row[TIME].value != FLAME_NO_TIME) {
        sample.time = r->row[TIME].value;
        sample.flags = FLAME_SAMPLE_TIMED;
    }
    TRY(find_leaf(r, &sample.node));
    TRY(label_row(r, &sample.labels));
    r->last_leaf = sample.node;
    return flame_tree_add_samples(r->doc.tree, &sample, 1, values, METRIC_COUNT);
}

static flame_status on_end(void *user, const char *name, size_t depth, flame_str text)
{
    (void)depth;
    reader *r = user;
    part_kind kind = kind_of(r, name);
    if (kind != OTHER)
        return r->open[kind] ? finish_part(r, kind, text) : FLAME_OK;
    return strcmp(name, "row") == 0 ? finish_row(r) : FLAME_OK;
}

static flame_status check_rows(const reader *r)
{
    if (r->weighed_rows == 0)
        return flm_failf(r->doc.in, FLAME_ERR_FORMAT,
                         "no row has a weight; export with --xpath "
                         "'/trace-toc/run/data/table[@schema=\"time-profile\"]'");
    if (r->unweighed_rows)
        return flm_warnf(r->doc.in, "rows without a weight were left out: %zu", r->unweighed_rows);
    return FLAME_OK;
}

static const xml_handler handler = {XCTRACE_ROOT, true, on_start, on_end};

flame_status flm_xml_read_xctrace(void *user, const flame_args *args, flame_input *in,
                                  flame_tree *into, flame_error *err)
{
    (void)user, (void)err;
    reader r = {.doc = {args, in, into}};
    flame_status status = flm_xml_parse(&r.doc, &handler, &r);
    if (status == FLAME_OK)
        status = check_rows(&r);
    flm_xml_release(&r.doc, &r.parts);
    flm_xml_release(&r.doc, &r.pool);
    flm_xml_release(&r.doc, &r.stack);
    flm_xml_release(&r.doc, &r.leaves);
    flm_xml_release(&r.doc, &r.frame_name);
    return status;
}
