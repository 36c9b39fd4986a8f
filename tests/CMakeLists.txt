find_package(GTest REQUIRED)
include(GoogleTest)

# Makes one test program from the sources of a folder, linked with the further arguments.
function(ebb_add_tests folder)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    add_executable(ebb_${folder}_tests ${sources})
    target_include_directories(ebb_${folder}_tests PRIVATE ${PROJECT_SOURCE_DIR}/tests)
    target_link_libraries(ebb_${folder}_tests PRIVATE GTest::gmock_main ${ARGN})
    ebb_own_target(ebb_${folder}_tests)
    # Optimizing the test bodies would triple their build time; the libraries keep the build type's level.
    target_compile_options(ebb_${folder}_tests PRIVATE -O0)
    gtest_discover_tests(ebb_${folder}_tests TEST_PREFIX ${folder}. DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
endfunction()

ebb_add_tests(framework ebb::framework)

if(EBB_BUILD_RESOURCE)
    ebb_add_tests(content ebb::resource)
    target_compile_definitions(ebb_content_tests PRIVATE EBB_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
    if(EBB_BUILD_TOOLS)
        target_compile_definitions(ebb_content_tests PRIVATE EBB_COMMAND="$<TARGET_FILE:ebb_command>")
        add_dependencies(ebb_content_tests ebb_command)
    endif()
    add_subdirectory(fuzz)
endif()
if(EBB_BUILD_RESOURCE)
    add_subdirectory(conformance)
endif()
