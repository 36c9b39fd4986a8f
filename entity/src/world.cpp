#include <ebb/detail/finally.hpp>
#include <ebb/diagnostics.hpp>

#include <fmt/core.h>

#include <algorithm>

#include "lifecycle.hpp"
#include "rules.hpp"

namespace ebb::detail {

World::World(Host& owner, EntityManager& facade, const EntityOptions& chosen)
    : engine(chosen.engine),
      host(owner),
      manager(facade),
      events(owner.add<EventBus>()),
      object_pools(owner.add<ObjectPoolManager>()),
      resources(owner.add<ResourceManager>()),
      show_listeners(events.subscriber_count(type_index<ShowEnded>())),
      hide_listeners(events.subscriber_count(type_index<EntityHidden>())),
      options(chosen) {
    if (options.warmup_budget.count == 0 || options.auto_recycle_budget.count == 0) {
        refuse(ErrorCode::invalid_argument, "EntityOptions: a budget of 0 would do nothing; using the defaults");
        options = {.engine = engine};
    }
    if (engine != nullptr && engine->world_ != nullptr) {
        refuse(ErrorCode::in_use, "EntityOptions: the engine serves another host already; using a NodeTree");
        engine = nullptr;
    }
    if (engine == nullptr) engine = (own_engine = std::make_unique<NodeTree>(true)).get();
    engine->world_ = this;
    resources.set_scope_hooks({[this](ScopeId scope, std::vector<ObjectId>& unused) { close_scope(scope, unused); },
                               [this](ScopeId scope, Progress& progress) { warmer.add_progress(scope, progress); }});
}

World::~World() = default;

Result<> World::check(std::string_view call) const {
    if (!on_own_thread()) return refuse_thread(call);
    // Hide hooks often show something, so during shutdown this is not a misuse.
    if (closed) return Error(ErrorCode::closed, fmt::format("{} was called during or after shutdown", call));
    return {};
}

Instance* World::refuse_query() {
    refuse_thread("a query of EntityManager");
    return nullptr;
}

Result<Instance*> World::resolve(EntityHandle handle, std::string_view call) const {
    if (!on_own_thread()) return refuse_thread(call);
    if (Instance* const instance = handles.find(handle)) return instance;
    return refuse(ErrorCode::stale_handle, fmt::format("{}: the entity {}", call,
                                                       handle ? "is hidden already, or is another host's" : "is null"));
}

Result<Group*> World::find_group(Name name, std::string_view call) const {
    if (!on_own_thread()) return refuse_thread(call);
    if (Group* const group = groups_by_name.find(name.id())) return group;
    return refuse(ErrorCode::not_found, fmt::format("{}: there is no group \"{}\"; add it first", call, name.view()));
}

EntityLinks& World::links_of(Instance& instance) {
    if (instance.links == nullptr) {
        instance.links = &spare_links.take();
        instance.links->instance = &instance;
        instance.links->priority = 0;
    }
    return *instance.links;
}

Result<> World::add_group(Name name, const Profile& profile, std::size_t limit, const EntityType* type) {
    if (Result<> usable = check("add_group"); !usable) return usable;
    if (name.empty()) return refuse(ErrorCode::invalid_argument, "add_group: a group needs a name");
    if (groups_by_name.find(name.id()) != nullptr) {
        return refuse(ErrorCode::already_exists, fmt::format("there is a group \"{}\" already", name.view()));
    }
    std::string problems;
    check_profile(profile, fmt::format("group \"{}\"", name.view()), problems);
    if (!problems.empty()) return refuse(ErrorCode::invalid_argument, problems);
    groups_by_name.insert(name.id(), groups.emplace_back(Group{name, profile, limit, type}));
    if (type != nullptr) warmer.open_ruled_pools(WarmupPhase::app_initialize);
    return {};
}

std::shared_ptr<InstancePool> World::open_pool(Name group_name, Name asset, const EntityType& type) {
    if (Result<> usable = check("spawner"); !usable) return std::make_shared<InstancePool>(usable.error());
    const Result<Group*> group = find_group(group_name, "spawner");
    if (!group) return std::make_shared<InstancePool>(group.error());
    const auto existing = [&](Name spelling) -> std::shared_ptr<InstancePool> {
        for (const std::size_t index : pools_by_asset[spelling]) {
            if (pools[index]->group == *group && pools[index]->type.id == type.id) return pools[index];
        }
        return nullptr;
    };
    if (auto pool = existing(asset)) return pool;
    if (!asset.empty()) {
        const Result<std::string> normal = normalize_asset_name(asset.view());
        if (!normal) {
            return std::make_shared<InstancePool>(
                refuse(normal.error().code(), normal.error().within("spawner").message()));
        }
        // A missing asset is no error yet: it may be mounted before the first show.
        asset = resources.resolve(*normal).value_or(*normal);
        if (auto pool = existing(asset)) return pool;
    }
    auto pool = std::make_shared<InstancePool>(*this, **group, asset, type);
    pools_by_asset[asset].push_back(pools.size());
    pools.push_back(pool);
    (*group)->pools.push_back(pool.get());
    pool->apply_rules();
    warmer.start_automatic(*pool);
    return pool;
}

Result<> World::configure(PoolConfig new_config) {
    if (Result<> usable = check("configure"); !usable) return usable;
    if (Result<> valid = validate(new_config); !valid) return valid;
    config = std::move(new_config);
    for (std::size_t i = 0, count = pools.size(); i < count; ++i) {
        pools[i]->apply_rules();
        if (pools[i].use_count() > 1) warmer.start_automatic(*pools[i]);
    }
    warmer.open_ruled_pools(WarmupPhase::app_initialize);
    warn_of_unmatched_rules();
    return {};
}

void World::warn_of_unmatched_rules() const {
    if (config.rules.empty()) return;
    std::vector<std::string> assets = resources.list();
    assets.emplace_back();
    for (std::string& asset : assets) asset = rule_spelling(asset);
    std::ranges::sort(assets);
    for (const Rule& rule : config.rules) {
        const std::string pattern = rule.asset.value_or(rule.prefix);
        const auto nearest = std::ranges::lower_bound(assets, rule_spelling(pattern));
        if (nearest != assets.end() && matches_asset(rule, *nearest)) continue;
        report(Severity::warning, ErrorCode::not_found,
               fmt::format("{}: the rule for \"{}\" matches no asset", place_of(config, rule), pattern));
    }
}

void World::update_entities(const Tick& tick) {
    std::erase_if(updated_pools, [](InstancePool* pool) { return !(pool->updating = pool->shown != 0); });
    for (InstancePool* const pool : updated_pools) {
        for (Members::Word& word : pool->members.words) word.due = word.shown;
    }
    const Finally done([this] { pass.settle(); });
    for (std::size_t i = 0, count = updated_pools.size(); i < count; ++i) {
        updated_pools[i]->type.update(updated_pools[i]->members, pass, tick);
    }
}

void World::update(const Tick& tick) {
    warmer.update();
    if (!updated_pools.empty()) update_entities(tick);
    recycler.update();
}

void World::node_destroyed(NodeId node) {
    Instance* const instance = node ? by_node.find(node.value) : nullptr;
    if (instance == nullptr) {
        for (const auto& pool : pools) {
            if (!node || pool->node != node) continue;
            pool->node = closed ? NodeId() : engine->create_pool_node(pool->core->name());
            // The engine must hear of the new place at each instance's next park.
            for (Entity* const entity : pool->members.entities) {
                if (entity == nullptr || !EntityAccess::node(*entity).shares_flags) continue;
                EntityAccess::node(*entity).parked ? engine->park(entity->node(), pool->node)
                                                   : engine->set_parent(entity->node(), {}, {});
            }
        }
        return;
    }
    by_node.erase(node.value);
    instance->node = {};
    if (instance->entity != nullptr) EntityAccess::node(*instance->entity).shares_flags = false;
    instance->fate = std::max(instance->fate, HideMode::discard);
    PoolEntry& entry = entry_of(*instance);
    if (instance->live()) {
        hide_entity(*instance, HideMode::discard);
    } else if (!instance->destroying && entry.spawn_count == 0) {
        entry.pool().release(entry, ReleaseCause::requested);
    }
}

void World::close_scope(ScopeId scope, std::vector<ObjectId>& unused) {
    warmer.cancel(scope);
    std::vector<EntityHandle> own;
    for (const auto& pool : pools) {
        // Shows skip the check of a scope that their pool has seen.
        if (pool->last_scope == scope) pool->last_scope = {};
        if (!pool->scope_claims.contains(scope.value)) continue;
        for (const SlotRef& object : pool->core->objects()) {
            const Instance& instance = *object_as<Instance>(object.alive());
            if (instance.live() && instance.use_scope == scope) own.push_back(instance.handle);
        }
    }
    const Finally free([&] {
        for (const auto& pool : pools) pool->leave_scope(scope, unused);
    });
    hide_each(*this, own);
}

void World::shutdown() {
    if (std::exchange(closed, true)) return;
    std::vector<AnyPool> instances;
    for (const auto& pool : pools) {
        pool->plain = false;
        instances.push_back(pool->objects);
    }
    const Finally destroy([&] {
        object_pools.shut_down(instances);
        for (const auto& pool : pools) {
            if (const NodeId node = std::exchange(pool->node, {})) engine->destroy(node);
        }
        resources.set_scope_hooks({});
        engine->world_ = nullptr;
    });
    warmer.cancel({});
    hide_each(*this, handles.live());
}

}  // namespace ebb::detail
