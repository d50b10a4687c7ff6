/* The flame command. */
#include "context.h"
#include "help.h"
#include "run.h"
#include "scripts.h"

#include <errno.h>
#include <signal.h>

static void show_version(void)
{
    uint32_t version = flame_version();

    printf("flame %u.%u.%u\n", version / 10000, version / 100 % 100, version % 100);
}

/* Text that went through stdio is only known to be written once it has been flushed. */
static exit_status finish_printing(console *con)
{
    if ((fflush(stdout) == 0 && !ferror(stdout)) || errno == EPIPE)
        return EXIT_DONE;
    return console_fail(con, EXIT_FAILED, "cannot write: %s", ERRNO_TEXT(errno));
}

static exit_status show_help(flame_context *ctx, const words *topics, console *con)
{
    if (topics->count == 0)
        help_formats(ctx);
    for (size_t i = 0; i < topics->count; i++) {
        if (i > 0)
            putchar('\n');
        PROCEED(help_topic(ctx, topics->items[i], con));
    }
    return finish_printing(con);
}

static exit_status obey(flame_context *ctx, const arguments *args, console *con)
{
    plan work;

    if (arguments_enabled(args, "help")) {
        if (args->records || args->verb == VERB_DIFF)
            help_topic(ctx, args->verb == VERB_DIFF ? "diff" : "record", con);
        else
            help_usage();
        return finish_printing(con);
    }
    if (arguments_enabled(args, "version")) {
        show_version();
        return finish_printing(con);
    }
    if (args->verb == VERB_HELP)
        return show_help(ctx, &args->operands, con);

    con->quiet = arguments_enabled(args, "quiet");
    con->strict = arguments_enabled(args, "strict");
    exit_status status = plan_make(ctx, args, con, &work);
    if (status == EXIT_DONE)
        status = run(ctx, &work, con);
    plan_free(&work);
    return status;
}

static exit_status act_as_flame(flame_context *ctx, const char *const *argv, console *con)
{
    arguments args;
    exit_status status = arguments_parse(ctx, argv, con, &args);

    if (status == EXIT_DONE)
        status = obey(ctx, &args, con);
    arguments_free(&args);
    return status;
}

static exit_status act_as_script(flame_context *ctx, const script *self, const char *const *argv,
                                 console *con)
{
    words translated = {0};
    bool wants_help = false;
    exit_status status = script_translate(ctx, self, argv, con, &translated, &wants_help);

    if (status == EXIT_DONE && wants_help) {
        script_help(ctx, self);
        status = finish_printing(con);
    } else if (status == EXIT_DONE) {
        status = act_as_flame(ctx, translated.items, con);
    }
    words_free(&translated);
    return status;
}

int main(int argc, char **argv)
{
    const char *const *rest = (const char *const *)argv + (argc > 0);
    const script *alias = argc > 0 ? script_for_path(argv[0]) : NULL;
    console con = {.program = alias ? alias->name : "flame"};
    flame_context *ctx = NULL;

    /* Failed writes must come back as errors, so that no half-written file is left behind. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    exit_status status = make_context(&con, &ctx);
    if (status == EXIT_DONE)
        status = alias ? act_as_script(ctx, alias, rest, &con) : act_as_flame(ctx, rest, &con);
    flame_context_free(ctx);
    return (int)status;
}
