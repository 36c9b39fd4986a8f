#include "core/scope_book.hpp"

namespace ebb::detail {

ScopeBook::Stake& ScopeBook::stake(InstancePool& pool, ScopeId scope) {
    if (Stake* const known = stakes_.find(key_of(scope, pool))) return *known;
    Entry* entry = scopes_.find(scope.value);
    if (entry == nullptr) scopes_.insert(scope.value, *(entry = &take_record<Entry>()));
    auto& added = take_record<Stake>();
    stakes_.insert(key_of(scope, pool), added);
    entry->stakes.push_back(added);
    added.pool = &pool;
    ++pool.users;
    pool.record.ever_scoped = true;
    return added;
}

void ScopeBook::list(Instance& instance, ScopeId scope) {
    if (ScopeTie& tie = cell(Seat(instance), &Row::ties); tie.used_in != scope) {
        Stake& to = stake(instance.pool(), scope);
        if (std::exchange(tie.used_in, scope)) unlink<UsedIn>(tie);
        tie.index = instance.index();
        to.used.push_back(tie);
    }
    Row& row = instance.row();
    if (std::exchange(row.scope, scope) != scope) row.listed_in_scope = 0;
    row.listed_in_scope |= instance.bit();
}

void ScopeBook::set_home(Instance& instance, ScopeId scope) {
    ScopeTie& tie = cell(Seat(instance), &Row::ties);
    tie.index = instance.index();
    stake(instance.pool(), scope).made.push_back(tie);
    instance.set(Instance::homed);
}

void ScopeBook::claim(InstancePool& pool, ScopeId scope, std::size_t count) {
    Stake& own = stake(pool, scope);
    if (count <= own.claim) return;
    pool.claim(scope, count);
    pool.withdraw_claim(scope, std::exchange(own.claim, count));
}

void ScopeBook::forget(Instance& instance) noexcept {
    if (instance.row().ties == nullptr) return;
    instance.row().listed_in_scope &= ~instance.bit();
    ScopeTie& tie = instance.row().ties[instance.place];
    if (std::exchange(tie.used_in, {})) unlink<UsedIn>(tie);
    if (instance.has(Instance::homed)) unlink<MadeFor>(tie);
}

void ScopeBook::take_stakes(Entry& entry, Stakes& stakes) noexcept {
    for (Stake& each : entry.stakes) {
        stakes_.erase(each);
        if (each.pool->last_scope.value == entry.map_key) each.pool->last_scope = {};
    }
    stakes.splice(stakes.end(), entry.stakes);
    scopes_.erase(entry);
    give_back_record(entry);
}

std::vector<EntityHandle> ScopeBook::begin_close(ScopeId scope, Stakes& stakes) {
    Entry* const entry = scopes_.find(scope.value);
    if (entry == nullptr) return {};
    std::vector<Instance*> own;
    for (const Stake& each : entry->stakes) {
        for (const ScopeTie& tie : each.used) {
            if (Instance& instance = handles_.at(tie.index); instance.has(Instance::in_scope)) own.push_back(&instance);
        }
    }
    std::vector<EntityHandle> live = handles_.by_age(own);
    take_stakes(*entry, stakes);
    return live;
}

void ScopeBook::end_close(ScopeId scope, Stakes& stakes, std::vector<ObjectId>& unused) {
    stakes.clear_and_dispose([&](Stake* each) {
        each->used.clear_and_dispose([](ScopeTie* tie) { tie->used_in = {}; });
        leave_pool(scope, *each, unused);
        --each->pool->users;
        give_back_record(*each);
    });
}

void ScopeBook::leave_pool(ScopeId scope, Stake& stake, std::vector<ObjectId>& unused) {
    InstancePool& pool = *stake.pool;
    pool.withdraw_claim(scope, stake.claim);
    // A scope that is closing further up the stack can inherit nothing.
    const auto is_open = [&](ScopeId other) { return stakes_.find(key_of(other, pool)) != nullptr; };
    std::vector<Instance*> idle;
    stake.made.clear_and_dispose([&](const ScopeTie* tie) {
        Instance& instance = handles_.at(tie->index);
        instance.set(Instance::homed, false);
        if (instance.live()) {
            if (instance.has(Instance::in_scope) && is_open(tie->used_in)) set_home(instance, tie->used_in);
        } else if (!LayerPool::held(instance)) {
            idle.push_back(&instance);
        } else if (!instance.locked() && instance.dependents() == 0) {
            instance.set(Instance::discard | Instance::discard_asset);
        }
    });
    // Another scope may have counted this one's instances towards its own warm-up.
    const auto [claim, heir] = pool.greatest_claim();
    std::size_t others = pool.pooled() - std::min(pool.pooled(), idle.size());
    for (Instance* const instance : idle) {
        if (others++ < claim && is_open(heir)) {
            set_home(*instance, heir);
        } else {
            unused.push_back(instance->id());
        }
    }
    unused.push_back(pool.record.terms.asset);
}

void ScopeBook::clear() noexcept {
    Stakes stakes;
    std::vector<Entry*> entries;
    scopes_.for_each([&](Entry& entry) { entries.push_back(&entry); });
    for (Entry* const entry : entries) take_stakes(*entry, stakes);
    stakes.clear_and_dispose([](Stake* each) { give_back_record(*each); });
}

}  // namespace ebb::detail
