#include "config/json_document.hpp"

#include <ebb/detail/text.hpp>

#include <fmt/core.h>

namespace ebb::detail {
namespace {

using nlohmann::json;

/// A first pass, through nlohmann's SAX interface: without exceptions, only that says why a text is malformed.
class JsonCheck {
public:
    bool null() { return value(); }
    bool boolean(bool /*flag*/) { return value(); }
    bool number_integer(std::int64_t /*number*/) { return value(); }
    bool number_unsigned(std::uint64_t /*number*/) { return value(); }
    bool number_float(double /*number*/, const std::string& /*text*/) { return value(); }
    bool string(const std::string& /*text*/) { return value(); }
    bool binary(const json::binary_t& /*bytes*/) { return value(); }
    bool start_object(std::size_t /*size*/) { return enter(); }
    bool start_array(std::size_t /*size*/) { return enter(); }
    bool end_object() { return leave(); }
    bool end_array() { return leave(); }
    bool key(const std::string& key) {
        const auto [kept, is_new] = open_.back().keys.insert(key);
        open_.back().key = &*kept;
        if (!is_new) document.repeated.emplace(place(), key);
        return true;
    }
    bool parse_error(std::size_t /*position*/, const std::string& /*token*/, const json::exception& error) {
        std::string_view why = error.what();
        why.remove_prefix(why.find(' ') + 1);  // past the exception's id
        verdict = Error(ErrorCode::corrupt, "malformed JSON: " + printable(why, 240));
        return false;
    }

    JsonDocument document;
    Result<> verdict;

private:
    static constexpr std::size_t depth_limit = 256;

    struct Container {
        std::set<std::string> keys;
        /// The latest of them. Null in an array.
        const std::string* key = nullptr;
        std::size_t values = 0;
    };

    bool value() {
        if (!open_.empty()) ++open_.back().values;
        return true;
    }
    bool enter() {
        open_.emplace_back();
        if (open_.size() <= depth_limit) return true;
        verdict = Error(ErrorCode::limit_exceeded,
                        fmt::format("JSON is nested deeper than the limit of {} levels", depth_limit));
        return false;
    }
    bool leave() {
        open_.pop_back();
        return value();
    }
    [[nodiscard]] std::string place() const {
        // Cut short, so that a file cannot make its places take more memory than itself by far.
        constexpr std::size_t longest = 64;
        std::string text;
        for (std::size_t i = 0; i + 1 < open_.size() && text.size() < longest; ++i) {
            text += open_[i].key == nullptr ? fmt::format("[{}]", open_[i].values)
                                            : (i == 0 ? "" : ".") + open_[i].key->substr(0, longest);
        }
        return open_.size() > 1 && text.empty() ? "." : text;
    }

    std::vector<Container> open_;
};

void dismantle(json& value) {
    if (!value.is_structured()) return;
    for (json& inner : value) dismantle(inner);
    value.clear();
}

}  // namespace

/// The tree's own destructor allocates unless it is empty, and would end the program if that failed.
JsonDocument::~JsonDocument() { dismantle(root); }

Result<JsonDocument> parse_json(std::string_view text) {
    JsonCheck check;
    json::sax_parse(text, &check);
    if (!check.verdict) return check.verdict.error();
    check.document.root = json::parse(text, nullptr, false);
    return std::move(check.document);
}

}  // namespace ebb::detail
