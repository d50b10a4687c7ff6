find_package(SQLite3 3.36)
if(NOT SQLite3_FOUND AND FLAME_WITH_STORE STREQUAL AUTO)
  message(STATUS "Leaving out libflamegraph-store, which needs libsqlite3-dev")
  return()
endif()
flame_require("${SQLite3_FOUND}" SQLite libsqlite3-dev FLAME_WITH_STORE)

flame_add_optional_library(store NEEDS SQLite PACKAGES SQLite3 LIBRARIES SQLite::SQLite3 m
                           DECLARED_IN declared.c)
