# Builds on its own against an installed libflame, or as part of the library's tests.
cmake_minimum_required(VERSION 3.18)
project(libflame_examples LANGUAGES C)

if(NOT TARGET libflame::flame)
  find_package(libflame 1.1 REQUIRED)
endif()
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
add_compile_definitions(_GNU_SOURCE)

add_executable(minimal minimal.c)
target_link_libraries(minimal PRIVATE libflame::flame)

add_executable(plugin plugin.c)
target_link_libraries(plugin PRIVATE libflame::flame)

pkg_check_modules(UNWIND IMPORTED_TARGET libunwind)
if(UNWIND_FOUND AND TARGET libflame::native)
  foreach(name profiler leaks)
    add_library(${name} MODULE ${name}.c)
    target_link_libraries(${name} PRIVATE libflame::native PkgConfig::UNWIND Threads::Threads rt
                                          ${CMAKE_DL_LIBS})
  endforeach()
  # It counts on the frames of its own that it skips, and on malloc() being its own.
  target_compile_options(leaks PRIVATE -fno-optimize-sibling-calls -fno-builtin)
else()
  message(STATUS "Leaving out the example profilers, which need libunwind-dev and libflame::native")
endif()

pkg_check_modules(HTTPD IMPORTED_TARGET libmicrohttpd>=0.9.71)
if(HTTPD_FOUND)
  add_executable(agent agent.c)
  target_link_libraries(agent PRIVATE libflame::flame PkgConfig::HTTPD Threads::Threads)
else()
  message(STATUS "Leaving out the example agent, which needs libmicrohttpd-dev")
endif()
