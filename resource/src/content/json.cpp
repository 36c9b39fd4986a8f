#include "content/json.hpp"

#include <ebb/detail/text.hpp>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <utility>

namespace ebb::detail {
namespace {

/// Runs through the characters of all pieces. It can only be compared with the end.
class PieceIterator {
public:
    using iterator_category = std::input_iterator_tag;
    using value_type = char;
    using difference_type = std::ptrdiff_t;
    using pointer = const char*;
    using reference = char;

    PieceIterator() = default;
    explicit PieceIterator(const TextPieces& pieces) : pieces_(&pieces), piece_(pieces()) {}

    char operator*() const { return piece_.front(); }
    PieceIterator& operator++() {
        piece_.remove_prefix(1);
        if (piece_.empty()) piece_ = (*pieces_)();
        return *this;
    }
    bool operator==(const PieceIterator& /*end*/) const { return piece_.empty(); }

private:
    const TextPieces* pieces_ = nullptr;
    std::string_view piece_;
};

/// nlohmann's SAX interface, in front of a JsonVisitor.
class Events {
public:
    explicit Events(JsonVisitor& visitor) : visitor_(visitor) {}

    bool null() { return scalar(nullptr); }
    bool boolean(bool value) { return scalar(value); }
    bool number_integer(std::int64_t value) { return scalar(value); }
    bool number_unsigned(std::uint64_t value) { return scalar(value); }
    bool number_float(double value, const std::string& /*text*/) { return scalar(value); }
    bool string(const std::string& value) { return scalar(std::string_view(value)); }
    static bool binary(const nlohmann::json::binary_t& /*value*/) { return false; }
    bool start_object(std::size_t /*size*/) { return enter(JsonContainer::object); }
    bool start_array(std::size_t /*size*/) { return enter(JsonContainer::array); }
    bool end_object() { return leave(); }
    bool end_array() { return leave(); }
    bool key(std::string& key) {
        key_.swap(key);
        return true;
    }
    bool parse_error(std::size_t /*position*/, const std::string& /*token*/, const nlohmann::json::exception& error) {
        std::string_view why = error.what();
        why.remove_prefix(why.find(' ') + 1);  // past the exception's id
        result_ = Error(ErrorCode::corrupt, "malformed JSON: " + printable(why, 240));
        return false;
    }

    [[nodiscard]] const Result<>& result() const { return result_; }

private:
    bool scalar(const JsonScalar& value) {
        visitor_.scalar(key_, value);
        return go_on();
    }
    bool enter(JsonContainer container) {
        if (++depth_ > json_depth_limit) {
            result_ = Error(ErrorCode::limit_exceeded,
                            fmt::format("JSON is nested deeper than the limit of {} levels", json_depth_limit));
            return false;
        }
        visitor_.enter(key_, container);
        return go_on();
    }
    bool leave() {
        --depth_;
        visitor_.leave();
        return go_on();
    }
    bool go_on() {
        key_.clear();
        return !visitor_.stopped();
    }

    JsonVisitor& visitor_;
    std::string key_;
    std::size_t depth_ = 0;
    Result<> result_;
};

}  // namespace

Result<> walk_json(const TextPieces& pieces, JsonVisitor& visitor) {
    Events events(visitor);
    nlohmann::json::sax_parse(PieceIterator(pieces), PieceIterator(), &events);
    return events.result();
}

Result<> walk_json(std::string_view text, JsonVisitor& visitor) {
    return walk_json([&] { return std::exchange(text, {}); }, visitor);
}

std::string json_quote(std::string_view text) {
    return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace ebb::detail
