if(TARGET ebb::ebb)
    add_subdirectory(ebb)
endif()
