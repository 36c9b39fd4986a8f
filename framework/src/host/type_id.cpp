#include <ebb/detail/type_id.hpp>

#include <map>
#include <mutex>
#include <span>
#include <string>

#include "immortal.hpp"

#if defined(__linux__) || defined(__APPLE__)
#include <dlfcn.h>
#endif
#ifdef __linux__
#include <link.h>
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

#ifdef __linux__
/// Unchecked, because `memory` may be anywhere in a binary, also between its objects.
[[gnu::no_sanitize_address]] bool same_words(const TypeTag* memory, const TypeTag& copy) noexcept {
    using Word [[gnu::may_alias]] = std::uintptr_t;
    static_assert(sizeof(TypeTag) == 2 * sizeof(Word));
    const auto* const a = reinterpret_cast<const Word*>(memory);
    const auto* const b = reinterpret_cast<const Word*>(&copy);
    return a[0] == b[0] && a[1] == b[1];
}
#endif

/// Whether `tag` still holds what was copied from it. After an unload, another plug-in may lie at its address.
bool still_there([[maybe_unused]] const TypeTag* tag, [[maybe_unused]] const TypeTag& copy) noexcept {
#ifdef __linux__
    const auto holds = [](dl_phdr_info* binary, std::size_t /*size*/, void* data) {
        const auto address = *static_cast<const std::uintptr_t*>(data);
        for (const auto& segment : std::span(binary->dlpi_phdr, binary->dlpi_phnum)) {
            const std::uintptr_t start = binary->dlpi_addr + segment.p_vaddr;
            if (segment.p_type == PT_LOAD && address >= start && address + sizeof(TypeTag) <= start + segment.p_memsz)
                return 1;
        }
        return 0;
    };
    auto address = reinterpret_cast<std::uintptr_t>(tag);
    return dl_iterate_phdr(holds, &address) != 0 && same_words(tag, copy);
#else
    return true;
#endif
}

struct TypeIndexes {
    struct Entry {
        /// Its binary may be gone, and with it the text that `copy` points to.
        const TypeTag* tag;
        TypeTag copy;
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
        if (known.tag == &tag) return known.index;
        const bool namesake = in_one_binary(&tag, known.tag) && still_there(known.tag, known.copy);
        if (names_one_type(tag.name) && !namesake) return known.index;
    }
    const auto index = static_cast<std::uint32_t>(indexes.by_name.size());
    indexes.by_name.emplace(tag.name, TypeIndexes::Entry{&tag, tag, index});
    return index;
}

}  // namespace ebb::detail
