if(TARGET flame_native_static)
  add_executable(bench_own_sampler own_sampler.c)
  target_link_libraries(bench_own_sampler PRIVATE libflame::native)
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBUNWIND IMPORTED_TARGET libunwind)
if(NOT LIBUNWIND_FOUND)
  message(STATUS "Leaving out bench_embedding, which needs libunwind-dev")
  return()
endif()

add_executable(bench_embedding embedding.c)
target_include_directories(bench_embedding SYSTEM PRIVATE ${FLAME_XXHASH_INCLUDE})
target_link_libraries(bench_embedding PRIVATE libflame::flame PkgConfig::LIBUNWIND rt)

add_executable(bench_samples samples.c)
target_link_libraries(bench_samples PRIVATE flame_static)

if(TARGET flame_store_shared)
  add_executable(bench_store store.c)
  target_link_libraries(bench_store PRIVATE libflame::store)
endif()
