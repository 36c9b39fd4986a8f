#include "core/engine_link.hpp"

#include <ebb/detail/finally.hpp>
#include <ebb/diagnostics.hpp>
#include <ebb/node_tree.hpp>

#include <fmt/core.h>

namespace ebb::detail {

EngineLink::EngineLink(World& owner, HostCore& host, const HandleTable& handles, Engine* chosen)
    : engine_(chosen), host_(host), world_(owner), handles_(handles), instances_({&handles}) {
    if (engine_ != nullptr && engine_->link_ != nullptr) {
        refuse(ErrorCode::in_use, "EntityOptions: the engine serves another host already; using a NodeTree");
        engine_ = nullptr;
    }
    private_ = engine_ == nullptr;
    if (engine_ == nullptr) engine_ = (own_engine_ = std::make_unique<NodeTree>(true)).get();
    engine_->link_ = this;
}

EngineLink::~EngineLink() { release_engine(); }

Result<> EngineLink::change_engine(Engine& chosen, const std::vector<std::shared_ptr<InstancePool>>& pools) {
    if (&chosen == engine_) return {};
    if (chosen.link_ != nullptr) return Error::literal(ErrorCode::in_use, "the engine serves another host already");
    bool used = false;
    handles_.for_each([&used](const Instance& instance) { used |= static_cast<bool>(instance.node()); });
    if (used) return Error::literal(ErrorCode::in_use, "the engine came too late: there are instances in another");
    for (const auto& pool : pools) destroy_node(*pool);
    // The tree of its own stays, since the game may have a reference to it.
    release_engine();
    engine_ = &chosen;
    engine_->link_ = this;
    lost_ = false;
    private_ = false;
    for (const auto& pool : pools) create_node(*pool);
    return {};
}

void EngineLink::release_engine() noexcept {
    if (!std::exchange(lost_, true)) engine_->link_ = nullptr;
}

void EngineLink::lose_engine() noexcept {
    release_engine();
    handles_.for_each([this](Instance& instance) {
        if (instance.node()) forget(instance);
    });
    while (!pools_.empty()) forget(*pools_.begin()->second);
}

Result<> EngineLink::instantiate(Instance& instance, const InstanceInfo& info) {
    const auto doing = [&] { return fmt::format("instantiating {}", instance.pool().label()); };
    if (lost_) return refuse(ErrorCode::closed, doing() + ": the engine is destroyed");
    Result<NodeId> made = Error::literal(ErrorCode::failed, "the engine threw an exception");
    host_.call([&] { made = engine_->instantiate(info); });
    if (!made) return made.error().within(doing());
    if (!*made || instance_on(*made) != nullptr) {
        return refuse(ErrorCode::failed, doing() + ": the engine gave a null node, or one in use");
    }
    instance.node() = *made;
    Finally undo([&] { host_.call([&] { engine_->destroy(std::exchange(instance.node(), {})); }); });
    instances_.insert(instance.index());
    undo.dismiss();
    return {};
}

void EngineLink::destroy_node(Instance& instance) {
    const NodeId node = instance.node();
    if (!node) return;
    forget(instance);
    host_.call([&] { engine_->destroy(node); });
}

void EngineLink::create_node(InstancePool& pool) {
    NodeId node;
    if (!lost_) host_.call([&] { node = engine_->create_pool_node(pool.record.name); });
    if (!node) return;
    Finally undo([&] {
        if (pool_on(node) == nullptr) host_.call([&] { engine_->destroy(node); });
    });
    pools_.emplace(std::pair(node.value, pool.record.number), &pool);
    undo.dismiss();
    pool.node = node;
}

void EngineLink::destroy_node(InstancePool& pool) {
    const NodeId node = pool.node;
    forget(pool);
    if (node && pool_on(node) == nullptr) host_.call([&] { engine_->destroy(node); });
}

InstancePool* EngineLink::pool_on(NodeId node) const noexcept {
    const auto first = pools_.lower_bound({node.value, 0});
    return first != pools_.end() && first->first.first == node.value ? first->second : nullptr;
}

Instance* EngineLink::instance_on(NodeId node) const noexcept {
    const std::uint32_t index = instances_.find(node.value);
    return index != 0 ? &handles_.at(index) : nullptr;
}

void EngineLink::forget(Instance& instance) noexcept {
    ++losses_;
    instances_.erase(instance.index());
    instance.node() = {};
    instance.set(Instance::discard);
    if (instance.has(Instance::constructed)) EntityAccess::node(instance.entity()).shares_flags = false;
}

void EngineLink::forget(InstancePool& pool) noexcept {
    pools_.erase({std::exchange(pool.node, {}).value, pool.record.number});
}

}  // namespace ebb::detail
