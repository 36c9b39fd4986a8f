ebb_add_library(resource)
target_link_libraries(ebb_resource PUBLIC ebb::modules PRIVATE PkgConfig::ebb_libzip pugixml::pugixml)
target_include_directories(ebb_resource SYSTEM PRIVATE ${EBB_JSON_INCLUDE_DIR} ${EBB_TOML_INCLUDE_DIR})
target_link_libraries(ebb_resource PRIVATE PkgConfig::ebb_pcre2 PkgConfig::ebb_libdeflate)
target_compile_definitions(ebb_resource PRIVATE EBB_THREADS=$<TARGET_EXISTS:Threads::Threads>)
# std::thread has no way but an exception to say that it cannot start.
set_source_files_properties(src/core/workers.cpp PROPERTIES
    COMPILE_OPTIONS $<IF:$<BOOL:${MSVC}>,/EHsc,-fexceptions> SKIP_UNITY_BUILD_INCLUSION ON)
