#pragma once

#include <ebb/detail/spares.hpp>
#include <ebb/node_tree.hpp>

#include <deque>

#include "auto_recycler.hpp"
#include "handle_table.hpp"
#include "instance_pool.hpp"
#include "warmer.hpp"

namespace ebb::detail {

/// What an EntityManager's parts share.
class World {
public:
    World(Host& owner, EntityManager& facade, const EntityOptions& chosen);
    World(const World&) = delete;
    World& operator=(const World&) = delete;
    ~World();

    [[nodiscard]] bool on_own_thread() const noexcept { return thread == this_thread(); }
    /// Refuses `call` on another thread and once shutdown has begun.
    [[nodiscard]] Result<> check(std::string_view call) const;
    /// For queries: null for a stale handle, and, after a report, on another thread.
    [[nodiscard]] EBB_INLINE Instance* find(EntityHandle handle) const {
        return on_own_thread() ? handles.find(handle) : refuse_query();
    }
    /// For commands: refuses `call` unless the entity is live.
    Result<Instance*> resolve(EntityHandle handle, std::string_view call) const;
    Result<Group*> find_group(Name name, std::string_view call) const;
    EntityLinks& links_of(Instance& instance);

    Result<> add_group(Name name, const Profile& profile, std::size_t limit, const EntityType* type);
    std::shared_ptr<InstancePool> open_pool(Name group_name, Name asset, const EntityType& type);
    Result<> configure(PoolConfig new_config);

    void update(const Tick& tick);
    void node_destroyed(NodeId node);
    void shutdown();

    ThreadToken thread = this_thread();
    Engine* engine;
    HandleTable handles;
    UpdatePass pass;
    std::size_t shown = 0;
    std::size_t loading = 0;
    bool closed = false;
    bool busy = false;
    Host& host;
    EntityManager& manager;
    EventBus& events;
    ObjectPoolManager& object_pools;
    ResourceManager& resources;
    const std::size_t& show_listeners;
    const std::size_t& hide_listeners;
    EntityOptions options;
    std::unique_ptr<NodeTree> own_engine;

    PoolConfig config;
    std::deque<Group> groups;
    FlatIdMap<std::uint32_t, Group> groups_by_name;
    /// In order of creation. The world holds one reference, and each spawner another.
    std::vector<std::shared_ptr<InstancePool>> pools;
    /// By asset; indexes into `pools`.
    std::unordered_map<Name, std::vector<std::size_t>> pools_by_asset;
    /// Those with `on_update` and shown entities.
    std::vector<InstancePool*> updated_pools;
    FlatIdMap<std::uint64_t, Instance> by_node;
    FlatIdMap<std::uint64_t, Instance> by_caller_id;
    Spares<EntityLinks> spare_links;
    /// The entities being hidden; nested hides stack theirs on top.
    std::vector<Instance*> hiding;
    AutoRecycler recycler{*this};
    Warmer warmer{*this};

private:
    EBB_COLD static Instance* refuse_query();
    void update_entities(const Tick& tick);
    void close_scope(ScopeId scope, std::vector<ObjectId>& unused);
    void warn_of_unmatched_rules() const;
};

}  // namespace ebb::detail
