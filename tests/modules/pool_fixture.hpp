#pragma once

#include <gtest/gtest.h>
#include <ebb/host.hpp>
#include <ebb/object_pool_manager.hpp>

#include "support/diagnostics_log.hpp"

namespace ebb::test {

/// An object whose hooks are given by the test.
struct Script {
    int number = 0;
    std::vector<int>* released = nullptr;
    std::function<void()> on_spawn;
    std::function<void()> on_unspawn;
    std::function<void(ReleaseCause)> on_release;
    bool veto = false;
};

struct Probe final : Object<Script> {
    void on_spawn() override {
        if (target().on_spawn) target().on_spawn();
    }
    void on_unspawn() override {
        if (target().on_unspawn) target().on_unspawn();
    }
    void on_release(ReleaseCause cause) override {
        target().released->push_back(target().number);
        if (target().on_release) target().on_release(cause);
    }
    [[nodiscard]] bool can_release() const override { return !target().veto; }
};

class Pools : public testing::Test {
protected:
    using Pool = ObjectPool<Probe>;
    using Numbers = std::vector<int>;

    Pool make(const PoolOptions& options = {}) {
        return pools.create<Probe>("pool " + std::to_string(++made), options).value();
    }
    ObjectId add(const Pool& pool, int number, const ObjectOptions& options = {}) {
        return pool.add(Probe::wrap({number, &released}), options).value();
    }
    Lease<Probe> add_spawned(const Pool& pool, int number) {
        return pool.add_spawned(Probe::wrap({number, &released})).value();
    }

    DiagnosticsLog log;
    Numbers released;
    int made = 0;
    Host host;
    ObjectPoolManager& pools = host.add<ObjectPoolManager>();
};

}  // namespace ebb::test
