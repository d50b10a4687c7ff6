#include "tree/meta.h"

#include "tree/samples.h"

#include <stdio.h>

/* Every change copies all entries, which a file full of them must not make endless. */
enum { MAX_ENTRIES = 1024 };

typedef VECTOR(tree_meta) entry_list;

static char *copy_word(char **cursor, const char *word)
{
    size_t bytes = strlen(word) + 1;
    char *copy = memcpy(*cursor, word, bytes);
    *cursor += bytes;
    return copy;
}

/* The entries and their words share one block, so replacing them is all or nothing. */
static flame_status store(flame_tree *tree, const entry_list *entries)
{
    size_t bytes = entries->count * sizeof(tree_meta);
    for (size_t i = 0; i < entries->count; i++)
        bytes += strlen(entries->items[i].key) + strlen(entries->items[i].value) + 2;
    tree_meta *block = NULL;
    TRY(flm_heap_resize(&tree->heap, &block, bytes, 1));

    char *words = (char *)(block + entries->count);
    for (size_t i = 0; i < entries->count; i++) {
        block[i].key = copy_word(&words, entries->items[i].key);
        block[i].value = copy_word(&words, entries->items[i].value);
    }
    flm_meta_clear(tree);
    tree->meta = block;
    tree->meta_count = (uint32_t)entries->count;
    return FLAME_OK;
}

/* Sets, adds or with a NULL value removes one entry, keeping the list sorted. */
static flame_status put(const flame_context *ctx, entry_list *entries, tree_meta entry)
{
    size_t at = 0;
    while (at < entries->count && strcmp(entries->items[at].key, entry.key) < 0)
        at++;
    if (at < entries->count && strcmp(entries->items[at].key, entry.key) == 0)
        memmove(entries->items + at, entries->items + at + 1,
                (--entries->count - at) * sizeof entry);
    if (!entry.value)
        return FLAME_OK;
    if (entries->count == MAX_ENTRIES)
        return FLAME_ERR_LIMIT;
    TRY(VECTOR_RESERVE(ctx, entries, entries->count + 1));
    memmove(entries->items + at + 1, entries->items + at, (entries->count++ - at) * sizeof entry);
    entries->items[at] = entry;
    return FLAME_OK;
}

static const char *find(const flame_tree *tree, const char *key)
{
    for (uint32_t i = 0; i < tree->meta_count; i++) {
        if (strcmp(tree->meta[i].key, key) == 0)
            return tree->meta[i].value;
    }
    return NULL;
}

bool flm_meta_integer(const flame_tree *tree, const char *key, int64_t *value)
{
    decimal number = {0};
    bool is_integer =
        flm_decimal_parse(flm_str(find(tree, key)), &number) == FLAME_OK && !number.decimals;
    *value = number.value;
    return is_integer;
}

/* How long two profiles last together. False if that cannot be told. */
static bool join_durations(const flame_tree *const sides[2], int64_t *out)
{
    int64_t starts[2], durations[2], ends[2];
    bool has_start[2];
    for (size_t i = 0; i < 2; i++) {
        has_start[i] = flm_meta_integer(sides[i], START_KEY, &starts[i]);
        if ((!flm_meta_integer(sides[i], LENGTH_KEY, &durations[i]) &&
             find(sides[i], LENGTH_KEY)) ||
            __builtin_add_overflow(starts[i], durations[i], &ends[i]))
            return false;
    }
    if (has_start[0] && has_start[1])
        return !__builtin_sub_overflow(ends[ends[1] > ends[0]], starts[starts[1] < starts[0]], out);
    /* A duration without a start cannot be placed beside one that has. */
    bool is_unplaced = has_start[0] != has_start[1] && find(sides[has_start[0]], LENGTH_KEY);
    return !is_unplaced && !__builtin_add_overflow(durations[0], durations[1], out);
}

static const char *combine(const flame_tree *tree, const flame_tree *other, tree_meta theirs)
{
    const char *ours = find(tree, theirs.key);
    bool keeps_least =
        strcmp(theirs.key, START_KEY) == 0 || strcmp(theirs.key, FIRST_SAMPLE_KEY) == 0;
    bool keeps_greatest =
        strcmp(theirs.key, LAST_SAMPLE_KEY) == 0 || strcmp(theirs.key, TIME_STEP_KEY) == 0;
    int64_t a, b;
    if (!ours)
        return theirs.value;
    if ((keeps_least || keeps_greatest) && flm_meta_integer(tree, theirs.key, &a) &&
        flm_meta_integer(other, theirs.key, &b))
        return (a < b) == keeps_least ? ours : theirs.value;
    return strcmp(ours, theirs.value) == 0 ? ours : "";
}

/* The values that a merge works out. */
typedef struct joined_values {
    number_text duration, step;
} joined_values;

/* Whether a tree's budget has rounded times further than its metadata tells. */
static bool has_untold_step(const flame_tree *tree)
{
    int64_t told;
    return tree->samples && tree->samples->step > 1 &&
           !(flm_meta_integer(tree, TIME_STEP_KEY, &told) && told >= tree->samples->step);
}

static flame_status fold_in(const flame_tree *tree, const flame_tree *other, entry_list *entries,
                            joined_values *values)
{
    const flame_context *ctx = flm_tree_ctx(tree);
    for (uint32_t i = 0; i < other->meta_count; i++)
        TRY(put(ctx, entries,
                (tree_meta){other->meta[i].key, combine(tree, other, other->meta[i])}));
    if (has_untold_step(other) && flm_tree_wants(tree, FLAME_KEEP_TIME) &&
        other->samples->step > flm_tree_time_step(tree)) {
        values->step = flm_format_decimal(other->samples->step, 0);
        TRY(put(ctx, entries, (tree_meta){TIME_STEP_KEY, values->step.text}));
    }
    int64_t joined = 0;
    bool we_have = find(tree, LENGTH_KEY), they_have = find(other, LENGTH_KEY);
    if (!(we_have && (they_have || find(other, START_KEY))) &&
        !(they_have && find(tree, START_KEY)))
        return FLAME_OK;
    if (join_durations((const flame_tree *const[]){tree, other}, &joined))
        values->duration = flm_format_decimal(joined, 0);
    return put(ctx, entries, (tree_meta){LENGTH_KEY, values->duration.text});
}

/* Makes one change, or with `other` folds in all of its entries. */
static flame_status change(flame_tree *tree, tree_meta entry, const flame_tree *other)
{
    const flame_context *ctx = flm_tree_ctx(tree);
    entry_list entries = {0};
    joined_values values = {0};
    flame_status status = FLAME_OK;
    for (uint32_t i = 0; status == FLAME_OK && i < tree->meta_count; i++)
        status = VECTOR_PUSH(ctx, &entries, tree->meta[i]);
    if (status == FLAME_OK)
        status = other ? fold_in(tree, other, &entries, &values) : put(ctx, &entries, entry);
    if (status == FLAME_OK)
        status = store(tree, &entries);
    VECTOR_FREE(ctx, &entries);
    return status;
}

static flame_status unless_over_budget(const flame_tree *tree, flame_status status)
{
    return status == FLAME_ERR_LIMIT && tree->budget ? FLAME_OK : status;
}

flame_status flm_meta_merge(flame_tree *tree, const flame_tree *other)
{
    if (!other->meta_count && !has_untold_step(other))
        return FLAME_OK;
    return unless_over_budget(tree, change(tree, (tree_meta){0}, other));
}

flame_status flm_meta_note(flame_tree *tree, const char *key, const char *value)
{
    if (!value && !find(tree, key))
        return FLAME_OK;
    return unless_over_budget(tree, change(tree, (tree_meta){key, value}, NULL));
}

bool flm_meta_to_store(meta_walk *walk)
{
    const flame_tree *tree = walk->tree;
    const tree_meta *next = walk->index < tree->meta_count ? &tree->meta[walk->index] : NULL;
    int order = next ? strcmp(next->key, TIME_STEP_KEY) : 1;
    if (order >= 0 && !walk->step.len && has_untold_step(tree)) {
        walk->step = flm_format_decimal(tree->samples->step, 0);
        walk->entry = (tree_meta){TIME_STEP_KEY, walk->step.text};
        walk->index += order == 0;
        return true;
    }
    if (next) {
        walk->entry = *next;
        walk->index++;
    }
    return next != NULL;
}

flame_status flame_tree_set_meta(flame_tree *tree, const char *key, const char *value)
{
    return tree && key ? change(tree, (tree_meta){key, value}, NULL) : FLAME_ERR_ARGUMENT;
}

void flm_tree_note_format(flame_tree *tree, const char *format)
{
    if (!format[0])
        return;
    bool differs = tree->format[0] && strncmp(tree->format, format, sizeof tree->format - 1) != 0;
    snprintf(tree->format, sizeof tree->format, "%s", differs ? "mixed" : format);
}

void flm_meta_clear(flame_tree *tree)
{
    flm_heap_free(&tree->heap, tree->meta);
    tree->meta = NULL;
    tree->meta_count = 0;
}

const char *flm_tree_get_meta(const flame_tree *tree, const char *key)
{
    const char *value = find(tree, key);
    return value && value[0] ? value : NULL;
}

const char *flame_tree_get_meta(const flame_tree *tree, const char *key)
{
    return tree && key ? flm_tree_get_meta(tree, key) : NULL;
}
