add_subdirectory(unit)
add_subdirectory(fuzz)
add_subdirectory(bench)

if(NOT FLAME_BUILD_CLI)
  return()
endif()

# The first python3 on the PATH is often not the one that the system's packages belong to.
if(NOT FLAME_PYTHON)
  foreach(python /usr/bin/python3 python3)
    execute_process(COMMAND ${python} -c "import pytest" RESULT_VARIABLE failed ERROR_QUIET)
    if(NOT failed)
      set(FLAME_PYTHON ${python} CACHE STRING "A Python that has pytest")
      break()
    endif()
  endforeach()
endif()
flame_require("${FLAME_PYTHON}" pytest python3-pytest FLAME_BUILD_TESTS)

# Each file is one test, labelled with its folder.
file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.py)
foreach(script ${scripts})
  string(REGEX REPLACE "/test_(.*)\\.py$" "/\\1" name ${script})
  get_filename_component(folder ${script} DIRECTORY)
  add_test(NAME ${name} COMMAND ${FLAME_PYTHON} -m pytest -q -rs -p no:cacheprovider ${script}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES LABELS ${folder} SKIP_RETURN_CODE 77 TIMEOUT 900
                       ENVIRONMENT "FLAME_BUILD=${PROJECT_BINARY_DIR};PYTHONDONTWRITEBYTECODE=1")
endforeach()
set_tests_properties(python/profiler_clock PROPERTIES RUN_SERIAL ON)
