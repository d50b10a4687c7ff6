/* Completions for bash, zsh and fish. */
#include "help.h"
#include "manual.h"

#include <string.h>

/* Several tables may have a key, and the first of them speaks for all. */
static bool next_distinct_flag(flag_walk *walk, flag *out)
{
    flag first;

    while (next_flag(walk, out))
        if (find_flag(walk->ctx, out->name, &first) && first.owner == out->owner)
            return true;
    return false;
}

static void print_formats(const flame_context *ctx, uint32_t role)
{
    const flame_plugin *format;

    for (size_t n = 0; (format = listed_plugin(ctx, role, n)); n++)
        printf("%s ", format->name);
}

static void print_topics(const flame_context *ctx)
{
    for (size_t i = 0; help_topic_at(i); i++)
        printf("%s ", help_topic_at(i));
    print_formats(ctx, FLAME_READER);
    print_formats(ctx, FLAME_EMITTER);
}

static bool has_placeholder(const flag *self, const char *placeholder)
{
    return flag_takes_value(self) && strcmp(flag_placeholder(self), placeholder) == 0;
}

static bool has_candidates(const flag *self)
{
    return flag_choices(self) || has_placeholder(self, "FORMAT");
}

/* Apart by spaces. */
static void print_candidates(const flame_context *ctx, const flag *self)
{
    const char *choices = flag_choices(self);

    if (!choices)
        print_formats(ctx, strcmp(self->name, "from") == 0 ? FLAME_READER : FLAME_EMITTER);
    for (; choices && *choices; choices++)
        putchar(*choices == '|' ? ' ' : *choices);
}

void write_bash_completion(const flame_context *ctx)
{
    flag each;

    puts("_flame() {\n"
         "  local word=$2 flag=$3 offer=\n"
         "  # bash splits --key=value at the sign.\n"
         "  if [[ $flag == = ]]; then flag=${COMP_WORDS[COMP_CWORD - 2]}; fi\n"
         "  case $flag in");
    for (flag_walk walk = {.ctx = ctx}; next_distinct_flag(&walk, &each);) {
        if (!has_candidates(&each))
            continue;
        printf("    --%s) offer='", each.name);
        print_candidates(ctx, &each);
        puts("' ;;");
    }
    fputs("    help) offer='", stdout);
    print_topics(ctx);
    fputs("' ;;\n    *) if [[ $word == -* ]]; then offer='", stdout);
    for (flag_walk walk = {.ctx = ctx}; next_distinct_flag(&walk, &each);)
        printf("--%s ", each.name);
    puts("'; fi ;;\n"
         "  esac\n"
         "  mapfile -t COMPREPLY < <(\n"
         "    compgen -W \"$offer\" -- \"$word\"\n"
         "    if ((COMP_CWORD == 1)) && [[ $word != -* ]]; then\n"
         "      compgen -f -W 'record diff help' -- \"$word\"\n"
         "    fi\n"
         "  )\n"
         "}\n"
         "complete -o default -o filenames -F _flame flame");
}

static void print_zsh_flag(const flame_context *ctx, const char *spelling, const flag *self)
{
    const char *takes = spelling[1] == '-' ? "=" : "+";

    printf("  '*%s%s%s[", spelling, spelling[1] == '-' ? self->name : "",
           flag_takes_value(self) ? takes : "");
    for (const char *at = self->help; *at; at++)
        printf(*at == '\'' ? "'\\'%c" : strchr("[]\\:", *at) ? "\\%c" : "%c", *at);
    putchar(']');
    if (flag_takes_value(self))
        printf(":%s:%s", flag_placeholder(self), has_placeholder(self, "FILE") ? "_files" : "");
    if (has_candidates(self)) {
        putchar('(');
        print_candidates(ctx, self);
        putchar(')');
    }
    puts("' \\");
}

void write_zsh_completion(const flame_context *ctx)
{
    flag each;

    fputs("#compdef flame\n\nif [[ $words[2] == help ]] && ((CURRENT > 2)); then\n  compadd ",
          stdout);
    print_topics(ctx);
    puts("\n  return\nfi\n\n_arguments -S \\");
    for (flag_walk walk = {.ctx = ctx}; next_distinct_flag(&walk, &each);) {
        const char letter[] = {'-', flag_letter(each.name), '\0'};

        print_zsh_flag(ctx, "--", &each);
        if (letter[1])
            print_zsh_flag(ctx, letter, &each);
    }
    puts("  '1:input:_alternative \"commands:command:(record diff help)\" files:file:_files' \\\n"
         "  '*:input:_files'");
}

void write_fish_completion(const flame_context *ctx)
{
    flag each;

    puts("complete -c flame -n __fish_use_subcommand -a 'record diff help'");
    fputs("complete -c flame -n '__fish_seen_subcommand_from help' -f -a '", stdout);
    print_topics(ctx);
    puts("'");
    for (flag_walk walk = {.ctx = ctx}; next_distinct_flag(&walk, &each);) {
        printf("complete -c flame -l %s", each.name);
        if (flag_letter(each.name))
            printf(" -s %c", flag_letter(each.name));
        if (flag_takes_value(&each))
            fputs(has_placeholder(&each, "FILE") ? " -r" : " -x", stdout);
        if (has_candidates(&each)) {
            fputs(" -a '", stdout);
            print_candidates(ctx, &each);
            putchar('\'');
        }
        fputs(" -d '", stdout);
        print_escaped(each.help, "'\\", "\\");
        puts("'");
    }
}
