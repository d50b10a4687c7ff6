# Stops with the name of the package to install, and the way to build without it.
function(flame_require found what package option)
  if(NOT found)
    if(option)
      set(way_out " Or build without it: -D${option}=OFF.")
    endif()
    message(FATAL_ERROR "libflame needs ${what}: install ${package} (Debian's name).${way_out}")
  endif()
endfunction()

find_package(Threads REQUIRED)
set(libraries Threads::Threads m)

find_path(FLAME_XXHASH_INCLUDE xxhash.h)
flame_require("${FLAME_XXHASH_INCLUDE}" "xxHash's header" libxxhash-dev "")
set(private_includes ${FLAME_XXHASH_INCLUDE})

if(FLAME_WITH_ZLIB)
  find_package(ZLIB)
  flame_require("${ZLIB_FOUND}" zlib zlib1g-dev FLAME_WITH_ZLIB)
  list(APPEND libraries ZLIB::ZLIB)
endif()
if(FLAME_WITH_PCRE2)
  find_path(FLAME_PCRE2_INCLUDE pcre2.h)
  find_library(FLAME_PCRE2_LIBRARY pcre2-8)
  flame_require("${FLAME_PCRE2_INCLUDE}" PCRE2 libpcre2-dev FLAME_WITH_PCRE2)
  list(APPEND private_includes ${FLAME_PCRE2_INCLUDE})
  list(APPEND libraries $<BUILD_INTERFACE:${FLAME_PCRE2_LIBRARY}> $<INSTALL_INTERFACE:pcre2-8>)
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
# These folders need only the public API, and every library compiles them in.
set(common_folders "names|plugin|primitives|units")
set(common_sources ${sources})
list(FILTER common_sources INCLUDE REGEX "^(${common_folders})/")
list(FILTER sources EXCLUDE REGEX "^(${common_folders}|xml|native|store|preload)/|^io/gzip\\.c$")

function(flame_add_objects name)
  add_library(${name} OBJECT ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/include .)
  target_include_directories(${name} SYSTEM PRIVATE ${private_includes})
  target_compile_definitions(${name} PRIVATE
    FLAME_WITH_ZLIB=$<BOOL:${FLAME_WITH_ZLIB}> FLAME_WITH_PCRE2=$<BOOL:${FLAME_WITH_PCRE2}>)
  # Fused multiply-adds would make coordinates differ between processors.
  target_compile_options(${name} PRIVATE -ffp-contract=off -fno-semantic-interposition)
  target_link_libraries(${name} PRIVATE ${libraries})
endfunction()

# Compiled once, for both libraries.
flame_add_objects(flame_objects ${sources})
flame_add_objects(flame_common ${common_sources})
include(embed.cmake)

# ISA-L is only a matter of speed, so it is used where it is found. Distributions ship no static
# build of it, so it serves the shared library and the command, and the static library has zlib's.
find_path(FLAME_ISAL_INCLUDE isa-l/igzip_lib.h)
find_library(FLAME_ISAL_LIBRARY isal)
flame_add_objects(flame_gzip io/gzip.c)
flame_add_objects(flame_fastest_gzip io/gzip.c)
if(FLAME_WITH_ISAL AND FLAME_WITH_ZLIB AND FLAME_ISAL_INCLUDE AND FLAME_ISAL_LIBRARY)
  target_compile_definitions(flame_fastest_gzip PRIVATE FLAME_WITH_ISAL=1)
  target_include_directories(flame_fastest_gzip SYSTEM PRIVATE ${FLAME_ISAL_INCLUDE})
  target_link_libraries(flame_fastest_gzip PUBLIC ${FLAME_ISAL_LIBRARY})
endif()

set(objects $<TARGET_OBJECTS:flame_objects> $<TARGET_OBJECTS:flame_common>)
add_library(flame_shared SHARED ${objects})
add_library(flame_static STATIC ${objects} $<TARGET_OBJECTS:flame_gzip>)
target_link_libraries(flame_shared PRIVATE $<BUILD_INTERFACE:flame_fastest_gzip>)
add_library(libflame::flame ALIAS flame_shared)
add_library(libflame::flame_static ALIAS flame_static)
foreach(target flame_shared flame_static)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                              $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/bindings/cpp>
                                              $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${target} PRIVATE ${libraries})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME flamegraph)
endforeach()

set(symbol_map ${PROJECT_SOURCE_DIR}/pkgconfig/libflame.map)
target_link_options(flame_shared PRIVATE LINKER:--version-script=${symbol_map})
set_target_properties(flame_shared PROPERTIES EXPORT_NAME flame LINK_DEPENDS ${symbol_map}
                      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
