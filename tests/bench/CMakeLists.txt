find_package(benchmark REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(ebb_bench ${sources})
target_link_libraries(ebb_bench PRIVATE ebb::ebb benchmark::benchmark fmt::fmt PkgConfig::ebb_libzip
    PkgConfig::ebb_libdeflate ${CMAKE_DL_LIBS})
ebb_own_target(ebb_bench NEEDS_EXCEPTIONS)
if(EBB_ENTT_INCLUDE_DIR)
    target_include_directories(ebb_bench SYSTEM PRIVATE ${EBB_ENTT_INCLUDE_DIR})
    target_include_directories(ebb_bench PRIVATE ${PROJECT_SOURCE_DIR}/examples/entt_engine)
    target_compile_definitions(ebb_bench PRIVATE EBB_HAS_ENTT)
endif()
find_path(EBB_COLONY_INCLUDE_DIR plf_colony.h)
if(EBB_COLONY_INCLUDE_DIR)
    target_include_directories(ebb_bench SYSTEM PRIVATE ${EBB_COLONY_INCLUDE_DIR})
    target_compile_definitions(ebb_bench PRIVATE EBB_HAS_COLONY)
endif()
# Not cached, so that a newer one in build/mimalloc replaces the system's.
find_library(mimalloc mimalloc HINTS ${PROJECT_SOURCE_DIR}/build/mimalloc/lib NO_CACHE)
if(mimalloc)
    target_compile_definitions(ebb_bench PRIVATE EBB_MIMALLOC="${mimalloc}")
endif()

# It times nothing: the program fails if Ebb and a peer draw different frames.
add_test(NAME bench.frames_agree COMMAND ebb_bench "--benchmark_filter=^frame_(1k|mixed|ordered|engine)" --benchmark_min_time=0)
