/*
 * A place is as short as it can be, since folders and lines differ between two checkouts: the name
 * of the file, or else of the module. Folders, the line of the declaration and its column are added
 * only where two functions would otherwise still look alike. Anonymous functions always have a
 * line.
 */
#include "view/places.h"

#include "names/functions.h"
#include "primitives/hash.h"

#include <inttypes.h>
#include <stdio.h>

/* A detail is a number of folders, and these bits. */
enum { MOST_FOLDERS = 15, WITH_LINE = 16, WITH_COLUMN = 32 };

typedef struct place {
    flame_str path;
    uint32_t line, column;
} place;

flame_str flm_path_tail(flame_str path, uint32_t count)
{
    size_t start = path.len;
    for (; start > 0 && path.len - start < LONG_STRING; start--) {
        if ((path.data[start - 1] == '/' || path.data[start - 1] == '\\') && --count == 0)
            break;
    }
    return flm_str_from(path, start);
}

static bool is_placed(const place_names *places, const flame_frame *frame)
{
    if (flm_is_anonymous(frame->name))
        return frame->file.len || frame->module.len;
    return places->of_all && (frame->file.len || frame->module.len) && frame->name.data[0] != '[';
}

/* Formats that have only one line for a frame give a closure's first. */
static place place_of(const flame_frame *frame, uint32_t detail)
{
    bool anonymous = flm_is_anonymous(frame->name);
    uint32_t line = frame->start_line || !anonymous ? frame->start_line : frame->line;
    return (place){
        flm_path_tail(frame->file.len ? frame->file : frame->module, 1 + (detail & MOST_FOLDERS)),
        anonymous || (detail & WITH_LINE) ? line : 0,
        (detail & WITH_COLUMN) && line && line == frame->line ? frame->column : 0,
    };
}

static uint64_t key_of(const flame_frame *frame, place at)
{
    flame_str name = flm_cut_if_long(frame->name);
    uint64_t seed = (uint64_t)at.line << 32 | at.column;
    return flm_hash(at.path.data, at.path.len, flm_hash(name.data, name.len, seed));
}

static uint64_t file_key(const flame_frame *frame)
{
    return key_of(frame, (place){.path = place_of(frame, 0).path});
}

static uint32_t detail_of(const place_names *places, const flame_frame *frame)
{
    uint32_t detail = flm_map_get(&places->details, file_key(frame));
    return detail == FLAME_NONE ? 0 : detail;
}

static flame_status raise_detail(place_names *places, const flame_frame *frame, uint32_t wanted)
{
    uint32_t has = detail_of(places, frame);
    uint32_t folders = (uint32_t)flm_max_size(has & MOST_FOLDERS, wanted & MOST_FOLDERS);
    return flm_map_put(places->ctx, &places->details, file_key(frame),
                       ((has | wanted) & ~(uint32_t)MOST_FOLDERS) | folders);
}

/* Functions that look alike with the detail `alike`, and differ with `apart`, get `wanted`. */
typedef struct comparison {
    uint32_t alike, apart, wanted;
} comparison;

static flame_status compare_places(place_names *places, const flame_tree *tree, comparison how,
                                   bool *found)
{
    id_map seen = {0};
    flame_status status = FLAME_OK;
    *found = false;
    for (flame_frame_id id = 0; status == FLAME_OK && id < tree->frame_count; id++) {
        if (!places->of_all && !flm_is_anonymous(flm_frame_name(tree, id)))
            continue;
        flame_frame frame = flm_frame(tree, id);
        place fine = place_of(&frame, how.apart);
        bool lacks_part = ((how.wanted & WITH_LINE) && !fine.line) ||
                          ((how.wanted & WITH_COLUMN) && !fine.column);
        if (!is_placed(places, &frame) || lacks_part)
            continue;
        place coarse = place_of(&frame, how.alike);
        if (how.wanted <= MOST_FOLDERS)
            fine.line = coarse.line = 0;
        uint64_t key = key_of(&frame, coarse);
        uint32_t digest = (uint32_t)key_of(&frame, fine) >> 1, first = flm_map_get(&seen, key);
        if (first == FLAME_NONE) {
            status = flm_map_put(places->ctx, &seen, key, digest);
        } else if (first != digest) {
            status = raise_detail(places, &frame, how.wanted);
            *found = true;
        }
    }
    flm_map_free(places->ctx, &seen);
    return status;
}

flame_status flm_places_note(place_names *places, const flame_tree *tree)
{
    enum { PATH = MOST_FOLDERS, LINE = PATH | WITH_LINE, COLUMN = LINE | WITH_COLUMN };
    bool found = true;
    for (uint32_t folders = 0; found && folders < MOST_FOLDERS; folders++)
        TRY(compare_places(places, tree, (comparison){folders, PATH, folders + 1}, &found));
    TRY(compare_places(places, tree, (comparison){PATH, LINE, WITH_LINE}, &found));
    return compare_places(places, tree, (comparison){LINE, COLUMN, WITH_COLUMN}, &found);
}

void flm_places_free(place_names *places)
{
    flm_map_free(places->ctx, &places->details);
}

flame_status flm_places_of_anonymous(const flame_tree *tree, place_names *out)
{
    *out = (place_names){.ctx = flm_tree_ctx(tree)};
    /* In a diff, one file in two folders is more likely one file of two checkouts. */
    bool is_diff = tree->metric_count && flm_tree_baseline(tree, 0) != FLAME_NONE;
    return is_diff ? FLAME_OK : flm_places_note(out, tree);
}

flame_status flm_qualify(const place_names *places, flame_frame *frame, byte_buffer *scratch)
{
    if (!is_placed(places, frame))
        return FLAME_OK;
    place at = place_of(frame, detail_of(places, frame));
    flame_str name = flm_cut_if_long(frame->name), start = name;
    char end[32] = "";
    if (at.line)
        snprintf(end, sizeof end, at.column ? ":%" PRIu32 ":%" PRIu32 : ":%" PRIu32, at.line,
                 at.column);
    bool has_it = flm_take_suffix(&start, ")") && flm_take_suffix(&start, end) &&
                  start.len >= at.path.len &&
                  flm_str_equal(flm_str_from(start, start.len - at.path.len), at.path);
    return has_it ? FLAME_OK
                  : BUFFER_JOIN(places->ctx, scratch, &frame->name, name,
                                name.len ? STR(" (") : STR("("), at.path, flm_str(end), STR(")"));
}

static uint64_t function_key(const place_names *places, const flame_tree *tree, flame_frame_id id)
{
    flame_frame frame = flm_frame(tree, id);
    return key_of(&frame, place_of(&frame, detail_of(places, &frame))) +
           (uint8_t)flm_frame_mark(tree, id);
}

flame_status flm_regroup_anonymous(const flame_tree *tree, flame_frame_id *functions)
{
    place_names places;
    id_map firsts = {0};
    flame_status status = flm_places_of_anonymous(tree, &places);
    for (flame_frame_id id = 0; status == FLAME_OK && id < tree->frame_count; id++) {
        if (!flm_is_anonymous(flm_frame_name(tree, id)))
            continue;
        uint64_t key = function_key(&places, tree, id);
        flame_frame_id first = flm_map_get(&firsts, key);
        if (first == FLAME_NONE || flm_frame_compare(tree, id, first) < 0)
            status = flm_map_put(places.ctx, &firsts, key, id);
    }
    for (flame_frame_id id = 0; status == FLAME_OK && firsts.count && id < tree->frame_count;
         id++) {
        if (flm_is_anonymous(flm_frame_name(tree, id)))
            functions[id] = flm_map_get(&firsts, function_key(&places, tree, id));
    }
    flm_map_free(places.ctx, &firsts);
    flm_places_free(&places);
    return status;
}
