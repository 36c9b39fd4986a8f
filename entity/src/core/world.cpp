#include <ebb/detail/budget_meter.hpp>
#include <ebb/detail/finally.hpp>
#include <ebb/diagnostics.hpp>

#include <fmt/core.h>

#include "core/attachment.hpp"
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
      herald(owner, handles, passes),
      object_pools(owner.add<ObjectPoolManager>()),
      resources(owner.add<ResourceManager>()),
      engine(*this, core, handles, chosen.engine),
      timer_budget(usable_budget(chosen.auto_recycle_budget, EntityOptions().auto_recycle_budget)),
      pools({*this, host, object_pools, resources.manager(), handles, engine, passes, rules}),
      scopes(core, object_pools, handles),
      warmer(*this, owner.add<EventBus>(), usable_budget(chosen.warmup_budget, EntityOptions().warmup_budget)),
      renewal(*this),
      shedder(core, pools.users(), resources, object_pools) {
    resources.listen(*this);
}

World::~World() {
    if (!closed) resources.stop_listening(*this);
}

Result<> World::take_options(const EntityOptions& chosen) {
    timer_budget = usable_budget(chosen.auto_recycle_budget, EntityOptions().auto_recycle_budget);
    warmer.set_budget(usable_budget(chosen.warmup_budget, EntityOptions().warmup_budget));
    return chosen.engine != nullptr ? engine.change_engine(*chosen.engine, pools.open_pools()) : Result<>();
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
    std::shared_ptr<InstancePool> pool = (*record)->open ? (*record)->open : pools.open(**record);
    pools.want(*pool);
    if (!std::exchange((*record)->started, true)) {
        Finally undo([&record] { (*record)->started = false; });
        warmer.start_automatic(pool);
        undo.dismiss();
    }
    return pool;
}

void World::update(const Tick& tick) {
    pools.review();
    rules.warn_of_misspelled(groups);
    renewal.update();
    warmer.update();
    if (passes.any_to_update()) Pass(*this).update_all(tick);
    if (drifts != 0) follow_loading_parents(*this);
    hide_due(*this);
}

void World::on_close(ScopeId scope, std::vector<ObjectId>& unused) {
    ScopeBook::Stakes stakes;
    scopes.begin_close(scope, stakes);
    warmer.cancel(scope);
    core.call([&] { hide_each(*this, scopes.entities(stakes)); });
    // Any is left only if there was no memory to sort them.
    for (ScopeBook::Stake& stake : stakes) {
        while (Instance* const left = scopes.take_entity(stake)) hide_entity(*left, HideMode::recycle);
    }
    scopes.end_close(scope, stakes, unused);
}

void World::shut_down() {
    if (std::exchange(closed, true)) return;
    pools.stop();
    warmer.cancel_all();
    // Each of these makes a list before it changes anything, and a lack of memory may pass.
    const auto insist = [this](auto step) {
        if (!core.call(step)) core.call(step);
    };
    insist([this] { hide_all(*this, nullptr); });
    herald.stop();
    insist([this] { pools.shut_down(); });
    insist([this] { scopes.clear(); });
    resources.stop_listening(*this);
    engine.release_engine();
}

}  // namespace ebb::detail
