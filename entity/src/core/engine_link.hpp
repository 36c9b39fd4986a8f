#pragma once

#include "core/instance_pool.hpp"

namespace ebb::detail {

/// A host's tie to its Engine: the calls that make and destroy nodes, and who has which. An instance or a pool whose
/// node is null is never named to the engine. Calls into the engine need a Guard.
class EngineLink {
public:
    /// A null engine, or one that serves another host, gives a NodeTree.
    EngineLink(World& owner, HostCore& host, const HandleTable& handles, Engine* chosen);
    EngineLink(const EngineLink&) = delete;
    EngineLink& operator=(const EngineLink&) = delete;
    ~EngineLink();

    [[nodiscard]] World& world() const noexcept { return world_; }
    [[nodiscard]] Engine& engine() const noexcept { return *engine_; }
    /// The engine, for the game, which may then change it behind Ebb's back.
    [[nodiscard]] Engine& lend_engine() const noexcept {
        private_.store(false, std::memory_order_relaxed);
        return *engine_;
    }
    /// Whether it is a NodeTree that only Ebb has touched, so that its parents are Ebb's.
    [[nodiscard]] bool is_private() const noexcept { return private_.load(std::memory_order_relaxed); }
    /// Calls `code(engine, node)` if the instance has a node. False if it threw.
    template <class Code>
    EBB_INLINE bool call(const Instance& instance, Code code) const noexcept {
        return !instance.node() || host_.call([&] { code(*engine_, instance.node()); });
    }

    Result<> instantiate(Instance& instance, const InstanceInfo& info);
    void destroy_node(Instance& instance);
    void create_node(InstancePool& pool);
    void destroy_node(InstancePool& pool);

    /// Changes whenever an instance loses its node.
    [[nodiscard]] std::uint64_t losses() const noexcept { return losses_; }
    /// Null if no instance has the node.
    [[nodiscard]] Instance* instance_on(NodeId node) const noexcept;
    [[nodiscard]] InstancePool* pool_on(NodeId node) const noexcept;
    /// These take the node away, without a call.
    void forget(Instance& instance) noexcept;
    void forget(InstancePool& pool) noexcept;
    /// Moves the open pools to another engine. It fails if an instance has a node, or the engine is taken.
    Result<> change_engine(Engine& chosen, const std::vector<std::shared_ptr<InstancePool>>& pools);
    /// Lets the engine serve another host.
    void release_engine() noexcept;
    /// The engine is being destroyed: all nodes are forgotten, and no more are made.
    void lose_engine() noexcept;

private:
    struct Chains {
        using Link = std::uint32_t;
        const HandleTable* handles;

        [[nodiscard]] std::uint64_t key(Link index) const noexcept { return handles->at(index).node().value; }
        [[nodiscard]] Link next(Link index) const noexcept { return handles->at(index).next_by_node; }
        void set_next(Link index, Link next) const noexcept { handles->at(index).next_by_node = next % (1U << 26U); }
    };

    Engine* engine_;
    std::uint64_t losses_ = 0;
    mutable std::atomic<bool> private_{false};
    HostCore& host_;
    World& world_;
    const HandleTable& handles_;
    std::unique_ptr<Engine> own_engine_;
    bool lost_ = false;
    LinearHash<Chains, 2> instances_;
    /// By node, then by number.
    std::map<std::pair<std::uint64_t, std::uint32_t>, InstancePool*> pools_;
};

}  // namespace ebb::detail
