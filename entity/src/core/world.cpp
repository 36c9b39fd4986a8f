#include <ebb/detail/budget_meter.hpp>
#include <ebb/diagnostics.hpp>

#include <fmt/core.h>

#include "core/hide.hpp"

namespace ebb::detail {
namespace {

Budget usable_budget(const Budget& chosen, const Budget& fallback) {
    if (chosen.count != 0) return chosen;
    refuse(ErrorCode::invalid_argument, "EntityOptions: a budget of 0 would do nothing; using the default");
    return fallback;
}

}  // namespace

World::World(Host& owner, EntityManager& facade, const EntityOptions& chosen)
    : core(*HostCore::of(owner)),
      host(owner),
      manager(facade),
      show_ended(owner.add<EventBus>()),
      entity_hidden(owner.add<EventBus>()),
      object_pools(owner.add<ObjectPoolManager>()),
      resources(owner.add<ResourceManager>()),
      engine(*this, core, handles, chosen.engine),
      timer_budget(usable_budget(chosen.auto_recycle_budget, EntityOptions().auto_recycle_budget)),
      pools({*this, host, object_pools, resources.manager(), handles, engine, passes, rules}),
      scopes(handles),
      warmer(*this, owner.add<EventBus>(), usable_budget(chosen.warmup_budget, EntityOptions().warmup_budget)) {
    resources.listen(*this);
}

Result<> World::check(std::string_view call) const {
    if (!core.on_own_thread()) return refuse_thread(call);
    // Hide hooks often show something, so during shutdown this is not a misuse.
    if (closed) return Error(ErrorCode::closed, fmt::format("{} was called during or after shutdown", call));
    return {};
}

Error World::refuse_handle(EntityHandle handle, std::string_view call) const {
    if (!core.on_own_thread()) return refuse_thread(call);
    return refuse(ErrorCode::stale_handle, fmt::format("{}: the entity {}", call,
                                                       handle ? "is hidden already, or is another host's" : "is null"));
}

Result<std::shared_ptr<InstancePool>> World::open_pool(Name group, Name asset, const EntityType& type) {
    const Result<Group*> found = groups.find(group, "spawner");
    if (!found) return found.error();
    const Result<PoolRecord*> record = pools.find_or_add(**found, asset, type);
    if (!record) return record.error();
    if ((*record)->open) return (*record)->open;
    const bool is_new = (*record)->name.empty();
    std::shared_ptr<InstancePool> pool = pools.open(**record);
    if (is_new) warmer.start_automatic(pool);
    return pool;
}

void World::update(const Tick& tick) {
    pools.review();
    warmer.update();
    if (passes.any_to_update()) Pass(*this).update_all(tick);
    hide_due(*this);
}

void World::on_close(ScopeId scope, std::vector<ObjectId>& unused) {
    ScopeBook::Stakes stakes;
    const std::vector<EntityHandle> own = scopes.begin_close(scope, stakes);
    warmer.cancel(scope);
    hide_each(*this, own);
    scopes.end_close(scope, stakes, unused);
}

void World::shut_down() {
    if (std::exchange(closed, true)) return;
    for (const auto& pool : pools.open_pools()) pool->plain = false;
    warmer.cancel_all();
    hide_all(*this, nullptr);
    pools.shut_down();
    scopes.clear();
    resources.stop_listening(*this);
    engine.release_engine();
}

}  // namespace ebb::detail
