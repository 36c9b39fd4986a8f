#pragma once

#include "core/asset_users.hpp"
#include "core/engine_link.hpp"
#include "core/passes.hpp"
#include "policy/rule_book.hpp"

namespace ebb::detail {

/// A host's instance pools, by group, asset and type. One that is empty and that nothing refers to retires to a small
/// record, and opens again with its counts, so that levels which have ended cost little. Calls need a Guard.
class PoolDirectory {
public:
    /// What its pools are made from.
    struct Parts {
        World& world;
        Host& host;
        ObjectPoolManager& objects;
        ResourceManager& resources;
        HandleTable& handles;
        EngineLink& engine;
        Passes& passes;
        const RuleBook& rules;
    };

    explicit PoolDirectory(const Parts& parts) : parts_(parts), users_(parts.resources) {}

    /// The record of a pool, made on first use. It refuses a malformed name.
    Result<PoolRecord*> find_or_add(Group& group, Name asset, const EntityType& type);
    /// Opens a new or retired pool.
    std::shared_ptr<InstancePool> open(PoolRecord& record);
    /// For a pool that the game or a rule has just asked for.
    void want(InstancePool& pool);
    /// In the order of creation.
    [[nodiscard]] const std::deque<PoolRecord>& records() const noexcept { return records_; }
    [[nodiscard]] std::vector<std::shared_ptr<InstancePool>> open_pools() const;
    /// Those of them that a spawner refers to.
    [[nodiscard]] std::vector<std::shared_ptr<InstancePool>> wanted_pools() const;
    [[nodiscard]] EntityPoolStatus status(const PoolRecord& record) const;

    /// Gives every pool the rules that are in force now. Returns those whose instances no longer fit them.
    std::vector<std::shared_ptr<InstancePool>> apply_rules();
    void set_busy(bool busy);
    /// The pool's asset, or an empty handle if that is not loaded.
    [[nodiscard]] AnyAsset loaded_asset(const InstancePool& pool) const;
    /// Applies the pool's profile to an asset that it has just got.
    void adopt_asset(InstancePool& pool, const AnyAsset& loaded);
    [[nodiscard]] AssetUsers& users() noexcept { return users_; }

    /// For a pool that may have an empty chunk, or no instance.
    void review_later(InstancePool& pool) noexcept;
    /// Frees spare chunks, lifts the floors of pools that nothing wants, and retires pools: a bounded number in a tick.
    void review();
    /// Makes every show and hide ask whether the host is shutting down.
    void stop() noexcept;
    /// Destroys every instance, and then the pools. No entity is live.
    void shut_down();

private:
    [[nodiscard]] PoolRecord* find(const Group& group, Name asset, const EntityType& type) const;
    [[nodiscard]] Name free_name(const PoolRecord& record) const;
    void unlist(InstancePool& pool) noexcept;
    void ask_whether_wanted(InstancePool& pool);
    void review(InstancePool& pool);
    void retire(InstancePool& pool);

    Parts parts_;
    std::deque<PoolRecord> records_;
    /// The first record of each ring.
    IdMap<PoolRecord> rings_;
    AssetUsers users_;
    /// By their number.
    std::map<std::uint32_t, PoolRecord*> open_;
    /// By when to ask again. Nothing tells of a spawner's end, which may come on any thread.
    IndexedHeap<Duration, InstancePool, &InstancePool::wanted_position> wanted_;
    /// For the coming ticks.
    List<InstancePool> due_;
    /// Those that could not go yet. Each tick looks at a few, in turn.
    List<InstancePool> waiting_;
    bool busy_ = false;
};

}  // namespace ebb::detail
