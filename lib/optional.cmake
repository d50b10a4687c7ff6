# Makes libflamegraph-NAME, shared and static, of the C files in and below the current folder.
#
#   NEEDS        what a user must have installed, in words, for the message if it does not load
#   PACKAGES     what find_package() must find for a program that links the static library
#   LIBRARIES    what it links
#   DECLARED_IN  the files behind `flm_NAME_declared`, which may use none of those libraries
#
# `flm_NAME_declared` is an array of the library's plug-ins, up to one of size 0, with everything
# but the hook of each one's role. The command links those files alone, so it has every flag, help
# and probe at hand, and loads the library only to run such a hook. `flame_NAME_register` adds the
# whole plug-ins to a context. The other files are pkgconfig/libflame-NAME.map and .pc.in.
function(flame_add_optional_library name)
  cmake_parse_arguments(PARSE_ARGV 1 its "" NEEDS "PACKAGES;LIBRARIES;DECLARED_IN")
  set(target flame_${name})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
  list(REMOVE_ITEM sources ${its_DECLARED_IN})
  add_library(${target}_objects OBJECT ${sources})
  add_library(${target}_declared OBJECT ${its_DECLARED_IN})
  foreach(part objects declared)
    target_include_directories(${target}_${part} PRIVATE
                               . ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/lib)
    target_include_directories(${target}_${part} SYSTEM PRIVATE ${FLAME_XXHASH_INCLUDE})
    target_compile_options(${target}_${part} PRIVATE -ffp-contract=off -fno-semantic-interposition)
  endforeach()
  target_link_libraries(${target}_objects PRIVATE ${its_LIBRARIES})

  # The shared core hides its copy of the common folders, but the static one cannot.
  set(objects $<TARGET_OBJECTS:${target}_objects> $<TARGET_OBJECTS:${target}_declared>)
  add_library(${target}_shared SHARED ${objects} $<TARGET_OBJECTS:flame_common>)
  add_library(${target}_static STATIC ${objects})
  add_library(libflame::${name} ALIAS ${target}_shared)
  add_library(libflame::${name}_static ALIAS ${target}_static)
  target_link_libraries(${target}_shared PUBLIC flame_shared PRIVATE ${its_LIBRARIES})
  target_link_libraries(${target}_static PUBLIC flame_static PRIVATE ${its_LIBRARIES})

  set(symbol_map ${PROJECT_SOURCE_DIR}/pkgconfig/libflame-${name}.map)
  target_link_options(${target}_shared PRIVATE LINKER:--version-script=${symbol_map})
  # It finds the core beside it, wherever the two are put.
  set_target_properties(${target}_shared PROPERTIES
    OUTPUT_NAME flamegraph-${name} EXPORT_NAME ${name} LINK_DEPENDS ${symbol_map}
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
    BUILD_RPATH_USE_ORIGIN ON INSTALL_RPATH $ORIGIN
    FLAME_NEEDS "${its_NEEDS}" FLAME_PACKAGES "${its_PACKAGES}")
  set_target_properties(${target}_static PROPERTIES
                        OUTPUT_NAME flamegraph-${name} EXPORT_NAME ${name}_static)
endfunction()
