# Makes a test of each function of <name>.sh that starts with a capital.
function(ebb_add_example_tests name)
    set(script "${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${script}")
    file(STRINGS "${script}" cases REGEX "^[A-Z][A-Za-z]*\\(\\) {$")
    list(TRANSFORM cases REPLACE "\\(.*" "")
    foreach(case IN LISTS cases)
        add_test(NAME ${name}.${case} COMMAND "${EBB_BASH}" "${script}" ${case}
            $<TARGET_FILE:ebb_${name}> $<TARGET_FILE:ebb_command> "${PROJECT_SOURCE_DIR}/examples/shooter/content")
        set_tests_properties(${name}.${case} PROPERTIES TIMEOUT 900 SKIP_RETURN_CODE 77)
    endforeach()
endfunction()

find_program(EBB_BASH bash)
foreach(name waves shooter)
    if(EBB_BASH AND TARGET ebb_${name} AND TARGET ebb_command AND NOT CMAKE_CROSSCOMPILING)
        ebb_add_example_tests(${name})
    endif()
endforeach()
