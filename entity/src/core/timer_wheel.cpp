#include "core/timer_wheel.hpp"

#include <ebb/detail/finally.hpp>

#include <algorithm>

#include "core/links.hpp"

namespace ebb::detail {

void TimerWheel::add_block(List<Block>& slot) {
    slot.push_back(take_record<Block>());
    ++ring_blocks_;
}

void TimerWheel::set_slowly(Instance& instance, Duration now, Duration at) {
    const bool waits = in_round_ && at == now;
    if (!waits && slot_of(at) - opened_ - 1 < ring_size) {
        if (ring_ == nullptr) ring_ = std::make_unique<std::array<List<Block>, ring_size>>();
        add((*ring_)[slot_of(at) % ring_size], instance, at);
        return;
    }
    auto& timer = take_record<FarTimer>();
    timer.instance = &instance;
    timer.postponed = waits;
    Finally undo([&timer] { give_back_record(timer); });
    (waits ? postponed_ : far_).set(timer, {at, instance.serial});
    undo.dismiss();
    instance.set_timer(reinterpret_cast<std::byte*>(&timer));
    instance.set(Instance::timer_far);
}

void TimerWheel::remove(Instance& instance) noexcept {
    std::byte* const word = instance.timer();
    if (instance.has(Instance::timer_far)) {
        auto& timer = *reinterpret_cast<FarTimer*>(word);
        (timer.postponed ? postponed_ : far_).erase(timer);
        give_back_record(timer);
    } else {
        const BlockPlace<Block> place(word);
        place.block.timers[place.at].instance = nullptr;
        if (--place.block.count == 0 && !place.block.open) {
            unlink<Block>(place.block);
            give_back_record(place.block);
            --ring_blocks_;
        }
    }
    instance.set(Instance::timer_near | Instance::timer_far, false);
}

// Not inlined, these would be dropped as calls without an effect.
EBB_INLINE void TimerWheel::fetch_instance(std::size_t at) const noexcept {
    if (const Instance* const coming = sorted_[at]->instance)
        prefetch_instance(reinterpret_cast<const std::byte*>(coming));
}

EBB_INLINE void TimerWheel::fetch_rest(std::size_t at) const noexcept {
    if (sorted_[at]->instance == nullptr) return;
    const Seat seat(*sorted_[at]->instance);
    prefetch_flags(seat);
    if (const Links* const links = seat.instance.links()) prefetch(&links->parent);
}

void TimerWheel::open_slot(List<Block>& slot) {
    std::size_t count = 0;
    for (const Block& block : slot) count += block.count;
    // The only step that can fail comes before any change.
    if (count > sorted_.capacity()) sorted_.reserve(std::bit_ceil(count));
    ++opened_;
    open_.splice(open_.end(), slot);
    for (Block& block : open_) {
        block.open = true;
        --ring_blocks_;
        for (Timer& timer : std::span(block.timers).first(block.filled)) {
            if (timer.instance != nullptr) sorted_.push_back(&timer);
        }
    }
    const auto earlier = [](const Timer* a, const Timer* b) {
        return a->at != b->at ? a->at < b->at : a->serial < b->serial;
    };
    // With a fixed step, they were set in this order.
    if (!std::ranges::is_sorted(sorted_, earlier)) std::ranges::sort(sorted_, earlier);
    for (std::size_t at = 0; at <= lead && at < sorted_.size(); ++at) fetch_instance(at);
}

void TimerWheel::close_slot() noexcept {
    open_.clear_and_dispose([](Block* block) { give_back_record(*block); });
    sorted_.clear();
    next_ = 0;
}

TimerWheel::Timer* TimerWheel::first_near(Duration now) {
    for (;;) {
        for (; next_ < sorted_.size(); ++next_) {
            if (sorted_[next_]->instance != nullptr) return sorted_[next_];
        }
        close_slot();
        if (ring_blocks_ == 0) opened_ = slot_of(now);
        if (opened_ == slot_of(now)) return nullptr;
        open_slot((*ring_)[(opened_ + 1) % ring_size]);
    }
}

Instance* TimerWheel::take_due(Duration now) {
    in_round_ = true;
    const Timer* const near = first_near(now);
    if (!far_.empty() && (near == nullptr || far_.top_key() < FarKey(near->at, near->serial))) {
        if (far_.top_key().first > now) return nullptr;
        Instance* const instance = far_.top().instance;
        remove(*instance);
        return instance;
    }
    if (near == nullptr || near->at > now) return nullptr;
    // Those that are due together lie far apart.
    if (++next_ + lead < sorted_.size()) fetch_instance(next_ + lead);
    if (next_ + lead / 4 < sorted_.size()) fetch_rest(next_ + lead / 4);
    near->instance->set(Instance::timer_near, false);
    return near->instance;
}

void TimerWheel::end_round() {
    in_round_ = false;
    while (!postponed_.empty()) {
        const FarKey key = postponed_.top_key();
        FarTimer& timer = postponed_.pop();
        Finally undo([&] { postponed_.set(timer, key); });
        far_.set(timer, key);
        undo.dismiss();
        timer.postponed = false;
    }
    constexpr std::size_t usual_slot = 4096;
    if (sorted_.capacity() > usual_slot && sorted_.empty() && ring_blocks_ == 0) sorted_ = std::vector<Timer*>();
}

}  // namespace ebb::detail
