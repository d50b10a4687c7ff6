# Builds on its own against an installed libflame, or as part of the library's tests.
cmake_minimum_required(VERSION 3.18)
project(libflame_examples LANGUAGES C)

if(NOT TARGET libflame::flame)
  find_package(libflame 1.2 REQUIRED)
endif()
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
add_compile_definitions(_GNU_SOURCE)

add_executable(minimal minimal.c)
target_link_libraries(minimal PRIVATE libflame::flame)

add_executable(plugin plugin.c)
target_link_libraries(plugin PRIVATE libflame::flame)

if(TARGET libflame::native)
  add_library(profiler MODULE profiler.c)
  target_link_libraries(profiler PRIVATE libflame::native Threads::Threads)
endif()

pkg_check_modules(HTTPD IMPORTED_TARGET libmicrohttpd>=0.9.71)
if(HTTPD_FOUND AND TARGET libflame::store)
  add_executable(agent agent.c)
  target_link_libraries(agent PRIVATE libflame::store PkgConfig::HTTPD Threads::Threads)
else()
  message(STATUS "Leaving out the example agent, which needs libmicrohttpd-dev and libflame::store")
endif()

if(HTTPD_FOUND AND TARGET libflame::native)
  add_executable(service service.c)
  target_link_libraries(service PRIVATE libflame::native PkgConfig::HTTPD Threads::Threads)
  target_compile_options(service PRIVATE -g) # for source lines in its profile
endif()
