#include <ebb/detail/type_id.hpp>

#include <map>
#include <mutex>
#include <string>

#include "immortal.hpp"

#if defined(__linux__) || defined(__APPLE__)
#include <dlfcn.h>
#endif

namespace ebb::detail {
namespace {

/// Whether equal spellings of this name can mean one type. Not so for unnamed namespaces, lambdas and local classes.
bool names_one_type(std::string_view name) noexcept {
    for (const std::string_view mark :
         {"{anonymous}", "(anonymous", "`anonymous", "<lambda", "(lambda", "<unnamed", "(unnamed", ")::", " const::"}) {
        if (name.find(mark) != std::string_view::npos) return false;
    }
    return true;
}

/// Clang spells a local class by its bare name, so equal names prove nothing inside one binary, where one type has
/// one tag anyway.
bool in_one_binary([[maybe_unused]] const TypeTag* a, [[maybe_unused]] const TypeTag* b) noexcept {
#if defined(__linux__) || defined(__APPLE__)
    Dl_info first{};
    Dl_info second{};
    return dladdr(a, &first) == 0 || (dladdr(b, &second) != 0 && first.dli_fbase == second.dli_fbase);
#else
    return false;
#endif
}

struct TypeIndexes {
    struct Entry {
        /// Only compared: its binary may be gone.
        const TypeTag* tag;
        std::uint32_t index;
    };
    std::mutex mutex;
    std::multimap<std::string, Entry, std::less<>> by_name;
};

}  // namespace

bool same_type_across_binaries(const TypeTag& a, const TypeTag& b) noexcept {
    return a.name == b.name && names_one_type(a.name) && !in_one_binary(&a, &b);
}

std::uint32_t assign_type_index(const TypeTag& tag) {
    auto& indexes = immortal<TypeIndexes>();
    const std::lock_guard lock(indexes.mutex);
    for (auto [each, end] = indexes.by_name.equal_range(tag.name); each != end; ++each) {
        const TypeIndexes::Entry& known = each->second;
        if (known.tag == &tag || (names_one_type(tag.name) && !in_one_binary(&tag, known.tag))) return known.index;
    }
    const auto index = static_cast<std::uint32_t>(indexes.by_name.size());
    indexes.by_name.emplace(tag.name, TypeIndexes::Entry{&tag, index});
    return index;
}

}  // namespace ebb::detail
