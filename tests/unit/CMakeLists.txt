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
  FLAME_WITH_XML=$<BOOL:${FLAME_WITH_XML}>)

# Each file is one program. test_xml_* may use libxml2 and the companion, and test_internal_* the
# library's own headers; all the others see only the public API.
file(GLOB sources CONFIGURE_DEPENDS test_*.c)
foreach(source ${sources})
  get_filename_component(target ${source} NAME_WE)
  string(REGEX REPLACE "^test_" "unit/" name ${target})
  if(target MATCHES "^test_xml_" AND NOT FLAME_WITH_XML)
    continue()
  endif()
  add_executable(${target} ${source})
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${target} PRIVATE flame_test_support)
  if(target MATCHES "^test_xml_")
    find_package(LibXml2 REQUIRED)
    target_link_libraries(${target} PRIVATE $<TARGET_NAME_IF_EXISTS:flame_xml_static>
                          LibXml2::LibXml2)
  elseif(target MATCHES "^test_internal_")
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/lib)
  endif()
  add_test(NAME ${name} COMMAND ${target})
  set_tests_properties(${name} PROPERTIES LABELS unit)
endforeach()
