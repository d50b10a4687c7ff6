/* Interning and comparing frames. */
#include "names/unsymbolized.h"
#include "primitives/hash.h"
#include "tree/storage.h"

static const struct {
    char letter;
    uint32_t kind, flag;
} marks[] = {
    {'w', FLAME_KIND_UNKNOWN, FLAME_FRAME_WAKER},
    {'i', FLAME_KIND_UNKNOWN, FLAME_FRAME_INLINED},
    {'k', FLAME_KIND_KERNEL, 0},
    {'j', FLAME_KIND_JIT, 0},
};

char flm_frame_mark(const flame_tree *tree, flame_frame_id frame)
{
    const tree_frame *parts = &tree->frames[frame];
    for (size_t i = 0; (parts->flags & FLAME_FRAME_MARKED) && i < COUNT_OF(marks); i++) {
        if (marks[i].flag ? parts->flags & marks[i].flag : parts->kind == marks[i].kind)
            return marks[i].letter;
    }
    return 0;
}

flame_frame flm_frame_from_marked(flame_str name)
{
    flame_frame frame = {.size = sizeof frame, .name = name};
    if (name.len < MARK_BYTES)
        return frame;
    const char *mark = name.data + name.len - MARK_BYTES;
    if (mark[0] != '_' || mark[1] != '[' || mark[3] != ']')
        return frame;
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (mark[2] == marks[i].letter) {
            frame.name.len -= MARK_BYTES;
            frame.kind = marks[i].kind;
            frame.flags = marks[i].flag | FLAME_FRAME_MARKED;
        }
    }
    return frame;
}

flame_frame flm_frame(const flame_tree *tree, flame_frame_id frame)
{
    const tree_frame *parts = &tree->frames[frame];
    return (flame_frame){
        .size = sizeof(flame_frame),
        .name = flm_tree_string(tree, parts->name),
        .module = flm_tree_string(tree, parts->module),
        .file = flm_tree_string(tree, parts->file),
        .build_id = flm_tree_string(tree, parts->build_id),
        .address = parts->address,
        .line = parts->line,
        .column = parts->column,
        .kind = parts->kind,
        .flags = parts->flags,
        .start_line = parts->start_line,
    };
}

static int compare_strings(const flame_tree *tree, string_id a, string_id b)
{
    if (a == b)
        return 0;
    flame_str first = flm_tree_string(tree, a), second = flm_tree_string(tree, b);
    int order = flm_compare_starts(first, second);
    return order ? order : COMPARE(first.len, second.len);
}

int flm_frame_compare(const flame_tree *tree, flame_frame_id a, flame_frame_id b)
{
    const tree_frame *x = &tree->frames[a];
    const tree_frame *y = &tree->frames[b];
    int order = compare_strings(tree, x->name, y->name);
    order = order ? order : flm_frame_mark(tree, a) - flm_frame_mark(tree, b);
    order = order ? order : compare_strings(tree, x->module, y->module);
    order = order ? order : compare_strings(tree, x->file, y->file);
    order = order ? order : compare_strings(tree, x->build_id, y->build_id);
    order = order ? order : COMPARE(x->line, y->line);
    order = order ? order : COMPARE(x->column, y->column);
    order = order ? order : COMPARE(x->address, y->address);
    order = order ? order : COMPARE(x->start_line, y->start_line);
    order = order ? order : COMPARE(x->kind, y->kind);
    return order ? order : COMPARE(x->flags, y->flags);
}

flame_status flm_tree_intern_string(flame_tree *tree, flame_str text, string_id *out)
{
    if (UNLIKELY(text.len > tree->max_name)) {
        tree->name_too_long = true;
        return FLAME_ERR_LIMIT;
    }
    flame_status status = flm_strings_intern(&tree->strings, &tree->heap, text, out);
    if (status != FLAME_ERR_LIMIT || tree->other_frame == FLAME_NONE)
        return status;
    *out = FLAME_NONE;
    return FLAME_OK;
}

static bool is_bare(const tree_frame *frame)
{
    return !(frame->address | frame->module | frame->file | frame->build_id | frame->line |
             frame->column | frame->kind | frame->flags | frame->start_line);
}

static flame_status append_frame(flame_tree *tree, const tree_frame *frame, flame_frame_id *out)
{
    if (tree->frame_count == tree->frame_capacity)
        TRY(flm_heap_grow(&tree->heap, &tree->frames, &tree->frame_capacity, sizeof *frame));
    tree->frames[tree->frame_count] = *frame;
    *out = tree->frame_count++;
    return FLAME_OK;
}

static flame_status find_or_add(flame_tree *tree, const tree_frame *frame, flame_frame_id *out)
{
    if (frame->name == FLAME_NONE || frame->module == FLAME_NONE || frame->file == FLAME_NONE ||
        frame->build_id == FLAME_NONE)
        return FLAME_ERR_LIMIT;
    if (is_bare(frame)) {
        flame_frame_id *bare = &tree->strings.entries[frame->name].bare_frame;
        if (*bare == FLAME_NONE)
            TRY(append_frame(tree, frame, bare));
        *out = *bare;
        return FLAME_OK;
    }

    uint32_t hash = (uint32_t)flm_hash(frame, sizeof *frame, tree->seed);
    FOR_EACH_SLOT (slot, &tree->frame_index, hash) {
        if (slot->hash == hash && memcmp(&tree->frames[slot->id], frame, sizeof *frame) == 0) {
            *out = slot->id;
            return FLAME_OK;
        }
    }
    TRY(flm_index_reserve(&tree->frame_index, &tree->heap));
    TRY(append_frame(tree, frame, out));
    flm_index_insert(&tree->frame_index, hash, *out);
    return FLAME_OK;
}

flame_status flm_tree_intern_parts(flame_tree *tree, const tree_frame *frame, flame_frame_id *out)
{
    flame_status status = find_or_add(tree, frame, out);
    if (status != FLAME_ERR_LIMIT || tree->other_frame == FLAME_NONE)
        return status;
    tree->folded_paths++;
    *out = tree->other_frame;
    return FLAME_OK;
}

flame_status flm_tree_intern(flame_tree *tree, const flame_frame *frame, flame_frame_id *out)
{
    tree_frame parts = {.address = frame->address,
                        .line = frame->line,
                        .column = frame->column,
                        .kind = frame->kind,
                        .flags = frame->flags,
                        .start_line = frame->start_line};
    TRY(flm_tree_intern_string(tree, frame->name, &parts.name));
    TRY(flm_tree_intern_string(tree, frame->module, &parts.module));
    TRY(flm_tree_intern_string(tree, frame->file, &parts.file));
    TRY(flm_tree_intern_string(tree, frame->build_id, &parts.build_id));
    return flm_tree_intern_parts(tree, &parts, out);
}

flame_status flm_tree_intern_name(flame_tree *tree, flame_str name, flame_frame_id *out)
{
    string_id id;
    TRY(flm_tree_intern_string(tree, name, &id));
    return flm_tree_intern_bare(tree, id, out);
}

flame_status flm_tree_intern_other(flame_tree *tree, flame_frame_id *out)
{
    return flm_tree_intern(tree, &(flame_frame){.name = STR("[other]"), .kind = FLAME_KIND_OTHER},
                           out);
}

void flm_frames_truncate(flame_tree *tree, flame_frame_id first)
{
    if (first >= tree->frame_count)
        return;
    for (flame_frame_id id = first; id < tree->frame_count; id++) {
        if (is_bare(&tree->frames[id]))
            tree->strings.entries[tree->frames[id].name].bare_frame = FLAME_NONE;
    }
    tree->frame_count = first;
    flm_index_truncate(&tree->frame_index, first);
}

bool flm_frame_lacks_symbol(const flame_tree *tree, flame_frame_id id)
{
    const tree_frame *frame = &tree->frames[id];
    return frame->address && frame->file == EMPTY_STRING &&
           !(frame->line | frame->column | frame->start_line) &&
           flm_is_named_after_module(flm_tree_string(tree, frame->name),
                                     flm_tree_string(tree, frame->module));
}
