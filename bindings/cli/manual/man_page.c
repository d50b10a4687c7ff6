/* flame(1), in roff. */
#include "manual.h"
#include "scripts.h"

static const char opening[] =
    ".SH NAME\n"
    "flame \\- record, draw, convert and compare profiles as flame graphs\n"
    ".SH SYNOPSIS\n"
    ".nf\n"
    "\\fBflame record\\fR [\\fIOPTIONS\\fR] \\-\\- \\fIPROGRAM\\fR...\n"
    "\\fBflame\\fR [\\fIOPTIONS\\fR] [\\fIINPUT\\fR...]\n"
    "\\fBflame diff\\fR [\\fIOPTIONS\\fR] \\fIBEFORE AFTER\\fR\n"
    "\\fBflame help\\fR [\\fITOPIC\\fR]\n"
    ".fi\n"
    ".SH DESCRIPTION\n"
    "\\fBflame\\fR reads profiles, adds them up, transforms the sum and writes it.\n"
    "An \\fIINPUT\\fR is a file, gzipped or not, or a folder of them.\n"
    "With none, or \\fB\\-\\fR, standard input is read.\n"
    ".PP\n"
    "\\fBflame record\\fR runs a program and profiles it, or attaches to one that runs.\n"
    ".PP\n"
    "\\fBflame diff\\fR compares two profiles.\n"
    "When each side is a folder of three or more repeated runs, it tells change from noise.\n"
    ".PP\n"
    "Options may stand before or after the inputs.\n"
    "A value follows its flag after a space or \\fB=\\fR.\n"
    "Patterns are PCRE2's.\n";

static const char closing[] = ".SH ENVIRONMENT\n"
                              ".TP\n.B NO_COLOR\nTurns colour off in a terminal.\n"
                              ".TP\n.B COLUMNS\nOverrides the width of the terminal.\n"
                              ".TP\n.B TMPDIR\nWhere scratch files go.\n"
                              ".SH EXIT STATUS\n"
                              ".TP\n.B 0\nDone.\n"
                              ".TP\n.B 1\nBad input, or a failure to read or write.\n"
                              ".TP\n.B 2\nBad usage.\n"
                              ".TP\n.B 3\n\\fB\\-\\-check\\fR found a regression.\n"
                              ".SH EXAMPLES\n"
                              ".nf\n"
                              "flame record \\-\\- ./program\n"
                              "flame perf.data \\-o cpu.svg\n"
                              "flame cpu.pprof \\-\\-focus parse \\-\\-to top\n"
                              "flame diff \\-\\-check base/ changed/\n"
                              ".fi\n"
                              ".SH SEE ALSO\n"
                              ".BR perf\\-record (1)\n";

/* The empty glyph keeps a leading dot or quote from starting a request. */
static void print_text(const char *text)
{
    fputs("\\&", stdout);
    print_escaped(text, "\\-", "\\");
}

static void print_line(const char *text)
{
    print_text(text);
    putchar('\n');
}

static void print_flag(const flag *shown)
{
    const char *placeholder = flag_placeholder(shown);
    const char *fallback = flag_default(shown);
    char letter = flag_letter(shown->name);

    fputs(".TP\n", stdout);
    if (letter)
        printf("\\fB\\-%c\\fR, ", letter);
    fputs("\\fB\\-\\-", stdout);
    print_text(shown->name);
    printf("\\fR%s%s\\fR\n", placeholder ? " \\fI" : "", placeholder ? placeholder : "");
    print_line(shown->help);
    if (shown->is_transform && shown->option) {
        printf(".br\n\\fI%s\\fR: ", placeholder);
        print_line(shown->option->help);
    }
    if (flag_choices(shown)) {
        fputs(".br\nOne of: ", stdout);
        for (const char *at = flag_choices(shown); *at; at++)
            printf(*at == '|' ? ", " : "%c", *at);
        putchar('\n');
    }
    if (fallback) {
        fputs(".br\nDefault: ", stdout);
        print_line(fallback);
    }
}

static void print_heading(const char *text)
{
    fputs(".SS ", stdout);
    print_line(text);
}

static void print_formats(const flame_context *ctx, uint32_t role)
{
    const flame_plugin *format;
    flag each;

    for (size_t n = 0; (format = listed_plugin(ctx, role, n)); n++) {
        print_heading(format->name);
        print_line(format->help);
        for (size_t i = 0; flag_at(format, i, &each); i++)
            print_flag(&each);
    }
}

void write_man_page(const flame_context *ctx)
{
    const script *alias;

    printf(".TH FLAME 1 \"\" \"libflame %d.%d.%d\" \"User Commands\"\n%s", FLAME_VERSION_MAJOR,
           FLAME_VERSION_MINOR, FLAME_VERSION_PATCH, opening);
    puts(".SH OPTIONS");
    outline_flags(ctx, (outline){print_heading, print_flag});
    puts(".SH INPUT FORMATS");
    print_formats(ctx, FLAME_READER);
    puts(".SH OUTPUT FORMATS");
    print_formats(ctx, FLAME_EMITTER);

    puts(".SH LINKS\nCalled through one of the links in \\fIlibexec/flame\\fR, "
         "\\fBflame\\fR acts as that script of FlameGraph's:\n.PP\n.nf");
    for (size_t i = 0; (alias = script_at(i)); i++)
        print_line(alias->name);
    printf(".fi\n%s", closing);
}
