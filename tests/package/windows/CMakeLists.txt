# The cross-build of `wine`. Boost and fmt are used as headers, from the folder HEADERS.
cmake_minimum_required(VERSION 3.21)
project(windows_smoke_test LANGUAGES CXX)

add_library(Boost::headers INTERFACE IMPORTED GLOBAL)
add_library(fmt::fmt INTERFACE IMPORTED GLOBAL)
target_include_directories(Boost::headers INTERFACE "${HEADERS}")
target_include_directories(fmt::fmt INTERFACE "${HEADERS}")
target_compile_definitions(fmt::fmt INTERFACE FMT_HEADER_ONLY)

set(EBB_BUILD_RESOURCE OFF)
set(EBB_STRICT ON)
add_subdirectory(../../.. ebb)

add_executable(pools ../game/pools.cpp)
target_link_libraries(pools PRIVATE ebb::modules)
target_link_options(pools PRIVATE -static)
