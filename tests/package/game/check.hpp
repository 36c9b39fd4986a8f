#pragma once

#include <cstdio>
#include <cstdlib>

/// Ends the program unless `holds`. These programs use no test library, so that they need only what Ebb needs.
inline void check(bool holds, const char* what) {
    if (holds) return;
    std::fprintf(stderr, "not so: %s\n", what);
    std::_Exit(1);
}
