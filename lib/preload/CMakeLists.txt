# What `flame record --heap` preloads into a program. It links libc alone, and is never sanitized,
# as the program would lack the sanitizer's runtime.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(flame_heap SHARED ${sources})
target_include_directories(flame_heap PRIVATE ..)
target_compile_options(flame_heap PRIVATE -fno-sanitize=all -fno-builtin -fno-plt -fexceptions
                                          -ftls-model=initial-exec)
target_link_options(flame_heap PRIVATE -fno-sanitize=all LINKER:-z,now)
target_link_libraries(flame_heap PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(flame_heap PROPERTIES OUTPUT_NAME flamegraph-heap
                      SOVERSION ${PROJECT_VERSION_MAJOR})
add_dependencies(flame_native_shared flame_heap)
if(FLAME_INSTALL)
  install(TARGETS flame_heap LIBRARY NAMELINK_SKIP)
endif()
