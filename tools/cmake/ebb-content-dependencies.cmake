# Finds the libraries that ebb::content links, and lists those that are missing in ebb_missing. Both Ebb's own build
# and the installed static libraries use it.
set(ebb_missing "")

# Debian's CMake config for libzip fails without libzip's tool packages.
find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
    pkg_check_modules(ebb_libzip QUIET IMPORTED_TARGET libzip)
    pkg_check_modules(ebb_pcre2 QUIET IMPORTED_TARGET libpcre2-8)
    pkg_check_modules(ebb_libdeflate QUIET IMPORTED_TARGET libdeflate)
    foreach(ebb_library libzip pcre2 libdeflate)
        if(NOT TARGET PkgConfig::ebb_${ebb_library})
            list(APPEND ebb_missing ${ebb_library})
        endif()
    endforeach()
else()
    list(APPEND ebb_missing pkg-config)
endif()

if(NOT TARGET pugixml::pugixml)
    find_package(pugixml QUIET)
endif()
if(NOT TARGET pugixml::pugixml)
    list(APPEND ebb_missing pugixml)
endif()
