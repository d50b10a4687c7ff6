/*
 * Who owns each stack. A copy that costs time in memmove is the fault of the function that copies,
 * so library frames are passed over. A stack that has nothing else belongs to its leaf. Names that
 * differ only in what a compiler adds to them are one function.
 */
#include "check/trial.h"
#include "names/functions.h"
#include "primitives/hash.h"
#include "primitives/words.h"
#include "view/places.h"

#include <math.h>

enum { LONGEST_WALK = 512 };

/* Without parameters, a return type, a symbol's version and endings such as ".isra.0". */
static flame_str plain_name(flame_str name)
{
    static const char *const endings[] = {
        ".isra.", ".constprop.", ".part.",  ".cold", ".lto_priv.", ".llvm.",
        "@GLIBC", "@@",          "@CXXABI", "@plt",  " [clone ",
    };
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        name.len = flm_min_size(name.len, flm_str_find(name, endings[i]));
    flm_take_prefix(&name, "non-");
    flm_take_prefix(&name, "virtual thunk to ");
    flm_take_suffix(&name, " const");
    size_t open = flm_str_ends(name, ")") ? flm_group_start(name, "()") : NOT_FOUND;
    if (open != NOT_FOUND && flm_opens_arguments(flm_str_prefix(name, open), '('))
        name.len = open;
    flame_str last = flm_peek_last(name);
    bool has_type = flm_str_contains(last, "::") && !flm_str_contains(name, "operator") &&
                    !flm_str_contains(name, "(") && !flm_str_contains(name, "<");
    if (has_type)
        return last;
    /* Code without symbols is named after its program, which may have another name now. */
    return flm_str_starts(name, "[") && !flm_str_contains(name, ".") ? STR("[unknown]") : name;
}

static double size_of(const flame_function *function)
{
    return fabs((double)function->total) + fabs((double)function->base_total);
}

/* Sets the entry's role, and gives the key that it shares with other spellings of its function. */
static flame_status classify(flame_table *table, uint32_t index, byte_buffer *scratch,
                             uint64_t *key)
{
    table_entry *entry = &table->entries[index];
    flame_frame frame = flm_frame(table->tree, entry->function.frame);
    TRY(flm_shorten_name(table->ctx, flm_cut_if_long(frame.name), scratch));
    flame_str name = plain_name(flm_buffer_str(scratch));
    entry->role = flm_role_of(&frame, name);
    *key = flm_is_anonymous(frame.name) ? index : flm_hash(name.data, name.len, 0);
    return FLAME_OK;
}

/* The heaviest spelling stands for all. */
static flame_status join_spellings(flame_table *table, uint64_t *keys)
{
    byte_buffer scratch = {0};
    id_map heaviest = {0};
    flame_status status = FLAME_OK;
    for (uint32_t i = 0; status == FLAME_OK && i < table->count; i++) {
        status = classify(table, i, &scratch, &keys[i]);
        uint32_t best = flm_map_get(&heaviest, keys[i]);
        if (status == FLAME_OK &&
            (best == FLAME_NONE ||
             size_of(&table->entries[i].function) > size_of(&table->entries[best].function)))
            status = flm_map_put(table->ctx, &heaviest, keys[i], i);
    }
    for (uint32_t i = 0; status == FLAME_OK && i < table->count; i++)
        table->entries[i].judged_as =
            table->entries[flm_map_get(&heaviest, keys[i])].function.frame;
    flm_map_free(table->ctx, &heaviest);
    VECTOR_FREE(table->ctx, &scratch);
    return status;
}

/* Folded text does not say which frames are processes, but one that starts nearly all stacks is. */
static void find_process_roots(flame_table *table)
{
    const flame_tree *tree = table->tree;
    for (flame_node_id node = 1; node < tree->node_count; node++) {
        flame_frame_id frame = tree->nodes[node].frame;
        if (tree->nodes[node].parent != FLAME_ROOT || !flm_table_find(table, frame))
            continue;
        table_entry *entry = &table->entries[table->function_of[frame]];
        double share = fmax((double)entry->function.total / (double)table->whole.total,
                            (double)entry->function.base_total / (double)table->whole.base_total);
        if (share > 0.9 && !flm_str_is(flm_frame_name(tree, frame), "main"))
            entry->role = ROLE_LIBRARY;
    }
}

static trial_node step_down(const trial *test, flame_node_id node)
{
    const flame_table *table = test->table;
    flame_frame_id frame = table->tree->nodes[node].frame;
    trial_node next = test->nodes[table->tree->nodes[node].parent];
    if (!flm_table_find(table, frame) || next.is_in_kernel)
        return next;
    const table_entry *entry = &table->entries[table->function_of[frame]];
    uint32_t function = table->function_of[entry->judged_as];
    next.is_in_kernel = entry->role == ROLE_GATE && next.leaf != FLAME_NONE;
    if (next.is_in_kernel)
        return next;
    bool is_recursion = next.user != FLAME_ROOT && next.owner == function;
    if (entry->role == ROLE_USER && !is_recursion)
        next.user = node;
    if (entry->role == ROLE_USER || next.user == FLAME_ROOT)
        next.owner = function;
    next.leaf = function;
    return next;
}

flame_status flm_find_owners(trial *test)
{
    flame_table *table = test->table;
    uint64_t *keys = flm_alloc_zeroed(table->ctx, table->count, sizeof *keys);
    flame_status status = keys ? join_spellings(table, keys) : FLAME_ERR_MEMORY;
    flm_free(table->ctx, keys, table->count, sizeof *keys);
    TRY(status);
    find_process_roots(table);
    test->nodes[FLAME_ROOT] = (trial_node){.owner = FLAME_NONE, .leaf = FLAME_NONE};
    for (flame_node_id node = 1; node < table->tree->node_count; node++)
        test->nodes[node] = step_down(test, node);
    return FLAME_OK;
}

user_walk flm_walk_from(trial *test, flame_node_id node)
{
    test->visits++;
    return (user_walk){.node = test->nodes[node].user};
}

bool flm_walk_on(trial *test, user_walk *walk)
{
    while (walk->node != FLAME_ROOT && walk->steps++ < LONGEST_WALK) {
        walk->function = test->nodes[walk->node].owner;
        walk->node = test->nodes[test->table->tree->nodes[walk->node].parent].user;
        if (test->functions[walk->function].visit != test->visits) {
            test->functions[walk->function].visit = test->visits;
            return true;
        }
    }
    return false;
}

void flm_mark_significant_rows(const flame_table *table, const flame_view *view, uint8_t *marks)
{
    enum { COUNTS = 1, CALLEES_COUNT = 2, IN_KERNEL = 4 };
    marks[0] = 0;
    for (size_t index = 1; index < view->count; index++) {
        flame_row row = flm_view_row(view, index);
        const flame_function *function = flm_table_judged(table, row.frame);
        uint8_t mark = marks[row.parent];
        if (function && !(mark & (IN_KERNEL | CALLEES_COUNT))) {
            function_role role = table->entries[table->function_of[row.frame]].role;
            if (flm_is_significant(function->verdict))
                mark =
                    function->flags & FLAME_FUNCTION_WITH_CALLEES ? COUNTS | CALLEES_COUNT : COUNTS;
            else if (role != ROLE_LIBRARY)
                mark = role == ROLE_GATE ? mark | IN_KERNEL : 0;
        }
        marks[index] = mark;
    }
    for (size_t index = 0; index < view->count; index++)
        marks[index] &= COUNTS;
}
