#include "core/creation.hpp"

#include <ebb/detail/finally.hpp>

#include <fmt/core.h>

#include "core/hide.hpp"

namespace ebb::detail {
namespace {

Result<Instance*> create_withheld(InstancePool& pool, ScopeId scope, bool one_shot) {
    Result<Instance*> added = pool.add_instance(one_shot);
    if (!added || !scope || !pool.world.resources.is_open(scope)) return added;
    Finally undo([&] { discard_instance(**added); });
    pool.world.scopes.set_home(**added, scope);
    undo.dismiss();
    return added;
}

}  // namespace

Result<Instance*> create_spawned(InstancePool& pool, ScopeId scope, bool one_shot) {
    Result<Instance*> created = create_withheld(pool, scope, one_shot);
    if (!created) return created;
    Finally undo([&] { discard_instance(**created); });
    pool.objects.spawn_new(**created);
    undo.dismiss();
    return created;
}

Result<> initialize(Instance& instance, AnyAsset asset) {
    InstancePool& pool = instance.pool();
    World& world = pool.world;
    if (Result<> usable = world.check("creating an instance"); !usable) return usable;
    world.pools.adopt_asset(pool, asset);
    if (ResourceSeam::overridden(asset)) world.renewal.watch(pool);
    if (Result<> given = pool.editions.give(instance, std::move(asset)); !given) return given;
    const InstanceInfo info{pool.group.name, pool.editions[instance.edition], pool.type.id.name()};
    if (Result<> made = world.engine.instantiate(instance, info); !made) return made;

    if (!world.core.call([&] { pool.type.construct(pool.chunks.storage(instance)); })) return hook_threw();
    Entity& entity = instance.entity();
    instance.set(Instance::constructed);
    instance.introduce(entity);
    const auto share = [&](Engine& engine, NodeId node) { engine.share_state(node, EntityAccess::node(entity)); };
    if (!world.engine.call(instance, share) || !world.core.call([&] { entity.on_create(); })) return hook_threw();
    if (const Vec3 scale = EntityAccess::node(entity).local.scale; scale != Transform().scale)
        links_of(instance).usual_scale = scale;
    if (pool.profile().reset == Reset::full) {
        if (!world.engine.call(instance, [](Engine& engine, NodeId node) { engine.snapshot(node); }))
            return hook_threw();
        instance.set(Instance::has_snapshot);
    }
    // An engine that shares its flags hears of the pool's node now, while this one is in the cache, and then never
    // again.
    if (EntityAccess::node(entity).shares_flags) {
        if (!world.engine.call(instance, [&](Engine& engine, NodeId node) { engine.park(node, pool.node); }))
            return hook_threw();
        instance.set(Instance::knows_pool_node);
    }
    if (!instance.node()) return Error(ErrorCode::failed, fmt::format("the engine destroyed a new {}", pool.label()));
    instance.set(Instance::unready, false);
    return {};
}

Result<> create_idle(InstancePool& pool, const AnyAsset& asset, ScopeId scope) {
    const Result<Instance*> created = create_withheld(pool, scope, false);
    if (!created) return created.error();
    Instance& instance = **created;
    const Finally offer([&] {
        if (instance.has(Instance::unready | Instance::discard)) return discard_instance(instance);
        pool.reconsider();
        pool.objects.offer_new(instance);
    });
    const Hold hold(instance);
    Result<> made = initialize(instance, asset);
    if (made) put_away(instance);
    return made;
}

void Instance::on_release(ReleaseCause cause) {
    World& world = pool().world;
    set(destroying);
    pool().count_release(*this);
    if (cause == ReleaseCause::low_memory) world.warmer.note_low_memory(world.host.frame());
    ScopeBook::forget(*this);
    if (has(constructed)) world.core.call([this] { entity().on_destroy(); });
    world.engine.destroy_node(*this);
}

void Instance::dispose() {
    InstancePool& owner = pool();
    owner.forget_namesakes();
    if (has(constructed)) std::destroy_at(&entity());
    drop_links(*this);
    owner.editions.take_back(*this);
    owner.chunks.remove(*this, owner.world.passes.running());
    if (owner.chunks.has_spare()) owner.world.pools.review_later(owner);
}

ObjectId Instance::held_object() const { return pool().editions[edition].id(); }

}  // namespace ebb::detail
