find_program(EBB_BASH bash)
if(EBB_BASH)
    add_test(NAME package.layers COMMAND "${EBB_BASH}" "${CMAKE_CURRENT_SOURCE_DIR}/layers")
endif()

# The programs here are built outside the checkout, by `run` and `wine`. This target only gives their flags to
# clang-tidy and to editors.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
if(NOT TARGET ebb_inspector)
    list(FILTER sources EXCLUDE REGEX "/inspect[.]cpp$")
endif()
add_library(ebb_package_sources OBJECT EXCLUDE_FROM_ALL ${sources})
target_link_libraries(ebb_package_sources PRIVATE ebb::ebb)
if(TARGET ebb_inspector)
    target_link_libraries(ebb_package_sources PRIVATE ebb::inspector PkgConfig::ebb_imgui)
endif()
ebb_own_target(ebb_package_sources NEEDS_EXCEPTIONS)
