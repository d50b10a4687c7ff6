/* Dropping the oldest data, to keep to an age or a size. */
#include "handle.h"

/* A store that is too large loses this part of its stretch of time at a go. */
enum { PARTS_OF_RANGE = 32 };

/* Data may outlive its age by this part of it, so that few adds have any to drop. */
enum { PARTS_OF_AGE = 1000 };

static flame_status drop_before(database *db, int64_t time)
{
    int64_t id = flm_sql_first_number(db, QUERY(db, SQL_OLD_CATALOG, NUMBER(time), NUMBER(0)));
    if (!id)
        return db->status;
    while (id > 0) {
        EXECUTE(db, SQL_DROP_WEIGHTS, NUMBER(id), NUMBER(time));
        EXECUTE(db, SQL_DROP_SERIES, NUMBER(id));
        EXECUTE(db, SQL_DROP_STACKS, NUMBER(id));
        EXECUTE(db, SQL_DROP_CATALOG, NUMBER(id));
        EXECUTE(db, SQL_RESTART_CATALOG, NUMBER(id));
        int64_t next =
            flm_sql_first_number(db, QUERY(db, SQL_OLD_CATALOG, NUMBER(time), NUMBER(id)));
        id = next > id ? next : 0;
    }
    flm_sql_finish(db, flm_sql_query(db, SQL_DROP_VALUES, NULL, 0));
    return flm_sql_finish(db, flm_sql_query(db, SQL_RELEASE_PAGES, NULL, 0));
}

static int64_t bytes_in_use(database *db)
{
    int64_t pages = flm_sql_first_number(db, flm_sql_query(db, SQL_PAGES, NULL, 0));
    int64_t unused = flm_sql_first_number(db, flm_sql_query(db, SQL_FREE_PAGES, NULL, 0));
    return (pages - unused) * flm_sql_first_number(db, flm_sql_query(db, SQL_PAGE_SIZE, NULL, 0));
}

static flame_status keep_to_size(database *db, int64_t max_size, int64_t newest_added)
{
    for (int64_t cut = 0; bytes_in_use(db) > max_size;) {
        period whole;
        TRY(flm_history_range(db, &whole));
        int64_t oldest = flm_later(whole.from, cut);
        if (oldest >= newest_added)
            return flm_database_fail(db, FLAME_ERR_LIMIT,
                                     "`max-size` leaves no room for this profile, even without "
                                     "all that is older");
        cut = oldest + (newest_added - oldest) / PARTS_OF_RANGE + 1;
        TRY(drop_before(db, cut));
    }
    return db->status;
}

flame_status flm_keep_to_limits(flame_store *store, int64_t now, int64_t newest_added)
{
    if (store->max_age && store->max_age < now) {
        int64_t cut = flm_round_down(now - store->max_age, store->max_age / PARTS_OF_AGE + 1);
        if (newest_added < cut)
            return flm_database_fail(&store->db, FLAME_ERR_LIMIT,
                                     "this profile is older than `max-age` allows");
        TRY(drop_before(&store->db, cut));
    }
    return store->max_size ? keep_to_size(&store->db, store->max_size, newest_added) : FLAME_OK;
}
