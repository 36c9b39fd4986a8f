#include "core/scope_book.hpp"

#include "core/records.hpp"

namespace ebb::detail {

ScopeBook::Stake& ScopeBook::stake(InstancePool& pool, ScopeId scope) {
    if (Stake* const known = stakes_.find(key_of(scope, pool))) return *known;
    Entry* entry = scopes_.find(scope.value);
    if (entry == nullptr) entry = &add_record(scopes_, scope.value);
    Stake& added = add_record(stakes_, key_of(scope, pool));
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

void ScopeBook::settle_claim(InstancePool& pool, ScopeId scope, std::size_t count) {
    Stake* const own = stakes_.find(key_of(scope, pool));
    if (own == nullptr) return;
    own->warmed = std::max(own->warmed, count);
    if (pool.warming() || own->warmed >= own->claim) return;
    if (own->warmed != 0) pool.claim(scope, own->warmed);
    pool.withdraw_claim(scope, std::exchange(own->claim, own->warmed));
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

void ScopeBook::begin_close(ScopeId scope, Stakes& stakes) noexcept {
    if (Entry* const entry = scopes_.find(scope.value)) take_stakes(*entry, stakes);
}

std::vector<EntityHandle> ScopeBook::entities(const Stakes& stakes) const {
    std::vector<Instance*> own;
    for (const Stake& each : stakes) {
        for (const ScopeTie& tie : each.used) {
            if (Instance& instance = handles_.at(tie.index); instance.has(Instance::in_scope)) own.push_back(&instance);
        }
    }
    return handles_.by_age(own);
}

Instance* ScopeBook::take_entity(Stake& stake) const noexcept {
    while (!stake.used.empty()) {
        ScopeTie& tie = stake.used.front();
        stake.used.pop_front();
        tie.used_in = {};
        Instance& instance = handles_.at(tie.index);
        if (instance.live() && instance.has(Instance::in_scope)) return &instance;
    }
    return nullptr;
}

void ScopeBook::end_close(ScopeId scope, Stakes& stakes, std::vector<ObjectId>& unused) {
    stakes.clear_and_dispose([&](Stake* each) {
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
    List<ScopeTie, MadeFor> idle;
    std::size_t others = pool.pooled();
    stake.made.clear_and_dispose([&](ScopeTie* tie) {
        Instance& instance = handles_.at(tie->index);
        instance.set(Instance::homed, false);
        if (instance.live()) {
            if (instance.has(Instance::in_scope) && is_open(tie->used_in)) set_home(instance, tie->used_in);
        } else if (!LayerPool::held(instance)) {
            idle.push_back(*tie);
            --others;
        } else if (!instance.locked() && instance.dependents() == 0) {
            instance.set(Instance::discard | Instance::discard_asset);
        }
    });
    // Another warm-up may have counted this scope's instances towards its own.
    const std::pair<std::size_t, ScopeId> heir = pool.greatest_claim();
    const std::size_t inherited = is_open(heir.second) ? heir.first : 0;
    ObjectId last;
    idle.clear_and_dispose([&](const ScopeTie* tie) {
        Instance& instance = handles_.at(tie->index);
        if (++others <= inherited) return set_home(instance, heir.second);
        if (others <= std::max(pool.warming_to(), pool.fixed_count())) return;
        // Without memory it stays until it expires.
        host_.call([&] { unused.push_back(instance.id()); });
        if (!instance.locked() && instance.dependents() == 0) last = instance.id();
    });
    if (last) {
        pool.outflow.expect(last, objects_);
        pool.group.outflow.expect(last, objects_);
    }
    host_.call([&] { unused.push_back(pool.record.terms.asset); });
}

void ScopeBook::clear() {
    Stakes stakes;
    std::vector<Entry*> entries;
    scopes_.for_each([&](Entry& entry) { entries.push_back(&entry); });
    for (Entry* const entry : entries) take_stakes(*entry, stakes);
    stakes.clear_and_dispose([](Stake* each) { give_back_record(*each); });
}

}  // namespace ebb::detail
