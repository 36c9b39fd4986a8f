#include "frames.hpp"

#ifdef EBB_HAS_COLONY
#include <plf_colony.h>
#endif
#ifdef EBB_HAS_ENTT
#include "entt_engine.hpp"
#endif

namespace bench {
namespace {

struct Bullet final : ebb::Entity {
    using Data = ebb::Vec3;
    ebb::Vec3 velocity;

    void on_show(const ebb::SpawnContext& /*context*/, const Data& given) { velocity = given; }
    void on_update(const ebb::Tick& tick) override { translate(velocity * tick.seconds); }
};

class EbbGame {
public:
    explicit EbbGame(ebb::Engine* engine = nullptr) : stage_({"shot.png"}, engine) {
        stage_.entities.add_group("shots").value();
        shots_ = stage_.entities.spawner<Bullet>("shots", "shot.png");
    }

    void show(const Order& order) {
        const ebb::EntityHandle shot = shots_.show({.position = order.position}, order.velocity).value();
        stage_.entities.hide_after(shot, order.frames * frame_time).value();
    }
    void tick() { stage_.host.tick(frame_time); }
    Picture draw(Picture picture) {
        stage_.entities.for_each<Bullet>([&](const Bullet& shot) { picture.add(shot.position()); });
        return picture;
    }

private:
    Stage stage_;
    ebb::Spawner<Bullet> shots_;
};

struct PlainShot {
    ebb::Transform transform;
    ebb::Vec3 velocity;
    int frames;

    /// False when it ends.
    bool update() {
        transform.position += velocity * frame_seconds;
        return --frames != 0;
    }
};

class VectorGame {
public:
    void show(const Order& order) { shots_.push_back({{.position = order.position}, order.velocity, order.frames}); }
    void tick() {
        for (auto shot = shots_.end(); shot != shots_.begin();) {
            if ((--shot)->update()) continue;
            *shot = shots_.back();
            shots_.pop_back();
        }
    }
    Picture draw(Picture picture) {
        for (const PlainShot& shot : shots_) picture.add(shot.transform.position);
        return picture;
    }

private:
    std::vector<PlainShot> shots_;
};

#ifdef EBB_HAS_COLONY
class ColonyGame {
public:
    void show(const Order& order) { shots_.insert({{.position = order.position}, order.velocity, order.frames}); }
    void tick() {
        for (auto shot = shots_.begin(); shot != shots_.end();)
            shot = shot->update() ? std::next(shot) : shots_.erase(shot);
    }
    Picture draw(Picture picture) {
        for (const PlainShot& shot : shots_) picture.add(shot.transform.position);
        return picture;
    }

private:
    plf::colony<PlainShot> shots_;
};
#endif

#ifdef EBB_HAS_ENTT
class EnttGame {
public:
    void show(const Order& order) {
        const entt::entity shot = registry_.create();
        transforms_.emplace(shot, ebb::Transform{.position = order.position});
        velocities_.emplace(shot, order.velocity);
        lifetimes_.emplace(shot, order.frames);
    }
    void tick() {
        shots_.each([&](entt::entity shot, ebb::Transform& transform, const Velocity& velocity, Lifetime& lifetime) {
            transform.position += velocity.value * frame_seconds;
            if (--lifetime.frames == 0) ended_.push_back(shot);
        });
        registry_.destroy(ended_.begin(), ended_.end());
        ended_.clear();
    }
    Picture draw(Picture picture) {
        for (const ebb::Transform& transform : transforms_) picture.add(transform.position);
        return picture;
    }

private:
    struct Velocity {
        ebb::Vec3 value;
    };
    struct Lifetime {
        int frames;
    };

    entt::registry registry_;
    decltype(registry_.group<ebb::Transform, Velocity, Lifetime>()) shots_ =
        registry_.group<ebb::Transform, Velocity, Lifetime>();
    entt::storage_for_t<ebb::Transform>& transforms_ = registry_.storage<ebb::Transform>();
    entt::storage_for_t<Velocity>& velocities_ = registry_.storage<Velocity>();
    entt::storage_for_t<Lifetime>& lifetimes_ = registry_.storage<Lifetime>();
    std::vector<entt::entity> ended_;
};

struct OwnsEngine {
    EnttEngine engine;
};

struct EngineGame : OwnsEngine, EbbGame {
    EngineGame() : EbbGame(&engine) {}
};

/// Through an `EnttEngine` its calls are inlined; through an `ebb::Engine` they are virtual, as Ebb's have to be.
template <class Seen>
class ByHandGame : OwnsEngine {
public:
    ByHandGame() { benchmark::DoNotOptimize(engine_); }

    void show(const Order& order) {
        if (idle_.empty()) idle_.push_back(engine_->instantiate({{}, ebb::AnyAsset(), {}}).value());
        const ebb::NodeId node = idle_.back();
        idle_.pop_back();
        engine_->place(node, {.position = order.position});
        engine_->set_parent(node, {}, {});
        engine_->set_active(node, true);
        live_.push_back({node, order.velocity, order.frames});
    }
    void tick() {
        for (auto shot = live_.end(); shot != live_.begin();) {
            --shot;
            ebb::Transform local = engine_->local_transform(shot->node);
            local.position += shot->velocity * frame_seconds;
            engine_->place(shot->node, local);
            if (--shot->frames != 0) continue;
            engine_->set_active(shot->node, false);
            engine_->park(shot->node, pool_node_);
            idle_.push_back(shot->node);
            *shot = live_.back();
            live_.pop_back();
        }
    }
    Picture draw(Picture picture) {
        for (const Live& shot : live_) picture.add(engine_->local_transform(shot.node).position);
        return picture;
    }

private:
    struct Live {
        ebb::NodeId node;
        ebb::Vec3 velocity;
        int frames;
    };

    Seen* engine_ = &engine;
    ebb::NodeId pool_node_ = engine.create_pool_node("shots");
    std::vector<ebb::NodeId> idle_;
    std::vector<Live> live_;
};
#endif

}  // namespace

void add_frame_cases() {
    for (const auto& [name, shows] :
         {std::pair("frame_1k", 20U), std::pair("frame_10k", 200U), std::pair("frame_100k", 2000U)}) {
        add_frames<EbbGame>(name, "ebb", shows);
        add_frames<VectorGame>(name, "vector", shows);
#ifdef EBB_HAS_COLONY
        add_frames<ColonyGame>(name, "colony", shows);
#endif
#ifdef EBB_HAS_ENTT
        add_frames<EnttGame>(name, "entt", shows);
#endif
    }
#ifdef EBB_HAS_ENTT
    add_frames<EngineGame>("frame_engine", "ebb", 200);
    add_frames<ByHandGame<EnttEngine>>("frame_engine", "by_hand", 200);
    add_frames<ByHandGame<ebb::Engine>>("frame_engine", "by_hand_virtual", 200);
#endif
}

}  // namespace bench
