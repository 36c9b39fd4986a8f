# ebb_pack_content(<name> SOURCE <folder> OUTPUT <folder> [ALLOW_MISSING] [COMMAND <path of ebb>])
#
# Adds a target to the default build that runs `ebb pack` when a file under SOURCE was added, changed or removed.
# SOURCE is relative to the current source folder, and OUTPUT to the current binary folder.
function(ebb_pack_content name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "ALLOW_MISSING" "SOURCE;OUTPUT;COMMAND" "")
    if(DEFINED arg_UNPARSED_ARGUMENTS OR NOT DEFINED arg_SOURCE OR NOT DEFINED arg_OUTPUT)
        message(FATAL_ERROR
            "usage: ebb_pack_content(<name> SOURCE <folder> OUTPUT <folder> [ALLOW_MISSING] [COMMAND <path of ebb>])")
    endif()
    if(NOT DEFINED arg_COMMAND)
        if(NOT TARGET ebb::command)
            message(FATAL_ERROR "ebb_pack_content(${name}) needs the ebb command: "
                "set EBB_BUILD_TOOLS to ON before adding Ebb, or pass COMMAND <path of ebb>")
        endif()
        set(arg_COMMAND $<TARGET_FILE:ebb::command>)
    endif()
    cmake_path(ABSOLUTE_PATH arg_SOURCE BASE_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" NORMALIZE)
    cmake_path(ABSOLUTE_PATH arg_OUTPUT BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" NORMALIZE)

    add_custom_target(${name} ALL
        COMMAND "${CMAKE_COMMAND}" "-DEBB=${arg_COMMAND}" "-DSOURCE=${arg_SOURCE}" "-DOUTPUT=${arg_OUTPUT}"
            "-DALLOW_MISSING=${arg_ALLOW_MISSING}" "-DSTAMP=${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${name}.packed"
            -P "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/ebb-pack-if-changed.cmake"
        COMMENT "Checking the content of ${name}"
        VERBATIM)
endfunction()
