#include "core/herald.hpp"

#include <ebb/diagnostics.hpp>

#include <algorithm>

namespace ebb::detail {
namespace {

/// The journal has room for two lines for each place of an instance, and this many more. Only a host that hides the
/// same instances over and over, and does not tick, comes to its end.
constexpr std::size_t spare_lines = 16384;

HideJournal::Entry entry_of(const HandleTable& handles, const Instance& instance) {
    return {handles.handle_of(instance), &instance.pool().record, caller_id(instance)};
}

}  // namespace

/// Gives the Herald a turn just before the EventBus's.
class Herald::TickEnd final : public Module {
public:
    Herald* herald = nullptr;

private:
    [[nodiscard]] int priority() const override { return -2999; }
    void update(const Tick& /*tick*/) override {
        if (herald != nullptr) herald->before_delivery();
    }
};

Herald::Herald(Host& host, HandleTable& handles, const Passes& passes)
    : handles_(handles),
      show_ended_(host.add<EventBus>()),
      entity_hidden_(host.add<EventBus>()),
      core_(*HostCore::of(host)),
      passes_(passes),
      delivered_(host.add<EventBus>()),
      on_delivered_(host.add<EventBus>().subscribe<Delivered>([this](const Delivered& end) {
          if (end.herald != this) return;
          // A handler may have subscribed.
          catch_up();
          told_ = std::max(told_, end.serial);
          journal_.forget(end.position);
      })),
      tick_end_(&host.add<TickEnd>()) {
    tick_end_->herald = this;
}

void Herald::stop() noexcept {
    journal_.free();
    told_ = handles_.serial();
    if (TickEnd* const module = std::exchange(tick_end_, nullptr)) module->herald = nullptr;
}

void Herald::before_delivery() {
    catch_up();
    if (told_ < handles_.serial() || !journal_.empty()) delivered_.post({this, handles_.serial(), journal_.position()});
}

bool Herald::catch_up() noexcept {
    const bool owes = owes_shows() || (entity_hidden_.heard() && !journal_.empty());
    if (owes) post_backlog();
    return owes;
}

void Herald::expect_show() noexcept {
    if (owes_shows()) post_backlog();
    told_ = handles_.serial() + 1;
    eager_ = told_ < eager_until_;
}

void Herald::post_outcome(const Instance& instance, ShowOutcome outcome, const Error* failure) noexcept {
    if (owes_shows()) post_backlog();
    const PoolRecord& pool = instance.pool().record;
    core_.call([&] {
        show_ended_.post({handles_.handle_of(instance), caller_id(instance), pool.group->name, pool.asset, outcome,
                          failure != nullptr ? std::optional(*failure) : std::nullopt});
    });
}

void Herald::announce_hide_slowly(const Instance& instance) noexcept {
    const HideJournal::Entry use = entry_of(handles_, instance);
    // The show of the next entity with this id must not overtake it.
    if (!entity_hidden_.heard() && (use.caller_id == 0 || !posts_shows())) {
        core_.call([&] { journal_.add(use, spare_lines + 2 * handles_.places()); });
        return;
    }
    if (owes_shows() || !journal_.empty()) post_backlog();
    core_.call([&] {
        if (instance.serial > told_) post_shown(use);
        post_hidden(use);
    });
}

void Herald::post_shown(const HideJournal::Entry& use) const {
    show_ended_.post({use.entity, use.caller_id, use.pool->group->name, use.pool->asset});
}

void Herald::post_hidden(const HideJournal::Entry& use) const {
    entity_hidden_.post({use.entity, use.caller_id, use.pool->group->name, use.pool->asset});
}

void Herald::post_backlog() noexcept {
    const bool with_live = owes_shows();
    const bool lost = journal_.has_lost();
    const auto serial_of = [this](const HideJournal::Entry& use) { return handles_.serial_of(use.entity); };
    core_.call([&] {
        const std::vector<HideJournal::Entry> hides = journal_.entries();
        std::vector<HideJournal::Entry> shows;
        for (const HideJournal::Entry& use : hides) {
            if (serial_of(use) > told_) shows.push_back(use);
        }
        if (with_live) {
            passes_.for_each_shown([&](const Instance& instance) {
                if (instance.serial > told_) shows.push_back(entry_of(handles_, instance));
            });
        }
        std::ranges::sort(shows, {}, serial_of);
        auto next = shows.begin();
        for (const HideJournal::Entry& use : hides) {
            for (; next != shows.end() && serial_of(*next) <= serial_of(use); ++next) post_shown(*next);
            post_hidden(use);
        }
        for (; next != shows.end(); ++next) post_shown(*next);
    });
    journal_.forget(journal_.position());
    if (with_live) {
        told_ = handles_.serial();
        eager_until_ = told_ + passes_.shown();
        eager_ = true;
    }
    if (!lost) return;
    core_.call([] {
        report(Severity::warning, ErrorCode::limit_exceeded,
               "too many entities were hidden, with no tick and no subscriber, to keep the events of all");
    });
}

}  // namespace ebb::detail
