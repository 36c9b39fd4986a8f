ebb_add_library(framework)
target_link_libraries(ebb_framework PUBLIC Threads::Threads PRIVATE Boost::headers ${CMAKE_DL_LIBS})
