#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace ebb {

/// An interned string: four bytes, compared in O(1). Making one from text hashes it under a lock, so make it once and
/// keep it. The text stays until the process ends. Any thread.
class Name {
public:
    /// The empty name.
    constexpr Name() noexcept = default;
    Name(std::string_view text);
    Name(const char* text) : Name(text != nullptr ? std::string_view(text) : std::string_view()) {}
    Name(const std::string& text) : Name(std::string_view(text)) {}

    [[nodiscard]] std::string_view view() const noexcept;
    [[nodiscard]] const char* c_str() const noexcept { return view().data(); }
    [[nodiscard]] std::string string() const { return std::string(view()); }
    [[nodiscard]] constexpr bool empty() const noexcept { return id_ == 0; }

    /// Small, dense and unique to the text within this run. Do not store it.
    [[nodiscard]] constexpr std::uint32_t id() const noexcept { return id_; }

    friend constexpr bool operator==(Name, Name) noexcept = default;

private:
    std::uint32_t id_ = 0;
};

}  // namespace ebb

template <>
struct std::hash<ebb::Name> {
    std::size_t operator()(ebb::Name name) const noexcept { return name.id(); }
};
