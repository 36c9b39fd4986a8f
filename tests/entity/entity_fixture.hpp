#pragma once

#include <gtest/gtest.h>
#include <ebb/entity_manager.hpp>
#include <ebb/memory_mount.hpp>

#include <map>

#include "support/diagnostics_log.hpp"

namespace ebb::test {

/// An engine, with the questions that the seam has no need of.
class EngineUnderTest {
public:
    virtual ~EngineUnderTest() = default;
    virtual Engine& engine() = 0;
    virtual bool active(NodeId node) = 0;
    virtual NodeId parent(NodeId node) = 0;
    virtual void kill(NodeId node) = 0;
    virtual std::size_t size() = 0;

    /// NodeTree in both its modes, and EnTT where that library is found.
    static std::vector<std::string> names();
    static std::unique_ptr<EngineUnderTest> make(const std::string& name);
};

/// What the entities of one test did, and what they are to do.
struct Stage {
    /// Such as "show a hide a ".
    std::string log;
    /// By the hook's entry in the log. Each runs once.
    std::map<std::string, std::function<void(Entity&)>> cues;

    static inline Stage* current = nullptr;
    Stage() { current = this; }
};

struct Actor : Family<Actor> {
    using Data = std::string;
    std::string label;
    SpawnContext context;
    int uses = 0;

    void note(const std::string& hook) {
        const std::string entry = label.empty() ? hook : hook + " " + label;
        Stage::current->log += entry + ", ";
        if (const auto cue = Stage::current->cues.extract(entry)) cue.mapped()(*this);
    }
    void on_create() override {
        define_socket("hand", {.position = {0, 1, 0}});
        note("create");
    }
    void on_show(const SpawnContext& given, const Data& name) {
        label = name;
        context = given;
        ++uses;
        note("show");
    }
    void on_hide() override { note("hide"); }
    void on_destroy() override { note("destroy"); }
    void on_child_attached(Entity& /*child*/, Name /*socket*/) override { note("gain"); }
    void on_attached(Entity& /*parent*/, Name /*socket*/) override { note("join"); }
    void on_child_detached(Entity& /*child*/) override { note("lose"); }
    void on_detached() override { note("leave"); }
};

struct Mover final : Actor {
    void on_update(const Tick& /*tick*/) override { note("update"); }
};

class Entities : public testing::TestWithParam<std::string> {
protected:
    Entities() {
        for (const char* const name : {"a.bin", "b.bin"}) files.add(name, to_bytes(name)).value();
        resources.mount(std::make_unique<MemoryMount>(files)).value();
        entities.add_group("cast").value();
        actors = entities.spawner<Actor>("cast");
    }
    void TearDown() override {
        host.shutdown();
        EXPECT_EQ(world->size(), 0U);
        EXPECT_EQ(diagnostics.count(ErrorCode::leaked), 0) << diagnostics.text();
    }

    EntityHandle show(const std::string& label, const ShowOptions& options = {}) {
        return actors.show(options, label).value();
    }
    void tick() { host.tick(std::chrono::milliseconds(1)); }
    /// The log since the last call.
    std::string hooks() { return std::exchange(stage.log, {}); }
    /// How the shows of an entity ended, by the events so far.
    std::vector<ShowOutcome> outcomes(EntityHandle entity) { return ended[entity.value]; }

    DiagnosticsLog diagnostics;
    Stage stage;
    std::map<std::uint64_t, std::vector<ShowOutcome>> ended;
    std::unique_ptr<EngineUnderTest> world = EngineUnderTest::make(GetParam());
    MemoryMount files;
    Host host;
    ResourceManager& resources = host.add<ResourceManager>(ResourceOptions{.workers = 0});
    EntityManager& entities = host.add<EntityManager>(EntityOptions{.engine = &world->engine()});
    ObjectPoolManager& pools = host.add<ObjectPoolManager>();
    Subscription listener = host.add<EventBus>().subscribe<ShowEnded>(
        [this](const ShowEnded& event) { ended[event.entity.value].push_back(event.outcome); });
    Spawner<Actor> actors;
};

}  // namespace ebb::test
