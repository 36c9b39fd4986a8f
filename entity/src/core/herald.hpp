#pragma once

#include <ebb/detail/announcer.hpp>

#include "core/hide_journal.hpp"
#include "core/passes.hpp"

namespace ebb::detail {

/// Posts ShowEnded and EntityHidden for all who subscribe before the end of the tick, at next to no cost if nobody
/// does.
///
/// While nobody listens, a show leaves no trace but its serial, and a hide a line in a journal. If a subscriber comes
/// in time, the events are made from those. Otherwise they are forgotten when the bus would have delivered them. Calls
/// need a Guard, and keep what a lack of memory throws.
class Herald {
public:
    Herald(Host& host, HandleTable& handles, const Passes& passes);
    Herald(const Herald&) = delete;
    Herald& operator=(const Herald&) = delete;
    ~Herald() { stop(); }

    [[nodiscard]] bool shows_are_heard() const noexcept { return show_ended_.heard(); }
    /// If not, a show need make none of the next three calls.
    [[nodiscard]] EBB_INLINE bool posts_shows() const noexcept { return eager_ || show_ended_.heard(); }
    /// Counts a call of `show`.
    EBB_INLINE std::uint64_t next_serial() noexcept {
        if (posts_shows()) [[unlikely]]
            expect_show();
        return handles_.next_serial();
    }
    EBB_INLINE void announce_show(const Instance& instance) noexcept {
        if (instance.serial <= told_) [[unlikely]]
            post_outcome(instance, ShowOutcome::shown, nullptr);
    }
    /// For a show that ends before its entity is shown: by this failure, or else cancelled.
    void announce_abandoned(const Instance& instance, const Error* failure) noexcept {
        post_outcome(instance, failure != nullptr ? ShowOutcome::failed : ShowOutcome::cancelled, failure);
    }

    /// Whether `note_hide` will do for an entity without a caller's id. That needs no Guard.
    [[nodiscard]] EBB_INLINE bool notes_hides() const noexcept {
        return !entity_hidden_.heard() && journal_.has_room();
    }
    EBB_INLINE void note_hide(const InstancePool& pool, const Seat& seat) noexcept {
        journal_.add(handles_.handle_of(seat), pool.record);
    }
    /// For an entity that is still shown.
    EBB_INLINE void announce_hide(const InstancePool& pool, const Seat& seat) noexcept {
        notes_hides() && caller_id(seat.instance) == 0 ? note_hide(pool, seat) : announce_hide_slowly(seat.instance);
    }

    /// Posts what is owed to subscribers who have come since. Returns whether there was any.
    bool catch_up() noexcept;
    /// For a shutdown, once no entity is live.
    void stop() noexcept;

private:
    class TickEnd;
    /// Travels behind a tick's events, and says what lay before it.
    struct Delivered {
        const Herald* herald;
        std::uint64_t serial;
        std::uint64_t position;
    };

    [[nodiscard]] bool owes_shows() const noexcept { return posts_shows() && told_ < handles_.serial(); }
    void expect_show() noexcept;
    void post_outcome(const Instance& instance, ShowOutcome outcome, const Error* failure) noexcept;
    void announce_hide_slowly(const Instance& instance) noexcept;
    void post_shown(const HideJournal::Entry& use) const;
    void post_hidden(const HideJournal::Entry& use) const;
    /// Posts the journal, and if `owes_shows`, the shows of the entities that are still there.
    void post_backlog() noexcept;
    void before_delivery();

    HandleTable& handles_;
    Announcer<ShowEnded> show_ended_;
    Announcer<EntityHidden> entity_hidden_;
    /// Whether shows are posted though nobody listens. Finding the unposted ones takes a look at every entity, so after
    /// that they are, up to the serial by which it is paid for.
    bool eager_ = false;
    /// A show up to this serial is posted when it ends, or has been forgotten.
    std::uint64_t told_ = 0;
    HideJournal journal_;
    std::uint64_t eager_until_ = 0;
    HostCore& core_;
    const Passes& passes_;
    Announcer<Delivered> delivered_;
    Subscription on_delivered_;
    TickEnd* tick_end_;
};

}  // namespace ebb::detail
