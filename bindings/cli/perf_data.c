#include "perf_data.h"

#include "console.h"
#include "flags.h"
#include "process.h"
#include "words.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAGIC_SIZE = 8 };

static bool has_magic(const void *head, size_t len)
{
    return len >= MAGIC_SIZE &&
           (memcmp(head, "PERFILE2", MAGIC_SIZE) == 0 || memcmp(head, "2ELIFREP", MAGIC_SIZE) == 0);
}

bool is_perf_data(const char *path)
{
    char head[MAGIC_SIZE];
    struct stat info;
    size_t len = 0;

    /* Looking into a FIFO would take its bytes away. */
    if (stat(path, &info) != 0 || !S_ISREG(info.st_mode))
        return false;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    read_descriptor(file, head, sizeof head, &len);
    close(file);
    return has_magic(head, len);
}

/* Runs perf with `input` for its standard input. Returns 0 or an errno. */
static int launch(perf_script *script, int input)
{
    static const char *const fields[2][2] = {{NULL, "+srcline"}, {"+pid", "+pid,+srcline"}};
    const char *extra = fields[script->wants_pid][script->wants_srcline];
    const char *argv[] = {"perf", "script", "-i", script->path, extra ? "-F" : NULL, extra, NULL};
    int ends[2];
    pid_t child;

    if (pipe2(ends, O_CLOEXEC) != 0)
        return errno;
    int code = process_start(argv, (process_streams){{input, ends[1], -1}}, &child);
    close(ends[1]);
    if (code != 0) {
        close(ends[0]);
        return code;
    }
    script->child = child;
    script->text = ends[0];
    return 0;
}

static flame_status start(perf_script *script, int input, flame_error *err)
{
    int code = launch(script, input);

    if (code == 0)
        return FLAME_OK;
    return error_printf(err, FLAME_ERR_IO,
                        "`perf script` cannot be run: %s; "
                        "install perf, or run `perf script > profile.txt` where it was recorded",
                        ERRNO_TEXT(code));
}

static int reap(perf_script *script)
{
    close(script->text);
    int status = process_wait(script->child);
    script->child = 0;
    script->has_ended = true;
    return status;
}

flame_status perf_script_read(perf_script *script, void *buffer, size_t capacity, size_t *got,
                              flame_error *err)
{
    *got = 0;
    if (script->has_ended)
        return FLAME_OK;
    if (!script->child && start(script, STDIN_FILENO, err) != FLAME_OK)
        return err->status;

    int code = read_descriptor(script->text, buffer, capacity, got);
    if (code != 0)
        return error_printf(err, FLAME_ERR_IO, "cannot read from `perf script`: %s",
                            ERRNO_TEXT(code));
    int status = *got == 0 ? reap(script) : 0;
    if (status != 0)
        return error_printf(err, FLAME_ERR_FORMAT, "`perf script` failed with status %d", status);
    return FLAME_OK;
}

void perf_script_stop(perf_script *script)
{
    if (script->child) {
        kill(script->child, SIGTERM);
        reap(script);
    }
}

/* Within a reader: perf gets the file, or a copy of the input, and its text is read as any other.
 */
typedef struct nested_read {
    perf_script script;
    flame_input *in;
    flame_error failure;
} nested_read;

static int32_t read_text(void *user, void *buffer, size_t capacity, size_t *got)
{
    nested_read *nested = user;

    return perf_script_read(&nested->script, buffer, capacity, got, &nested->failure);
}

static int32_t pass_on_warning(void *user, const flame_error *warning)
{
    nested_read *nested = user;

    return flame_input_warn(nested->in, warning->message);
}

static flame_status copy_input(flame_input *in, FILE *copy, flame_error *err)
{
    flame_str block;

    do {
        flame_status status = flame_input_peek(in, 1, &block);
        if (status != FLAME_OK)
            return flame_error_set(err, status, flame_status_text(status));
        if (block.len > 0 && fwrite(block.data, 1, block.len, copy) != block.len)
            break;
        flame_input_skip(in, block.len);
    } while (block.len > 0);

    if (ferror(copy) || fseek(copy, 0, SEEK_SET) != 0)
        return error_printf(err, FLAME_ERR_IO, "cannot copy the recording for `perf script`: %s",
                            ERRNO_TEXT(errno));
    return FLAME_OK;
}

static flame_status read_copy(const flame_plugin *text_reader, const flame_args *args,
                              nested_read *nested, flame_tree *into, flame_error *err)
{
    const flame_context *ctx = flame_tree_context(into);
    flame_source source = {.size = sizeof source,
                           .name = "perf script",
                           .read = read_text,
                           .warn = pass_on_warning,
                           .user = nested};
    flame_tree *tree = NULL;
    words options = {0};

    copy_options(args, text_reader, "", &options);
    copy_options(args, core_options(ctx, "read"), "max-", &options);
    if (flame_tree_stat(into, FLAME_STAT_TIME_ORDERED))
        words_add_pair(&options, "order", "time");
    if (flame_tree_stat(into, FLAME_STAT_KEEPS))
        words_add_pair(&options, "keep", "all");

    flame_status status = flame_read(ctx, &source, text_reader->name, options.items, &tree, err);
    if (status == FLAME_OK)
        status = flame_tree_merge(into, tree, NULL, err);
    else if (nested->failure.status != FLAME_OK)
        status = flame_error_set(err, nested->failure.status, nested->failure.message);
    flame_tree_free(tree);
    words_free(&options);
    return status;
}

static flame_status read_by_perf(const flame_args *args, flame_input *in, flame_tree *into,
                                 flame_error *err)
{
    const char *path = flame_input_path(in);
    const flame_plugin *text_reader;
    nested_read nested = {.in = in};
    FILE *copy = NULL;

    nested.script = (perf_script){
        .path = path,
        .wants_pid = flame_args_int(args, "pid") || flame_args_int(args, "tid"),
        .wants_srcline = flame_args_int(args, "srcline"),
    };
    flame_status status = flame_plugin_find(NULL, FLAME_READER, "perf", &text_reader, err);
    if (!path || !is_perf_data(path)) {
        nested.script.path = "/dev/stdin";
        status = (copy = scratch_file())
                     ? copy_input(in, copy, err)
                     : error_printf(err, FLAME_ERR_IO,
                                    "cannot make a scratch file for `perf script`: %s",
                                    ERRNO_TEXT(errno));
    }
    if (status == FLAME_OK)
        status = start(&nested.script, copy ? fileno(copy) : STDIN_FILENO, err);
    if (status == FLAME_OK)
        status = read_copy(text_reader, args, &nested, into, err);
    perf_script_stop(&nested.script);
    if (copy)
        fclose(copy);
    return status;
}

/* `user` is the native library's reader, or NULL. */
static flame_status read_recording(void *user, const flame_args *args, flame_input *in,
                                   flame_tree *into, flame_error *err)
{
    const flame_plugin *native = user;
    flame_error reason = {.message = "this build has no native library"}, cause;

    flame_status status =
        native ? native->read(native->user, args, in, into, err) : FLAME_ERR_UNSUPPORTED;
    if (status != FLAME_ERR_UNSUPPORTED || flame_args_int(args, "no-files"))
        return status;
    if (native)
        reason = *err;
    *err = (flame_error){0};
    if ((status = read_by_perf(args, in, into, &cause)) == FLAME_OK)
        return FLAME_OK;
    error_printf(&cause, status, "%s, so it goes to perf: %s", reason.message, cause.message);
    return flame_input_fail(in, status, cause.message);
}

static int32_t probe_recording(void *user, const void *head, size_t len)
{
    (void)user;
    return has_magic(head, len) ? 100 : 0;
}

flame_status perf_data_register(flame_context *ctx, flame_error *err)
{
    const flame_plugin *native = NULL, *model;

    flame_plugin_find(ctx, FLAME_READER, "perf-data", &native, NULL);
    flame_status status =
        flame_plugin_find(ctx, FLAME_READER, native ? "perf-data" : "perf", &model, err);
    if (status != FLAME_OK)
        return status;

    flame_plugin reader = {
        .size = sizeof reader,
        .role = FLAME_READER,
        .name = "perf-data",
        .help = native ? native->help : "A perf.data file, through `perf script`",
        .flags = FLAME_PLUGIN_BINARY,
        .user = (void *)native,
        .options = model->options,
        .option_count = model->option_count,
        .probe = probe_recording,
        .read = read_recording,
        .main_file = model->main_file,
    };
    return flame_context_register(ctx, &reader, err);
}
