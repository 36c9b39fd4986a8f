#include "pool/emptied_keys.hpp"

#include <ebb/detail/finally.hpp>

namespace ebb::detail {
namespace {

/// A key that stays away for longer is not part of a frame.
constexpr std::size_t most_patience = 8192;

}  // namespace

EmptiedKeys::~EmptiedKeys() {
    in_order_.clear_and_dispose([](Key* key) { give_back_record(*key); });
}

std::optional<Name> EmptiedKeys::add(Name key) {
    if (by_name_.find(key.id()) != nullptr) return std::nullopt;
    auto& added = take_record<Key>();
    Finally undo([&] { give_back_record(added); });
    by_name_.insert(key.id(), added);
    undo.dismiss();
    added.name = key;
    in_order_.push_back(added);
    if (++size_ <= room_) return std::nullopt;

    Key& oldest = in_order_.front();
    const Name leaving = oldest.name;
    in_order_.pop_front();
    by_name_.erase(oldest);
    give_back_record(oldest);
    --size_;
    if (!watched_ || ++left_since_ > patience_) {
        watched_ = leaving;
        left_since_ = 1;
        patience_ = std::min(2 * patience_, most_patience);
    }
    return leaving;
}

void EmptiedKeys::note_new(Name key) noexcept {
    if (watched_ != key) return;
    room_ += left_since_;
    watched_.reset();
}

}  // namespace ebb::detail
