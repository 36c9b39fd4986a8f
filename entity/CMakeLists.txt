ebb_add_library(entity)
target_link_libraries(ebb_entity PUBLIC ebb::resource)
# The profile reader shares the resource layer's private text helpers.
target_include_directories(ebb_entity PRIVATE ${PROJECT_SOURCE_DIR}/resource/src)
target_include_directories(ebb_entity SYSTEM PRIVATE ${EBB_TOML_INCLUDE_DIR})

add_library(ebb_all INTERFACE)
add_library(ebb::ebb ALIAS ebb_all)
set_target_properties(ebb_all PROPERTIES EXPORT_NAME ebb)
target_link_libraries(ebb_all INTERFACE ebb::entity)
