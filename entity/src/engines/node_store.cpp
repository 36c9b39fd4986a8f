#include "engines/node_store.hpp"

#include "core/records.hpp"

namespace ebb::detail {

NodeStore::~NodeStore() {
    for (Page* const page : pages_) {
        if (page == nullptr) continue;
        for (std::uint32_t at = 0, left = page->used; left != 0; ++at) {
            const std::uint64_t birth = page->nodes[at].birth;
            if (birth == 0) continue;
            --left;
            destroy({birth << 32U | (page->number * page_size + at)});
        }
    }
}

void NodeStore::add_page() {
    if (free_numbers_.empty()) {
        // So that `destroy` allocates nothing.
        free_numbers_.reserve(std::bit_ceil(pages_.size() + 1));
        pages_.push_back(nullptr);
        free_numbers_.push_back(static_cast<std::uint32_t>(pages_.size() - 1));
    }
    auto& page = take_record<Page>();
    page.number = free_numbers_.back();
    free_numbers_.pop_back();
    page.first_free = 0;
    for (std::uint32_t at = 0; at < page_size; ++at) page.nodes[at].parent = {at + 1};
    pages_[page.number] = &page;
    with_room_.push_back(page);
}

NodeId NodeStore::create(Name name) {
    if (with_room_.empty()) add_page();
    Page& page = with_room_.front();
    const std::uint32_t at = page.first_free;
    page.first_free = static_cast<std::uint32_t>(page.nodes[at].parent.value);
    if (++page.used == page_size) with_room_.pop_front();
    ++size_;
    constexpr std::uint32_t last_birth = (1U << 31U) - 1;
    births_ = births_ % last_birth + 1;
    page.nodes[at] = {.birth = births_ & last_birth, .name = name};
    return {std::uint64_t{births_} << 32U | (page.number * page_size + at)};
}

void NodeStore::destroy(NodeId id) noexcept {
    Node* const node = find(id);
    if (node == nullptr) return;
    set_parent(*node, {});
    if (NodeDetails* const own = node->has_details != 0 ? find_details(id) : nullptr) {
        details_.erase(*own);
        give_back_record(*own);
    }
    const auto index = static_cast<std::uint32_t>(id.value);
    Page& page = *pages_[index / page_size];
    *node = {.parent = {std::exchange(page.first_free, index % page_size)}};
    --size_;
    if (page.used-- == page_size) with_room_.push_back(page);
    if (size_ == 0) child_counts_.reset();
    if (page.used != 0) return;
    unlink<Page>(page);
    pages_[page.number] = nullptr;
    free_numbers_.push_back(page.number);
    give_back_record(page);
}

NodeDetails& NodeStore::details(NodeId id) {
    if (NodeDetails* const known = find_details(id)) return *known;
    NodeDetails& added = add_record(details_, id.value);
    find(id)->has_details = 1;
    return added;
}

bool NodeStore::is_above(NodeId node, NodeId other) {
    constexpr std::size_t shallow = 32;
    for (std::size_t depth = 0; other != node; ++depth) {
        const Node* const at = find(other);
        if (at == nullptr) return false;
        if (depth == shallow) {
            if (!child_counts_) count_children();
            if (!child_counts_->contains(node)) return false;
        }
        other = at->parent;
    }
    return true;
}

void NodeStore::count_children() {
    ChildCounts counts;
    for (const NodeId id : all()) {
        if (const NodeId parent = find(id)->parent) ++counts[parent];
    }
    child_counts_ = std::move(counts);
}

void NodeStore::count_move(NodeId from, NodeId to) {
    if (to) ++(*child_counts_)[to];
    if (const auto left = child_counts_->find(from); from && --left->second == 0) child_counts_->erase(left);
}

std::vector<NodeId> NodeStore::all() const {
    std::vector<NodeId> ids;
    for (const Page* const page : pages_) {
        for (std::uint32_t at = 0; page != nullptr && at < page_size; ++at) {
            const std::uint64_t birth = page->nodes[at].birth;
            if (birth != 0) ids.push_back({birth << 32U | (page->number * page_size + at)});
        }
    }
    return ids;
}

}  // namespace ebb::detail
