#include <ebb/diagnostics.hpp>

#include "core/hide.hpp"

namespace ebb {

using detail::Instance;

namespace {

void lose_instance_node(detail::World& world, Instance& instance) {
    world.engine.forget(instance);
    if (instance.live()) {
        detail::hide_entity(instance, HideMode::discard);
    } else if (!instance.has(Instance::destroying) && !detail::LayerPool::held(instance)) {
        detail::discard_instance(instance);
    }
}

void replace_pool_node(detail::World& world, NodeId node) {
    std::vector<std::shared_ptr<detail::InstancePool>> pools;
    while (detail::InstancePool* const pool = world.engine.pool_on(node)) {
        pools.push_back(pool->record.open);
        world.engine.forget(*pool);
    }
    for (const auto& pool : pools) {
        if (!world.closed) world.engine.create_node(*pool);
        // The engine must hear of the new place at each instance's next park.
        pool->chunks.for_each([](Instance& instance) { instance.set(Instance::knows_pool_node, false); });
    }
}

}  // namespace

void Engine::node_destroyed(NodeId node) {
    if (link_ == nullptr) return;
    detail::World& world = link_->world();
    if (!world.core.check_thread("Engine::node_destroyed")) return;
    detail::guarded(world.core, [&] {
        if (Instance* const instance = world.engine.instance_on(node)) {
            lose_instance_node(world, *instance);
        } else {
            replace_pool_node(world, node);
        }
    });
}

EntityHandle Engine::entity_on(NodeId node) const {
    const Instance* const instance = link_ != nullptr ? link_->instance_on(node) : nullptr;
    return instance != nullptr && instance->live() ? link_->world().handles.handle_of(*instance) : EntityHandle();
}

void Engine::signal(EntityHandle entity, Signal what) {
    if (link_ != nullptr) link_->world().manager.signal(entity, what);
}

void Engine::leave_host() noexcept { link_->lose_engine(); }

}  // namespace ebb
