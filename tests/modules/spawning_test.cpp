#include <stdexcept>
#include <thread>

#include "modules/pool_fixture.hpp"

namespace ebb::test {
namespace {

using namespace std::chrono_literals;

TEST_F(Pools, SpawnTakesTheNewestOrTheOldestOfItsName) {
    const Pool pool = make();
    for (const int number : {1, 2, 3}) add(pool, number, {.name = "a"});
    add(pool, 4, {.name = "b"});
    EXPECT_EQ(pool.spawn("a")->target().number, 3);
    EXPECT_FALSE(pool.spawn("c"));
    ASSERT_TRUE(pool.configure({.order = SpawnOrder::oldest_first}));
    for (const int number : {1, 2, 3, 1}) EXPECT_EQ(pool.spawn("a")->target().number, number);
}

TEST_F(Pools, OnlyAMultiSpawnObjectIsShared) {
    const Pool single = make();
    const Pool multi = make({.mode = SpawnMode::multi});
    const auto only = add_spawned(single, 1);
    const auto first = add_spawned(multi, 2);
    EXPECT_FALSE(single.spawn());
    EXPECT_EQ(multi.spawn()->spawn_count(), 2U);
    EXPECT_EQ(first->spawn_count(), 1U);
}

TEST_F(Pools, UnspawnIsRefusedTwiceFromItsHookAndInAnotherPool) {
    for (const SpawnMode mode : {SpawnMode::single, SpawnMode::multi}) {
        const Pool pool = make({.mode = mode});
        const Handle<Probe> handle = add_spawned(pool, 1).detach();
        const Lease<Probe> other_user = pool.spawn();
        Probe& object = *handle.get();
        int hooks = 0;
        object.target().on_unspawn = [&] {
            ++hooks;
            EXPECT_EQ(pool.unspawn(handle).error().code(), ErrorCode::stale_handle);
        };
        EXPECT_EQ(make().unspawn(handle).error().code(), ErrorCode::foreign_object);
        EXPECT_TRUE(pool.unspawn(handle));
        EXPECT_EQ(pool.unspawn(handle).error().code(), ErrorCode::stale_handle);
        EXPECT_EQ(hooks, 1);
        EXPECT_EQ(object.spawn_count(), other_user ? 1U : 0U);
        object.target().on_unspawn = nullptr;
    }
    EXPECT_EQ(log.size(), 6);
}

TEST_F(Pools, StaleHandleNeverReachesTheNextUser) {
    // A fresh generation, one about to pass 32 bits of uses, and one about to wrap.
    for (const std::uint64_t uses : {std::uint64_t{0}, std::uint64_t{0xFFFFFFFF}, (std::uint64_t{1} << 40U) - 1}) {
        const Pool pool = make();
        const ObjectId id = add(pool, 1);
        detail::Slot& slot = *detail::ObjectAccess::ref(id).slot;
        slot.generation = (slot.current() & detail::Slot::life_mask) | uses * detail::Slot::use_step;
        const Handle<Probe> first = pool.spawn().detach();
        ASSERT_TRUE(pool.unspawn(first));
        const Handle<Probe> second = pool.spawn().detach();
        const int reports = log.count(ErrorCode::stale_handle);
        EXPECT_EQ(first.get(), nullptr);
        EXPECT_FALSE(pool.unspawn(first));
        EXPECT_EQ(log.count(ErrorCode::stale_handle), reports + 2);
        EXPECT_EQ(second.get()->spawn_count(), 1U);
        EXPECT_EQ(second.id(), id);
        EXPECT_TRUE(pool.unspawn(second));
    }
}

TEST_F(Pools, IdOfAReleasedObjectNeverNamesAnother) {
    const Pool pool = make();
    const ObjectId first = add(pool, 1);
    ASSERT_TRUE(pool.release(first));
    const ObjectId second = add(pool, 2);
    EXPECT_FALSE(first);
    EXPECT_EQ(pool.set_locked(first, true).error().code(), ErrorCode::stale_handle);
    EXPECT_EQ(make().set_locked(second, true).error().code(), ErrorCode::foreign_object);
    EXPECT_FALSE(pool.get(second)->locked());
}

TEST_F(Pools, OtherThreadsAreRefused) {
    const Pool pool = make();
    const ObjectId id = add(pool, 1);
    Lease<Probe> lease = add_spawned(pool, 2);
    std::thread([&] {
        EXPECT_FALSE(pool.spawn());
        lease.reset();
        EXPECT_FALSE(pool.add(Probe::wrap({})));
        EXPECT_FALSE(pool.release(id));
        EXPECT_EQ(pools.collect(), 0U);
        EXPECT_FALSE(pools.destroy(pool));
        EXPECT_FALSE(pools.create<Probe>("late"));
    }).join();
    EXPECT_EQ(log.count(ErrorCode::wrong_thread), 7);
    EXPECT_TRUE(lease);
    EXPECT_EQ(pool.size(), 2U);
}

TEST_F(Pools, BadPoolsAndObjectsAreRefusedAndNothingIsLost) {
    const Pool pool = make();
    EXPECT_EQ(pools.create<Probe>(pool.name()).error().code(), ErrorCode::already_exists);
    EXPECT_EQ(pools.create<Probe>("x", {.expire_after = -1s}).error().code(), ErrorCode::invalid_argument);
    EXPECT_EQ(pools.find<Object<int>>(pool.name()).error().code(), ErrorCode::wrong_type);
    EXPECT_EQ(pools.find<Probe>("x").error().code(), ErrorCode::not_found);
    EXPECT_FALSE(pool.configure({.mode = SpawnMode::multi}));
    EXPECT_FALSE(pool.add(Ref<Probe>()));

    const ObjectId id = add(pool, 1);
    EXPECT_FALSE(ReferencePool::release(pool.get(id)));
    ASSERT_TRUE(pools.destroy(pool));
    Ref<Probe> kept = ReferencePool::acquire<Probe>();
    Ref<Probe>& offered = kept;
    kept->emplace().number = 7;
    EXPECT_EQ(pool.add(std::move(offered)).error().code(), ErrorCode::closed);
    EXPECT_EQ(kept->target().number, 7);
}

TEST_F(Pools, HandlesOutliveTheirHost) {
    Lease<Probe> lease;
    Handle<Probe> handle;
    Pool pool;
    {
        Host other;
        pool = other.add<ObjectPoolManager>().create<Probe>("net").value();
        lease = add_spawned(pool, 1);
        handle = add_spawned(pool, 2).detach();
    }
    EXPECT_EQ(released.size(), 2U);
    EXPECT_EQ(log.count(ErrorCode::leaked), 1);
    EXPECT_FALSE(lease);
    EXPECT_FALSE(handle);
    EXPECT_FALSE(pool.spawn());
    pool = {};
    const auto next_user = add_spawned(make(), 3);
    lease.reset();
    EXPECT_TRUE(next_user);
}

TEST_F(Pools, SpawnHooksMayDestroyTheirPool) {
    const Pool first = make();
    first.get(add(first, 1))->target().on_spawn = [&] {
        ASSERT_TRUE(pools.destroy(first));
        EXPECT_TRUE(released.empty());
    };
    EXPECT_FALSE(first.spawn());
    Pool second = make();
    Lease<Probe> lease = add_spawned(second, 2);
    lease->target().on_unspawn = [&] { ASSERT_TRUE(pools.destroy(std::exchange(second, {}))); };
    lease.reset();
    EXPECT_EQ(released, (Numbers{1, 2}));
}

TEST_F(Pools, TargetIsDestroyedRightAfterTheReleaseHook) {
    const auto pool = pools.create<Object<std::shared_ptr<int>>>("shared").value();
    const auto value = std::make_shared<int>();
    ASSERT_TRUE(pool.add(Object<std::shared_ptr<int>>::wrap(value)));
    EXPECT_EQ(value.use_count(), 2);
    pool.release_unused();
    EXPECT_EQ(value.use_count(), 1);
}

TEST_F(Pools, MembersBesideTheTargetDoNotOutlastARelease) {
    struct Small final : Object<int> {
        int in_padding = 7;
    };
    struct Cleared : Object<int> {
        std::vector<int> kept;
        void clear() override {
            Object::clear();
            kept.clear();
        }
    };
    struct Extended final : Cleared {
        std::shared_ptr<int> owned;
    };
    const auto reuse = [&]<class T>(std::type_identity<T>, const auto& use) {
        const auto pool = pools.create<T>(std::to_string(++made), {.capacity = 0}).value();
        use(*pool.add_spawned(T::wrap(1)).value());
        EXPECT_EQ(ReferencePool::stats<T>().idle, 1U);
        return pool.add_spawned(T::wrap(2)).value();
    };
    const auto value = std::make_shared<int>();
    EXPECT_EQ(reuse(std::type_identity<Small>(), [](Small& first) { first.in_padding = 1; })->in_padding, 7);
    EXPECT_FALSE(reuse(std::type_identity<Extended>(), [&](Extended& first) { first.owned = value; })->owned);
    EXPECT_GE(reuse(std::type_identity<Cleared>(), [](Cleared& first) { first.kept.resize(9); })->kept.capacity(), 9U);
    ReferencePool::acquire<Extended>()->owned = value;
    EXPECT_EQ(value.use_count(), 1);
}

#if __cpp_exceptions
TEST_F(Pools, AWrapperThatCannotBeMadeAnewIsDropped) {
    static bool failing = false;
    struct Fragile final : Object<int> {
        Fragile() {
            if (failing) throw std::runtime_error("constructor");
        }
    };
    Ref<Fragile> wrapper = ReferencePool::acquire<Fragile>();
    failing = true;
    wrapper.reset();
    failing = false;
    const ReferenceStats stats = ReferencePool::stats<Fragile>();
    EXPECT_EQ(stats.in_use + stats.idle + stats.bytes, 0U);
}

TEST_F(Pools, HooksThatThrowLeaveTheCountsRight) {
    const auto fail = [](auto...) { throw std::runtime_error("hook"); };
    const Pool pool = make({.expire_after = 1s});
    Script& script = pool.get(add(pool, 1))->target();
    script.on_spawn = fail;
    EXPECT_THROW(static_cast<void>(pool.spawn()), std::runtime_error);
    EXPECT_EQ(pool.stats().idle, 1U);
    script = {1, &released, nullptr, fail, fail};
    EXPECT_THROW(static_cast<void>(pool.unspawn(pool.spawn().detach())), std::runtime_error);
    EXPECT_EQ(pool.stats().idle, 1U);
    add(pool, 2);
    EXPECT_THROW(host.tick(2s), std::runtime_error);
    host.tick(0s);
    EXPECT_EQ(released, (Numbers{1, 2}));
    EXPECT_EQ(ReferencePool::stats<Probe>().in_use, 0U);
}
#endif

}  // namespace
}  // namespace ebb::test
