find_package(Threads REQUIRED)
find_package(PkgConfig)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(CHECK IMPORTED_TARGET check)
endif()
flame_require("${CHECK_FOUND}" Check "check and pkg-config" FLAME_BUILD_TESTS)

file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(flame_test_support STATIC ${support})
target_link_libraries(flame_test_support PUBLIC flame_static PkgConfig::CHECK Threads::Threads m)
target_include_directories(flame_test_support PUBLIC .)
target_compile_definitions(flame_test_support PUBLIC
  TEST_DATA="${PROJECT_SOURCE_DIR}/tests/data"
  FLAME_WITH_ZLIB=$<BOOL:${FLAME_WITH_ZLIB}> FLAME_WITH_PCRE2=$<BOOL:${FLAME_WITH_PCRE2}>
  FLAME_WITH_XML=$<BOOL:${FLAME_WITH_XML}>
  FLAME_WITH_STORE=$<TARGET_EXISTS:flame_store_static>
  FLAME_WITH_NATIVE=$<TARGET_EXISTS:flame_native_static>)

function(flame_add_unit_test name source)
  add_executable(test_${name} ${source})
  set_target_properties(test_${name} PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(test_${name} PRIVATE ${ARGN} flame_test_support)
  add_test(NAME unit/${name} COMMAND test_${name})
  set_tests_properties(unit/${name} PROPERTIES LABELS unit)
endfunction()

add_library(flame_test_optional INTERFACE)
foreach(name ${optional_libraries})
  target_link_libraries(flame_test_optional INTERFACE flame_${name}_static)
endforeach()
if(FLAME_WITH_XML)
  find_package(LibXml2 REQUIRED)
  target_link_libraries(flame_test_optional INTERFACE ${LIBXML2_LIBRARIES})
  target_include_directories(flame_test_optional SYSTEM INTERFACE ${LIBXML2_INCLUDE_DIRS})
endif()

# Each file is one program. test_xml_*, test_native_*, test_survive_* and test_stored may use the
# optional libraries, and test_internal_* the library's own headers; all the others see only the
# core's public API.
file(GLOB sources CONFIGURE_DEPENDS test_*.c)
foreach(source ${sources})
  string(REGEX REPLACE ".*/test_(.*)\\.c$" "\\1" name ${source})
  string(REGEX REPLACE "_.*" "" prefix ${name})
  if(prefix MATCHES "^(survive|stored)$" OR prefix IN_LIST optional_libraries)
    flame_add_unit_test(${name} ${source} flame_test_optional)
  elseif(NOT prefix IN_LIST known_optional_libraries)
    flame_add_unit_test(${name} ${source})
  endif()
  if(TARGET test_${name} AND prefix STREQUAL native)
    target_compile_options(test_${name} PRIVATE -g -O2)
    target_link_libraries(test_${name} PRIVATE ${CMAKE_DL_LIBS})
  endif()
  if(TARGET test_${name} AND name STREQUAL native_sources)
    target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/lib
                                                    ${PROJECT_SOURCE_DIR}/lib/native)
  endif()
  if(TARGET test_${name} AND name STREQUAL native_recording) # it looks for ../lib
    set_target_properties(test_${name} PROPERTIES
                          RUNTIME_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
    add_dependencies(test_${name} flame_heap)
  endif()
  if(name MATCHES "^internal_")
    target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/lib)
  endif()
endforeach()

# By far the longest under the sanitizers, so it starts first.
set_tests_properties(unit/survive_memory PROPERTIES COST 100)

# The others inflate with zlib, as the static library does.
flame_add_unit_test(input_fastest_gzip test_input.c flame_fastest_gzip)
