/*
 * A script's arguments, read as Perl's Getopt::Long reads them: a flag starts with "--", "-" or
 * "+", in either case, and may be cut short as long as it fits only one.
 */
#include "scripts.h"

#include "flags.h"
#include "help.h"

#include <string.h>
#include <strings.h>

typedef struct translator {
    const flame_context *ctx;
    const script *script;
    const char *const *next;
    console *con;
    words *out;
    bool *wants_help;
} translator;

static const script_flag help_flag_entry = {.name = "help"};

/* The script's own flags, and then --help; NULL past the end. */
static const script_flag *script_flag_at(const script *self, size_t index)
{
    size_t count = 0;

    while (self->flags && self->flags[count].name)
        count++;
    return index < count ? &self->flags[index] : index == count ? &help_flag_entry : NULL;
}

/* The flag of flame that an entry stands for, if it is simply one. */
static bool find_meaning(const flame_context *ctx, const script_flag *entry, flag *out)
{
    if (!entry->becomes)
        return find_flag(ctx, entry->name, out);
    return *entry->becomes && find_flag(ctx, entry->becomes + strlen("--"), out);
}

/* Whether `word` starts `name`. A negation may also be written without its hyphen. */
static bool abbreviates(const char *word, const char *name, bool *is_whole)
{
    if (strncmp(name, "no-", 3) == 0 && strncasecmp(word, "no", 2) == 0 && word[2] != '-') {
        word += 2;
        name += 3;
    }
    *is_whole = strcasecmp(word, name) == 0;
    return strncasecmp(word, name, strlen(word)) == 0;
}

/* NULL, after saying why, unless `word` fits just one flag. */
static const script_flag *look_up(translator *t, const char *word)
{
    const script_flag *entry;
    const script_flag *found = NULL;
    const script_flag *rival = NULL;
    bool is_whole;

    for (size_t i = 0; *word && (entry = script_flag_at(t->script, i)); i++) {
        if (!abbreviates(word, entry->name, &is_whole))
            continue;
        if (is_whole)
            return entry;
        rival = found;
        found = entry;
    }
    if (rival)
        console_fail(t->con, EXIT_USAGE, "option %s is ambiguous: it may be --%s or --%s", word,
                     rival->name, found->name);
    else if (!found)
        console_fail(t->con, EXIT_USAGE, "unknown option %s; see %s --help", word, t->script->name);
    return rival ? NULL : found;
}

static void add_translation(words *out, const script_flag *entry, const char *value)
{
    const char *word = entry->becomes;

    if (!word)
        word = words_keep(out, "--", entry->name, strlen(entry->name));
    /* To flamegraph.pl an empty title is the default one. */
    if (!*word || (value && !*value && strcmp(entry->name, "title") == 0))
        return;
    words_add(out, word);
    if (value)
        words_add(out, value);
}

static exit_status translate_flag(translator *t, const char *word, const char *value)
{
    const script_flag *entry = look_up(t, word);
    flag meaning;

    if (!entry)
        return EXIT_USAGE;
    bool takes_value = find_meaning(t->ctx, entry, &meaning) && flag_takes_value(&meaning);
    if (takes_value && !value && *t->next)
        value = *t->next++;
    if (takes_value != (value != NULL))
        return console_fail(t->con, EXIT_USAGE, "--%s %s value", entry->name,
                            takes_value ? "needs a" : "takes no");

    if (entry == &help_flag_entry)
        *t->wants_help = true;
    else
        add_translation(t->out, entry, value);
    return EXIT_DONE;
}

static exit_status translate_word(translator *t, const char *word)
{
    bool is_long = word[0] == '-' && word[1] == '-';
    const char *text = word + (is_long ? 2 : 1);

    if (is_long || !t->script->has_letters) {
        size_t len = strcspn(text, "=");
        return translate_flag(t, words_keep(t->out, "", text, len),
                              text[len] ? text + len + 1 : NULL);
    }
    for (; *text; text++)
        PROCEED(translate_flag(t, words_keep(t->out, "", text, 1), NULL));
    return EXIT_DONE;
}

static exit_status translate_words(translator *t, words *files)
{
    while (*t->next) {
        const char *word = *t->next++;

        if (strcmp(word, "--") == 0)
            break;
        if ((word[0] == '-' || word[0] == '+') && word[1] != '\0')
            PROCEED(translate_word(t, word));
        else
            words_add(files, word);
    }
    while (*t->next)
        words_add(files, *t->next++);
    return EXIT_DONE;
}

exit_status script_translate(const flame_context *ctx, const script *self, const char *const *argv,
                             console *con, words *out, bool *wants_help)
{
    translator t = {ctx, self, argv, con, out, NULL};
    words files = {0};

    t.wants_help = wants_help;
    for (const char *rest = self->implied; *rest; rest += strspn(rest, " ")) {
        size_t len = strcspn(rest, " ");

        words_add(out, words_keep(out, "", rest, len));
        rest += len;
    }
    exit_status status = translate_words(&t, &files);
    words_add(out, "--");
    for (size_t i = 0; i < files.count; i++)
        words_add(out, files.items[i]);
    words_free(&files);
    return status;
}

void script_help(const flame_context *ctx, const script *self)
{
    const script_flag *entry;

    printf("Usage: %s [OPTIONS] [FILE...]\n\n"
           "libflame stands in for this script of FlameGraph's, as\n  flame %s\n\n",
           self->name, self->implied);
    for (size_t i = 0; (entry = script_flag_at(self, i)); i++) {
        char spelling[64];
        flag meaning;

        snprintf(spelling, sizeof spelling, "%s%s", entry->name[1] ? "--" : "-", entry->name);
        if (entry->help)
            help_entry(spelling, entry->help);
        else if (find_meaning(ctx, entry, &meaning))
            help_flag(spelling, &meaning);
    }
}
