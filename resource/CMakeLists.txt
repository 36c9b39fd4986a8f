ebb_add_library(resource FOLDERS core)
target_link_libraries(ebb_resource PUBLIC ebb::modules)
target_compile_definitions(ebb_resource PRIVATE EBB_THREADS=$<TARGET_EXISTS:Threads::Threads>)
# std::thread has no way but an exception to say that it cannot start.
set_source_files_properties(src/core/workers.cpp PROPERTIES
    COMPILE_OPTIONS $<IF:$<BOOL:${MSVC}>,/EHsc,-fexceptions> SKIP_UNITY_BUILD_INCLUSION ON)

if(EBB_BUILD_CONTENT)
    ebb_add_library(content FOLDERS content pack)
    target_link_libraries(ebb_content PUBLIC ebb::resource
        PRIVATE PkgConfig::ebb_libzip PkgConfig::ebb_libdeflate PkgConfig::ebb_pcre2 pugixml::pugixml)
    target_include_directories(ebb_content SYSTEM PRIVATE ${EBB_JSON_INCLUDE_DIR} ${EBB_TOML_INCLUDE_DIR})
endif()
