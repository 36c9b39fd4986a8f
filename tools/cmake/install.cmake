include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/ebb)

# Installed binaries find the shared libraries from where they are, so the tree can be moved.
function(ebb_set_install_rpath target folder)
    if(BUILD_SHARED_LIBS AND NOT DEFINED CMAKE_INSTALL_RPATH)
        file(RELATIVE_PATH way "${folder}" "${CMAKE_INSTALL_FULL_LIBDIR}")
        if(APPLE)
            set_target_properties(${target} PROPERTIES INSTALL_RPATH "@loader_path/${way}")
        else()
            set_target_properties(${target} PROPERTIES INSTALL_RPATH "$ORIGIN/${way}")
        endif()
    endif()
endfunction()

# Builds just what `cmake --install` and CPack need.
add_custom_target(ebb_installed)

# Each component has an export file of its own, so that finding one does not need the dependencies of the others.
function(ebb_install_component name)
    add_dependencies(ebb_installed ${ARGN})
    install(TARGETS ${ARGN} EXPORT ebb-${name}-targets)
    install(EXPORT ebb-${name}-targets NAMESPACE ebb:: DESTINATION ${package_folder})
endfunction()

foreach(name framework modules resource entity content config inspector)
    if(TARGET ebb_${name})
        ebb_install_component(${name} ebb_${name})
        ebb_set_install_rpath(ebb_${name} "${CMAKE_INSTALL_FULL_LIBDIR}")
        get_target_property(folder ebb_${name} SOURCE_DIR)
        install(DIRECTORY "${folder}/include/" TYPE INCLUDE PATTERN toml.hpp EXCLUDE)
    endif()
endforeach()
if(TARGET ebb_all)
    install(TARGETS ebb_all EXPORT ebb-ebb-targets)
    install(EXPORT ebb-ebb-targets NAMESPACE ebb:: DESTINATION ${package_folder})
endif()
if(TARGET ebb_command)
    ebb_install_component(command ebb_command)
    ebb_set_install_rpath(ebb_command "${CMAKE_INSTALL_FULL_BINDIR}")
endif()

get_target_property(EBB_LIBRARY_TYPE ebb_framework TYPE)
configure_file(${CMAKE_CURRENT_LIST_DIR}/ebb-config.cmake.in package/ebb-config.cmake @ONLY)
write_basic_package_version_file(package/ebb-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES
    ${PROJECT_BINARY_DIR}/package/ebb-config.cmake
    ${PROJECT_BINARY_DIR}/package/ebb-config-version.cmake
    ${CMAKE_CURRENT_LIST_DIR}/ebb-add-plugin.cmake
    ${CMAKE_CURRENT_LIST_DIR}/ebb-pack-content.cmake
    ${CMAKE_CURRENT_LIST_DIR}/ebb-pack-if-changed.cmake
    ${CMAKE_CURRENT_LIST_DIR}/ebb-content-dependencies.cmake
    DESTINATION ${package_folder})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/ebb)
install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/ebb)
