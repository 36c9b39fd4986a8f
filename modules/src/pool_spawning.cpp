#include <ebb/detail/cost_timer.hpp>
#include <ebb/detail/finally.hpp>
#include <ebb/diagnostics.hpp>

#include <fmt/core.h>

#include <algorithm>

#include "pool_set.hpp"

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
    NameBucket* bucket = names_.find(options.name.id());
    if (bucket == nullptr) {
        bucket = &set_->buckets.take();
        bucket->name = options.name;
        names_.insert(options.name.id(), *bucket);
    }
    ++bucket->members;

    ReferenceAccess::set_state(*object, owned_state);
    PoolEntry& entry = ObjectAccess::entry(*object);
    entry.slot = &slots_.take(entry);
    entry.bucket = bucket;
    entry.last_use = clock_->now;
    entry.use_order = ++clock_->uses;
    entry.set(PoolEntry::locked, options.locked);
    entry.set(PoolEntry::hooked, hooked);
    idle_.join(entry, options.priority, options.expire_after);
    offer(entry);
    if (options.bytes != 0) bytes_ += links_of(entry).bytes = options.bytes;
    ++counters.creations;
    counters.peak_total = std::max<std::uint64_t>(counters.peak_total, ++size_);
    update_over();
    return {};
}

SlotRef PoolCore::settle(PoolEntry& admitted, bool spawned) {
    const std::shared_ptr<PoolCore> keep = shared_from_this();
    const SlotRef ref = admitted.ref();
    if (spawned) {
        ++counters.added_spawned;
        ++counters.expansions;
        --counters.hits;
        spawn(admitted);
    } else if (admitted.unused()) {
        idle_.insert(admitted);
    }
    set_->scheduler.schedule(*this);
    // If a release hook throws, the caller gets no lease.
    Finally undo([&] {
        if (spawned && ref.in_use() != nullptr) unspawn(admitted);
    });
    shed_excess();
    undo.dismiss();
    return ref;
}

PoolEntry* PoolCore::spawn_slowly(Name name) {
    if (closed_ || !check("spawn")) return nullptr;
    const CostTimer timer(*this, counters.acquire_cost);
    return spawn_from(names_.find(name.id()));
}

PoolEntry* PoolCore::run_spawn_hook(PoolEntry& entry) {
    enter_hook(entry);
    Finally undo([&] {
        if (leave_hook(entry)) drop_spawn(entry);
    });
    ObjectAccess::object(entry).on_spawn();
    undo.dismiss();
    return leave_hook(entry) ? &entry : nullptr;
}

bool PoolCore::unspawn_slowly(PoolEntry& entry) {
    if (!check("unspawn", false)) return false;
    const CostTimer timer(*this, counters.release_cost);
    run_unspawn(entry);
    return true;
}

void PoolCore::run_unspawn(PoolEntry& entry) {
    if (!entry.has(PoolEntry::hooked)) return drop_spawn(entry);
    // Stale before the hook, so that the hook cannot unspawn it again. In a multi-spawn pool the ticket sees to that.
    if (options_.mode == SpawnMode::single) entry.slot->advance(Slot::use_step);
    enter_hook(entry);
    const Finally done([&] {
        if (leave_hook(entry)) drop_spawn(entry);
    });
    ObjectAccess::object(entry).on_unspawn();
}

void PoolCore::after_use(PoolEntry& entry) {
    if (clock_->cascade != nullptr) clock_->cascade->push_back(entry.ref());
    if (entry.unused() && entry.lane->eviction_position == not_in_heap) {
        idle_.queue(*entry.lane);
        set_->scheduler.schedule(*this);
    }
    shed_excess();
}

void PoolCore::shed_excess() {
    if (over_ && options_.batch == unlimited) set_->shed(*this);
}

void PoolCore::discard(PoolEntry& entry) {
    ++counters.releases;
    counters.active_time += stamp(entry);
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
    unspawn(*entry);
    return {};
}

}  // namespace ebb::detail
