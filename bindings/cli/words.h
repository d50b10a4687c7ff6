/* Growing lists of borrowed strings: arguments, and options for the library. */
#ifndef CLI_WORDS_H
#define CLI_WORDS_H

#include <stdbool.h>
#include <stddef.h>

/* All zero is empty. `items` ends in a NULL, or is NULL, so it serves as a flame_opts. */
typedef struct words {
    const char **items;
    size_t count;
    char **owned; /* the strings that words_keep() made */
    size_t owned_count;
} words;

void words_add(words *list, const char *word);
void words_add_pair(words *list, const char *key, const char *value);
bool words_have(const words *list, const char *word);

/* Joins `prefix` and `len` bytes of `text` into a string that lives as long as the list. */
const char *words_keep(words *list, const char *prefix, const char *text, size_t len);

void words_free(words *list);

/* Resizes an array, or ends the command. Only for what grows with the command line. */
void *must_resize(void *array, size_t count, size_t item_size);

#endif
