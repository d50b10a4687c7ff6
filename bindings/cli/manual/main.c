/* A tool of the build: flame_manual KIND FILE writes one document about the command. */
#include "context.h"
#include "manual.h"

#include <errno.h>
#include <string.h>

static const struct {
    const char *kind;
    void (*write)(const flame_context *ctx);
} documents[] = {
    {"man", write_man_page},       {"markdown", write_reference},   {"bash", write_bash_completion},
    {"zsh", write_zsh_completion}, {"fish", write_fish_completion}, {"names", write_names},
};

const char *option_type_name(const flame_option *option)
{
    static const char *const names[] = {
        [FLAME_OPTION_STRING] = "text",   [FLAME_OPTION_BOOL] = "switch",
        [FLAME_OPTION_INT] = "integer",   [FLAME_OPTION_REAL] = "number",
        [FLAME_OPTION_CHOICE] = "choice", [FLAME_OPTION_LIST] = "list",
        [FLAME_OPTION_SIZE] = "size",
    };

    return names[option->type];
}

void print_escaped(const char *text, const char *special, const char *escape)
{
    for (; *text; text++)
        printf("%s%c", strchr(special, *text) ? escape : "", *text);
}

static exit_status write_document(const flame_context *ctx, const char *kind, const char *path,
                                  console *con)
{
    for (size_t i = 0; i < COUNT_OF(documents); i++) {
        if (strcmp(documents[i].kind, kind) != 0)
            continue;
        if (freopen(path, "w", stdout)) {
            documents[i].write(ctx);
            if (fflush(stdout) == 0 && !ferror(stdout))
                return EXIT_DONE;
        }
        return console_fail(con, EXIT_FAILED, "%s: %s", path, ERRNO_TEXT(errno));
    }
    return console_fail(con, EXIT_USAGE, "there is no document of the kind \"%s\"", kind);
}

int main(int argc, char **argv)
{
    console con = {.program = "flame_manual"};
    flame_context *ctx = NULL;

    if (argc != 3)
        return (int)console_fail(&con, EXIT_USAGE,
                                 "expected man|markdown|bash|zsh|fish|names and a file");
    exit_status status = make_context(&con, &ctx);
    if (status == EXIT_DONE)
        status = write_document(ctx, argv[1], argv[2], &con);
    flame_context_free(ctx);
    return (int)status;
}
