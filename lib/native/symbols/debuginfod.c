/*
 * Fetching files from the servers that DEBUGINFOD_URLS names.
 *
 * libdebuginfod brings curl and dozens of other libraries with it, so it is loaded only when the
 * option asks for it and a file is missing. It keeps the cache.
 */
#include "clock.h"
#include "primitives/words.h"
#include "symbols/search.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define CLEAR_LINE "\r\033[K"

enum { PROGRESS_INTERVAL = 200 * 1000 * 1000, LONGEST_SHOWN_NAME = 32 };

typedef int find_fn(void *client, const char *build_id, int len, char **path);
typedef int progress_fn(void *client, long done, long total);

typedef struct client_calls {
    void *(*begin)(void);
    void (*end)(void *client);
    find_fn *find_debuginfo, *find_executable;
    void (*set_progressfn)(void *client, progress_fn *show);
    void (*set_user_data)(void *client, void *data);
    void *(*get_user_data)(void *client);
} client_calls;

/* The library stays loaded, since curl and TLS libraries do not bear being unloaded. */
static bool load_library(client_calls *calls)
{
    const struct {
        const char *name;
        void *pointer;
    } all[] = {{"debuginfod_begin", &calls->begin},
               {"debuginfod_end", &calls->end},
               {"debuginfod_find_debuginfo", &calls->find_debuginfo},
               {"debuginfod_find_executable", &calls->find_executable},
               {"debuginfod_set_progressfn", &calls->set_progressfn},
               {"debuginfod_set_user_data", &calls->set_user_data},
               {"debuginfod_get_user_data", &calls->get_user_data}};
    void *library = dlopen("libdebuginfod.so.1", RTLD_NOW | RTLD_LOCAL);
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        void *address = library ? dlsym(library, all[i].name) : NULL;
        if (!address)
            return false;
        memcpy(all[i].pointer, &address, sizeof address);
    }
    return true;
}

typedef struct download {
    char name[LONGEST_SHOWN_NAME + 1];
    uint64_t shown_at;
} download;

static int show_progress(void *client, long done, long total)
{
    client_calls calls;
    download *self = load_library(&calls) ? calls.get_user_data(client) : NULL;
    uint64_t now = flm_nanoseconds(CLOCK_MONOTONIC);
    if (!self || now - self->shown_at < PROGRESS_INTERVAL)
        return 0;
    self->shown_at = now;
    dprintf(STDERR_FILENO, CLEAR_LINE "fetching symbols for %s", self->name);
    if (total > 0)
        dprintf(STDERR_FILENO, ": %.1f of %.1f MB", (double)done / 1e6, (double)total / 1e6);
    return 0;
}

/* The name comes from a recording, and goes to a terminal. */
static download download_for(const code_module *module)
{
    download self = {0};
    flame_str name = flm_base_name(flm_str(module->path));
    for (size_t i = 0; i < name.len && i < LONGEST_SHOWN_NAME; i++)
        self.name[i] = (char)(name.data[i] >= ' ' && name.data[i] <= '~' ? name.data[i] : '?');
    return self;
}

static fetch_outcome fetch(search *self, const code_module *module)
{
    client_calls calls;
    if (!flm_str_trim(flm_str(secure_getenv("DEBUGINFOD_URLS"))).len)
        return FETCH_HAS_NO_SERVER;
    void *client = load_library(&calls) ? calls.begin() : NULL;
    if (!client)
        return FETCH_HAS_NO_LIBRARY;
    download progress = download_for(module);
    calls.set_user_data(client, &progress);
    if (isatty(STDERR_FILENO))
        calls.set_progressfn(client, show_progress);

    char *path = NULL;
    find_fn *find = self->goal == WANTS_CODE ? calls.find_executable : calls.find_debuginfo;
    int descriptor = find(client, self->build_id, 0, &path);
    calls.end(client);
    if (progress.shown_at)
        dprintf(STDERR_FILENO, CLEAR_LINE);
    if (descriptor < 0)
        return descriptor == -ENOENT ? FETCH_ANSWERED : FETCH_FAILED;
    close(descriptor);
    flm_try_path(self, "%s", path);
    free(path);
    return FETCH_ANSWERED;
}

void flm_try_servers(search *self, const code_module *module)
{
    module_set *set = self->set;
    /* A server that is down would cost its timeout for each module. */
    if (set->fetches && !self->found && flm_all_hex(flm_str(self->build_id)) &&
        set->last_fetch == FETCH_ANSWERED)
        set->last_fetch = fetch(self, module);
}
