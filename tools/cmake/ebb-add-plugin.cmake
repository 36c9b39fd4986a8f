# ebb_add_plugin(<name> PROGRAM <target> USES <library> SOURCES <files>...)
#
# Adds a module library that shares its program's Ebb, and that can be unloaded. USES names the one of Ebb's libraries
# that has all it calls, without "ebb::".
function(ebb_add_plugin name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "PROGRAM;USES" "SOURCES")
    set(parts_of_framework framework)
    set(parts_of_modules ${parts_of_framework} modules)
    set(parts_of_resource ${parts_of_modules} resource)
    set(parts_of_entity ${parts_of_resource} entity)
    set(parts_of_content ${parts_of_resource} content)
    set(parts_of_config ${parts_of_entity} config)
    set(parts_of_ebb ${parts_of_config} content)
    if(DEFINED arg_UNPARSED_ARGUMENTS OR NOT TARGET "${arg_PROGRAM}" OR NOT DEFINED parts_of_${arg_USES}
            OR NOT DEFINED arg_SOURCES)
        message(FATAL_ERROR "usage: ebb_add_plugin(<name> PROGRAM <target> "
            "USES <framework|modules|resource|entity|content|config|ebb> SOURCES <files>...)")
    endif()
    if(NOT TARGET ebb::${arg_USES})
        message(FATAL_ERROR "ebb_add_plugin(${name}): there is no ebb::${arg_USES}; its libraries were not found")
    endif()

    add_library(${name} MODULE ${arg_SOURCES})
    # GCC marks the static data of templates and inline functions as unique, which pins a library in memory.
    target_compile_options(${name} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-gnu-unique>)
    set_property(TARGET ${arg_PROGRAM} APPEND PROPERTY LINK_LIBRARIES ebb::${arg_USES})

    get_target_property(type ebb::framework TYPE)
    if(type STREQUAL "SHARED_LIBRARY")
        target_link_libraries(${name} PRIVATE ebb::${arg_USES})
        return()
    endif()
    if(WIN32 OR APPLE)
        message(FATAL_ERROR "ebb_add_plugin(${name}): on this platform, build Ebb with BUILD_SHARED_LIBS=ON")
    endif()

    # A second copy of a static Ebb would be a second pool. So the plug-in gets only the headers, and the program holds
    # and exports all the code, even what it does not call itself.
    target_include_directories(${name} SYSTEM PRIVATE $<TARGET_PROPERTY:ebb::${arg_USES},INTERFACE_INCLUDE_DIRECTORIES>)
    target_compile_definitions(${name} PRIVATE $<TARGET_PROPERTY:ebb::${arg_USES},INTERFACE_COMPILE_DEFINITIONS>)
    target_compile_features(${name} PRIVATE cxx_std_20)
    set_target_properties(${arg_PROGRAM} PROPERTIES ENABLE_EXPORTS ON)
    foreach(part IN LISTS parts_of_${arg_USES})
        target_link_options(${arg_PROGRAM} PRIVATE
            "SHELL:-Wl,--whole-archive \"$<TARGET_FILE:ebb::${part}>\" -Wl,--no-whole-archive")
    endforeach()
endfunction()
