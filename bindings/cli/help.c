#include "help.h"

#include <string.h>

enum { TEXT_COLUMN = 26, LINE_WIDTH = 80, ENTRY_SIZE = 1024 };

static const char usage[] =
    "Usage: flame record [OPTIONS] -- PROGRAM   profile a program, or --attach PID\n"
    "       flame [OPTIONS] [INPUT...]          read, merge, transform and write\n"
    "       flame diff [OPTIONS] BEFORE AFTER   compare profiles, or folders of runs\n"
    "\n"
    "  flame record -- ./app --port 80          write flame.html\n"
    "  flame record --heap -- ./app             peak memory and leaks\n"
    "  flame record --live --attach 4711        watch it in the terminal\n"
    "  flame perf.data -o cpu.svg               any format is detected\n"
    "  flame diff --record ./old ./new          fail if a function has grown\n"
    "\n"
    "  -o, --output FILE    Write a file, in the format of its suffix\n"
    "  --to FORMAT          Such as html, svg, top, pprof, folded or info\n"
    "  --explore            Browse the profile in the terminal\n"
    "  --metric NAME        Which weight to show; --to info lists them\n"
    "  --focus PATTERN      Keep only the stacks that have such a function\n"
    "  --label KEY=VALUE    Keep only such samples, as of thread=main\n"
    "  --time FROM..TO      Keep a stretch of time, as in 4s..4.2s\n"
    "\n"
    "flame help             lists the formats\n"
    "flame help TOPIC       record, diff, read, transforms, write, store, all,\n"
    "                       or any format or flag\n"
    "Exit status: 0 done, 1 bad input or I/O, 2 bad usage, 3 a regression.\n";

enum { MOST_TABLES = 3 };

/* The topics that are no format, transform or flag. "store" is a format too. */
static const struct {
    const char *name, *opening;
    const char *tables[MOST_TABLES];
    bool has_transforms;
} topics[] = {
    {"record",
     "Usage: flame record [OPTIONS] -- PROGRAM [ARGS...]\n"
     "       flame record [OPTIONS] --attach PID [--duration TIME]\n\n"
     "Without -o or --to, it writes " RECORDING_PAGE " and lists the hottest functions.",
     {"record", "recording", "sampler"},
     false},
    {"diff",
     "Usage: flame diff [OPTIONS] BEFORE AFTER\n"
     "       flame diff [OPTIONS] FILE --after TEST [--before TEST]\n"
     "       flame diff [OPTIONS] --record 'COMMAND' 'COMMAND'\n\n"
     "Each side is a profile, a folder of repeated runs, or a selection of samples.",
     {"diff", "table", "view"},
     false},
    {"read",
     "An INPUT is a profile, gzipped or not, or a folder of them. With none, or -,\n"
     "standard input is read. Several are added up.",
     {"read", "tree"},
     false},
    {"transforms", "`flame help TRANSFORM` tells more of each.", {NULL}, true},
    {"write",
     "`flame help FORMAT` has the options of each format.",
     {"command", "view", "emit"},
     false},
    {"store",
     "--store FILE adds to a file that keeps weeks of profiles. It is read like any\n"
     "other profile.",
     {"storing"},
     false},
};

const char *help_topic_at(size_t index)
{
    return index < COUNT_OF(topics) ? topics[index].name : index == COUNT_OF(topics) ? "all" : NULL;
}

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

void help_usage(void)
{
    fputs(usage, stdout);
}

static const flame_plugin *table_named(const flame_context *ctx, const char *name)
{
    if (strcmp(name, command_options.name) == 0)
        return &command_options;
    return strcmp(name, recording_options.name) == 0 ? &recording_options : core_options(ctx, name);
}

/* False if there is no such topic. A build lacks the tables of the libraries that it lacks. */
static bool show_topic(const flame_context *ctx, const char *name)
{
    const outline printer = {show_heading, show_flag};

    if (strcmp(name, "all") == 0) {
        puts("`flame help FORMAT` has the further options of each format.");
        outline_flags(ctx, printer);
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(topics); i++) {
        if (strcmp(topics[i].name, name) != 0)
            continue;
        puts(topics[i].opening);
        for (size_t n = 0; n < MOST_TABLES && topics[i].tables[n]; n++)
            if (table_named(ctx, topics[i].tables[n]))
                show_table(table_named(ctx, topics[i].tables[n]));
        if (topics[i].has_transforms)
            outline_transforms(ctx, printer);
        return true;
    }
    return false;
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
    puts("\n`flame help FORMAT` lists a format's options, and `flame help all` the others.\n"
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
    flag found;

    bool is_topic = show_topic(ctx, topic);
    flame_plugin_find(ctx, FLAME_READER, topic, &reader, NULL);
    flame_plugin_find(ctx, FLAME_EMITTER, topic, &emitter, NULL);
    if (reader)
        show_format(is_topic ? "\nReading" : "Reading", reader);
    if (emitter)
        show_format(reader ? "\nWriting" : "Writing", emitter);
    if (is_topic || reader || emitter)
        return EXIT_DONE;
    if (!find_flag(ctx, topic, &found))
        return console_fail(con, EXIT_USAGE, "no help on \"%s\"; `flame --help` lists the topics",
                            topic);
    if (found.is_transform) {
        show_flags(found.owner);
        if (found.option)
            printf("\n%s: %s\n", flag_placeholder(&found), found.option->help);
    } else {
        show_flag(&found);
    }
    return EXIT_DONE;
}
