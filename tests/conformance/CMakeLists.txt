add_executable(ebb_replay main.cpp pools_replayer.cpp chain_replayer.cpp)
target_link_libraries(ebb_replay PRIVATE ebb::ebb fmt::fmt)
ebb_own_target(ebb_replay)
