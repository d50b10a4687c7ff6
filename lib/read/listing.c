#include "read/listing.h"

#include "api/error.h"
#include "api/sized.h"
#include "api/untracked.h"
#include "dispatch/plugins.h"
#include "io/stream.h"
#include "primitives/sort.h"
#include "primitives/str.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

/* SQLite keeps these beside a store that is in use. Opening one would cost this process its locks.
 */
static bool is_side_file_of_store(const char *name)
{
    const char *suffix = strrchr(name, '-');
    return suffix && memchr(name, '.', (size_t)(suffix - name)) &&
           (strcmp(suffix, "-wal") == 0 || strcmp(suffix, "-shm") == 0);
}

/* A path that cannot be examined is listed all the same, and fails when it is opened. */
static listed_input describe(flame_source source)
{
    listed_input input = {.source = source, .bytes = source.len, .can_reread = source.data != NULL};
    if (source.producer)
        input.source.data = ""; /* it gets an input for its messages alone */
    struct stat info;
    if (source.path && stat(source.path, &info) == 0) {
        input.can_reread = S_ISREG(info.st_mode);
        input.is_folder = S_ISDIR(info.st_mode);
        input.bytes = input.can_reread ? (uint64_t)info.st_size : 0;
    }
    return input;
}

static const char *why_not_read(const read_plan *plan, const char *path)
{
    struct stat info, other;
    if (stat(path, &info) != 0)
        return NULL;
    if (!S_ISREG(info.st_mode))
        return S_ISDIR(info.st_mode) ? "a folder within a folder is not read"
                                     : "a pipe, socket or device within a folder is not read";
    const char *unwanted;
    for (size_t i = 0; (unwanted = flame_args_string(&plan->args, "pass-over", i)); i++) {
        if (stat(unwanted, &other) == 0 && other.st_dev == info.st_dev &&
            other.st_ino == info.st_ino)
            return "this is the output, and is not read";
    }
    return NULL;
}

static flame_status add_found(const read_plan *plan, flame_source folder, const char *name,
                              input_listing *listing)
{
    const flame_context *ctx = plan->ctx;
    TRY(VECTOR_RESERVE(ctx, &listing->inputs, listing->inputs.count + 1));
    size_t bytes = strlen(folder.path) + strlen(name) + sizeof "/";
    char *path = flm_untracked_resize(ctx, NULL, bytes);
    if (!path)
        return FLAME_ERR_MEMORY;
    snprintf(path, bytes, "%s%s%s", folder.path, flm_str_ends(flm_str(folder.path), "/") ? "" : "/",
             name);
    folder.name = folder.path = path;
    listed_input *input = &listing->inputs.items[listing->inputs.count++];
    *input = describe(folder);
    input->found_path = path;
    input->why_not_read = why_not_read(plan, path);
    return FLAME_OK;
}

static int compare_paths(const void *user, uint32_t a, uint32_t b)
{
    const listed_input *inputs = user;
    return strcmp(inputs[a].found_path, inputs[b].found_path);
}

static flame_status sort_found(const flame_context *ctx, listed_input *inputs, size_t count)
{
    uint32_t *order = flm_alloc(ctx, count, sizeof *order);
    listed_input *unsorted = flm_alloc(ctx, count, sizeof *unsorted);
    flame_status status = order && unsorted ? FLAME_OK : FLAME_ERR_MEMORY;
    for (uint32_t i = 0; status == FLAME_OK && i < count; i++) {
        order[i] = i;
        unsorted[i] = inputs[i];
    }
    if (status == FLAME_OK)
        status = flm_sort_ids(ctx, order, count, compare_paths, unsorted);
    for (size_t i = 0; status == FLAME_OK && i < count; i++)
        inputs[i] = unsorted[order[i]];
    flm_free(ctx, unsorted, count, sizeof *unsorted);
    flm_free(ctx, order, count, sizeof *order);
    return status;
}

static bool is_wanted_by(const read_plan *plan, const flame_plugin *reader,
                         const listed_input *input)
{
    flame_input *in = NULL;
    flame_source source = {.size = sizeof source, .path = input->source.path};
    flame_error ignored = {0};
    flame_str head;
    bool is_wanted = input->can_reread &&
                     flm_input_open(plan->ctx, &source, plan->input, &ignored, &in) == FLAME_OK &&
                     flm_input_head(in, &head) == FLAME_OK &&
                     reader->probe(reader->user, head.data, head.len) > 0;
    flm_input_close(in);
    return is_wanted;
}

/* Lists the folder as one input, if it has the main file of a format that is spread over one. */
static flame_status add_main_file(const read_plan *plan, flame_source folder,
                                  input_listing *listing)
{
    const flame_plugin *reader;
    for (plugin_walk walk = flm_plugin_walk(plan->ctx);
         (reader = flm_plugin_next_of(&walk, FLAME_READER));) {
        if (!reader->main_file || !reader->probe)
            continue;
        TRY(add_found(plan, folder, reader->main_file, listing));
        listed_input *input = &listing->inputs.items[listing->inputs.count - 1];
        if (is_wanted_by(plan, reader, input))
            break;
        flm_untracked_free(input->found_path);
        listing->inputs.count--;
    }
    return FLAME_OK;
}

static flame_status add_folder(const read_plan *plan, flame_source folder, input_listing *listing,
                               flame_error *err)
{
    const flame_context *ctx = plan->ctx;
    size_t first = listing->inputs.count;
    TRY(add_main_file(plan, folder, listing));
    if (listing->inputs.count > first)
        return FLAME_OK;
    DIR *entries = opendir(folder.path);
    if (!entries)
        return flm_error_os(err, errno, "open", folder.path);
    flame_status status = FLAME_OK;
    while (status == FLAME_OK) {
        errno = 0;
        /* NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has this stream */
        const struct dirent *entry = readdir(entries);
        if (!entry) {
            status = errno ? flm_error_os(err, errno, "list", folder.path) : FLAME_OK;
            break;
        }
        if (entry->d_name[0] != '.' && !is_side_file_of_store(entry->d_name))
            status = add_found(plan, folder, entry->d_name, listing);
    }
    closedir(entries);
    TRY(status);
    if (listing->inputs.count == first)
        return flm_error(err, FLAME_ERR_FORMAT, "%s: there are no files in this folder",
                         folder.path);
    listing->has_folder = true;
    return sort_found(ctx, listing->inputs.items + first, listing->inputs.count - first);
}

static bool is_whole_reader(const flame_plugin *plugin)
{
    return plugin->size >= sizeof *plugin && plugin->role == FLAME_READER && plugin->name &&
           plugin->read;
}

flame_status flm_list_inputs(const read_plan *plan, const flame_source *sources, size_t count,
                             input_listing *listing, flame_error *err)
{
    *listing = (input_listing){0};
    if (!sources || count == 0)
        return FLAME_ERR_ARGUMENT;
    for (size_t i = 0; i < count; i++) {
        flame_source source;
        if (flm_sized_read(&source, sizeof source, (const char *)sources + i * sources->size) !=
                FLAME_OK ||
            !!source.path + !!source.data + !!source.read + !!source.producer != 1)
            return flame_error_set(
                err, FLAME_ERR_ARGUMENT,
                "a source needs its size, and exactly one of path, data, read and producer");
        if (source.producer && !is_whole_reader(source.producer))
            return flame_error_set(err, FLAME_ERR_ARGUMENT, "a producer must be a reader");
        listed_input input = describe(source);
        TRY(input.is_folder ? add_folder(plan, source, listing, err)
                            : VECTOR_PUSH(plan->ctx, &listing->inputs, input));
    }
    bool all_known = true;
    for (size_t i = 0; i < listing->inputs.count; i++) {
        const listed_input *input = &listing->inputs.items[i];
        all_known &= input->can_reread || input->why_not_read;
        listing->bytes += input->bytes;
    }
    listing->bytes = all_known ? listing->bytes : 0;
    return FLAME_OK;
}

const char *flm_input_title(const listed_input *input)
{
    return input->found_path ? strrchr(input->found_path, '/') + 1
                             : flm_source_name(&input->source);
}

void flm_listing_free(const flame_context *ctx, input_listing *listing)
{
    for (size_t i = 0; i < listing->inputs.count; i++)
        flm_untracked_free(listing->inputs.items[i].found_path);
    VECTOR_FREE(ctx, &listing->inputs);
}
