# One program holds every target. To add a target, write its function in a file here, register it as fuzz.hpp shows,
# and put a few inputs in corpus/<name>/.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(ebb_fuzz ${sources})
target_include_directories(ebb_fuzz PRIVATE ${PROJECT_SOURCE_DIR}/resource/src)
target_link_libraries(ebb_fuzz PRIVATE ebb::ebb)
ebb_own_target(ebb_fuzz)
if(EBB_FUZZ)
    target_compile_definitions(ebb_fuzz PRIVATE EBB_LIBFUZZER)
    target_link_options(ebb_fuzz PRIVATE -fsanitize=fuzzer)
endif()

file(GLOB corpora CONFIGURE_DEPENDS LIST_DIRECTORIES true corpus/*)
foreach(corpus IN LISTS corpora)
    cmake_path(GET corpus FILENAME name)
    file(GLOB inputs CONFIGURE_DEPENDS ${corpus}/*)
    add_test(NAME fuzz.${name} COMMAND ebb_fuzz --target=${name} ${inputs})
    set_tests_properties(fuzz.${name} PROPERTIES TIMEOUT 300)
endforeach()
