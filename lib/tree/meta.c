#include "tree/meta.h"

#include "base/decimal.h"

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

static bool parse_integer(const char *text, int64_t *value)
{
    decimal number = {0};
    bool is_integer = flm_decimal_parse(flm_str(text), &number) == FLAME_OK && !number.decimals;
    *value = number.value;
    return is_integer;
}

static const char *combine(tree_meta entry, const char *ours, number_text *sum)
{
    if (!ours)
        return entry.value;
    int64_t a;
    int64_t b;
    if (parse_integer(ours, &a) && parse_integer(entry.value, &b)) {
        if (strcmp(entry.key, "start-ns") == 0)
            return a < b ? ours : entry.value;
        if (strcmp(entry.key, "duration-ns") == 0) {
            if (__builtin_add_overflow(a, b, &a))
                return "";
            *sum = flm_format_decimal(a, 0);
            return sum->text;
        }
    }
    return strcmp(ours, entry.value) == 0 ? ours : "";
}

static flame_status change(flame_tree *tree, const tree_meta *changes, size_t count, bool combining)
{
    const flame_context *ctx = flm_tree_ctx(tree);
    entry_list entries = {0};
    number_text sum;
    flame_status status = FLAME_OK;
    for (uint32_t i = 0; status == FLAME_OK && i < tree->meta_count; i++)
        status = VECTOR_PUSH(ctx, &entries, tree->meta[i]);
    for (size_t i = 0; status == FLAME_OK && i < count; i++) {
        tree_meta entry = changes[i];
        if (combining)
            entry.value = combine(entry, find(tree, entry.key), &sum);
        status = put(ctx, &entries, entry);
    }
    if (status == FLAME_OK)
        status = store(tree, &entries);
    VECTOR_FREE(ctx, &entries);
    return status;
}

flame_status flm_meta_merge(flame_tree *tree, const flame_tree *other)
{
    if (other->meta_count == 0)
        return FLAME_OK;
    flame_status status = change(tree, other->meta, other->meta_count, true);
    return status == FLAME_ERR_LIMIT && tree->budget ? FLAME_OK : status;
}

flame_status flame_tree_set_meta(flame_tree *tree, const char *key, const char *value)
{
    return tree && key ? change(tree, &(tree_meta){key, value}, 1, false) : FLAME_ERR_ARGUMENT;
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
