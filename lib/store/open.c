/*
 * Opening a store, and making sure that it is one.
 *
 * SQLite tells other processes that it has a file open by a POSIX lock, which is lost when this
 * process closes any descriptor of the file, as flame_read() does. Another process would then take
 * itself for the last user, and delete the log that we go on writing to. So each connection has a
 * guard: a lock on the same bytes that belongs to a descriptor of its own.
 */
#include "database.h"
#include "plugins.h"
#include "primitives/str.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define APPLICATION_ID 1181507941 /* "Flme" */
#define FORMAT_VERSION 1
#define QUOTED(text) #text
#define NUMBER_TEXT(number) QUOTED(number)

enum { BUSY_WAIT_MS = 60000, RETRY_MS = 2 };

/* Of SQLite's file format. */
enum { SHARED_LOCK_START = 0x40000002, SHARED_LOCK_BYTES = 510 };
enum { JOURNAL_KIND_AT = 18, JOURNAL_KIND_BYTES = 2, ROLLBACK_JOURNAL = 1, HEADER_BYTES = 100 };

static void set_guard(const database *db, short type)
{
    struct flock lock = {.l_type = type, .l_start = SHARED_LOCK_START, .l_len = SHARED_LOCK_BYTES};
    for (int waited = 0; waited < BUSY_WAIT_MS; waited += RETRY_MS) {
        if (fcntl(db->guard, F_OFD_SETLK, &lock) == 0 || (errno != EAGAIN && errno != EACCES))
            return;
        sqlite3_sleep(RETRY_MS);
    }
}

/* SQLite's own handler backs off to 100 ms, so a busy writer could starve the others. */
static int wait_for_turn(void *user, int attempts)
{
    (void)user;
    sqlite3_sleep(RETRY_MS);
    return attempts < BUSY_WAIT_MS / RETRY_MS;
}

static flame_status run_script(database *db, const char *script)
{
    TRY(db->status);
    return flm_database_check(db, sqlite3_exec(db->connection, script, NULL, NULL, NULL));
}

/* Nothing that a file defines may run. */
static flame_status connect_to(database *db, const char *name, int flags)
{
    TRY(flm_database_check(
        db, sqlite3_open_v2(name, &db->connection, flags | SQLITE_OPEN_NOMUTEX, NULL)));
    sqlite3_db_config(db->connection, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(db->connection, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(db->connection, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite3_db_config(db->connection, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_busy_handler(db->connection, wait_for_turn, NULL);
    return run_script(db, "PRAGMA cell_size_check = ON");
}

/* By a URI with every byte escaped, so that no path, such as ":memory:", means anything else. */
static flame_status connect_to_file(database *db, const char *path, const char *query, int flags)
{
    byte_buffer uri = {0};
    const char *scheme = path[0] == '/' ? "file:" : "file:./";
    flame_status status = flm_buffer_append(db->ctx, &uri, scheme, strlen(scheme));
    for (const char *at = path; *at && status == FLAME_OK; at++) {
        char escaped[sizeof "%FF"];
        snprintf(escaped, sizeof escaped, "%%%02X", (unsigned char)*at);
        status = flm_buffer_append(db->ctx, &uri, escaped, sizeof escaped - 1);
    }
    if (status == FLAME_OK)
        status = flm_buffer_append(db->ctx, &uri, query, strlen(query) + 1);
    if (status == FLAME_OK)
        status = connect_to(db, uri.items, flags | SQLITE_OPEN_URI);
    VECTOR_FREE(db->ctx, &uri);
    return status;
}

static flame_status check_schema(database *db)
{
    flame_str expected = STR(STORE_SCHEMA);
    bool matches = true;
    sqlite3_stmt *query = flm_sql_query(db, SQL_SCHEMA, NULL, 0);
    while (matches && flm_sql_next_row(db, query)) {
        flame_str line;
        matches =
            flm_str_split(&expected, ';', &line) && flm_str_equal(line, flm_column_bytes(query, 0));
    }
    sqlite3_reset(query);
    return matches && !expected.len ? db->status
                                    : flm_database_damaged(db, "its tables have been changed");
}

/* Call it within a transaction. A database with nothing in it may become a store. */
static flame_status identify(database *db, bool *is_blank)
{
    int64_t application = flm_sql_first_number(db, flm_sql_query(db, SQL_APPLICATION, NULL, 0));
    int64_t version = flm_sql_first_number(db, flm_sql_query(db, SQL_VERSION, NULL, 0));
    sqlite3_stmt *tables = flm_sql_query(db, SQL_SCHEMA, NULL, 0);
    *is_blank = !flm_sql_next_row(db, tables) && !application;
    sqlite3_reset(tables);
    if (db->status != FLAME_OK || *is_blank)
        return db->status;
    if (application != APPLICATION_ID)
        return flm_database_fail(db, FLAME_ERR_FORMAT,
                                 "this is an SQLite database, but not a store of profiles");
    if (version != FORMAT_VERSION)
        return flm_database_fail(db, FLAME_ERR_FORMAT,
                                 "this store has version %lld, which takes a newer libflame",
                                 (long long)version);
    return check_schema(db);
}

/* ---- For adding ---- */

/* SQLite does not wait here by itself, and needs the file free of guards. */
static flame_status start_logging(database *db)
{
    int result = SQLITE_BUSY;
    set_guard(db, F_UNLCK);
    sqlite3_busy_handler(db->connection, NULL, NULL);
    for (int waited = 0; result == SQLITE_BUSY && waited < BUSY_WAIT_MS; waited += RETRY_MS) {
        sqlite3_sleep(waited ? 1 + getpid() % RETRY_MS : 0);
        result = sqlite3_exec(db->connection, "PRAGMA journal_mode = WAL", NULL, NULL, NULL);
    }
    sqlite3_busy_handler(db->connection, wait_for_turn, NULL);
    set_guard(db, F_RDLCK);
    return flm_database_check(db, result);
}

static flame_status create_tables(database *db)
{
    bool is_blank = false;
    TRY(flm_sql_finish(db, flm_sql_query(db, SQL_BEGIN_WRITING, NULL, 0)));
    if (identify(db, &is_blank) == FLAME_OK && is_blank) /* or another process was quicker */
        run_script(db, STORE_SCHEMA "PRAGMA application_id = " NUMBER_TEXT(
                           APPLICATION_ID) "; PRAGMA user_version = " NUMBER_TEXT(FORMAT_VERSION));
    return flm_end_transaction(db, db->status);
}

static flame_status fail_to_open(database *db, int code)
{
    flm_database_fail(db, FLAME_ERR_IO, "cannot open the store: %s",
                      strerror(code)); /* NOLINT(concurrency-mt-unsafe): not for a known code */
    db->failure.os_error = code;
    return db->status;
}

static bool has_signature(int file)
{
    char head[sizeof SQLITE_SIGNATURE];
    return pread(file, head, sizeof head, 0) == sizeof head &&
           memcmp(head, SQLITE_SIGNATURE, sizeof head) == 0;
}

flame_status flm_open_to_add(const flame_context *ctx, const char *path, database *out)
{
    struct stat info;
    *out = (database){.ctx = ctx, .guard = open(path, O_RDWR | O_CREAT | O_CLOEXEC, DEFFILEMODE)};
    if (out->guard < 0 || fstat(out->guard, &info) != 0)
        return fail_to_open(out, errno);
    /* SQLite would take a file of one byte for an empty one. */
    if (!S_ISREG(info.st_mode) || (info.st_size > 0 && !has_signature(out->guard)))
        return flm_database_check(out, SQLITE_NOTADB);
    TRY(connect_to_file(out, path, "", SQLITE_OPEN_READWRITE));

    bool is_blank = false;
    flm_sql_finish(out, flm_sql_query(out, SQL_BEGIN_READING, NULL, 0));
    TRY(flm_end_transaction(out, identify(out, &is_blank)));
    TRY(run_script(out, "PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 4194304"));
    TRY(run_script(out, "PRAGMA cache_size = 128")); /* pages: an add touches few */
    if (is_blank)
        TRY(run_script(out, "PRAGMA auto_vacuum = INCREMENTAL"));
    TRY(start_logging(out));
    return is_blank ? create_tables(out) : FLAME_OK;
}

/* ---- For reading ---- */

/* A reader that may not write would leave SQLite's side files behind, or fail to make them. */
static bool is_at_rest_and_read_only(const char *path)
{
    char name[PATH_MAX + sizeof "-wal"];
    if (!realpath(path, name))
        return false;
    bool is_writable = access(name, W_OK) == 0;
    memcpy(name + strlen(name), "-wal", sizeof "-wal");
    if (access(name, F_OK) == 0)
        return false;
    strrchr(name, '/')[1] = '\0';
    return !is_writable || access(name, W_OK) != 0;
}

static flame_status connect_in_place(database *db, const char *path)
{
    set_guard(db, F_RDLCK);
    if (is_at_rest_and_read_only(path))
        return connect_to_file(db, path, "?immutable=1", SQLITE_OPEN_READONLY);
    /* The last to leave moves the log into the file, which takes the right to write. */
    return connect_to_file(db, path, "", SQLITE_OPEN_READWRITE);
}

/* For a pipe, memory or a compressed file. */
static flame_status connect_to_copy(database *db, flame_input *in)
{
    flame_str all;
    TRY(flame_input_peek(in, SIZE_MAX, &all));
    if (all.len < HEADER_BYTES)
        return flm_database_check(db, SQLITE_NOTADB);
    TRY(connect_to(db, ":memory:", SQLITE_OPEN_READWRITE));
    unsigned char *copy = sqlite3_malloc64(all.len);
    if (!copy)
        return FLAME_ERR_MEMORY;
    memcpy(copy, all.data, all.len);
    memset(copy + JOURNAL_KIND_AT, ROLLBACK_JOURNAL, JOURNAL_KIND_BYTES); /* memory has no log */
    sqlite3_int64 len = (sqlite3_int64)all.len;
    return flm_database_check(
        db, sqlite3_deserialize(db->connection, "main", copy, len, len,
                                SQLITE_DESERIALIZE_FREEONCLOSE | SQLITE_DESERIALIZE_READONLY));
}

flame_status flm_open_to_read(flame_input *in, database *out)
{
    const char *path = flame_input_path(in);
    struct stat info;
    *out = (database){.ctx = flame_input_context(in), .guard = -1};
    if (path && stat(path, &info) == 0 && S_ISREG(info.st_mode))
        out->guard = open(path, O_RDONLY | O_CLOEXEC);
    bool is_in_place = path && out->guard >= 0 && has_signature(out->guard);
    TRY(is_in_place ? connect_in_place(out, path) : connect_to_copy(out, in));
    TRY(run_script(out, "PRAGMA query_only = ON; BEGIN"));
    bool is_blank = false;
    TRY(identify(out, &is_blank));
    return is_blank ? flm_database_fail(out, FLAME_ERR_FORMAT, "there are no samples in it")
                    : FLAME_OK;
}

void flm_database_close(database *db)
{
    for (size_t i = 0; i < STATEMENT_COUNT; i++)
        sqlite3_finalize(db->statements[i]);
    if (db->guard >= 0)
        set_guard(db, F_UNLCK);
    sqlite3_close(db->connection);
    if (db->guard >= 0)
        close(db->guard);
}
