ebb_add_library(resource)
target_link_libraries(ebb_resource PUBLIC ebb::modules PRIVATE PkgConfig::ebb_libzip pugixml::pugixml)
target_include_directories(ebb_resource SYSTEM PRIVATE ${EBB_JSON_INCLUDE_DIR} ${EBB_TOML_INCLUDE_DIR})
target_link_libraries(ebb_resource PRIVATE PkgConfig::ebb_pcre2 PkgConfig::ebb_libdeflate)
