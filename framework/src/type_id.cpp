#include <ebb/detail/type_id.hpp>

#include <initializer_list>

#if defined(__linux__) || defined(__APPLE__)
#include <dlfcn.h>
#endif

namespace ebb::detail {
namespace {

/// Clang spells a local class by its bare name, so equal names prove nothing inside one binary, where one type has
/// one tag anyway.
bool in_one_binary([[maybe_unused]] const TypeTag& a, [[maybe_unused]] const TypeTag& b) noexcept {
#if defined(__linux__) || defined(__APPLE__)
    Dl_info first{};
    Dl_info second{};
    return dladdr(&a, &first) == 0 || dladdr(&b, &second) == 0 || first.dli_fbase == second.dli_fbase;
#else
    return false;
#endif
}

}  // namespace

bool names_one_type(std::string_view name) noexcept {
    for (const std::string_view mark : {"{anonymous}", "(anonymous", "`anonymous", "<lambda", "(lambda", "<unnamed",
                                        "(unnamed", ")::", " const::"}) {
        if (name.find(mark) != std::string_view::npos) return false;
    }
    return true;
}

bool same_type_across_binaries(const TypeTag& a, const TypeTag& b) noexcept {
    return a.name == b.name && names_one_type(a.name) && !in_one_binary(a, b);
}

}  // namespace ebb::detail
