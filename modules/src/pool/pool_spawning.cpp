#include <ebb/detail/finally.hpp>
#include <ebb/diagnostics.hpp>

#include <fmt/core.h>

#include <algorithm>

#include "pool/object_links.hpp"
#include "pool/pool_set.hpp"

namespace ebb::detail {

Result<> PoolCore::admit(ObjectBase* object, const ObjectOptions& options, bool hooked) {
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

void PoolCore::enter(ObjectBase& object, const ObjectOptions& options, bool hooked) {
    PoolEntry& entry = ObjectAccess::entry(object);
    entry.slot = slots_.take(entry, *this);
    Finally undo([&] { slots_.free(std::exchange(entry.slot, PoolEntry::no_slot)); });
    NameBucket* bucket = names_.find(options.name.id());
    if (bucket == nullptr) {
        bucket = &take_record<NameBucket>();
        static_cast<ObjectHome&>(*bucket) = {this, bucket, options.name};
        names_.insert(options.name.id(), *bucket);
    }
    entry.home = bucket;
    idle_.set_lane(entry, options.priority, options.expire_after);
    if (options.bytes != 0) bytes_ += links_of(entry).bytes = options.bytes;
    undo.dismiss();

    ++bucket->members;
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
        if (use.in_use() != nullptr) unspawn(*use.slot);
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
    if (clock_->cascade != nullptr) clock_->cascade->push_back(ref(entry));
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
    if (free_tickets_.empty()) {
        free_tickets_.push_back(static_cast<std::uint32_t>(ticket_generations_.size()));
        ticket_generations_.push_back(0);
    }
    const std::uint32_t index = free_tickets_.back();
    free_tickets_.pop_back();
    return std::uint64_t{++ticket_generations_[index]} << 32U | index;
}

bool PoolCore::holds_ticket(std::uint64_t ticket) const noexcept {
    return ticket == 0 || ticket_generations_[static_cast<std::uint32_t>(ticket)] == ticket >> 32U;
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
    if (const auto index = static_cast<std::uint32_t>(ticket); ticket != 0 && ++ticket_generations_[index] != 0) {
        free_tickets_.push_back(index);
    }
    guarded(*host_, [&] { unspawn(*use.slot); });
    return {};
}

}  // namespace ebb::detail
