#include "arguments.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct parser {
    const flame_context *ctx;
    const char *const *next;
    console *con;
    arguments *args;
} parser;

static void push_setting(arguments *args, const flag *found, const char *value)
{
    args->settings = must_resize(args->settings, args->setting_count + 1, sizeof(setting));
    args->settings[args->setting_count++] = (setting){*found, value};
}

/* Ids may come as pidof and pgrep print them. Returns the last, and adds the others. */
static const char *split_ids(parser *p, const flag *found, const char *ids)
{
    const char *separators = ", \n";

    for (;;) {
        size_t len = strcspn(ids, separators);
        const char *rest = ids + len + strspn(ids + len, separators);
        bool goes_on = *p->next && **p->next && !(*p->next)[strspn(*p->next, "0123456789")];

        ids = words_keep(&p->args->operands, "", ids, len);
        if (!*rest && !goes_on)
            return ids;
        push_setting(p->args, found, ids);
        ids = *rest ? rest : *p->next++;
    }
}

static exit_status add_setting(parser *p, const flag *found, const char *value)
{
    if (!value && flag_takes_value(found)) {
        if (!*p->next)
            return console_fail(p->con, EXIT_USAGE, "--%s needs a value, as in --%s %s",
                                found->name, found->name, flag_placeholder(found));
        value = *p->next++;
    }
    if (value && !found->option)
        return console_fail(p->con, EXIT_USAGE, "--%s takes no value", found->name);
    if (!value && found->option)
        value = "true";
    if (value && strcmp(found->name, "attach") == 0)
        value = split_ids(p, found, value);
    push_setting(p->args, found, value);
    return EXIT_DONE;
}

static bool find_negated_switch(const flame_context *ctx, const char *name, flag *out)
{
    return strncmp(name, "no-", 3) == 0 && find_flag(ctx, name + 3, out) && out->option &&
           !flag_takes_value(out);
}

/* `text` is "name" or "name=value". */
static exit_status parse_long(parser *p, const char *text)
{
    size_t len = strcspn(text, "=");
    const char *name = words_keep(&p->args->operands, "", text, len);
    const char *value = text[len] ? text + len + 1 : NULL;
    flame_error err;
    flag found;

    if (find_flag(p->ctx, name, &found))
        return add_setting(p, &found, value);
    if (!find_negated_switch(p->ctx, name, &found))
        return console_outcome(p->con, refuse_flag(p->ctx, name, &err), &err);
    if (value)
        return console_fail(p->con, EXIT_USAGE, "--%s takes no value", name);
    return add_setting(p, &found, "false");
}

/* `text` is a run of letters, such as "q" or "qoFILE". */
static exit_status parse_short(parser *p, const char *text)
{
    const char *word = words_keep(&p->args->operands, "", text, strcspn(text, "="));
    flag found;

    if (find_flag(p->ctx, word, &found))
        return console_fail(p->con, EXIT_USAGE, "unknown option -%s; did you mean --%s?", word,
                            word);
    for (; *text; text++) {
        const char *name = flag_for_letter(*text);

        if (!name || !find_flag(p->ctx, name, &found))
            return console_fail(p->con, EXIT_USAGE, "unknown option -%s; see flame --help", word);
        if (flag_takes_value(&found))
            return add_setting(p, &found, text[1] ? text + 1 : NULL);
        PROCEED(add_setting(p, &found, NULL));
    }
    return EXIT_DONE;
}

static void add_operand(arguments *args, const char *word)
{
    bool is_first = args->verb == VERB_DRAW && args->operands.count == 0 && !args->records;

    if (is_first && strcmp(word, "diff") == 0)
        args->verb = VERB_DIFF;
    else if (is_first && strcmp(word, "help") == 0)
        args->verb = VERB_HELP;
    else if (is_first && strcmp(word, "record") == 0)
        args->records = true;
    else
        words_add(&args->operands, word);
}

/* The question is what allocates more, and bytes do not depend on how busy the machine is. */
static exit_status add_heap_defaults(parser *p)
{
    const arguments *args = p->args;

    if (!args->records || args->verb != VERB_DIFF || !arguments_enabled(args, "heap"))
        return EXIT_DONE;
    if (!arguments_value(args, "metric"))
        PROCEED(parse_long(p, "metric=allocated"));
    if (!arguments_value(args, "absolute") && checks_for_regressions(args))
        PROCEED(parse_long(p, "absolute"));
    return EXIT_DONE;
}

exit_status arguments_parse(const flame_context *ctx, const char *const *argv, console *con,
                            arguments *out)
{
    parser p = {ctx, argv, con, out};

    *out = (arguments){0};
    /* All that follows a program is its own. */
    while (*p.next && !(out->records && out->verb == VERB_DRAW && out->operands.count)) {
        const char *word = *p.next++;

        if (strcmp(word, "--") == 0)
            break;
        if (word[0] != '-' || word[1] == '\0')
            add_operand(out, word);
        else
            PROCEED(word[1] == '-' ? parse_long(&p, word + 2) : parse_short(&p, word + 1));
        out->records |= arguments_enabled(out, "record");
    }
    while (*p.next)
        words_add(&out->operands, *p.next++);
    return add_heap_defaults(&p);
}

void arguments_free(arguments *args)
{
    words_free(&args->operands);
    free(args->settings);
}

static const setting *last_setting(const arguments *args, const char *name)
{
    for (size_t i = args->setting_count; i-- > 0;)
        if (strcmp(args->settings[i].flag.name, name) == 0)
            return &args->settings[i];
    return NULL;
}

const char *arguments_value(const arguments *args, const char *name)
{
    const setting *found = last_setting(args, name);

    return found ? found->value : NULL;
}

long arguments_number(const arguments *args, const flame_plugin *table, const char *name)
{
    const char *text = arguments_value(args, name);
    int64_t value = 0;

    if (text || (text = find_option(table, name)->fallback))
        flame_decimal_parse(text, strlen(text), &value, &(uint32_t){0});
    return (long)value;
}

bool arguments_enabled(const arguments *args, const char *name)
{
    static const char *const yes[] = {"true", "yes", "on", "1"};
    const setting *found = last_setting(args, name);

    if (!found || found->flag.is_transform)
        return found != NULL;
    for (size_t i = 0; i < COUNT_OF(yes); i++)
        if (strcasecmp(found->value, yes[i]) == 0)
            return true;
    return false;
}
