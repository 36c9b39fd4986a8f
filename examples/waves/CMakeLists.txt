add_executable(ebb_waves main.cpp)
target_compile_definitions(ebb_waves PRIVATE EBB_DEFAULT_CONTENT="${PROJECT_SOURCE_DIR}/examples/shooter/content")
target_link_libraries(ebb_waves PRIVATE ebb::ebb fmt::fmt)
ebb_own_target(ebb_waves)
