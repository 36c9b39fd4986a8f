#pragma once

#include <ebb/detail/finally.hpp>
#include <ebb/ebb.hpp>

#include <functional>
#include <random>
#include <set>

// User code of every kind that Ebb calls. Each piece does its own job, checks that it is called as promised, and then
// misbehaves: it makes random calls, throws, or shuts the host down.
namespace mischief {

struct Thrown {};

/// What the pieces of one run share.
struct Run {
    explicit Run(unsigned seed) : random(seed) { current = this; }

    unsigned below(std::size_t limit) { return static_cast<unsigned>(random() % limit); }
    bool one_in(unsigned count) { return count != 0 && below(count) == 0; }
    void expect(bool holds, const char* what) {
        if (!holds) faults.insert(what);
    }

    void misbehave(const char* where) {
        if (!act || depth == 4 || fuel == 0 || !one_in(calm)) return;
        --fuel;
        places.insert(where);
        if (one_in(throws)) throw Thrown();
        ++depth;
        const ebb::detail::Finally leave([this] { --depth; });
        for (unsigned left = 1 + below(3); left != 0; --left) act();
    }
    /// For destructors.
    void misbehave_quietly(const char* where) noexcept {
        try {
            misbehave(where);
        } catch (const Thrown&) {
            ++caught;
        }
    }

    static inline Run* current = nullptr;
    /// Over all runs: where there was misbehaviour.
    static inline std::set<std::string_view> places;

    std::mt19937 random;
    const unsigned calm = 2 + below(10);
    const unsigned throws = below(3) * 5;
    /// One random public call. Empty once the host is being destroyed.
    std::function<void()> act;
    int depth = 0;
    int fuel = 0;
    int caught = 0;
    std::set<std::string> faults;

    // What exists now.
    int entities = 0;
    int shown = 0;
    int objects = 0;
    int assets = 0;
    int bundles = 0;
    int modules = 0;
};

inline Run& run() { return *Run::current; }

struct Model {
    int alive = 1;
};

struct Loader {
    static int decode(const ebb::AssetFile& /*file*/) {
        run().misbehave("decode");
        return 0;
    }
    static Model finish(int /*decoded*/, const ebb::LoadContext& /*context*/) {
        run().misbehave("finish");
        ++run().assets;
        return {};
    }
    static void unload(Model& model) {
        run().expect(model.alive-- == 1, "an asset was unloaded twice");
        --run().assets;
        run().misbehave("unload");
    }
};

class Mount final : public ebb::Mount {
public:
    explicit Mount(ebb::MemoryMount files) : files_(std::move(files)) {}

    ebb::Result<ebb::AssetInfo> find(std::string_view name) override {
        run().misbehave("Mount::find");
        return files_.find(name);
    }
    ebb::Result<std::unique_ptr<ebb::Bundle>> open_bundle(std::string_view name) override {
        run().misbehave("Mount::open_bundle");
        return std::make_unique<Bundle>(files_.open_bundle(name).value());
    }
    std::vector<std::string> list() override {
        run().misbehave("Mount::list");
        return files_.list();
    }
    std::vector<std::string> poll_changes(std::size_t /*limit*/) override {
        run().misbehave("Mount::poll_changes");
        return {run().one_in(2) ? "base.m" : "one.m"};
    }

private:
    struct Bundle final : ebb::Bundle {
        explicit Bundle(std::unique_ptr<ebb::Bundle> opened) : files(std::move(opened)) { ++run().bundles; }
        ~Bundle() override {
            --run().bundles;
            run().misbehave_quietly("~Bundle");
        }
        ebb::Result<ebb::Bytes> read(const ebb::AssetInfo& asset) override {
            run().misbehave("Bundle::read");
            return files->read(asset);
        }

        std::unique_ptr<ebb::Bundle> files;
    };

    ebb::MemoryMount files_;
};

class Engine final : public ebb::NodeTree {
public:
    Engine(bool shares_transform, bool shares_flags) : NodeTree(shares_flags), shares_transform_(shares_transform) {}

    /// Unlike `kill`, it does not misbehave before it has said so.
    void lose(ebb::NodeId node) {
        NodeTree::destroy(node);
        node_destroyed(node);
    }

    ebb::Result<ebb::NodeId> instantiate(const ebb::InstanceInfo& info) override {
        run().misbehave("Engine::instantiate");
        return NodeTree::instantiate(info);
    }
    ebb::NodeId create_pool_node(ebb::Name pool) override {
        run().misbehave("Engine::create_pool_node");
        return NodeTree::create_pool_node(pool);
    }
    void destroy(ebb::NodeId node) override {
        NodeTree::destroy(known(node));
        run().misbehave("Engine::destroy");
    }
    void set_active(ebb::NodeId node, bool active) override {
        NodeTree::set_active(known(node), active);
        run().misbehave("Engine::set_active");
    }
    void set_parent(ebb::NodeId node, ebb::NodeId parent, ebb::Name socket) override {
        ebb::NodeId above = parent;
        while (above && above != node) above = NodeTree::parent(above);
        run().expect(!above, "the engine was told to make a node its own ancestor");
        if (!above) NodeTree::set_parent(known(node), parent ? known(parent) : parent, socket);
        run().misbehave("Engine::set_parent");
    }
    void park(ebb::NodeId node, ebb::NodeId pool) override {
        NodeTree::park(known(node), pool ? known(pool) : pool);
        run().misbehave("Engine::park");
    }
    void place(ebb::NodeId node, const ebb::Transform& local) override {
        NodeTree::place(known(node), local);
        run().misbehave("Engine::place");
    }
    [[nodiscard]] ebb::Transform local_transform(ebb::NodeId node) const override {
        const ebb::Transform local = NodeTree::local_transform(known(node));
        run().misbehave("Engine::local_transform");
        return local;
    }
    [[nodiscard]] ebb::Transform world_transform(ebb::NodeId node) const override {
        const ebb::Transform world = NodeTree::world_transform(known(node));
        run().misbehave("Engine::world_transform");
        return world;
    }
    [[nodiscard]] bool has_socket(ebb::NodeId node, ebb::Name socket) const override {
        const bool found = NodeTree::has_socket(known(node), socket);
        run().misbehave("Engine::has_socket");
        return found;
    }
    void share_state(ebb::NodeId node, ebb::NodeState& state) override {
        if (shares_transform_) NodeTree::share_state(known(node), state);
        run().misbehave("Engine::share_state");
    }
    void snapshot(ebb::NodeId node) override {
        NodeTree::snapshot(known(node));
        run().misbehave("Engine::snapshot");
    }
    void restore(ebb::NodeId node) override {
        NodeTree::restore(known(node));
        run().misbehave("Engine::restore");
    }

private:
    [[nodiscard]] ebb::NodeId known(ebb::NodeId node) const {
        run().expect(contains(node), "the engine was told of a node that is gone");
        return node;
    }

    bool shares_transform_;
};

struct Thing final : ebb::Object<ebb::AnyAsset> {
    void on_spawn() override { hook("on_spawn"); }
    void on_unspawn() override { hook("on_unspawn"); }
    [[nodiscard]] bool can_release() const override {
        hook("can_release");
        return !run().one_in(8);
    }
    void on_release(ebb::ReleaseCause /*cause*/) override {
        run().expect(std::exchange(pooled, false), "an object was released twice");
        --run().objects;
        run().misbehave("on_release");
    }
    void hook(const char* name) const {
        run().expect(pooled, "a released object got a hook");
        run().misbehave(name);
        run().expect(pooled, "an object was released under its own hook");
    }

    bool pooled = false;
};

/// It has no hook that would keep a show or a hide from leaving early, but for `on_show`.
struct Quiet : ebb::Entity {
    Quiet() {
        run().misbehave("Entity()");
        ++run().entities;
    }
    ~Quiet() override {
        --run().entities;
        run().misbehave_quietly("~Entity");
    }
    void on_create() override {
        has_asset = static_cast<bool>(asset());
        define_socket("hand", {.position = {0, 1, 0}});
        hook("on_create");
    }
    void on_show(const ebb::SpawnContext& /*context*/) {
        run().expect(state() == ebb::InstanceState::active, "on_show came to an entity that is not shown");
        hook("on_show");
    }
    void on_update(const ebb::Tick& tick) override {
        run().expect(state() == ebb::InstanceState::active, "an entity that is not shown was updated");
        run().expect(std::exchange(last_update, tick.frame) != tick.frame, "an entity was updated twice in a tick");
        translate({1, 0, 0});
        hook("on_update");
    }
    void on_destroy() override {
        hook("on_destroy");
        destroyed = true;
    }
    void hook(const char* name) {
        run().expect(!destroyed, "a destroyed entity got a hook");
        const std::uint64_t use = serial();
        if (run().act && run().one_in(40)) hide(static_cast<ebb::HideMode>(run().below(3)));
        run().misbehave(name);
        run().expect(!destroyed && (use == 0 || serial() == use),
                     "an instance was reused or destroyed under its own hook");
        run().expect(!has_asset || (asset<Model>() != nullptr && asset<Model>()->alive == 1),
                     "an entity outlived its asset");
    }

    bool has_asset = false;
    bool destroyed = false;
    std::uint64_t last_update = 0;
};

struct Loud final : Quiet {
    void on_show(const ebb::SpawnContext& context) {
        run().expect(!std::exchange(shown, true), "an entity was shown twice");
        ++run().shown;
        Quiet::on_show(context);
    }
    void on_hide() override {
        run().expect(std::exchange(shown, false), "on_hide came without on_show");
        --run().shown;
        hook("on_hide");
    }
    void on_reset_physics() override { hook("on_reset_physics"); }
    void on_reset(const ebb::SpawnContext& /*context*/) override { hook("on_reset"); }
    void on_wake() override { hook("on_wake"); }
    void on_sleep() override { hook("on_sleep"); }
    void on_child_attached(Entity& /*child*/, ebb::Name /*socket*/) override { hook("on_child_attached"); }
    void on_attached(Entity& /*parent*/, ebb::Name /*socket*/) override { hook("on_attached"); }
    void on_child_detached(Entity& /*child*/) override { hook("on_child_detached"); }
    void on_detached() override { hook("on_detached"); }

    bool shown = false;
};

struct Ping {};

class Module final : public ebb::Module {
public:
    explicit Module(ebb::Host& host)
        : pings_(host.add<ebb::EventBus>().subscribe<Ping>([this](const Ping&) {
              run().expect(!stopped_, "a handler ran against a module that had stopped");
              run().misbehave("a handler");
          })) {
        ++run().modules;
    }

private:
    void update(const ebb::Tick& /*tick*/) override {
        run().expect(!stopped_, "a module was updated after its shutdown");
        run().misbehave("Module::update");
    }
    void shutdown() override {
        run().expect(--run().modules == 0, "a module was shut down twice");
        const ebb::detail::Finally stop([this] { stopped_ = true; });
        run().misbehave("Module::shutdown");
    }

    ebb::Subscription pings_;
    bool stopped_ = false;
};

}  // namespace mischief
