# The Python profiler's own helper, which only the package loads.
add_library(flame_python_tick SHARED tick/tick.c)
target_link_libraries(flame_python_tick PRIVATE rt)
set_target_properties(flame_python_tick PROPERTIES OUTPUT_NAME flamegraph-tick
                      SOVERSION ${PROJECT_VERSION_MAJOR})
