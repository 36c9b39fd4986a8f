#pragma once

#include <ebb/module.hpp>
#include <ebb/object_pool.hpp>

#include <span>

namespace ebb {

class Host;

/// Owns object pools, and releases what is due in them on each tick. Every call belongs to the host's thread; others
/// are refused.
class ObjectPoolManager final : public Module {
public:
    explicit ObjectPoolManager(Host& host);
    /// Without a host no time passes, so nothing expires, and what would wait for a tick is done at once. It belongs to
    /// the thread that created it; what others leave for it is done by its next add, sweep or collect.
    ObjectPoolManager();
    ~ObjectPoolManager() override;

    /// Fails if the name is taken or an option is invalid.
    template <class T>
    Result<ObjectPool<T>> create(Name name, const PoolOptions& options = {}) {
        static_assert(std::is_base_of_v<ObjectBase, T>, "a pool's type derives from ebb::ObjectBase");
        return typed<T>(create(name, detail::type_index<T>(), options));
    }

    /// Fails, quietly, if there is no such pool or it holds another type.
    template <class T>
    Result<ObjectPool<T>> find(Name name) const {
        return typed<T>(find(name, detail::type_index<T>()));
    }

    /// Every pool, in order of creation.
    [[nodiscard]] std::vector<AnyPool> pools() const;

    /// Releases every object, spawned, locked or not, users first, and frees the name. An object whose hook is running
    /// goes when the hook returns.
    Result<> destroy(const AnyPool& pool);

    /// Keeps `used` until `user` is released or the dependency is removed. Any two objects of this manager will do, and
    /// a repeated dependency counts again. Refused if it closes a cycle, which is O(1) to tell if objects
    /// are linked from the bottom up or from the top down, and otherwise a search of those that lie between the two.
    Result<> add_dependency(ObjectId user, ObjectId used);
    /// O(the dependencies of `user` or the dependents of `used`, whichever are fewer).
    Result<> remove_dependency(ObjectId user, ObjectId used);

    /// `AnyPool::sweep` on every pool, lowest priority first. Returns how many objects went, like the next three.
    std::size_t sweep();
    /// `AnyPool::release_unused` on every pool, lowest priority first.
    std::size_t release_unused();
    /// Releases everything unused, and what that leaves unused, until nothing is left or the budget is spent.
    std::size_t collect(const Budget& budget = {});
    /// Releases those of `objects` that are unused, and what that leaves unused.
    std::size_t collect(std::span<const ObjectId> objects);
    /// The same, but by the coming ticks, under their budget.
    void collect_gradually(std::span<const ObjectId> objects);

    /// Makes the coming ticks release all that is unused now and stays so, lowest priority first, whatever floors and
    /// batches say; then what only that held; then the ReferencePool's idle objects. O(1). Any thread; from another
    /// than the host's, it counts from the next tick.
    void signal_low_memory();

    /// What one tick may release, over all pools. The default is 256 objects. It bounds the vetoes that a tick asks
    /// likewise, though to no fewer than 64, and its other work in proportion.
    void set_tick_budget(const Budget& budget);
    /// Whether a tick left due work for the next one.
    [[nodiscard]] bool has_due_work() const noexcept;

    /// Times one in `period` spawns and unspawns, for PoolStats. Zero, the default, reads no clock.
    void sample_costs(std::uint32_t period);

    /// Why an object is not released: one line for each thing that keeps it, such as
    /// `bundle ships <- asset hull.png <- 2 handles`. Empty if the object is gone. O(what keeps it), and
    /// O(instances) more if that includes an asset.
    [[nodiscard]] std::vector<std::string> why_alive(ObjectId object) const;
    /// Every object and dependency, as Graphviz. O(all objects).
    [[nodiscard]] std::string retention_graph() const;

    /// Real time since the manager was created.
    [[nodiscard]] Duration now() const noexcept;

private:
    friend struct detail::PoolAccess;
    using Core = std::shared_ptr<detail::PoolCore>;

    /// High, so that the clock has moved when other modules update.
    [[nodiscard]] int priority() const override { return 3000; }
    void update(const Tick& tick) override;
    /// Destroys every pool. Spawns still held are reported, as one `leaked` warning.
    void shutdown() override;

    template <class T>
    static Result<ObjectPool<T>> typed(Result<Core> core) {
        if (!core) return core.error();
        return detail::PoolAccess::pool<T>(std::move(*core));
    }
    Result<Core> create(Name name, std::uint32_t type, const PoolOptions& options);
    Result<Core> find(Name name, std::uint32_t type) const;

    std::shared_ptr<detail::PoolSet> set_;
};

}  // namespace ebb
