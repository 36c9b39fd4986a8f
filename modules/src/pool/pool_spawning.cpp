#include <ebb/detail/finally.hpp>
#include <ebb/diagnostics.hpp>

#include <fmt/core.h>

#include <algorithm>

#include "pool/object_links.hpp"
#include "pool/pool_set.hpp"

namespace ebb::detail {

Result<> PoolCore::admit(ObjectBase* object, const ObjectOptions& options, bool hooked) {
    if (set_->hostless && host_->on_own_thread()) guarded(*host_, [this] { set_->catch_up(); });
    if (Result<> usable = check("add"); !usable) return usable;
    const auto invalid = [&](ErrorCode code, std::string_view why) {
        return refuse(code, fmt::format("add on pool \"{}\": {}", name_.view(), why));
    };
    if (object == nullptr) return invalid(ErrorCode::invalid_argument, "the Ref is empty");
    if (!is_acquired(ReferenceAccess::state(*object))) {
        return invalid(ErrorCode::foreign_object, "the object is in a pool already, or was not acquired");
    }
    if (options.expire_after.value_or(never) < Duration::zero()) {
        return invalid(ErrorCode::invalid_argument, "expire_after cannot be negative");
    }
    enter(*object, options, hooked);
    return {};
}

NameBucket& PoolCore::add_bucket(Name name) {
    auto& bucket = take_record<NameBucket>();
    Finally give_back([&] { give_back_record(bucket); });
    idle_.enroll_bucket();
    Finally forget([&] { idle_.forget(bucket); });
    static_cast<ObjectHome&>(bucket) = {this, &bucket, name};
    names_.insert(name.id(), bucket);
    forget.dismiss();
    give_back.dismiss();
    return bucket;
}

void PoolCore::enter(ObjectBase& object, const ObjectOptions& options, bool hooked) {
    PoolEntry& entry = ObjectAccess::entry(object);
    entry.slot = slots_.take(entry, *this);
    Finally undo([&] {
        slots_.free(std::exchange(entry.slot, PoolEntry::no_slot));
        if (entry.home == nullptr) return;
        leave_bucket(entry.bucket());
        if (ObjectLinks* const links = find_links(entry)) give_back_record(*links);
        entry.set(PoolEntry::linked, false);
        entry.home = nullptr;
    });
    NameBucket* const known = names_.find(options.name.id());
    entry.home = known != nullptr ? known : &add_bucket(options.name);
    ++entry.bucket().members;
    if (options_.mode == SpawnMode::multi && labels_.reserved()) prepare_to_pin(entry);
    if (options.bytes != 0) links_of(entry).bytes = options.bytes;
    idle_.set_lane(entry, options.priority, options.expire_after);
    undo.dismiss();

    bytes_ += options.bytes;
    ReferenceAccess::set_state(object, owned_state);
    entry.last_use = clock_->now;
    entry.set(PoolEntry::withheld, true);
    entry.set(PoolEntry::locked, options.locked);
    entry.set(PoolEntry::hooked, hooked);
    ++counters_.creations;
    counters_.peak_total = std::max<std::uint64_t>(counters_.peak_total, ++size_);
    update_sheds();
}

void PoolCore::settle(PoolEntry& withheld, bool spawned) {
    withheld.set(PoolEntry::withheld, false);
    withheld.last_use = clock_->now;
    withheld.use_order = ++clock_->uses;
    withheld.bucket().recent.push_back(withheld);
    if (spawned) {
        ++counters_.expansions;
        take_spawn(withheld);
    } else if (withheld.unused()) {
        idle_.append(withheld);
    }
    set_->scheduler.schedule(*this);
}

SlotRef PoolCore::settle_for_caller(PoolEntry& withheld, bool spawned) {
    return guarded(*host_, [&] {
        const SlotRef object = ref(withheld);
        settle(withheld, spawned);
        if (spawned && withheld.has(PoolEntry::hooked)) run_spawn_hook(withheld);
        if (sheds_) set_->shed(*this);
        // The caller will get no lease, or an empty one.
        if (spawned && object.in_use() != nullptr && host_->interrupted()) unspawn(*object.slot);
        return object;
    });
}

SlotRef PoolCore::spawn_slowly(Name name) {
    if (!check("spawn", false) || closed_) return {};
    return guarded(*host_, [&] {
        const CostTimer timer(sample(&PoolCounters::acquire_cost));
        return spawn_from(names_.find(name.id()));
    });
}

SlotRef PoolCore::run_spawn_hook(PoolEntry& entry) {
    return guarded(*host_, [&] {
        const SlotRef use = ref(entry);
        const bool spawned = call_on(entry, [&] { ObjectAccess::object(entry).on_spawn(); });
        if (spawned && !host_->interrupted()) return use;
        if (use.alive() != nullptr) spawned ? unspawn(*use.slot) : drop_spawn(entry, *use.slot);
        return SlotRef();
    });
}

void PoolCore::unspawn_later(SlotRef use) noexcept {
    // If the host has gone meanwhile, so has the use.
    SlotBlock::of(*use.slot).host.load(std::memory_order_acquire)->defer_end([use] {
        if (const PoolEntry* const entry = use.in_use()) entry->pool().set().end_dropped_spawn(*use.slot);
    });
}

void PoolCore::unspawn_slowly(PoolEntry& entry) {
    const Guard guard(*host_);
    const CostTimer timer(sample(&PoolCounters::release_cost));
    const SlotRef use = ref(entry);
    if (entry.has(PoolEntry::hooked)) {
        // Stale before the hook, so that it cannot unspawn again. In a multi-spawn pool the ticket sees to that.
        if (options_.mode == SpawnMode::single) use.slot->advance(Slot::use_step);
        call_on(entry, [&] { ObjectAccess::object(entry).on_unspawn(); });
    }
    if (use.alive() != nullptr) drop_spawn(entry, *use.slot);
}

void PoolCore::after_use(PoolEntry& entry) {
    entry.set(PoolEntry::passed, false);
    note_for_cascade(entry);
    if (entry.unused() && idle_.append(entry)) set_->scheduler.schedule(*this);
    if (!sheds_) return;
    const Guard guard(*host_);
    set_->shed(*this);
}

void PoolCore::discard(PoolEntry& entry) {
    if (entry.spawn_count != 0) {
        entry.spawn_count = 0;
        counters_.end_use(clock_->now - entry.last_use);
        entry.set(PoolEntry::withheld, options_.mode == SpawnMode::single);
    }
    release(entry, ReleaseCause::requested);
}

std::uint64_t PoolCore::issue_ticket() {
    if (options_.mode == SpawnMode::single) return 0;
    if (first_free_ticket_ == no_ticket) {
        tickets_.push_back({0, no_ticket});
        first_free_ticket_ = static_cast<std::uint32_t>(tickets_.size() - 1);
    }
    const std::uint32_t index = std::exchange(first_free_ticket_, tickets_[first_free_ticket_].next_free);
    return std::uint64_t{++tickets_[index].generation} << 32U | index;
}

bool PoolCore::holds_ticket(std::uint64_t ticket) const noexcept {
    return ticket == 0 || tickets_[static_cast<std::uint32_t>(ticket)].generation == ticket >> 32U;
}

Result<> PoolCore::unspawn_handle(SlotRef use, std::uint64_t ticket) {
    if (!fast()) {
        if (Result<> usable = check("unspawn", false); !usable) return usable;
    }
    PoolEntry* const entry = use.in_use();
    if (entry != nullptr && &entry->pool() != this) {
        return refuse(ErrorCode::foreign_object,
                      fmt::format("unspawn on pool \"{}\": the object belongs to pool \"{}\"", name_.view(),
                                  entry->pool().name_.view()));
    }
    if (entry == nullptr || !holds_ticket(ticket)) {
        if (closed_) return Error::literal(ErrorCode::closed, "unspawn: the pool is destroyed");
        return refuse(
            ErrorCode::stale_handle,
            fmt::format("unspawn on pool \"{}\": the handle is null, or was unspawned already", name_.view()));
    }
    // A ticket whose generation wraps is retired.
    if (const auto index = static_cast<std::uint32_t>(ticket); ticket != 0 && ++tickets_[index].generation != 0) {
        tickets_[index].next_free = std::exchange(first_free_ticket_, index);
    }
    guarded(*host_, [&] { unspawn(*use.slot); });
    return {};
}

}  // namespace ebb::detail
