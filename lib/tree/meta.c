#include "tree/meta.h"

#include "tree/samples.h"

#include <stdio.h>

/* Every change copies all entries, which a file full of them must not make endless. */
enum { MAX_ENTRIES = 1024 };

#define START_KEY "start-ns"
#define DURATION_KEY "duration-ns"
#define FIRST_SAMPLE_KEY "samples-from-ns"
#define LAST_SAMPLE_KEY "samples-to-ns"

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

/* False if the key is absent, or its value no integer. */
static bool find_integer(const flame_tree *tree, const char *key, int64_t *value)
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
        has_start[i] = find_integer(sides[i], START_KEY, &starts[i]);
        if ((!find_integer(sides[i], DURATION_KEY, &durations[i]) &&
             find(sides[i], DURATION_KEY)) ||
            __builtin_add_overflow(starts[i], durations[i], &ends[i]))
            return false;
    }
    if (has_start[0] && has_start[1])
        return !__builtin_sub_overflow(ends[ends[1] > ends[0]], starts[starts[1] < starts[0]], out);
    /* A duration without a start cannot be placed beside one that has. */
    bool is_unplaced = has_start[0] != has_start[1] && find(sides[has_start[0]], DURATION_KEY);
    return !is_unplaced && !__builtin_add_overflow(durations[0], durations[1], out);
}

static const char *combine(const flame_tree *tree, const flame_tree *other, tree_meta theirs)
{
    const char *ours = find(tree, theirs.key);
    bool keeps_least =
        strcmp(theirs.key, START_KEY) == 0 || strcmp(theirs.key, FIRST_SAMPLE_KEY) == 0;
    int64_t a, b;
    if (!ours)
        return theirs.value;
    if ((keeps_least || strcmp(theirs.key, LAST_SAMPLE_KEY) == 0) &&
        find_integer(tree, theirs.key, &a) && find_integer(other, theirs.key, &b))
        return (a < b) == keeps_least ? ours : theirs.value;
    return strcmp(ours, theirs.value) == 0 ? ours : "";
}

static flame_status fold_in(const flame_tree *tree, const flame_tree *other, entry_list *entries,
                            number_text *duration)
{
    const flame_context *ctx = flm_tree_ctx(tree);
    for (uint32_t i = 0; i < other->meta_count; i++)
        TRY(put(ctx, entries,
                (tree_meta){other->meta[i].key, combine(tree, other, other->meta[i])}));
    int64_t joined = 0;
    bool we_have = find(tree, DURATION_KEY), they_have = find(other, DURATION_KEY);
    if (!(we_have && (they_have || find(other, START_KEY))) &&
        !(they_have && find(tree, START_KEY)))
        return FLAME_OK;
    if (join_durations((const flame_tree *const[]){tree, other}, &joined))
        *duration = flm_format_decimal(joined, 0);
    return put(ctx, entries, (tree_meta){DURATION_KEY, duration->text});
}

/* Makes one change, or with `other` folds in all of its entries. */
static flame_status change(flame_tree *tree, tree_meta entry, const flame_tree *other)
{
    const flame_context *ctx = flm_tree_ctx(tree);
    entry_list entries = {0};
    number_text duration = {0};
    flame_status status = FLAME_OK;
    for (uint32_t i = 0; status == FLAME_OK && i < tree->meta_count; i++)
        status = VECTOR_PUSH(ctx, &entries, tree->meta[i]);
    if (status == FLAME_OK)
        status = other ? fold_in(tree, other, &entries, &duration) : put(ctx, &entries, entry);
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
    return other->meta_count ? unless_over_budget(tree, change(tree, (tree_meta){0}, other))
                             : FLAME_OK;
}

flame_status flame_tree_set_meta(flame_tree *tree, const char *key, const char *value)
{
    return tree && key ? change(tree, (tree_meta){key, value}, NULL) : FLAME_ERR_ARGUMENT;
}

time_range flm_tree_time_range(const flame_tree *tree)
{
    time_range held;
    if (!find_integer(tree, FIRST_SAMPLE_KEY, &held.start) ||
        !find_integer(tree, LAST_SAMPLE_KEY, &held.end))
        held = NO_TIMES;
    return flm_range_around(held, tree->samples ? tree->samples->range : NO_TIMES);
}

flame_status flm_tree_reset_time_range(flame_tree *tree)
{
    if (!find(tree, FIRST_SAMPLE_KEY))
        return FLAME_OK;
    TRY(flame_tree_set_meta(tree, FIRST_SAMPLE_KEY, NULL));
    return flame_tree_set_meta(tree, LAST_SAMPLE_KEY, NULL);
}

flame_status flm_tree_hold_time_range(flame_tree *tree, time_range range)
{
    time_range own = flm_tree_time_range(tree);
    range = flm_range_around(range, own);
    if (!flm_tree_wants(tree, FLAME_KEEP_TIME) ||
        (range.start == own.start && range.end == own.end))
        return FLAME_OK;
    TRY(unless_over_budget(tree, flame_tree_set_meta(tree, FIRST_SAMPLE_KEY,
                                                     flm_format_decimal(range.start, 0).text)));
    return unless_over_budget(
        tree, flame_tree_set_meta(tree, LAST_SAMPLE_KEY, flm_format_decimal(range.end, 0).text));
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
