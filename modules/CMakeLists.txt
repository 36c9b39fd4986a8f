ebb_add_library(modules)
target_link_libraries(ebb_modules PUBLIC ebb::framework Boost::headers)
