#pragma once

#include <ebb/entity_manager.hpp>
#include <ebb/memory_mount.hpp>
#include <ebb/node_tree.hpp>
#include <ebb/profile_file.hpp>

#include <gtest/gtest.h>

#include "support/diagnostics_log.hpp"

namespace ebb::test {

using namespace std::chrono_literals;
using Counts = std::vector<std::size_t>;

/// The calls that a Probe and a RecordingEngine have had, as words.
inline std::string& calls() {
    static std::string words;
    return words;
}
inline void note(std::string_view call) { calls().append(calls().empty() ? "" : " ").append(call); }
inline std::string take_calls() { return std::exchange(calls(), {}); }
inline int times(std::string_view call) {
    int count = 0;
    for (auto at = calls().find(call); at != std::string::npos; at = calls().find(call, at + 1)) ++count;
    return count;
}

struct Plain final : Entity {};

struct Probe final : Entity {
    void on_create() override { note("on_create"); }
    void on_show(const SpawnContext& /*context*/) { note("on_show"); }
    void on_hide() override { note("on_hide"); }
    void on_destroy() override { note("on_destroy"); }
};

/// It has the hooks that only some types want, too.
struct FullProbe final : Entity {
    void on_create() override { note("on_create"); }
    void on_show(const SpawnContext& /*context*/) { note("on_show"); }
    void on_hide() override { note("on_hide"); }
    void on_destroy() override { note("on_destroy"); }
    void on_reset_physics() override { note("on_reset_physics"); }
    void on_reset_visuals() override { note("on_reset_visuals"); }
    void on_reset_animation() override { note("on_reset_animation"); }
    void on_reset(const SpawnContext& /*context*/) override { note("on_reset"); }
    void on_wake() override { note("on_wake"); }
    void on_sleep() override { note("on_sleep"); }
};

class RecordingEngine final : public NodeTree {
public:
    Result<NodeId> instantiate(const InstanceInfo& info) override {
        record("instantiate");
        ++attempts;
        if (failures_left == 0) return NodeTree::instantiate(info);
        --failures_left;
        return Error(ErrorCode::failed, "no room on the device");
    }
    void destroy(NodeId node) override {
        record("destroy_node");
        ++destroyed;
        NodeTree::destroy(node);
    }
    void set_active(NodeId node, bool active) override {
        record(active ? "activate" : "deactivate");
        NodeTree::set_active(node, active);
    }
    void park(NodeId node, NodeId pool_node) override {
        record("park");
        NodeTree::park(node, pool_node);
    }
    void place(NodeId node, const Transform& local) override {
        record("place");
        NodeTree::place(node, local);
    }
    void share_state(NodeId node, NodeState& state) override {
        if (!recording) NodeTree::share_state(node, state);
    }
    void snapshot(NodeId node) override {
        record("snapshot");
        NodeTree::snapshot(node);
    }
    void restore(NodeId node) override {
        record("restore");
        NodeTree::restore(node);
    }
    void finish_sound(NodeId node) { signal(entity_on(node), Signal::sound_finished); }

    bool recording = false;
    int failures_left = 0;
    int attempts = 0;
    int destroyed = 0;

private:
    void record(std::string_view call) const {
        if (recording) note(call);
    }
};

template <class T>
std::string outcome(const Result<T>& result) {
    return std::string(result ? "ok" : to_string(result.error().code()));
}

inline testing::AssertionResult has(std::string_view text, std::string_view part) {
    if (text.find(part) != std::string_view::npos) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "no \"" << part << "\" in:\n" << text;
}

/// A host without threads, and with a few assets.
struct Stage {
    explicit Stage(EntityOptions options = {})
        : entities((options.engine = &engine, host.add<EntityManager>(options))) {
        calls().clear();
        for (const char* name : {"fx/spark.bin", "fx/smoke.bin", "fx/big/boom.bin", "ships/red.bin"}) {
            content.add(name, to_bytes("base")).value();
        }
        resources.mount(std::make_unique<MemoryMount>(content)).value();
    }

    /// A pool in a group of its own.
    template <class T = Probe>
    Spawner<T> pool(const Profile& profile, Name asset = {}) {
        const Name group = "group " + std::to_string(++groups);
        entities.add_group(group, profile).value();
        return entities.spawner<T>(group, asset);
    }

    template <class T>
    std::vector<EntityHandle> show(const Spawner<T>& spawner, std::size_t count) {
        std::vector<EntityHandle> shown;
        while (shown.size() < count) shown.push_back(spawner.show_now().value());
        return shown;
    }

    /// Leaves this many idle, in a pool that has no more.
    template <class T>
    void fill(const Spawner<T>& spawner, std::size_t count) {
        for (const EntityHandle entity : show(spawner, count)) hide(entity);
    }

    void hide(EntityHandle entity, HideMode mode = HideMode::recycle) { entities.hide(entity, mode).value(); }
    void configure(std::string_view toml) { entities.configure(parse_pool_config(toml, "p.toml").value()).value(); }

    void run(int ticks, Duration each = 1ms) {
        for (int i = 0; i < ticks; ++i) host.tick(each);
    }

    /// The pool's size after each of some ticks.
    Counts sizes(const AnySpawner& spawner, std::size_t ticks, Duration each = 1ms) {
        Counts counts;
        while (counts.size() < ticks) {
            host.tick(each);
            counts.push_back(spawner.stats().total);
        }
        return counts;
    }

    /// Unlike a lookup, this does not count as a use of the asset.
    [[nodiscard]] bool loaded(Name asset) const {
        return std::ranges::any_of(resources.assets(), [&](const AssetStatus& each) { return each.name == asset; });
    }

    DiagnosticsLog log;
    RecordingEngine engine;
    MemoryMount content;
    Host host;
    ResourceManager& resources = host.add<ResourceManager>(ResourceOptions{.workers = 0});
    ObjectPoolManager& pools = host.add<ObjectPoolManager>();
    EntityManager& entities;
    int groups = 0;
};

struct StageTest : testing::Test, Stage {};

}  // namespace ebb::test
