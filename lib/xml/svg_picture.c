#include "svg_picture.h"

#include <math.h>

typedef struct box {
    svg_box bounds;
    int64_t count;
    uint32_t decimals;
    flame_frame_id frame; /* FLAME_NONE for one named as graphs name their roots */
    bool is_all_samples;  /* of the two such names */
    uint32_t level;       /* the row, from the top of the picture */

    int64_t unclaimed; /* the part of the count that no callee has taken */
    struct box *caller, *first_callee, *next_callee;
    flame_node_id node; /* FLAME_NONE until it has a place in the tree */
} box;

/* The boxes of one level, from left to right. */
typedef struct row {
    box **boxes;
    size_t count;
} row;

typedef struct rebuild {
    const xml_document *doc;
    double noise;    /* edges that are no further apart are the same */
    double rounding; /* how far a box may stick out past its caller */
    bool time_ordered;
    size_t strays, clamped;
} rebuild;

static flame_status intern_name(const xml_document *doc, flame_str name, flame_frame_id *out)
{
    return flame_tree_intern(doc->tree, &(flame_frame){.size = sizeof(flame_frame), .name = name},
                             out);
}

flame_status flm_svg_picture_add(svg_picture *picture, svg_box bounds, bool exact,
                                 const svg_tooltip *tooltip)
{
    const xml_document *doc = picture->doc;
    if (picture->boxes.count == 0) {
        TRY(flm_xml_append(doc, &picture->unit, tooltip->unit.data, tooltip->unit.len, 1));
        TRY(flm_xml_append(doc, &picture->unit, "", 1, 1));
    }
    box added = {
        .bounds = bounds,
        .count = tooltip->count,
        .decimals = tooltip->decimals,
        .frame = FLAME_NONE,
        .is_all_samples = flm_str_is(tooltip->name, "all samples"),
        .node = FLAME_NONE,
    };
    if (!added.is_all_samples && !flm_str_is(tooltip->name, "all"))
        TRY(intern_name(doc, tooltip->name, &added.frame));
    picture->decimals = added.decimals > picture->decimals ? added.decimals : picture->decimals;
    picture->exact_boxes += exact;
    picture->shows_changes |= tooltip->shows_change;
    return flm_xml_append(doc, &picture->boxes, &added, 1, sizeof added);
}

void flm_svg_picture_free(svg_picture *picture)
{
    flm_xml_release(picture->doc, &picture->boxes);
    flm_xml_release(picture->doc, &picture->unit);
}

/* ---- Rows ---- */

typedef bool (*precedes_fn)(const box *a, const box *b);

static bool is_higher(const box *a, const box *b)
{
    return a->bounds.top < b->bounds.top;
}

static bool is_further_left(const box *a, const box *b)
{
    if (a->level != b->level)
        return a->level < b->level;
    if (a->bounds.left != b->bounds.left)
        return a->bounds.left < b->bounds.left;
    return a->bounds.right < b->bounds.right;
}

/* A stable merge sort. `spare` has room for as many. */
static void sort_boxes(box **boxes, box **spare, size_t count, precedes_fn precedes)
{
    for (size_t run = 1; run < count; run *= 2) {
        for (size_t start = 0; start + run < count; start += 2 * run) {
            size_t end = count - start < 2 * run ? count : start + 2 * run;
            size_t right = start + run;
            memcpy(spare, boxes + start, run * sizeof *spare);
            for (size_t left = 0, to = start; left < run; to++) {
                bool takes_right = right < end && precedes(boxes[right], spare[left]);
                boxes[to] = takes_right ? boxes[right++] : spare[left++];
            }
        }
    }
}

static flame_status split_rows(const xml_document *doc, box **boxes, size_t count, xml_array *rows)
{
    sort_boxes(boxes, boxes + count, count, is_higher);
    for (size_t first = 0, end = 0; first < count; first = end) {
        double middle = (boxes[first]->bounds.top + boxes[first]->bounds.bottom) / 2;
        do
            boxes[end++]->level = (uint32_t)rows->count;
        while (end < count && boxes[end]->bounds.top <= middle);
        TRY(flm_xml_append(doc, rows, &(row){boxes + first, end - first}, 1, sizeof(row)));
    }
    sort_boxes(boxes, boxes + count, count, is_further_left);
    return FLAME_OK;
}

/* The base row is the heavier, except by rounding, so a root's name counts for much. */
static double likeness_to_base(row boxes)
{
    double sum = 0;
    for (size_t i = 0; i < boxes.count; i++)
        sum += (double)boxes.boxes[i]->count * (boxes.boxes[i]->frame == FLAME_NONE ? 2 : 1);
    return sum;
}

/* ---- Finding each box's caller ---- */

/* Boxes too narrow to have a width can pile up on one spot. This keeps the search linear. */
enum { MAX_CANDIDATES = 256 };

static double overhang(const rebuild *r, const box *caller, const box *callee)
{
    double sum = fmax(0, caller->bounds.left - callee->bounds.left) +
                 fmax(0, callee->bounds.right - caller->bounds.right);
    return sum <= r->noise ? 0 : sum;
}

/* How well a caller suits a box. Each field outranks the next. */
typedef struct fit {
    bool lacks_room;
    double overhang;
    int64_t spare; /* of the caller's count; the tightest fit leaves room for heavier boxes */
} fit;

static bool is_better(fit a, fit b)
{
    if (a.lacks_room != b.lacks_room)
        return b.lacks_room;
    if (a.overhang != b.overhang)
        return a.overhang < b.overhang;
    return a.lacks_room ? a.spare > b.spare : a.spare < b.spare;
}

/* The box that holds `callee` best, and the leftmost of equals. */
static box *choose_caller(const rebuild *r, row candidates, const box *callee)
{
    double middle = (callee->bounds.left + callee->bounds.right) / 2;
    box *best = NULL;
    fit best_fit = {0};
    for (size_t i = 0; i < candidates.count && i < MAX_CANDIDATES; i++) {
        box *caller = candidates.boxes[i];
        if (caller->bounds.left > middle + r->rounding || (best && !is_better((fit){0}, best_fit)))
            break;
        int64_t spare = caller->unclaimed - callee->count;
        fit its_fit = {spare < 0, overhang(r, caller, callee), spare};
        bool is_beneath = caller->bounds.left <= middle && middle <= caller->bounds.right;
        if (caller->node != FLAME_NONE && (its_fit.overhang <= r->rounding || is_beneath) &&
            (!best || is_better(its_fit, best_fit))) {
            best = caller;
            best_fit = its_fit;
        }
    }
    return best;
}

/* Whether no box from `callee` rightwards is likely to stand on the first of the `callers`. */
static bool is_passed(const rebuild *r, row callers, const box *callee)
{
    const box *first = callers.boxes[0];
    if (first->bounds.right + r->rounding < callee->bounds.left)
        return true;
    /* In a crowd, move on from those that are used up or no longer in reach. */
    return callers.count > MAX_CANDIDATES &&
           callers.boxes[MAX_CANDIDATES / 2]->bounds.left <= callee->bounds.left + r->noise &&
           (first->unclaimed < callee->count ||
            first->bounds.right + r->noise < callee->bounds.left);
}

/* Places either the boxes that have a width, or those that have none and so may fit several. */
static void find_callers(rebuild *r, row callers, row callees, bool wide)
{
    for (size_t i = 0; i < callees.count; i++) {
        box *callee = callees.boxes[i];
        if ((callee->bounds.right - callee->bounds.left > r->noise) != wide)
            continue;
        while (callers.count && is_passed(r, callers, callee))
            callers = (row){callers.boxes + 1, callers.count - 1};
        callee->caller = choose_caller(r, callers, callee);
        if (!callee->caller) {
            r->strays++;
            continue;
        }
        if (callee->count > callee->caller->unclaimed) {
            callee->count = callee->unclaimed = callee->caller->unclaimed;
            r->clamped++;
        }
        callee->caller->unclaimed -= callee->count;
    }
}

/* ---- Filling the tree ---- */

static flame_status add_call(const rebuild *r, flame_node_id parent, box *call)
{
    flame_str name = {"all samples", strlen(call->is_all_samples ? "all samples" : "all")};
    flame_frame_id frame = call->frame;
    if (frame == FLAME_NONE)
        TRY(intern_name(r->doc, name, &frame));
    return flame_tree_descend(r->doc->tree, parent, frame, &call->node);
}

/* The self weight that a gap of this width stands for. */
static int64_t gap_weight(const box *caller, double width)
{
    double weight = (double)caller->count * width / (caller->bounds.right - caller->bounds.left);
    if (!(weight > 0))
        return 0;
    return weight + 0.5 < (double)caller->unclaimed ? (int64_t)(weight + 0.5) : caller->unclaimed;
}

static flame_status add_callees_and_self(const rebuild *r, box *caller)
{
    double edge = caller->bounds.left;
    for (box *callee = caller->first_callee; callee; callee = callee->next_callee) {
        int64_t gap = r->time_ordered ? gap_weight(caller, callee->bounds.left - edge) : 0;
        caller->unclaimed -= gap;
        edge = callee->bounds.right;
        TRY(flame_tree_add(r->doc->tree, caller->node, &gap, 1));
        TRY(add_call(r, caller->node, callee));
    }
    return flame_tree_add(r->doc->tree, caller->node, &caller->unclaimed, 1);
}

static flame_status add_row(rebuild *r, row callers, row callees)
{
    find_callers(r, callers, callees, true);
    find_callers(r, callers, callees, false);
    for (size_t i = callees.count; i-- > 0;) {
        box *callee = callees.boxes[i];
        if (callee->caller) {
            callee->next_callee = callee->caller->first_callee;
            callee->caller->first_callee = callee;
        }
    }
    for (size_t i = 0; i < callers.count; i++) {
        if (callers.boxes[i]->node != FLAME_NONE)
            TRY(add_callees_and_self(r, callers.boxes[i]));
    }
    return FLAME_OK;
}

static void set_tolerances(rebuild *r, const svg_picture *picture, row base)
{
    const box *boxes = picture->boxes.items;
    bool whole_pixels = true;
    for (size_t i = 0; i < picture->boxes.count && whole_pixels; i++)
        whole_pixels = boxes[i].bounds.left == floor(boxes[i].bounds.left) &&
                       boxes[i].bounds.right == floor(boxes[i].bounds.right);

    /* Percentages come with four decimals, and pixels with one or none. */
    double width = base.boxes[base.count - 1]->bounds.right - base.boxes[0]->bounds.left;
    r->noise = fmin(width * 3e-6, 0.04);
    r->rounding = r->noise;
    if (picture->exact_boxes < picture->boxes.count)
        r->rounding += whole_pixels ? 1 : 0.1;
}

static flame_status add_rows(rebuild *r, const svg_picture *picture, row *rows, size_t count)
{
    TRY(flm_xml_check_depth(r->doc, count - 1, "frames in a stack"));
    bool is_icicle = likeness_to_base(rows[0]) > likeness_to_base(rows[count - 1]);
    for (size_t i = 0; i < count / 2 && !is_icicle; i++) {
        row upper = rows[i];
        rows[i] = rows[count - 1 - i];
        rows[count - 1 - i] = upper;
    }
    set_tolerances(r, picture, rows[0]);
    for (size_t i = 0; i < rows[0].count; i++) {
        box *base = rows[0].boxes[i];
        base->node = FLAME_ROOT;
        if (base->frame != FLAME_NONE)
            TRY(add_call(r, FLAME_ROOT, base));
    }
    for (size_t i = 0; i < count; i++)
        TRY(add_row(r, rows[i], i + 1 < count ? rows[i + 1] : (row){0}));
    return FLAME_OK;
}

/* Gives all counts the same decimals, and lists the boxes twice over: a sort needs the room. */
static flame_status prepare(const svg_picture *picture, xml_array *order, bool *has_least)
{
    box *boxes = picture->boxes.items;
    for (size_t i = 0; i < picture->boxes.count; i++) {
        for (; boxes[i].decimals < picture->decimals; boxes[i].decimals++) {
            if (__builtin_mul_overflow(boxes[i].count, 10, &boxes[i].count))
                return flm_failf(picture->doc->in, FLAME_ERR_OVERFLOW,
                                 "counts with %u decimals do not fit in 64 bits",
                                 (unsigned)picture->decimals);
        }
        boxes[i].unclaimed = boxes[i].count;
        *has_least |= boxes[i].count == 1;
    }
    for (size_t i = 0; i < 2 * picture->boxes.count; i++) {
        box *entry = &boxes[i % picture->boxes.count];
        TRY(flm_xml_append(picture->doc, order, &entry, 1, sizeof entry));
    }
    flame_metric metric = flm_svg_metric(picture->unit.items);
    metric.decimals = picture->decimals;
    return flame_tree_add_metric(picture->doc->tree, &metric, NULL);
}

static flame_status report(const rebuild *r, const svg_picture *picture, bool has_least)
{
    /* If even the least count was wide enough to draw, then every frame was. */
    if (!has_least)
        TRY(flm_warnf(r->doc->in, SVG_OMITTED_WARNING));
    if (r->strays)
        TRY(flm_warnf(r->doc->in, SVG_STRAYS_WARNING, r->strays));
    if (r->clamped)
        TRY(flm_warnf(r->doc->in, "counts that passed their callers' were cut to fit: %zu",
                      r->clamped));
    if (picture->shows_changes)
        TRY(flm_warnf(r->doc->in, "this differential graph has no exact counts for its before "
                                  "side, so only the after side was read"));
    return FLAME_OK;
}

flame_status flm_svg_picture_rebuild(svg_picture *picture)
{
    const xml_document *doc = picture->doc;
    rebuild r = {.doc = doc, .time_ordered = flame_tree_stat(doc->tree, FLAME_STAT_TIME_ORDERED)};
    xml_array order = {0};
    xml_array rows = {0};
    bool has_least = false;
    flame_status status = prepare(picture, &order, &has_least);
    if (status == FLAME_OK && order.items)
        status = split_rows(doc, order.items, picture->boxes.count, &rows);
    if (status == FLAME_OK && rows.items)
        status = add_rows(&r, picture, rows.items, rows.count);
    flm_xml_release(doc, &order);
    flm_xml_release(doc, &rows);
    return status == FLAME_OK ? report(&r, picture, has_least) : status;
}
