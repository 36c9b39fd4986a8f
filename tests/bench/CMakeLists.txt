find_package(benchmark REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(ebb_bench ${sources})
target_link_libraries(ebb_bench PRIVATE ebb::ebb benchmark::benchmark fmt::fmt PkgConfig::ebb_libzip
    PkgConfig::ebb_libdeflate ${CMAKE_DL_LIBS})
ebb_own_target(ebb_bench NEEDS_EXCEPTIONS)
if(EBB_ENTT_INCLUDE_DIR)
    target_include_directories(ebb_bench SYSTEM PRIVATE ${EBB_ENTT_INCLUDE_DIR})
    target_compile_definitions(ebb_bench PRIVATE EBB_HAS_ENTT)
endif()
