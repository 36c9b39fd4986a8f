#pragma once

#include "content/json.hpp"

namespace ebb::detail {

/// Visits the strings at `list[].member` of a JSON object, where glTF and Tiled's worlds keep their paths.
class MemberStrings final : public JsonVisitor {
public:
    using Visit = std::function<void(std::string_view list, std::string_view member, std::string_view text)>;

    explicit MemberStrings(Visit visit) : visit_(std::move(visit)) {}

    void enter(std::string_view key, JsonContainer /*container*/) override {
        if (++depth_ == 2) list_ = key;
    }
    void leave() override { --depth_; }
    void scalar(std::string_view key, const JsonScalar& value) override {
        const auto* const text = std::get_if<std::string_view>(&value);
        if (depth_ == 3 && text != nullptr && !text->empty()) visit_(list_, key, *text);
    }

private:
    Visit visit_;
    std::string list_;
    int depth_ = 0;
};

}  // namespace ebb::detail
