file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")

# The explorer needs only the header of ncurses, and loads the library when it is asked for.
find_path(FLAME_CURSES_INCLUDE curses.h PATH_SUFFIXES ncursesw)
file(GLOB explorer CONFIGURE_DEPENDS explore/*.c)
set(has_explorer OFF)
if(FLAME_WITH_NCURSES AND FLAME_CURSES_INCLUDE)
  set(has_explorer ON)
  list(FILTER explorer EXCLUDE REGEX "/absent\\.c$")
else()
  set(explorer explore/absent.c)
endif()

# All but main(). The core is linked statically, which makes for a quicker start.
add_library(flame_command OBJECT ${sources} ${explorer})
target_link_libraries(flame_command PUBLIC flame_static ${CMAKE_DL_LIBS})
target_include_directories(flame_command PUBLIC .)
if(has_explorer)
  target_include_directories(flame_command SYSTEM PRIVATE ${FLAME_CURSES_INCLUDE})
  target_link_libraries(flame_command PUBLIC util)
endif()

# What optional.c is to know of each optional library.
set(library_list "")
foreach(name ${optional_libraries})
  get_target_property(needs flame_${name}_shared FLAME_NEEDS)
  string(APPEND library_list
         " X(${name}, \"libflamegraph-${name}.so.${PROJECT_VERSION_MAJOR}\", \"${needs}\")")
endforeach()
file(CONFIGURE OUTPUT optional_list.h CONTENT "#define OPTIONAL_LIBRARIES(X)${library_list}\n")
target_include_directories(flame_command PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# One RUNPATH serves both trees. To change it on installing, CMake would pad it with empty entries,
# and those stand for the working directory.
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set(runpath "$ORIGIN/${bin_to_lib}" "$ORIGIN/../lib")
list(REMOVE_DUPLICATES runpath)

# An optional library is loaded on demand, and calls the program's own copy of the core by its exports.
function(flame_add_program target)
  add_executable(${target} ${ARGN})
  target_link_libraries(${target} PRIVATE flame_command)
  foreach(name ${optional_libraries})
    target_link_libraries(${target} PRIVATE flame_${name}_declared)
    add_dependencies(${target} flame_${name}_shared)
    set_target_properties(${target} PROPERTIES ENABLE_EXPORTS ON INSTALL_RPATH "${runpath}"
                          BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
  endforeach()
endfunction()
flame_add_program(flame main.c)

# One link for each of FlameGraph's scripts that the command can act as.
file(STRINGS script_table.c script_lines REGEX "^ *SCRIPT\\(\"")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS script_table.c)
function(flame_link_scripts folder command)
  file(MAKE_DIRECTORY ${folder})
  foreach(line ${script_lines})
    string(REGEX MATCH "\"([^\"]+)\"" quoted "${line}")
    file(CREATE_LINK ${command} ${folder}/${CMAKE_MATCH_1} SYMBOLIC)
  endforeach()
endfunction()
flame_link_scripts(${PROJECT_BINARY_DIR}/libexec/flame ../../bin/flame)

if(FLAME_INSTALL)
  install(TARGETS flame RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR})
  file(RELATIVE_PATH installed_command ${CMAKE_INSTALL_FULL_LIBEXECDIR}/flame
       ${CMAKE_INSTALL_FULL_BINDIR}/flame)
  flame_link_scripts(${CMAKE_CURRENT_BINARY_DIR}/links ${installed_command})
  install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/links/
          DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/flame)
endif()

# The documents come from running a program, which a build for another machine cannot do.
if(NOT CMAKE_CROSSCOMPILING)
  add_subdirectory(manual)
endif()
