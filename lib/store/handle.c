/* The public calls. */
#include "handle.h"

#include "plugin/messages.h"
#include "plugins.h"
#include "primitives/str.h"
#include "units/duration.h"
#include "units/size.h"

#include <time.h>

flame_status flame_store_register(flame_context *ctx, flame_error *err)
{
    flame_plugin reader = flm_store_declared[STORE_READER];
    reader.read = flm_read_store;
    TRY(flame_context_register(ctx, &reader, err));
    return flame_context_register(ctx, &flm_store_declared[STORE_LIMITS], err);
}

static flame_status take_limits(flame_store *store, flame_opts opts, flame_error *err)
{
    TRY(flame_plugin_check(&flm_store_declared[STORE_LIMITS], opts, err));
    for (flame_opts pair = opts; pair && pair[0]; pair += 2) {
        const char *key = pair[0] + (pair[0][0] == '?');
        if (strcmp(key, "max-size") == 0)
            flm_parse_size(flm_str(pair[1]), &store->max_size);
        if (strcmp(key, "max-age") == 0 &&
            (!flm_parse_duration(flm_str(pair[1]), 0, &store->max_age) || !store->max_age))
            return flm_errorf(err, FLAME_ERR_OPTION,
                              "`max-age` takes a time such as 12h or 30d, not \"%.40s\"", pair[1]);
    }
    return FLAME_OK;
}

/* Passes a failure on with the store's name, and makes the handle fit for the next call. */
static flame_status report(flame_store *store, flame_status status, flame_error *err)
{
    flame_error cause = store->db.failure;
    store->db.status = FLAME_OK;
    store->db.failure = (flame_error){0};
    if (status == FLAME_OK)
        return FLAME_OK;
    if (cause.status == FLAME_OK)
        return flame_error_set(err, status, NULL);
    if (status == FLAME_ERR_OPTION)
        return flame_error_set(err, status, cause.message);
    flm_errorf(err, status, "%s: %s", store->path.items, cause.message);
    if (err)
        err->os_error = cause.os_error;
    return status;
}

flame_status flame_store_open(const flame_context *ctx, const char *path, flame_opts opts,
                              flame_store **out, flame_error *err)
{
    if (out)
        *out = NULL;
    if (!out || !path)
        return flame_error_set(err, FLAME_ERR_ARGUMENT, NULL);
    flame_store *store = flm_alloc_zeroed(ctx, 1, sizeof *store);
    if (!store)
        return flame_error_set(err, FLAME_ERR_MEMORY, NULL);
    store->db = (database){.ctx = ctx, .guard = -1};
    store->history = (history){.db = &store->db, .blob = {.ctx = ctx}};
    flame_status status = flm_buffer_append(ctx, &store->path, path, strlen(path) + 1);
    if (status == FLAME_OK)
        status = take_limits(store, opts, &store->db.failure);
    if (status == FLAME_OK)
        status = flm_open_to_add(ctx, path, &store->db);
    if (report(store, status, err) == FLAME_OK)
        *out = store;
    else
        flame_store_free(store);
    return status;
}

static int64_t newest_time(const upload *profile)
{
    int64_t newest = 0;
    for (size_t i = 0; i < profile->order.count; i++)
        newest = flm_later(newest, flm_upload_sample(profile, i)->time);
    return newest;
}

static flame_status add_in_one_transaction(flame_store *store, upload *profile, int64_t now)
{
    database *db = &store->db;
    flame_status status = flm_sql_finish(db, flm_sql_query(db, SQL_BEGIN_WRITING, NULL, 0));
    if (status == FLAME_OK)
        status = flm_write_upload(store, profile);
    if (status == FLAME_OK)
        status = flm_keep_to_limits(store, now, newest_time(profile));
    status = flm_end_transaction(db, status);
    if (status != FLAME_OK)
        flm_numbering_forget(db->ctx, &store->catalogs);
    return status;
}

flame_status flame_store_add(flame_store *store, const flame_tree *tree, flame_error *err)
{
    if (!store || !tree)
        return flame_error_set(err, FLAME_ERR_ARGUMENT, NULL);
    struct timespec clock;
    clock_gettime(CLOCK_REALTIME, &clock);
    int64_t now = clock.tv_sec * SECOND + clock.tv_nsec;
    upload profile;
    flame_status status = flm_upload_make(store->db.ctx, tree, now, &profile, &store->db.failure);
    if (status == FLAME_OK && profile.order.count)
        status = add_in_one_transaction(store, &profile, now);
    flm_upload_free(store->db.ctx, &profile);
    flm_history_free(&store->history); /* or its buffers would stay as large as the largest add */
    return report(store, status, err);
}

void flame_store_free(flame_store *store)
{
    if (!store)
        return;
    const flame_context *ctx = store->db.ctx;
    flm_numbering_forget(ctx, &store->catalogs);
    flm_database_close(&store->db);
    VECTOR_FREE(ctx, &store->path);
    flm_free(ctx, store, 1, sizeof *store);
}
