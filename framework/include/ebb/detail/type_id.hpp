#pragma once

#include <ebb/detail/config.hpp>

#include <cstdint>
#include <string_view>

namespace ebb::detail {

template <class T>
constexpr std::string_view type_name() noexcept {
#if defined(_MSC_VER) && !defined(__clang__)
    constexpr std::string_view signature = __FUNCSIG__;
    constexpr auto first = signature.find("type_name<") + 10;
    constexpr auto last = signature.rfind(">(void)");
#else
    constexpr std::string_view signature = __PRETTY_FUNCTION__;
    constexpr auto first = signature.find("T = ") + 4;
    constexpr auto alias = signature.find(';', first);
    constexpr auto last = alias == std::string_view::npos ? signature.size() - 1 : alias;
#endif
    return signature.substr(first, last - first);
}

struct TypeTag {
    std::string_view name;
};

template <class T>
struct EBB_PER_BINARY TagOf {
    static constexpr TypeTag value{type_name<T>()};
};

/// Whether two tags at different addresses are one type as seen from two binaries.
bool same_type_across_binaries(const TypeTag& a, const TypeTag& b) noexcept;

/// A type's identity without RTTI, equal across shared libraries.
class TypeId {
public:
    template <class T>
    static constexpr TypeId of() noexcept {
        return TypeId(&TagOf<T>::value);
    }

    [[nodiscard]] constexpr std::string_view name() const noexcept { return tag_->name; }

    /// The quick half of `==`: true implies equal.
    [[nodiscard]] constexpr bool identical(TypeId other) const noexcept { return tag_ == other.tag_; }

    friend bool operator==(TypeId a, TypeId b) noexcept {
        return a.tag_ == b.tag_ ||
               (a.tag_->name.size() == b.tag_->name.size() && same_type_across_binaries(*a.tag_, *b.tag_));
    }

private:
    constexpr explicit TypeId(const TypeTag* tag) noexcept : tag_(tag) {}

    const TypeTag* tag_;
};

std::uint32_t assign_type_index(const TypeTag& tag);

/// A small number for T, the same in every binary. Unlike a TypeId, it stays meaningful when a plug-in is unloaded.
template <class T>
EBB_PER_BINARY std::uint32_t type_index() {
    static const std::uint32_t index = assign_type_index(TagOf<T>::value);
    return index;
}

}  // namespace ebb::detail
