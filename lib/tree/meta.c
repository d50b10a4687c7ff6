#include "tree/meta.h"

#include "base/decimal.h"

#include <stdio.h>

/* Every change copies all facts, which a file full of them must not make endless. */
enum { MAX_FACTS = 1024 };

typedef VECTOR(tree_meta) fact_list;

static char *copy_word(char **cursor, const char *word)
{
    size_t bytes = strlen(word) + 1;
    char *copy = memcpy(*cursor, word, bytes);
    *cursor += bytes;
    return copy;
}

/* The facts and their words share one block, so replacing them is all or nothing. */
static flame_status store(flame_tree *tree, const fact_list *facts)
{
    size_t bytes = facts->count * sizeof(tree_meta);
    for (size_t i = 0; i < facts->count; i++)
        bytes += strlen(facts->items[i].key) + strlen(facts->items[i].value) + 2;
    tree_meta *block = NULL;
    TRY(flm_heap_resize(&tree->heap, &block, bytes, 1));

    char *words = (char *)(block + facts->count);
    for (size_t i = 0; i < facts->count; i++) {
        block[i].key = copy_word(&words, facts->items[i].key);
        block[i].value = copy_word(&words, facts->items[i].value);
    }
    flm_meta_clear(tree);
    tree->meta = block;
    tree->meta_count = (uint32_t)facts->count;
    return FLAME_OK;
}

/* Sets, adds or with a NULL value removes one fact, keeping the list sorted. */
static flame_status put(const flame_context *ctx, fact_list *facts, tree_meta fact)
{
    size_t at = 0;
    while (at < facts->count && strcmp(facts->items[at].key, fact.key) < 0)
        at++;
    if (at < facts->count && strcmp(facts->items[at].key, fact.key) == 0)
        memmove(facts->items + at, facts->items + at + 1, (--facts->count - at) * sizeof fact);
    if (!fact.value)
        return FLAME_OK;
    if (facts->count == MAX_FACTS)
        return FLAME_ERR_LIMIT;
    TRY(VECTOR_RESERVE(ctx, facts, facts->count + 1));
    memmove(facts->items + at + 1, facts->items + at, (facts->count++ - at) * sizeof fact);
    facts->items[at] = fact;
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

static const char *combine(tree_meta fact, const char *ours, number_text *sum)
{
    if (!ours)
        return fact.value;
    int64_t a;
    int64_t b;
    if (parse_integer(ours, &a) && parse_integer(fact.value, &b)) {
        if (strcmp(fact.key, "start-ns") == 0)
            return a < b ? ours : fact.value;
        if (strcmp(fact.key, "duration-ns") == 0) {
            if (__builtin_add_overflow(a, b, &a))
                return "";
            *sum = flm_format_decimal(a, 0);
            return sum->text;
        }
    }
    return strcmp(ours, fact.value) == 0 ? ours : "";
}

static flame_status change(flame_tree *tree, const tree_meta *changes, size_t count, bool combining)
{
    const flame_context *ctx = flm_tree_ctx(tree);
    fact_list facts = {0};
    number_text sum;
    flame_status status = FLAME_OK;
    for (uint32_t i = 0; status == FLAME_OK && i < tree->meta_count; i++)
        status = VECTOR_PUSH(ctx, &facts, tree->meta[i]);
    for (size_t i = 0; status == FLAME_OK && i < count; i++) {
        tree_meta fact = changes[i];
        if (combining)
            fact.value = combine(fact, find(tree, fact.key), &sum);
        status = put(ctx, &facts, fact);
    }
    if (status == FLAME_OK)
        status = store(tree, &facts);
    VECTOR_FREE(ctx, &facts);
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
