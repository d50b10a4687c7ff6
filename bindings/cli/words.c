#include "words.h"

#include "console.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void *must_resize(void *array, size_t count, size_t item_size)
{
    void *resized = realloc(array, count * item_size);

    if (!resized) {
        fputs("flame: out of memory\n", stderr);
        _exit(EXIT_FAILED);
    }
    return resized;
}

void words_add(words *list, const char *word)
{
    list->items = must_resize(list->items, list->count + 2, sizeof *list->items);
    list->items[list->count++] = word;
    list->items[list->count] = NULL;
}

void words_add_pair(words *list, const char *key, const char *value)
{
    words_add(list, key);
    words_add(list, value);
}

bool words_have(const words *list, const char *word)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i], word) == 0)
            return true;
    return false;
}

const char *words_keep(words *list, const char *prefix, const char *text, size_t len)
{
    size_t size = strlen(prefix) + len + 1;
    char *joined = must_resize(NULL, size, 1);

    snprintf(joined, size, "%s%.*s", prefix, (int)len, text);
    list->owned = must_resize(list->owned, list->owned_count + 1, sizeof *list->owned);
    list->owned[list->owned_count++] = joined;
    return joined;
}

void words_free(words *list)
{
    for (size_t i = 0; i < list->owned_count; i++)
        free(list->owned[i]);
    free(list->owned);
    free(list->items);
    *list = (words){0};
}
