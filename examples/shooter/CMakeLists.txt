pkg_check_modules(ebb_shooter_libraries QUIET IMPORTED_TARGET sdl2>=2.0.20 stb imgui)
if(NOT ebb_shooter_libraries_FOUND OR NOT TARGET ebb::inspector)
    message(STATUS "Skipping ebb_shooter, which needs SDL2, stb and Dear ImGui")
    return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(ebb_shooter ${sources})
target_compile_definitions(ebb_shooter PRIVATE EBB_DEFAULT_CONTENT="${CMAKE_CURRENT_SOURCE_DIR}/content")
target_link_libraries(ebb_shooter PRIVATE ebb::ebb ebb::inspector fmt::fmt pugixml::pugixml
    PkgConfig::ebb_shooter_libraries)
ebb_own_target(ebb_shooter)
