find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(ebb_command ${sources})
add_executable(ebb::command ALIAS ebb_command)
set_target_properties(ebb_command PROPERTIES OUTPUT_NAME ebb EXPORT_NAME command)
target_compile_definitions(ebb_command PRIVATE EBB_VERSION="${PROJECT_VERSION}")
target_link_libraries(ebb_command PRIVATE ebb::ebb Boost::headers CLI11::CLI11 fmt::fmt)
ebb_own_target(ebb_command NEEDS_EXCEPTIONS)
