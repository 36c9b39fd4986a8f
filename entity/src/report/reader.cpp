#include <ebb/detail/snapshot_fields.hpp>
#include <ebb/host_snapshot.hpp>

#include <cmath>
#include <limits>
#include <set>

#include "content/files.hpp"
#include "content/limits.hpp"
#include "text/encoding.hpp"
#include "text/json.hpp"

namespace ebb {
namespace {

using detail::JsonContainer;
using detail::JsonScalar;

/// What is wrong with a value; empty if nothing is.
using Fault = std::string_view;

template <std::integral T>
bool read_whole(const JsonScalar& value, T& number) {
    const auto take = [&](auto whole) {
        if (std::in_range<T>(whole)) number = static_cast<T>(whole);
        return std::in_range<T>(whole);
    };
    if (const auto* const whole = std::get_if<std::uint64_t>(&value)) return take(*whole);
    if (const auto* const whole = std::get_if<std::int64_t>(&value)) return take(*whole);
    // Tools that keep every number as a double may write 12 as 12.0.
    const auto* const real = std::get_if<double>(&value);
    return real != nullptr && std::abs(*real) <= 0x1p53 && std::trunc(*real) == *real &&
           take(static_cast<std::int64_t>(*real));
}

Fault read(const JsonScalar& value, std::uint64_t& count) {
    return read_whole(value, count) ? "" : "must be a whole number, 0 or more";
}

Fault read(const JsonScalar& value, std::int32_t& number) {
    return read_whole(value, number) ? "" : "must be a whole number of 32 bits";
}

Fault read(const JsonScalar& value, std::optional<std::uint64_t>& limit) {
    return std::holds_alternative<std::nullptr_t>(value) || read_whole(value, limit.emplace())
               ? ""
               : "must be null or a whole number, 0 or more";
}

Fault read(const JsonScalar& value, Duration& span) {
    Duration::rep count = 0;
    if (!read_whole(value, count) || count < 0) return "must be a whole number of nanoseconds, 0 or more";
    span = Duration(count);
    return {};
}

Fault read(const JsonScalar& value, bool& flag) {
    if (!std::holds_alternative<bool>(value)) return "must be true or false";
    flag = std::get<bool>(value);
    return {};
}

Fault read(const JsonScalar& value, std::string& text) {
    if (!std::holds_alternative<std::string_view>(value)) return "must be a string";
    text = std::get<std::string_view>(value);
    return {};
}

Fault read(const JsonScalar& /*value*/, Snapshot::Settings& /*settings*/) { return "must be an object"; }

/// Finds the format and the version wherever they stand, so that a newer file is not judged by this version's rules.
class HeaderReader final : public detail::JsonVisitor {
public:
    void enter(std::string_view /*key*/, JsonContainer /*container*/) override { ++depth_; }
    void leave() override { --depth_; }
    void scalar(std::string_view key, const JsonScalar& value) override {
        if (depth_ == 1 && key == "format") read(value, format_);
        if (depth_ == 1 && key == "version") read(value, version_);
    }

    [[nodiscard]] Result<> verdict() const {
        if (format_ != detail::snapshot_format) {
            return Error(ErrorCode::corrupt,
                         fmt::format(R"(it is not a snapshot: it lacks "format": "{}")", detail::snapshot_format));
        }
        if (version_ == 0) return Error(ErrorCode::corrupt, "\"version\" must be a whole number, 1 or more");
        if (version_ <= Snapshot::format_version) return {};
        return Error(ErrorCode::unsupported_version,
                     fmt::format("the snapshot has version {}, and this build reads up to {}; use a newer Ebb",
                                 version_, Snapshot::format_version));
    }

private:
    std::size_t depth_ = 0;
    std::string format_;
    std::uint64_t version_ = 0;
};

/// Fills a snapshot. Each known member must be there once, with its type; unknown ones are skipped.
class BodyReader final : public detail::JsonVisitor {
public:
    void enter(std::string_view key, JsonContainer container) override {
        if (skipped_ != 0) {
            ++skipped_;
        } else if (level_ == Level::outside) {
            level_ = Level::root;
        } else if (level_ == Level::table) {
            if (container != JsonContainer::object) return fail_row();
            with_table([](auto& rows) { rows.emplace_back(); });
            row_keys_.clear();
            level_ = Level::row;
        } else if (level_ == Level::root && container == JsonContainer::array && is_table(key)) {
            note(key);
            table_ = key;
            level_ = Level::table;
        } else if (level_ == Level::row && container == JsonContainer::object && table_ == "entities" &&
                   key == "profile") {
            note(key);
            level_ = Level::profile;
        } else {
            // No field takes this value, so a known key gets its usual complaint.
            scalar(key, std::numeric_limits<double>::infinity());
            skipped_ = 1;
        }
    }

    void leave() override {
        if (skipped_ != 0) {
            --skipped_;
            return;
        }
        const auto require = [this](std::string_view key, const auto& /*value*/) {
            if (!keys().contains(key)) fail(key, "is missing");
        };
        if (level_ == Level::root || level_ == Level::row) with_fields(require);
        if (level_ == Level::root) detail::for_each_table(snapshot_, require);
        level_ = static_cast<Level>(static_cast<int>(level_) - 1);
    }

    void scalar(std::string_view key, const JsonScalar& value) override {
        if (skipped_ != 0) return;
        if (level_ == Level::table) return fail_row();
        if (level_ == Level::root && is_table(key)) return fail(key, "must be an array");
        if (level_ == Level::profile) {
            const auto [setting, added] = snapshot_.entities.back().profile.emplace(key, "");
            return fail(key, added ? read(value, setting->second) : "is there twice");
        }
        with_fields([&](std::string_view name, auto& field) {
            if (name != key) return;
            note(key);
            fail(key, read(value, field));
        });
    }

    Result<Snapshot> take() {
        if (!problem_.empty()) return Error(ErrorCode::corrupt, problem_);
        return std::move(snapshot_);
    }

private:
    enum class Level : std::uint8_t { outside, root, table, row, profile };
    using Keys = std::set<std::string, std::less<>>;

    [[nodiscard]] bool is_table(std::string_view key) const {
        bool found = false;
        detail::for_each_table(snapshot_, [&](std::string_view name, const auto& /*rows*/) { found |= name == key; });
        return found;
    }
    template <class Visit>
    void with_table(Visit visit) {
        detail::for_each_table(snapshot_, [&](std::string_view name, auto& rows) {
            if (name == table_) visit(rows);
        });
    }
    /// The fields of the object being read.
    template <class Visit>
    void with_fields(Visit visit) {
        if (level_ == Level::root) return detail::for_each_field(snapshot_, visit);
        with_table([&](auto& rows) { detail::for_each_field(rows.back(), visit); });
    }
    std::size_t row_count() {
        std::size_t count = 0;
        with_table([&](const auto& rows) { count = rows.size(); });
        return count;
    }

    Keys& keys() { return level_ == Level::root ? root_keys_ : row_keys_; }
    void note(std::string_view key) {
        if (!keys().emplace(key).second) fail(key, "is there twice");
    }

    void fail_row() {
        problem_ = fmt::format("{}[{}] must be an object", table_, row_count());
        stop();
    }
    /// Does nothing without a fault, or after the first.
    void fail(std::string_view key, Fault fault) {
        if (fault.empty() || stopped()) return;
        if (level_ != Level::root) {
            problem_ = fmt::format("{}[{}]{}: ", table_, row_count() - 1, level_ == Level::profile ? ".profile" : "");
        }
        problem_ += fmt::format("\"{}\" {}", detail::printable(key, 80), fault);
        stop();
    }

    Snapshot snapshot_;
    Level level_ = Level::outside;
    /// How deep it is inside an unknown member.
    std::size_t skipped_ = 0;
    std::string table_;
    Keys root_keys_;
    Keys row_keys_;
    std::string problem_;
};

Result<Snapshot> parse(std::string_view bytes) {
    const std::string text = detail::decode_text(bytes);
    if (text.find_first_not_of(" \t\r\n") == std::string::npos) return Error(ErrorCode::corrupt, "the file is empty");
    if (text.starts_with("table,") || text.starts_with("Snapshot at ")) {
        return Error(ErrorCode::corrupt, "it is a snapshot as CSV or text; only JSON can be read back");
    }
    HeaderReader header;
    if (const Result<> walked = detail::walk_json(text, header); !walked) return walked.error();
    if (const Result<> known = header.verdict(); !known) return known.error();
    BodyReader body;
    if (const Result<> walked = detail::walk_json(text, body); !walked) return walked.error();
    return body.take();
}

}  // namespace

Result<Snapshot> parse_snapshot(std::string_view text, std::string_view file_name) {
    Result<Snapshot> snapshot = parse(text);
    if (!snapshot) return snapshot.error().within(detail::printable(file_name));
    return snapshot;
}

Result<Snapshot> load_snapshot(const std::filesystem::path& path) {
    const Result<Bytes> bytes = detail::read_file(path, detail::limits::document_size);
    if (!bytes) return bytes.error().within(detail::shown(path));
    return parse_snapshot(as_text(*bytes), detail::to_utf8(path));
}

}  // namespace ebb
