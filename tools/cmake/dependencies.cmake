find_package(Threads REQUIRED)
if(NOT TARGET Boost::headers)
    find_package(Boost 1.74 REQUIRED)
endif()
if(NOT TARGET fmt::fmt)
    find_package(fmt REQUIRED)
endif()

if(EBB_BUILD_RESOURCE)
    # Debian's CMake config for libzip fails without libzip's tool packages.
    find_package(PkgConfig REQUIRED)
    pkg_check_modules(ebb_libzip REQUIRED IMPORTED_TARGET libzip)
    pkg_check_modules(ebb_pcre2 REQUIRED IMPORTED_TARGET libpcre2-8)
    pkg_check_modules(ebb_libdeflate REQUIRED IMPORTED_TARGET libdeflate)
    find_package(pugixml REQUIRED)
    find_path(EBB_JSON_INCLUDE_DIR nlohmann/json.hpp REQUIRED)
    # Only the headers: Debian's CMake target selects a toml++ built with exceptions.
    find_path(EBB_TOML_INCLUDE_DIR toml++/toml.h REQUIRED)
endif()

if(EBB_BUILD_BENCH)
    # Optional: without it ebb_bench skips that peer.
    find_path(EBB_ENTT_INCLUDE_DIR entt/entt.hpp)
endif()
