#include <ebb/detail/files.hpp>
#include <ebb/detail/text.hpp>
#include <ebb/scanner.hpp>

#include "content/limits.hpp"
#include "content/scan/builtin.hpp"
#include "content/scan/text_stream.hpp"

#include <algorithm>

namespace ebb {
namespace {

std::string as_suffix(std::string_view extension) {
    return (extension.starts_with('.') ? "" : ".") + detail::fold_case(extension);
}

}  // namespace

Result<std::string> ScanFile::text() {
    if (size() > detail::limits::document_size) return detail::too_large(size(), detail::limits::document_size);
    std::string text;
    text.reserve(static_cast<std::size_t>(size()));
    detail::TextStream stream(*this, 0, size());
    for (std::string_view piece = stream.next(); !piece.empty(); piece = stream.next()) text += piece;
    if (!stream.status()) return stream.status().error();
    return text;
}

Scanners::Scanners() {
    for (const char* extension : {".gltf", ".glb"}) add(extension, detail::scan_gltf);
    for (const char* extension : {".tmx", ".tsx", ".tx"}) add(extension, detail::scan_tiled_xml);
    for (const char* extension : {".tmj", ".tsj", ".tj"}) add(extension, detail::scan_tiled_json);
    add(".json", detail::scan_any_json);
    add(".world", detail::scan_tiled_world);
    add(".obj", detail::scan_obj);
    add(".mtl", detail::scan_mtl);
    for (Entry& entry : entries_) entry.built_in = true;
}

bool detail::are_built_in(const Scanners& scanners) noexcept {
    return std::ranges::all_of(scanners.entries_, &Scanners::Entry::built_in);
}

void Scanners::add(std::string_view extension, Scanner scanner) {
    remove(extension);
    if (scanner) entries_.push_back({as_suffix(extension), std::move(scanner)});
}

void Scanners::remove(std::string_view extension) {
    const std::string suffix = as_suffix(extension);
    std::erase_if(entries_, [&](const auto& entry) { return entry.suffix == suffix; });
}

const Scanner* Scanners::find(std::string_view name) const {
    const std::string folded = detail::fold_case(name);
    const Scanner* found = nullptr;
    std::size_t longest = 0;
    for (const auto& [suffix, scanner, built_in] : entries_) {
        if (suffix.size() > longest && folded.ends_with(suffix)) {
            found = &scanner;
            longest = suffix.size();
        }
    }
    return found;
}

}  // namespace ebb
