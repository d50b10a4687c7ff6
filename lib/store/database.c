#include "database.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define STATEMENT_TEXT(name, text) text,
static const char *const statement_texts[] = {STORE_STATEMENTS(STATEMENT_TEXT)};

flame_status flm_database_fail(database *db, flame_status status, const char *format, ...)
{
    char message[sizeof db->failure.message];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    if (db->status == FLAME_OK)
        db->status = flame_error_set(&db->failure, status, message);
    return db->status;
}

flame_status flm_database_damaged(database *db, const char *what)
{
    return flm_database_fail(db, FLAME_ERR_FORMAT, "the store is damaged: %s", what);
}

static flame_status fail_by_system(database *db, const char *cause, int code)
{
    flm_database_fail(db, FLAME_ERR_IO, "%s%s%s", cause, code ? ": " : "",
                      code ? strerror(code) : ""); /* NOLINT(concurrency-mt-unsafe): known code */
    db->failure.os_error = code;
    return db->status;
}

flame_status flm_database_check(database *db, int result)
{
    if (db->status != FLAME_OK)
        return db->status;
    switch (result) {
    case SQLITE_OK:
    case SQLITE_ROW:
    case SQLITE_DONE:
        return FLAME_OK;
    case SQLITE_NOMEM:
        return flm_database_fail(db, FLAME_ERR_MEMORY, "%s", flame_status_text(FLAME_ERR_MEMORY));
    case SQLITE_NOTADB:
        return flm_database_fail(db, FLAME_ERR_FORMAT,
                                 "this is not a store, or its start is damaged");
    case SQLITE_FULL:
        return fail_by_system(db, "cannot write the store", ENOSPC);
    case SQLITE_BUSY:
        return fail_by_system(db, "another program has kept the store locked for a minute", EBUSY);
    case SQLITE_READONLY:
        return fail_by_system(db, "cannot write the store or its folder", EACCES);
    case SQLITE_CANTOPEN:
    case SQLITE_IOERR:
    case SQLITE_PERM:
    case SQLITE_PROTOCOL:
        return fail_by_system(db, sqlite3_errstr(result), sqlite3_system_errno(db->connection));
    case SQLITE_TOOBIG:
        return flm_database_fail(db, FLAME_ERR_LIMIT, "the profile is too large for a store");
    default:
        return flm_database_damaged(db, sqlite3_errmsg(db->connection));
    }
}

static int bind_parameter(sqlite3_stmt *query, int position, parameter value)
{
    if (!value.is_bytes)
        return sqlite3_bind_int64(query, position, value.number);
    const char *data = value.bytes.len ? value.bytes.data : ""; /* NULL would bind SQL's NULL */
    return sqlite3_bind_blob64(query, position, data, value.bytes.len, SQLITE_STATIC);
}

sqlite3_stmt *flm_sql_query(database *db, statement which, const parameter *values, size_t count)
{
    sqlite3_stmt **query = &db->statements[which];
    if (*query)
        sqlite3_reset(*query);
    else if (db->status == FLAME_OK)
        flm_database_check(
            db, sqlite3_prepare_v2(db->connection, statement_texts[which], -1, query, NULL));
    for (size_t i = 0; i < count && db->status == FLAME_OK; i++)
        flm_database_check(db, bind_parameter(*query, (int)i + 1, values[i]));
    return db->status == FLAME_OK ? *query : NULL;
}

bool flm_sql_next_row(database *db, sqlite3_stmt *query)
{
    if (db->status != FLAME_OK)
        return false;
    int result = sqlite3_step(query);
    flm_database_check(db, result);
    return result == SQLITE_ROW;
}

flame_status flm_sql_finish(database *db, sqlite3_stmt *query)
{
    while (flm_sql_next_row(db, query))
        continue;
    return db->status;
}

int64_t flm_sql_first_number(database *db, sqlite3_stmt *query)
{
    int64_t number = flm_sql_next_row(db, query) ? sqlite3_column_int64(query, 0) : 0;
    sqlite3_reset(query);
    return number;
}

flame_status flm_end_transaction(database *db, flame_status status)
{
    for (size_t i = 0; i < STATEMENT_COUNT; i++)
        sqlite3_reset(db->statements[i]);
    if (status == FLAME_OK)
        status = flm_sql_finish(db, flm_sql_query(db, SQL_COMMIT, NULL, 0));
    if (status != FLAME_OK)
        sqlite3_exec(db->connection, "ROLLBACK", NULL, NULL, NULL);
    return status;
}
