#include <ebb/detail/report_text.hpp>

#include <fmt/core.h>
#include <boost/io/quoted.hpp>

#include <sstream>

namespace ebb::detail {

std::string as_string_literal(std::string_view bytes) {
    std::ostringstream quoted;
    // Not std::quoted, which gives half the text if an allocation fails.
    quoted << boost::io::quoted(as_utf8(bytes));
    std::string literal;
    for (const char c : quoted.view()) {
        if (static_cast<unsigned char>(c) < ' ' || c == '\x7F') {
            literal += fmt::format("\\u{:04x}", static_cast<int>(c));
        } else {
            literal += c;
        }
    }
    return literal;
}

std::string rounded_duration(Duration span) {
    if (span == Duration::zero()) return "-";
    auto value = static_cast<double>(span.count());
    for (const char* unit : {"ns", "us", "ms", "s"}) {
        if (value < 999.5) return fmt::format("{:.3g} {}", value, unit);
        value /= 1000;
    }
    return fmt::format("{:.0f} s", to_seconds(span));
}

std::string rounded_bytes(std::uint64_t bytes) {
    if (bytes < 1024) return fmt::format("{} B", bytes);
    auto value = static_cast<double>(bytes) / 1024;
    for (const char* unit : {"KiB", "MiB"}) {
        if (value < 1024) return fmt::format("{:.1f} {}", value, unit);
        value /= 1024;
    }
    return fmt::format("{:.1f} GiB", value);
}

}  // namespace ebb::detail
