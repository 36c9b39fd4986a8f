find_package(PkgConfig REQUIRED)
pkg_check_modules(ebb_imgui REQUIRED IMPORTED_TARGET GLOBAL imgui)

# A shared library would get a copy of ImGui, and so a context, of its own.
set(BUILD_SHARED_LIBS OFF)
ebb_add_library(inspector)
target_link_libraries(ebb_inspector PUBLIC ebb::entity PRIVATE PkgConfig::ebb_imgui)
