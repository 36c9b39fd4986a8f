#include <ebb/detail/encoding.hpp>
#include <ebb/detail/files.hpp>
#include <ebb/detail/snapshot_fields.hpp>
#include <ebb/host_snapshot.hpp>

#include <fmt/core.h>

#include <cmath>

#include "config/json_document.hpp"

namespace ebb {
namespace {

using nlohmann::json;

constexpr std::uint64_t snapshot_size_limit = std::uint64_t{256} << 20;

/// What is wrong with a value; empty if nothing is.
using Fault = std::string_view;

template <std::integral T>
bool read_whole(const json& value, T& number) {
    const auto take = [&](auto whole) {
        if (std::in_range<T>(whole)) number = static_cast<T>(whole);
        return std::in_range<T>(whole);
    };
    if (value.is_number_unsigned()) return take(value.get<std::uint64_t>());
    if (value.is_number_integer()) return take(value.get<std::int64_t>());
    // Tools that keep every number as a double may write 12 as 12.0.
    const double real = value.is_number() ? value.get<double>() : NAN;
    return std::abs(real) <= 0x1p53 && std::trunc(real) == real && take(static_cast<std::int64_t>(real));
}

Fault read(const json& value, std::uint64_t& count) {
    return read_whole(value, count) ? "" : "must be a whole number, 0 or more";
}

Fault read(const json& value, std::int32_t& number) {
    return read_whole(value, number) ? "" : "must be a whole number of 32 bits";
}

Fault read(const json& value, std::optional<std::uint64_t>& limit) {
    return value.is_null() || read_whole(value, limit.emplace()) ? "" : "must be null or a whole number, 0 or more";
}

Fault read(const json& value, Duration& span) {
    Duration::rep count = 0;
    if (!read_whole(value, count) || count < 0) return "must be a whole number of nanoseconds, 0 or more";
    span = Duration(count);
    return {};
}

Fault read(const json& value, bool& flag) {
    return value.is_boolean() ? (value.get_to(flag), "") : "must be true or false";
}

Fault read(const json& value, std::string& text) {
    return value.is_string() ? (value.get_to(text), "") : "must be a string";
}

/// Takes the members of one object. Each must be there once, with its type. Only the first problem is kept.
struct MemberReader {
    template <class Field>
    void operator()(std::string_view key, Field& field) const {
        const auto value = object.find(key);
        if (value == object.end()) return fail(key, "is missing");
        if (document.repeats(place, key)) return fail(key, "is there twice");
        take(key, *value, field);
    }

    void take(std::string_view key, const json& value, auto& field) const { fail(key, read(value, field)); }

    void take(std::string_view key, const json& value, Snapshot::Settings& settings) const {
        if (!value.is_object()) return fail(key, "must be an object");
        const MemberReader members{document, value, fmt::format("{}.{}", place, key), problem};
        for (const auto& item : value.items()) members(item.key(), settings[item.key()]);
    }

    template <class Row>
    void take(std::string_view key, const json& value, std::vector<Row>& rows) const {
        if (!value.is_array()) return fail(key, "must be an array");
        for (std::size_t i = 0; i < value.size() && problem.empty(); ++i) {
            const std::string row = fmt::format("{}[{}]", key, i);
            if (!value[i].is_object()) problem = row + " must be an object";
            detail::for_each_field(rows.emplace_back(), MemberReader{document, value[i], row, problem});
        }
    }

    void fail(std::string_view key, Fault fault) const {
        if (fault.empty() || !problem.empty()) return;
        problem = fmt::format("{}{}\"{}\" {}", place, place.empty() ? "" : ": ", detail::printable(key, 80), fault);
    }

    const detail::JsonDocument& document;
    const json& object;
    std::string place;
    std::string& problem;
};

/// Comes first, so that a newer file is not judged by this version's rules.
Result<> check_version(const json& root) {
    if (!root.contains("format") || root["format"] != detail::snapshot_format) {
        return Error(ErrorCode::corrupt,
                     fmt::format(R"(it is not a snapshot: it lacks "format": "{}")", detail::snapshot_format));
    }
    std::uint64_t version = 0;
    if (root.contains("version")) read(root["version"], version);
    if (version == 0) return Error(ErrorCode::corrupt, "\"version\" must be a whole number, 1 or more");
    if (version <= Snapshot::format_version) return {};
    return Error(ErrorCode::unsupported_version,
                 fmt::format("the snapshot has version {}, and this build reads up to {}; use a newer Ebb", version,
                             Snapshot::format_version));
}

Result<Snapshot> parse(std::string_view bytes) {
    const std::string text = detail::decode_text(bytes);
    if (text.find_first_not_of(" \t\r\n") == std::string::npos) return Error(ErrorCode::corrupt, "the file is empty");
    if (text.starts_with("table,") || text.starts_with("Snapshot at ")) {
        return Error(ErrorCode::corrupt, "it is a snapshot as CSV or text; only JSON can be read back");
    }
    const Result<detail::JsonDocument> document = detail::parse_json(text);
    if (!document) return document.error();
    if (const Result<> known = check_version(document->root); !known) return known.error();
    Snapshot snapshot;
    std::string problem;
    const MemberReader members{*document, document->root, "", problem};
    detail::for_each_field(snapshot, members);
    detail::for_each_table(snapshot, members);
    if (!problem.empty()) return Error(ErrorCode::corrupt, problem);
    return snapshot;
}

}  // namespace

Result<Snapshot> parse_snapshot(std::string_view text, std::string_view file_name) {
    Result<Snapshot> snapshot = parse(text);
    if (!snapshot) return snapshot.error().within(detail::printable(file_name));
    return snapshot;
}

Result<Snapshot> load_snapshot(const std::filesystem::path& path) {
    const Result<detail::FileContent> file = detail::read_file(path, snapshot_size_limit);
    if (!file) return file.error().within(detail::shown(path));
    return parse_snapshot(file->text(), detail::to_utf8(path));
}

}  // namespace ebb
