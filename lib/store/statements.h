/* All the SQL. It is constant, and whatever comes from a profile or a user is bound to it. */
#ifndef FLM_STORE_STATEMENTS_H
#define FLM_STORE_STATEMENTS_H

/* docs/store.md describes the tables. A file's own text must equal this, to the byte. */
#define STORE_SCHEMA                                                                               \
    "CREATE TABLE catalogs(id INTEGER PRIMARY KEY AUTOINCREMENT, day INTEGER, scope INTEGER, "     \
    "first INTEGER, end INTEGER, longest INTEGER);"                                                \
    "CREATE INDEX catalogs_by_day ON catalogs(day, scope);"                                        \
    "CREATE TABLE stacks(catalog INTEGER, first_node INTEGER, data BLOB);"                         \
    "CREATE UNIQUE INDEX stacks_in_order ON stacks(catalog, first_node);"                          \
    "CREATE TABLE series(id INTEGER PRIMARY KEY, catalog INTEGER, description BLOB, "              \
    "open_since INTEGER);"                                                                         \
    "CREATE UNIQUE INDEX series_by_catalog ON series(catalog, description);"                       \
    "CREATE TABLE weights(series INTEGER, level INTEGER, time INTEGER, count INTEGER, "            \
    "length INTEGER, rare_values BLOB, data BLOB);"                                                \
    "CREATE INDEX weights_by_time ON weights(series, level, time, count);"                         \
    "CREATE TABLE label_values(day INTEGER, key BLOB, value BLOB, "                                \
    "PRIMARY KEY(day, key, value)) WITHOUT ROWID;"

#define WEIGHTS_IN_RANGE "FROM weights WHERE series = ? AND level = ? AND time >= ? AND time < ?"
#define SELECT_WEIGHTS "SELECT time, length, rare_values, data " WEIGHTS_IN_RANGE " ORDER BY time"
#define SERIES_OF_CATALOG "(SELECT id FROM series WHERE catalog = ?1)"

#define STORE_STATEMENTS(X)                                                                        \
    /* One for each level, as they run inside each other. */                                       \
    X(SQL_UPLOADS, SELECT_WEIGHTS)                                                                 \
    X(SQL_TEN_MINUTES, SELECT_WEIGHTS)                                                             \
    X(SQL_HOURS, SELECT_WEIGHTS)                                                                   \
    X(SQL_DAYS, SELECT_WEIGHTS)                                                                    \
    X(SQL_COUNT_WEIGHTS, "SELECT total(count) " WEIGHTS_IN_RANGE)                                  \
    X(SQL_ADD_WEIGHTS, "INSERT INTO weights VALUES(?, ?, ?, ?, ?, ?, ?)")                          \
    X(SQL_DROP_SUM, "DELETE FROM weights WHERE series = ? AND level = ? AND time = ?")             \
    X(SQL_BEGIN_READING, "BEGIN")                                                                  \
    X(SQL_BEGIN_WRITING, "BEGIN IMMEDIATE")                                                        \
    X(SQL_COMMIT, "COMMIT")                                                                        \
    X(SQL_APPLICATION, "PRAGMA application_id")                                                    \
    X(SQL_VERSION, "PRAGMA user_version")                                                          \
    X(SQL_SCHEMA, "SELECT sql FROM sqlite_master WHERE name != 'sqlite_sequence' ORDER BY rowid")  \
    X(SQL_PAGE_SIZE, "PRAGMA page_size")                                                           \
    X(SQL_PAGES, "PRAGMA page_count")                                                              \
    X(SQL_FREE_PAGES, "PRAGMA freelist_count")                                                     \
    X(SQL_RELEASE_PAGES, "PRAGMA incremental_vacuum")                                              \
    X(SQL_RANGE, "SELECT min(first), max(end) FROM catalogs")                                      \
    X(SQL_CATALOGS, "SELECT id, day, end, longest FROM catalogs WHERE end > ? AND first < ? "      \
                    "ORDER BY day, id")                                                            \
    X(SQL_FIND_CATALOG,                                                                            \
      "SELECT id FROM catalogs WHERE day = ? AND scope = ? ORDER BY id DESC LIMIT 1")              \
    X(SQL_HAS_DAY, "SELECT 1 FROM catalogs WHERE day = ? LIMIT 1")                                 \
    X(SQL_ADD_CATALOG, "INSERT INTO catalogs VALUES(NULL, ?, ?, ?3, ?3, 0)")                       \
    X(SQL_WIDEN_CATALOG, "UPDATE catalogs SET first = min(first, ?), end = max(end, ?), "          \
                         "longest = max(longest, ?) WHERE id = ?")                                 \
    X(SQL_STACKS, "SELECT data FROM stacks WHERE catalog = ? AND first_node >= ? "                 \
                  "ORDER BY first_node")                                                           \
    X(SQL_ADD_STACKS, "INSERT INTO stacks VALUES(?, ?, ?)")                                        \
    X(SQL_SERIES, "SELECT id, description FROM series WHERE catalog = ? ORDER BY id")              \
    X(SQL_ANY_SERIES, "SELECT description FROM series ORDER BY id DESC LIMIT 1")                   \
    X(SQL_FIND_SERIES, "SELECT id, open_since FROM series WHERE catalog = ? AND description = ?")  \
    X(SQL_ADD_SERIES, "INSERT INTO series VALUES(NULL, ?, ?, 0)")                                  \
    X(SQL_OPEN_SERIES, "UPDATE series SET open_since = ? WHERE id = ?")                            \
    X(SQL_SERIES_LEFT_OPEN, "SELECT series.id, open_since FROM catalogs JOIN series "              \
                            "ON catalog = catalogs.id WHERE day = ? AND open_since > 0")           \
    X(SQL_HAS_VALUE, "SELECT 1 FROM label_values WHERE day = ? AND key = ? AND value = ?")         \
    X(SQL_COUNT_VALUES, "SELECT count(*) FROM label_values WHERE day = ? AND key = ?")             \
    X(SQL_ADD_VALUE, "INSERT INTO label_values VALUES(?, ?, ?)")                                   \
    X(SQL_OLD_CATALOG, "SELECT id FROM catalogs WHERE first < ? AND id > ? ORDER BY id LIMIT 1")   \
    X(SQL_DROP_WEIGHTS, "DELETE FROM weights WHERE series IN " SERIES_OF_CATALOG                   \
                        " AND level IN (0, 1, 2, 3) AND time < ?2")                                \
    X(SQL_DROP_SERIES, "DELETE FROM series WHERE catalog = ?1 AND NOT EXISTS "                     \
                       "(SELECT 1 FROM weights WHERE series = series.id)")                         \
    X(SQL_RESTART_CATALOG,                                                                         \
      "UPDATE catalogs SET first = (SELECT min((SELECT min(time) FROM weights WHERE series = "     \
      "series.id AND level = 0)) FROM series WHERE catalog = ?1) WHERE id = ?1")                   \
    X(SQL_DROP_STACKS, "DELETE FROM stacks WHERE catalog = ?1 AND NOT EXISTS " SERIES_OF_CATALOG)  \
    X(SQL_DROP_CATALOG, "DELETE FROM catalogs WHERE id = ?1 AND NOT EXISTS " SERIES_OF_CATALOG)    \
    X(SQL_DROP_VALUES, "DELETE FROM label_values WHERE day < (SELECT min(day) FROM catalogs)")

#define STATEMENT_NAME(name, text) name,
typedef enum { STORE_STATEMENTS(STATEMENT_NAME) STATEMENT_COUNT } statement;

#endif
