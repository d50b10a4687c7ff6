add_library(flame_fuzz_targets STATIC convert.c invariants.c options.c packing.c reader.c seeds.c
                                      targets.c)
if(TARGET flame_native_static)
  target_sources(flame_fuzz_targets PRIVATE heap_ring.c jitdump.c unwinder.c)
  target_include_directories(flame_fuzz_targets PRIVATE ${PROJECT_SOURCE_DIR}/lib/native)
endif()
if(TARGET flame_store_static)
  target_sources(flame_fuzz_targets PRIVATE store_rows.c)
endif()
target_include_directories(flame_fuzz_targets PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(flame_fuzz_targets PUBLIC flame_test_optional flame_test_support)

flame_add_unit_test(fuzz_replay replay.c flame_fuzz_targets)

# Only in the instrumented build that campaign.sh makes.
if(CMAKE_C_FLAGS MATCHES fuzzer-no-link)
  add_executable(flame_fuzz libfuzzer.c)
  target_link_libraries(flame_fuzz PRIVATE flame_fuzz_targets)
  target_link_options(flame_fuzz PRIVATE -fsanitize=fuzzer)
endif()
