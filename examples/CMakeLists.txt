if(EBB_BUILD_RESOURCE)
    add_subdirectory(waves)
endif()
