/* Running an emitter into a callback, a stream, a file or memory. */
#include "api/untracked.h"
#include "dispatch/plugins.h"
#include "io/file.h"
#include "io/output.h"
#include "tree/tree.h"

#include <errno.h>

enum { GZIP_LEVEL = 6 };

static const flame_option options[] = {
    BOOL_OPTION("gzip", "Compress the output; a file name that ends in .gz implies it"),
};

const flame_plugin flm_emit_options = {
    PLUGIN(FLAME_CORE, "emit", "Writing any format"),
    WITH_OPTIONS(options),
};

typedef struct emission {
    const flame_tree *tree;
    flame_args args; /* the emitter is its first table */
    bool gzip;
} emission;

static flame_status prepare(emission *job, const flame_tree *tree, const char *format,
                            flame_opts opts, flame_error *err)
{
    if (!tree)
        return FLAME_ERR_ARGUMENT;
    const flame_plugin *emitter;
    TRY(flame_plugin_find(flm_tree_ctx(tree), FLAME_EMITTER, format, &emitter, err));
    *job = (emission){tree, flm_plugin_args(emitter, opts), false};
    TRY(flm_args_check(&job->args, err));
    job->gzip = flm_args_bool(&job->args, "gzip");
    return FLAME_OK;
}

static flame_status run(const emission *job, flame_write_fn write, void *user, flame_error *err)
{
    const flame_plugin *emitter = job->args.tables[0];
    flame_output *out;
    TRY(flm_output_open(flm_tree_ctx(job->tree), write, user, &out));
    flame_status status = job->gzip ? flm_output_compress(out, GZIP_LEVEL, err) : FLAME_OK;
    if (status == FLAME_OK)
        status = emitter->emit(emitter->user, &job->args, job->tree, out, err);
    return flm_output_close(out, status);
}

flame_status flame_emit(const flame_tree *tree, const char *format, flame_opts opts,
                        flame_write_fn write, void *user, flame_error *err)
{
    emission job;
    flame_error cause = {0};
    flame_status status = write ? prepare(&job, tree, format, opts, &cause) : FLAME_ERR_ARGUMENT;
    if (status == FLAME_OK)
        status = run(&job, write, user, &cause);
    return flm_error_finish(err, status, &cause);
}

typedef struct stream_sink {
    FILE *stream;
    int os_error;
} stream_sink;

static int32_t write_to_stream(void *user, const void *data, size_t len)
{
    stream_sink *sink = user;
    errno = 0;
    if (fwrite(data, 1, len, sink->stream) != len || fflush(sink->stream) != 0)
        sink->os_error = errno ? errno : EIO;
    return sink->os_error;
}

flame_status flame_emit_stream(const flame_tree *tree, const char *format, flame_opts opts,
                               FILE *stream, flame_error *err)
{
    stream_sink sink = {stream, 0};
    flame_status status =
        flame_emit(tree, format, opts, stream ? write_to_stream : NULL, &sink, err);
    return sink.os_error ? flm_error_os(err, sink.os_error, "write", "the output") : status;
}

static bool has_suffix(flame_str path, flame_str suffix)
{
    return path.len > suffix.len && path.data[path.len - suffix.len - 1] == '.' &&
           flm_str_equal_in_any_case(flm_str_from(path, path.len - suffix.len), suffix);
}

const char *flame_format_for_path(const flame_context *ctx, const char *path)
{
    flame_str name = flm_str(path);
    if (has_suffix(name, STR("gz")))
        name.len -= strlen(".gz");

    const char *format = NULL;
    size_t longest = 0;
    const flame_plugin *emitter;
    for (plugin_walk walk = flm_plugin_walk(ctx);
         (emitter = flm_plugin_next_of(&walk, FLAME_EMITTER));) {
        flame_str suffixes = flm_str(emitter->suffixes);
        for (flame_str suffix; flm_str_split(&suffixes, '|', &suffix);) {
            if (suffix.len > longest && has_suffix(name, suffix)) {
                format = emitter->name;
                longest = suffix.len;
            }
        }
    }
    return format;
}

static flame_status emit_file(const flame_tree *tree, const char *format, flame_opts opts,
                              const char *path, flame_error *err)
{
    if (!tree || !path)
        return FLAME_ERR_ARGUMENT;
    if (!format && !(format = flame_format_for_path(flm_tree_ctx(tree), path)))
        return flm_error(err, FLAME_ERR_OPTION,
                         "the suffix of %.160s names no format; choose one of %s", path,
                         flm_plugin_names(flm_tree_ctx(tree), FLAME_EMITTER).text);
    emission job;
    TRY(prepare(&job, tree, format, opts, err));
    job.gzip |= has_suffix(flm_str(path), STR("gz"));

    output_file file;
    flame_status status = flm_file_open(&file, flm_tree_ctx(tree), path, err);
    if (status == FLAME_OK)
        status = run(&job, flm_file_write, &file, err);
    return flm_file_close(&file, status, err);
}

flame_status flame_emit_file(const flame_tree *tree, const char *format, flame_opts opts,
                             const char *path, flame_error *err)
{
    flame_error cause = {0};
    return flm_error_finish(err, emit_file(tree, format, opts, path, &cause), &cause);
}

typedef struct memory_sink {
    const flame_context *ctx;
    char *data;
    size_t len, capacity;
    bool out_of_memory;
} memory_sink;

static int32_t write_to_memory(void *user, const void *data, size_t len)
{
    memory_sink *sink = user;
    if (sink->capacity - sink->len <= len) {
        size_t capacity = flm_max_size(sink->len + len + 1, sink->capacity + sink->capacity / 2);
        char *grown = flm_untracked_resize(sink->ctx, sink->data, capacity);
        if (!grown)
            return sink->out_of_memory = true;
        sink->data = grown;
        sink->capacity = capacity;
    }
    memcpy(sink->data + sink->len, data, len);
    sink->data[sink->len += len] = '\0';
    return 0;
}

flame_status flame_emit_buffer(const flame_tree *tree, const char *format, flame_opts opts,
                               char **data, size_t *len, flame_error *err)
{
    memory_sink sink = {.ctx = flame_tree_context(tree)};
    flame_status status = flame_emit(tree, format, opts, data ? write_to_memory : NULL, &sink, err);
    if (status == FLAME_OK)
        write_to_memory(&sink, "", 0);
    if (sink.out_of_memory)
        status = flame_error_set(err, FLAME_ERR_MEMORY, NULL);
    if (status != FLAME_OK) {
        flm_untracked_free(sink.data);
        sink = (memory_sink){0};
    }
    if (data)
        *data = sink.data;
    if (len)
        *len = sink.len;
    return status;
}

void flame_buffer_free(char *data)
{
    flm_untracked_free(data);
}
