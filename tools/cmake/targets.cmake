include(GNUInstallDirs)
include(${CMAKE_CURRENT_LIST_DIR}/shortcuts.cmake)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    find_program(EBB_CCACHE ccache)
    if(EBB_CCACHE)
        set(CMAKE_CXX_COMPILER_LAUNCHER "${EBB_CCACHE}")
    endif()
endif()

# The flags of our own builds. They are private, so they never reach a user's targets.
# NEEDS_EXCEPTIONS keeps a target's exceptions under EBB_NO_EXCEPTIONS; the libraries have no RTTI to offer it.
function(ebb_own_target target)
    cmake_parse_arguments(PARSE_ARGV 1 arg "NEEDS_EXCEPTIONS" "" "")
    target_compile_features(${target} PUBLIC cxx_std_20)
    if(EBB_STRICT)
        # Option structs are made to be initialized in part.
        target_compile_options(${target} PRIVATE
            -Wall -Wextra -Wpedantic -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers -Werror)
        if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
            # GCC 12 raises these two falsely inside libstdc++'s string and optional.
            target_compile_options(${target} PRIVATE -Wno-restrict -Wno-maybe-uninitialized)
        endif()
    endif()
    if(EBB_NO_EXCEPTIONS)
        target_compile_options(${target} PRIVATE -fno-rtti)
        if(NOT arg_NEEDS_EXCEPTIONS)
            target_compile_options(${target} PRIVATE -fno-exceptions)
        endif()
    endif()
    if(EBB_THREAD_TESTS_ONLY)
        ebb_drop_tests_without_threads(${target})
    endif()
    if(EXISTS "${EBB_BATCHES}")
        ebb_compile_in_batches(${target})
    endif()
endfunction()

# ebb_add_library(<name> [FOLDERS <folders>...] [EXCEPT <folders>...])
# Makes ebb::<name> from the calling folder's include/, and from its src/ or some of the folders in that.
function(ebb_add_library name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FOLDERS;EXCEPT")
    set(patterns src/*.cpp)
    if(arg_FOLDERS)
        list(TRANSFORM arg_FOLDERS REPLACE ".+" "src/\\0/*.cpp" OUTPUT_VARIABLE patterns)
    endif()
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" ${patterns})
    foreach(folder IN LISTS arg_EXCEPT)
        list(FILTER sources EXCLUDE REGEX "^src/${folder}/")
    endforeach()
    add_library(ebb_${name} ${sources})
    add_library(ebb::${name} ALIAS ebb_${name})
    set_target_properties(ebb_${name} PROPERTIES
        EXPORT_NAME ${name}
        VERSION ${PROJECT_VERSION}
        SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
        # With these two, static and shared builds compile alike, and share a compiler cache.
        DEFINE_SYMBOL ""
        POSITION_INDEPENDENT_CODE ON
        WINDOWS_EXPORT_ALL_SYMBOLS ON)
    if(NOT PROJECT_IS_TOP_LEVEL AND NOT EBB_INSTALL)
        # Another project builds only the libraries that it links.
        set_target_properties(ebb_${name} PROPERTIES EXCLUDE_FROM_ALL ON)
    endif()
    target_include_directories(ebb_${name}
        PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
        PRIVATE src)
    if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang" AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
        # Lets position-independent code inline its own functions.
        target_compile_options(ebb_${name} PRIVATE -fno-semantic-interposition)
    endif()
    target_link_libraries(ebb_${name} PRIVATE fmt::fmt)
    ebb_own_target(ebb_${name})
endfunction()
