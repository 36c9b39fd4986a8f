ebb_add_library(framework)
target_link_libraries(ebb_framework PRIVATE Boost::headers ${CMAKE_DL_LIBS})
if(TARGET Threads::Threads)
    target_link_libraries(ebb_framework PUBLIC
        $<BUILD_INTERFACE:Threads::Threads> $<INSTALL_INTERFACE:$<TARGET_NAME_IF_EXISTS:Threads::Threads>>)
endif()
