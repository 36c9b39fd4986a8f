#include "content/limits.hpp"
#include "content/scan/builtin.hpp"

#include <pugixml.hpp>

#include <algorithm>

namespace ebb::detail {
namespace {

/// The position of the `>` of the tag that opens at `at`. Adds the tag's attributes to `nodes`.
std::size_t tag_end(std::string_view text, std::size_t at, std::size_t& nodes) {
    for (; at < text.size() && text[at] != '>'; ++at) {
        if (text[at] == '"' || text[at] == '\'') {
            ++nodes;
            at = std::min(text.find(text[at], at + 1), text.size() - 1);
        }
    }
    return at;
}

/// pugixml has no limits of its own, so the document is measured before it builds a tree.
Result<> check_limits(std::string_view text) {
    std::size_t depth = 0;
    std::size_t nodes = 0;
    for (std::size_t at = text.find('<'); at < text.size(); at = text.find('<', at)) {
        const std::string_view tag = text.substr(at);
        if (tag.starts_with("<!--")) {
            at = text.find("-->", at);
        } else if (tag.starts_with("<![CDATA[")) {
            at = text.find("]]>", at);
        } else if (tag.starts_with("<?") || tag.starts_with("<!")) {
            ++at;
        } else if (tag.starts_with("</")) {
            depth -= depth > 0 ? 1 : 0;
            ++at;
        } else {
            at = tag_end(text, at, ++nodes);
            if (text[at - 1] != '/' && ++depth > limits::xml_depth) {
                return limits::too_many("levels of nested XML", limits::xml_depth);
            }
            if (nodes > limits::xml_nodes) return limits::too_many("XML elements and attributes", limits::xml_nodes);
        }
    }
    return {};
}

/// pugixml's walk does not recurse.
struct ReferenceWalker final : pugi::xml_tree_walker {
    bool for_each(pugi::xml_node& node) override {
        const std::string_view name = node.name();
        if (name != "tileset" && name != "image" && name != "object") return true;
        const char* const path = node.attribute(name == "object" ? "template" : "source").value();
        if (*path != '\0') references.emplace_back(path);
        return references.size() <= limits::references;
    }

    References references;
};

}  // namespace

Result<References> scan_tiled_xml(ScanFile& file) {
    const Result<std::string> text = file.text();
    if (!text) return text.error();
    if (const Result<> checked = check_limits(*text); !checked) return checked.error();

    pugi::xml_document document;
    const pugi::xml_parse_result parsed =
        document.load_buffer(text->data(), text->size(), pugi::parse_escapes, pugi::encoding_utf8);
    if (parsed.status == pugi::status_out_of_memory) {
        return Error::literal(ErrorCode::out_of_memory, "there is no memory to scan it");
    }
    if (!parsed) {
        const auto line = 1 + std::ranges::count(std::string_view(*text).substr(0, parsed.offset), '\n');
        return Error(ErrorCode::corrupt, fmt::format("malformed XML at line {}: {}", line, parsed.description()));
    }
    ReferenceWalker walker;
    document.traverse(walker);
    return std::move(walker.references);
}

}  // namespace ebb::detail
