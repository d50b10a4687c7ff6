/* A connection to a store. Its first failure sticks, and every later statement does nothing. */
#ifndef FLM_STORE_DATABASE_H
#define FLM_STORE_DATABASE_H

#include "primitives/memory.h"
#include "statements.h"

#include <sqlite3.h>

typedef struct database {
    const flame_context *ctx;
    sqlite3 *connection;
    int guard; /* a descriptor of the file, or -1: see open.c */
    sqlite3_stmt *statements[STATEMENT_COUNT];
    flame_status status;
    flame_error failure; /* its status is FLAME_OK if there is no more to say than `status` */
} database;

/* ---- open.c. Close the database even if opening fails. ---- */

flame_status flm_open_to_add(const flame_context *ctx, const char *path, database *out);

/* It begins a transaction, so all that is read is of one moment. */
flame_status flm_open_to_read(flame_input *in, database *out);

void flm_database_close(database *db);

/* ---- database.c ---- */

typedef struct parameter {
    int64_t number;
    flame_str bytes;
    bool is_bytes;
} parameter;
#define NUMBER(value) ((parameter){.number = (int64_t)(value)})
#define BYTES(value) ((parameter){.bytes = (value), .is_bytes = true})

/* Starts a statement anew, and gives NULL after a failure. Bytes are borrowed while it runs. */
sqlite3_stmt *flm_sql_query(database *db, statement which, const parameter *values, size_t count);
#define QUERY(db, which, ...)                                                                      \
    flm_sql_query((db), (which), (parameter[]){__VA_ARGS__}, COUNT_OF(((parameter[]){__VA_ARGS__})))

/* False at the end and after a failure. */
bool flm_sql_next_row(database *db, sqlite3_stmt *query);

/* Runs a statement to its end. */
flame_status flm_sql_finish(database *db, sqlite3_stmt *query);
#define EXECUTE(db, which, ...) flm_sql_finish((db), QUERY((db), (which), __VA_ARGS__))

/* The first cell of the first row, or 0. */
int64_t flm_sql_first_number(database *db, sqlite3_stmt *query);

static inline flame_str flm_column_bytes(sqlite3_stmt *query, int column)
{
    const char *data = sqlite3_column_blob(query, column);
    return (flame_str){data ? data : "", data ? (size_t)sqlite3_column_bytes(query, column) : 0};
}

/* Commits if `status` is FLAME_OK, and else takes all back. Returns the outcome. */
flame_status flm_end_transaction(database *db, flame_status status);

/* These make a failure stick, and return the first. The second takes a result of SQLite's. */
PRINTF_LIKE(3, 4)
flame_status flm_database_fail(database *db, flame_status status, const char *format, ...);
flame_status flm_database_check(database *db, int result);
flame_status flm_database_damaged(database *db, const char *what);

#endif
