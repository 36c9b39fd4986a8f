#include "config/half_written.hpp"

#include <ebb/detail/toml.hpp>

namespace ebb::detail {
namespace {

bool has_all_of(const toml::node* node, const toml::node& earlier) {
    if (node == nullptr) return false;
    if (const toml::table* const table = earlier.as_table()) {
        for (const auto& [key, value] : *table) {
            if (!node->is_table() || !has_all_of(node->as_table()->get(key), value)) return false;
        }
    } else if (const toml::array* const list = earlier.as_array()) {
        for (std::size_t i = 0; i < list->size(); ++i) {
            if (!node->is_array() || !has_all_of(node->as_array()->get(i), (*list)[i])) return false;
        }
    }
    return true;
}

}  // namespace

bool may_be_half_written(std::string_view bytes, std::string_view earlier_bytes) {
    const std::string text = decode_text(bytes);
    const std::string earlier_text = decode_text(earlier_bytes);
    if (!text.ends_with('\n') && (earlier_text.ends_with('\n') || text.size() < earlier_text.size())) return true;
    const Result<toml::table> table = parse_toml(bytes, "");
    const Result<toml::table> earlier = parse_toml(earlier_bytes, "");
    return !table || (earlier && !has_all_of(&*table, *earlier));
}

}  // namespace ebb::detail
