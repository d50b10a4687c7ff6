#include "help.h"

#include <string.h>

enum { TEXT_COLUMN = 26, LINE_WIDTH = 80, ENTRY_SIZE = 1024 };

static const char usage[] =
    "Usage: flame record [OPTIONS] -- PROGRAM   profile a program, or --attach PID\n"
    "       flame [OPTIONS] [INPUT...]          read, merge, transform and write\n"
    "       flame diff [OPTIONS] BEFORE AFTER   compare profiles, or folders of runs\n"
    "       flame diff FILE --after TEST        compare some samples with the rest\n"
    "       flame diff --record 'CMD' 'CMD'     run two commands in turns, and check\n"
    "       flame help [FORMAT]                 list the formats, or one's options\n"
    "\n"
    "An INPUT is a profile, gzipped or not, or a folder of them. With none, or -,\n"
    "standard input is read.\n"
    "\n"
    "  flame record -- ./app --port 80          write flame.html\n"
    "  flame perf.data -o cpu.svg               draw a flame graph\n"
    "  flame cpu.pprof --focus parse --to top   list the hot functions under parse\n"
    "  flame diff --check base/ changed/        fail if a function has grown\n";

void help_entry(const char *term, const char *text)
{
    int column = printf("  %s", term);

    if (column > TEXT_COLUMN - 2) {
        putchar('\n');
        column = 0;
    }
    while (*text) {
        /* A long list of choices may break after any bar. */
        int len = (int)strcspn(text, " |");
        len += text[len] == '|';
        if (column > TEXT_COLUMN && column + len >= LINE_WIDTH) {
            putchar('\n');
            column = 0;
        }
        if (column < TEXT_COLUMN)
            column += printf("%*s", TEXT_COLUMN - column, "");
        else if (text[-1] == ' ')
            column += printf(" ");
        column += printf("%.*s", len, text);
        text += len + (text[len] == ' ');
    }
    putchar('\n');
}

void help_flag(const char *spelling, const flag *shown)
{
    const char *placeholder = flag_placeholder(shown);
    const char *fallback = flag_default(shown);
    const char *choices = flag_choices(shown);
    char term[ENTRY_SIZE];
    char text[ENTRY_SIZE];

    snprintf(term, sizeof term, "%s%s%s", spelling, placeholder ? " " : "",
             placeholder ? placeholder : "");
    snprintf(text, sizeof text, "%s%s%s%s%s%s%s", shown->help, choices ? " [" : "",
             choices ? choices : "", choices ? "]" : "", fallback ? " (default: " : "",
             fallback ? fallback : "", fallback ? ")" : "");
    help_entry(term, text);
}

static void show_flag(const flag *shown)
{
    char letter = flag_letter(shown->name);
    char spelling[ENTRY_SIZE / 2];

    if (letter)
        snprintf(spelling, sizeof spelling, "-%c, --%s", letter, shown->name);
    else
        snprintf(spelling, sizeof spelling, "--%s", shown->name);
    help_flag(spelling, shown);
}

static void show_flags(const flame_plugin *owner)
{
    flag each;

    for (size_t i = 0; flag_at(owner, i, &each); i++)
        show_flag(&each);
}

static void show_heading(const char *text)
{
    printf("\n%s:\n", text);
}

static void show_table(const flame_plugin *table)
{
    show_heading(table->help);
    show_flags(table);
}

void help_usage(const flame_context *ctx)
{
    fputs(usage, stdout);
    outline_flags(ctx, (outline){show_heading, show_flag});
    puts("\nEach format has further options: see `flame help` and `flame help svg`.\n"
         "Exit status: 0 done, 1 bad input or I/O, 2 bad usage, 3 a regression was found.");
}

static void show_formats(const flame_context *ctx, uint32_t role)
{
    const flame_plugin *plugin;

    for (size_t n = 0; (plugin = listed_plugin(ctx, role, n)); n++) {
        const char *suffixes = plugin->suffixes;
        char text[ENTRY_SIZE];

        if (suffixes && role == FLAME_EMITTER)
            snprintf(text, sizeof text, "%s (.%.*s)", plugin->help, (int)strcspn(suffixes, "|"),
                     suffixes);
        help_entry(plugin->name, suffixes && role == FLAME_EMITTER ? text : plugin->help);
    }
}

void help_formats(const flame_context *ctx)
{
    puts("Formats to read, detected from content or chosen with --from:");
    show_formats(ctx, FLAME_READER);
    puts("\nFormats to write, chosen with --to or by the suffix of -o:");
    show_formats(ctx, FLAME_EMITTER);
    puts("\n`flame help FORMAT` lists a format's options, and `flame --help` all the others.\n"
         "`flame --to info FILE` lists the metrics that --metric can choose from.");
}

/* Its own options, then those that it inherits. */
static void show_format(const char *heading, const flame_plugin *format)
{
    const flame_option *option;

    printf("%s %s:\n  %s\n%s", heading, format->name, format->help,
           listed_option(format, 0) ? "\n" : "");
    for (size_t i = 0; (option = listed_option(format, i)); i++)
        show_flag(&(flag){option->key, option->help, format, option, false});
}

exit_status help_topic(const flame_context *ctx, const char *topic, console *con)
{
    const flame_plugin *reader = NULL;
    const flame_plugin *emitter = NULL;
    flame_error err;
    flag found;

    flame_plugin_find(ctx, FLAME_READER, topic, &reader, NULL);
    flame_plugin_find(ctx, FLAME_EMITTER, topic, &emitter, &err);
    if (reader)
        show_format("Reading", reader);
    if (emitter)
        show_format(reader ? "\nWriting" : "Writing", emitter);
    if (reader || emitter)
        return EXIT_DONE;

    if (strcmp(topic, "diff") == 0) {
        puts("Usage: flame diff [OPTIONS] BEFORE AFTER\n"
             "       flame diff [OPTIONS] FILE --after TEST [--before TEST]\n\n"
             "Each side is a profile, a folder of repeated runs, or a selection of samples.");
        show_table(core_options(ctx, "diff"));
        show_table(core_options(ctx, "table"));
        show_table(core_options(ctx, "view"));
    } else if (strcmp(topic, "record") == 0 && core_options(ctx, "sampler")) {
        puts("Usage: flame record [OPTIONS] -- PROGRAM [ARGS...]\n"
             "       flame record [OPTIONS] --attach PID [--duration TIME]\n\n"
             "Without -o or --to, it writes " RECORDING_PAGE " and lists the hottest functions.");
        show_table(&recording_options);
        show_table(core_options(ctx, "recording"));
        show_table(core_options(ctx, "sampler"));
    } else if (!find_flag(ctx, topic, &found)) {
        return console_fail(con, EXIT_USAGE, "no help on \"%s\"; `flame help` lists the formats",
                            topic);
    } else if (found.is_transform) {
        show_flags(found.owner);
        if (found.option)
            printf("\n%s: %s\n", flag_placeholder(&found), found.option->help);
    } else {
        show_flag(&found);
    }
    return EXIT_DONE;
}
