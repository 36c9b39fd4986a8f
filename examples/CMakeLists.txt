if(EBB_BUILD_RESOURCE)
    add_subdirectory(waves)
    add_subdirectory(shooter)
endif()
