# Installs the libraries, headers, pkg-config files and CMake package, and sets up cpack.
include(CMakePackageConfigHelpers)

set(generated ${PROJECT_BINARY_DIR}/pkgconfig)
set(installed_targets flame_shared flame_static)
set(pc_names libflame)
set(pc_private_libs "-pthread -lm")
set(static_dependencies Threads)
set(unbuilt_headers "")

if(FLAME_WITH_ZLIB)
  string(PREPEND pc_private_libs "-lz ")
  list(APPEND static_dependencies ZLIB)
endif()
if(FLAME_WITH_PCRE2)
  string(PREPEND pc_private_libs "-lpcre2-8 ")
endif()
foreach(name ${known_optional_libraries})
  if(name IN_LIST optional_libraries)
    get_target_property(packages flame_${name}_shared FLAME_PACKAGES)
    list(APPEND installed_targets flame_${name}_shared flame_${name}_static)
    list(APPEND pc_names libflame-${name})
    list(APPEND static_dependencies ${packages})
  else()
    list(APPEND unbuilt_headers PATTERN ${name}.h* EXCLUDE)
  endif()
endforeach()

install(TARGETS ${installed_targets} EXPORT libflame-targets)
install(DIRECTORY include/libflame bindings/cpp/libflame TYPE INCLUDE ${unbuilt_headers})
install(FILES LICENSE TYPE DOC)

# Paths start from the .pc file's own place, so that an installation can be moved. A folder that
# was given as an absolute path stays one.
if(IS_ABSOLUTE "${CMAKE_INSTALL_LIBDIR}")
  set(pc_prefix "${CMAKE_INSTALL_PREFIX}")
else()
  file(RELATIVE_PATH up "/prefix/${CMAKE_INSTALL_LIBDIR}" /prefix)
  set(pc_prefix "\${pcfiledir}/${up}..")
endif()
foreach(folder LIBDIR INCLUDEDIR)
  string(TOLOWER pc_${folder} variable)
  set(${variable} "${CMAKE_INSTALL_${folder}}")
  if(NOT IS_ABSOLUTE "${${variable}}")
    string(PREPEND ${variable} "\${prefix}/")
  endif()
endforeach()
foreach(name ${pc_names})
  configure_file(pkgconfig/${name}.pc.in ${generated}/${name}.pc @ONLY)
  install(FILES ${generated}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/libflame)
configure_package_config_file(pkgconfig/libflame-config.cmake.in ${generated}/libflame-config.cmake
                              INSTALL_DESTINATION ${package_folder} NO_SET_AND_CHECK_MACRO)
write_basic_package_version_file(${generated}/libflame-config-version.cmake
                                 COMPATIBILITY SameMajorVersion)
install(FILES ${generated}/libflame-config.cmake ${generated}/libflame-config-version.cmake
        DESTINATION ${package_folder})
install(EXPORT libflame-targets NAMESPACE libflame:: DESTINATION ${package_folder})

# A parent project does its own packaging.
if(top_level)
  set(CPACK_GENERATOR DEB TGZ)
  # In Debian, libflame is a library for linear algebra.
  set(CPACK_PACKAGE_NAME libflamegraph)
  set(CPACK_PACKAGE_FILE_NAME
      ${CPACK_PACKAGE_NAME}-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_PACKAGE_CONTACT "The libflame project" CACHE STRING "The maintainer of the packages")
  set(CPACK_PACKAGE_DESCRIPTION
      "The libflame C library with its headers, and the flame command that is built on it.")
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libncursesw6)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
  include(CPack)
endif()
